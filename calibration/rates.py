"""What the calibration tables share: running a row, and judging its rate."""

import zlib
from collections.abc import Callable
from typing import Any

import pandas as pd

import pyirt_bridge as pb

type Row = dict[str, Any]

CHECKPOINT = ".calibration"


def samples(
    simulate: Callable[..., Any],
    analyse: Callable[[Any], pd.DataFrame],
    truth: str,
    count: int,
    checkpoint: str | None = CHECKPOINT,
) -> pd.DataFrame:
    """The seed follows from the truth's name, so nobody chooses it."""
    seed = zlib.crc32(truth.encode())
    table = pb.replicate(simulate, analyse, {"truth": [truth]}, count, seed, checkpoint=checkpoint)
    if len(lost := table.query("outcome != 'ok'")):
        raise RuntimeError(f"{truth}: {len(lost)} samples failed. {lost['message'].iloc[0]}")
    return table


def percent(rate: float) -> str:
    return f"{100 * rate:.1f}%".replace(".0%", "%")


def judged(rate: float, low: float = 0, high: float = 1) -> str:
    """The target in words, marked if the rate misses it."""
    if (low, high) == (0, 1):
        return ""
    target = f"{percent(low)} to {percent(high)}"
    if low == 0 or high == 1:
        target = f"at least {percent(low)}" if low else f"at most {percent(high)}"
    return target if low <= rate <= high else f"{target}: MISSED"
