import shlex
import sys

import pytest

from pyirt_bridge import cli


@pytest.fixture
def command(monkeypatch, tmp_path, capsys):
    """Run a command line in `tmp_path`, and return its exit code or error, and its output."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", ["pyirt-bridge", *shlex.split(line)])
        with pytest.raises(SystemExit) as exit:
            cli.main()
        return exit.value.code, "".join(capsys.readouterr())

    return run
