"""What the tests of the output share."""

import os
import subprocess
import sys

from tests.support.plain_r import RSCRIPT

HOSTILE = [
    '=1+1"); stop("ran',
    "<script>alert(1)</script>",
    "$\\frac$ and $x$ 100%",
    "two\nlines `stop()`",
    "_it's {{ 7*7 }} & #",
    "[a] \\input{none} ~^",
    "@Norrøne 😀",
]


def rscript(script):
    """Run a script as its header says, and return what it prints."""
    path = os.pathsep.join([f"{sys.prefix}/bin", os.environ["PATH"]])
    done = subprocess.run(
        [RSCRIPT, "--vanilla", script.name],
        cwd=script.parent,
        env=os.environ | {"PATH": path, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout
