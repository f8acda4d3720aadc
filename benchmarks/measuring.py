"""What the benchmarks share: timing, peak memory and the shape of a row."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil

type Row = dict[str, Any]


def row(*values: Any) -> Row:
    """`ratio` is how many times better we are than `baseline`."""
    return dict(zip(("work", "baseline", "ours", "unit", "ratio", "target"), values, strict=True))


@dataclass
class Measured:
    value: Any = None
    seconds: float = 0
    total_gb: float = 0
    worker_gb: float = 0


def measure(work: Callable[[], Any]) -> Measured:
    """Time, and peak resident memory: of all our processes, and of the largest but this one."""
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
    start = time.perf_counter()
    try:
        found.value = work()
    finally:
        done.set()
    found.seconds = time.perf_counter() - start
    return found
