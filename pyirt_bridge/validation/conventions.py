"""Known ways in which a whole column differs from ours without either being wrong."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from statistics import NormalDist

import pandas as pd

from pyirt_bridge.irt.checks.rmsea import noncentralities
from pyirt_bridge.validation.cells import Cell

_NORMAL_OGIVE = 1.702
_OTHER_LIMIT = {"low": "high", "high": "low"}

type Reading = Callable[[Cell], float]
"""What the paper would have printed, had it followed a certain convention."""


def explain(cells: Sequence[Cell], ours: pd.DataFrame) -> list[tuple[str, str]]:
    """The conventions, with a sentence each, under which every cell of a column agrees."""
    wrong = sum(not cell.accepts(cell.ours) for cell in cells)
    if 2 * wrong < len(cells):
        return []
    return [
        (name, sentence)
        for name, sentence, reading in _readings(ours)
        if all(cell.number.relation == "=" and cell.accepts(reading(cell)) for cell in cells)
    ]


def _readings(ours: pd.DataFrame) -> list[tuple[str, str, Reading]]:
    form, scale, power, level = (
        "intercept against difficulty",
        "1.702 scaling",
        "SD against variance",
        "90% against 95% interval",
    )
    return [
        (form, "The paper has difficulties, −intercept / slope.", partial(_difficulty, ours)),
        (form, "The paper has intercepts, −difficulty × slope.", partial(_intercept, ours)),
        ("sign reversed", "The paper's signs are the opposite of ours.", _negated),
        (scale, "The paper has ours / 1.702.", lambda cell: cell.ours / _NORMAL_OGIVE),
        (scale, "The paper has ours × 1.702.", lambda cell: cell.ours * _NORMAL_OGIVE),
        (power, "The paper has the square roots of ours.", partial(_power, 0.5)),
        (power, "The paper has the squares of ours.", partial(_power, 2)),
        (level, "The paper's intervals are 90%, and ours 95%.", partial(_at_level, 0.95, 0.9)),
        (level, "The paper's intervals are 95%, and ours 90%.", partial(_at_level, 0.9, 0.95)),
    ]


def _negated(cell: Cell) -> float:
    return -cell.our(_OTHER_LIMIT.get(cell.role, cell.role))


def _power(exponent: float, cell: Cell) -> float:
    return float(cell.ours**exponent) if cell.ours >= 0 else math.nan


def _difficulty(ours: pd.DataFrame, cell: Cell) -> float:
    return -cell.ours / _slope(ours, cell, "intercept")


def _intercept(ours: pd.DataFrame, cell: Cell) -> float:
    return -cell.ours * _slope(ours, cell, "difficulty")


def _slope(ours: pd.DataFrame, cell: Cell, kind: str) -> float:
    """That of the cell's item, if the cell is an estimate of the given kind."""
    column, row = cell.columns[cell.role], cell.row
    if column == kind:
        return float(row.get("slope", row.get("discrimination")) or math.nan)
    if column != "estimate" or not str(row.get("parameter")).startswith(kind) or "item" not in row:
        return math.nan
    same = ours["parameter"].isin(["slope", "discrimination"])
    for name in {"cohort", "model", "group", "item"} & set(ours):
        same &= ours[name].isin([row[name]])
    return float(ours["estimate"][same].mean()) or math.nan


def _at_level(our_level: float, level: float, cell: Cell) -> float:
    if cell.role not in _OTHER_LIMIT:
        return math.nan
    if cell.columns["value"] == "rmsea" and {"m2", "df"} <= set(cell.row):
        ours, theirs = (
            noncentralities(cell.row["m2"], cell.row["df"], x) for x in (our_level, level)
        )
        # The upper limit gives away the sample size, which the table may not hold.
        share = theirs[cell.role == "high"] / ours[1] if ours[1] else math.nan
        return cell.our("high") * math.sqrt(share)
    ours_z, theirs_z = (NormalDist().inv_cdf(0.5 + x / 2) for x in (our_level, level))
    return cell.our("value") + (cell.ours - cell.our("value")) * theirs_z / ours_z
