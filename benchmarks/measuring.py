"""What the benchmarks share: timing, peak memory, running a baseline, and the shape of a row."""

import os
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from pyirt_bridge.engines import tools

type Row = dict[str, Any]

BASELINES = Path(__file__).with_name("baselines")
PROGRAM = Path(sys.prefix, "bin", "pyirt-bridge")
# As in our workers. The peer's two processes would otherwise compete for the cores.
ONE_THREAD = os.environ | tools.r_environment() | {"OPENBLAS_NUM_THREADS": "1"}


def row(*values: Any) -> Row:
    """`ratio` is how many times better we are than `baseline`."""
    return dict(zip(("work", "baseline", "ours", "unit", "ratio", "target"), values, strict=True))


@dataclass
class Measured:
    value: Any = None
    seconds: float = 0
    total_gb: float = 0
    worker_gb: float = 0


def timed(work: Callable[[], Any]) -> Measured:
    start = time.perf_counter()
    return Measured(work(), time.perf_counter() - start)


def median_seconds(work: Callable[[], Any], repeats: int) -> float:
    return statistics.median(timed(work).seconds for _ in range(repeats))


def plain_r(script: str, *arguments: Any) -> str:
    """What a script of `baselines/` prints."""
    command = [tools.r_home() / "bin" / "Rscript", BASELINES / script, *map(str, arguments)]
    return subprocess.check_output(command, env=ONE_THREAD, text=True)


def measure(work: Callable[[], Any]) -> Measured:
    """Time, and peak resident memory: of all our processes, and of the largest but this one.

    Watching takes a little of a core, so rows that need no memory use `timed`.
    """
    found, done, me = Measured(), threading.Event(), psutil.Process()

    def watch() -> None:
        while not done.wait(0.1):
            with suppress(psutil.Error):
                own, *others = (
                    p.memory_info().rss / 1e9 for p in (me, *me.children(recursive=True))
                )
                found.total_gb = max(found.total_gb, own + sum(others))
                found.worker_gb = max([found.worker_gb, *others])

    threading.Thread(target=watch, daemon=True).start()
    try:
        run = timed(work)
    finally:
        done.set()
    return Measured(run.value, run.seconds, found.total_gb, found.worker_gb)


def growth_rows(work: str, small: Measured, large: Measured, times: float) -> list[Row]:
    """For ten times the people, which make `times` as much arithmetic."""
    allowed = (
        ("s", times * small.seconds, large.seconds),
        ("GB", 10 * small.total_gb, large.total_gb),
    )
    work = f"{work}: against a tenth of them, scaled to {times:.1f} times the work"
    return [row(work, scaled, found, unit, scaled / found, "1x") for unit, scaled, found in allowed]
