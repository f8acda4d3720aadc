"""`pyirt-bridge doctor`, with everything there and with parts missing."""

import subprocess
import sys
from pathlib import Path

from tests.support.scripts import python, start_python

DOCTOR = "import sys; sys.argv[1:] = ['doctor']; from pyirt_bridge.cli import main; main()"


def test_it_finds_the_environments_tools_with_nothing_activated(tmp_path):
    command = [Path(sys.prefix, "bin", "pyirt-bridge"), "doctor"]
    done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    lines = {line.split()[0]: line for line in done.stdout.splitlines() if line}
    assert all(sys.prefix in lines[tool] for tool in ("R", "mirt", "loo", "CmdStan", "compiler"))


def test_it_names_the_remedies_in_an_environment_without_any(tmp_path):
    python("import venv; venv.create('bare', system_site_packages=True, symlinks=True)", tmp_path)
    bare = tmp_path / "bare" / "bin" / "python"
    process = start_python(DOCTOR, tmp_path, bare, PATH="", HOME=str(tmp_path))
    printed, errors = process.communicate()
    assert (process.returncode, errors) == (1, "")
    assert printed.count("MISSING") == 7
    for package in ("r-base", "cmdstan", "cxx-compiler"):
        assert f'micromamba install -p "{tmp_path / "bare"}" -c conda-forge {package}' in printed


def test_it_reports_a_missing_r_package(tmp_path):
    python("import venv; venv.create('bare', system_site_packages=True, symlinks=True)", tmp_path)
    home, real = tmp_path / "bare" / "lib" / "R", Path(sys.prefix, "lib", "R")
    (home / "library").mkdir(parents=True)
    for path in (*real.iterdir(), *(real / "library").iterdir()):
        if path.name not in ("library", "loo"):
            (home / path.relative_to(real)).symlink_to(path)
    process = start_python(DOCTOR, tmp_path, tmp_path / "bare" / "bin" / "python")
    printed, _ = process.communicate()
    assert process.returncode == 1
    assert "conda-forge r-loo" in printed
    assert "r-mirt" not in printed
