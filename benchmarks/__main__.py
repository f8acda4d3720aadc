"""python -m benchmarks [NAME ...]: each row, measured side by side with its baseline."""

import compileall
import subprocess
import sys
import warnings

import pyirt_bridge as pb
from benchmarks import calls, irt, learning, models
from pyirt_bridge.core.options import choice
from pyirt_bridge.engines.stan_cache import cmdstanpy
from pyirt_bridge.engines.tools import PACKAGE

ROWS = irt.ROWS | models.ROWS | learning.ROWS | calls.ROWS


def cell(value: object) -> str:
    return "" if value is None else value if isinstance(value, str) else f"{value:,.2f}"


compileall.compile_dir(PACKAGE, quiet=1)  # as pip does, and has done for the baselines' packages
if len(sys.argv) == 2:
    warnings.simplefilter("ignore", pb.PyirtWarning)  # some chains are short on purpose
    with cmdstanpy().disable_logging():
        for found in ROWS[choice("benchmark", sys.argv[1], ROWS)]():
            print("|", " | ".join(map(cell, found.values())), "|", flush=True)
else:
    print(
        "| Work | Baseline | Ours | Unit | Ratio | Target |\n|---|---|---|---|---|---|", flush=True
    )
    # A process each: warm workers and memory left by one would count for the next.
    for name in sys.argv[1:] or ROWS:
        subprocess.run([sys.executable, "-m", "benchmarks", name], check=True)
