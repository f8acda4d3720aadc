"""The oracle: plain R in a process of its own, which never sees the package's R scripts."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[2]
RSCRIPT = Path(sys.prefix, "bin", "Rscript")


def plain_r(code, **tables):
    """The value of R code, run with mirt attached and each table as a data frame of that name."""
    with tempfile.TemporaryDirectory() as folder:
        lines = ["suppressMessages(library(mirt))", f"root <- {json.dumps(str(ROOT))}"]
        for name, table in tables.items():
            table.to_csv(Path(folder, f"{name}.csv"), index=False)
            lines.append(f"{name} <- read.csv('{name}.csv')")
        lines.append(f"value <- local({{\n{code}\n}})")
        lines.append(
            "jsonlite::write_json(value, 'out', digits = I(17), na = 'null', force = TRUE)"
        )
        Path(folder, "script.R").write_text("\n".join(lines))
        done = subprocess.run(
            [RSCRIPT, "--vanilla", "script.R"],
            cwd=folder,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(Path(folder, "out").read_text())


def assert_same(ours, theirs, tolerance=1e-8):
    """Equal within an absolute tolerance, with NaN in the same places and something to compare."""
    ours, theirs = (np.asarray(values, dtype=float).ravel() for values in (ours, theirs))
    assert ours.shape == theirs.shape
    assert np.isfinite(theirs).any()
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=tolerance)
