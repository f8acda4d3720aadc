"""python -m calibration [NAME ...]: how often each conclusion is wrong, on simulated data.

Finished samples are kept in `.calibration/`, so an interrupted run resumes. It exits with 1 if a
rate misses its target.
"""

import sys

from calibration import irt, learning
from pyirt_bridge.core.options import choice

TABLES = irt.TABLES | learning.TABLES

missed = False
for name in [choice("table", name, TABLES) for name in sys.argv[1:] or TABLES]:
    print(f"\n## {name}\n")
    for number, row in enumerate(TABLES[name]()):
        if not number:
            print(f"| {' | '.join(row)} |\n{'|---' * len(row)}|")
        print(f"| {' | '.join(map(str, row.values()))} |", flush=True)
        missed |= "MISSED" in row.get("Target", "")
sys.exit(missed)
