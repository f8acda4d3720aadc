"""Running a user's script in a process of its own, with nothing activated."""

import os
import subprocess
import sys
import textwrap
import time


def start_python(code, folder, interpreter=sys.executable, **variables):
    (folder / "script.py").write_text(textwrap.dedent(code))
    # A machine that chooses its BLAS kernels must do so in both processes, or digits differ.
    kept = ("HOME", "XDG_CACHE_HOME", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
    inherited = {name: os.environ[name] for name in kept if name in os.environ}
    return subprocess.Popen(
        [interpreter, "script.py"],
        cwd=folder,
        env={"PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"} | inherited | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def python(code, folder, interpreter=sys.executable, **variables):
    """Run the script to a clean end, and return what it printed."""
    process = start_python(code, folder, interpreter, **variables)
    printed, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "Traceback" not in errors, errors
    return printed


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
