"""A table as a journal prints it, and the rounding of its cells."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Self

import pandas as pd

BLANK = "–"
DAGGER = "†"
"""Marks a row from a fit that did not converge."""


class Number(str):
    """A rounded number that keeps its value, so that a spreadsheet gets a number."""

    value: float
    digits: int

    def __new__(cls, value: float, digits: int = 2, leading_zero: bool = True) -> Self:
        text = f"{value:z,.{digits}f}".replace("-", "−")
        if not leading_zero and text.lstrip("−").startswith("0."):
            text = text.replace("0.", ".", 1)
        cell = super().__new__(cls, text)
        cell.value, cell.digits = float(value), digits
        return cell


def number(value: Any, digits: int = 2, leading_zero: bool = True) -> str:
    return BLANK if pd.isna(value) else Number(value, digits, leading_zero)


def interval(values: Iterable[Any], digits: int = 2, leading_zero: bool = True) -> str:
    """ "0.32 (0.22, 0.41)" from an estimate and its two limits."""
    estimate, low, high = (number(value, digits, leading_zero) for value in values)
    return estimate if low == BLANK else f"{estimate} ({low}, {high})"


def p_value(value: Any) -> str:
    return "<.001" if value < 0.001 else number(value, 3, leading_zero=False)


def marked(label: object, converged: Any) -> str:
    return str(label) if converged else f"{label} {DAGGER}"


def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
    return table.to_dict("records")


@dataclass(frozen=True)
class Table:
    name: str
    """Of its sheet, and of its label in LaTeX."""
    caption: str
    columns: Sequence[str | tuple[str, str]]
    """A heading, or a heading over several columns and the column's own."""
    rows: Sequence[Sequence[str]]
    n_labels: int = 1
    """How many columns, from the left, say what a row is about."""
    remark: str = ""
    folded: bool = False
    """A long table, which the page shows on a click."""

    @property
    def headings(self) -> list[str]:
        return [column if isinstance(column, str) else column[1] for column in self.columns]

    @property
    def spanners(self) -> list[tuple[str, int]]:
        """The upper headings with their widths; empty if there are none."""
        upper = ["" if isinstance(column, str) else column[0] for column in self.columns]
        return [(name, len(list(run))) for name, run in groupby(upper)] if any(upper) else []

    @property
    def note(self) -> str:
        unconverged = any(cell.endswith(f" {DAGGER}") for row in self.rows for cell in row)
        warning = f"{DAGGER} Did not converge: do not rely on these numbers." * unconverged
        return f"{self.remark} {warning}".strip()

    @property
    def printed_rows(self) -> list[list[str]]:
        """With leading labels left out where they repeat the row above."""
        printed = [list(row) for row in self.rows]
        for above, row, shown in zip(self.rows, self.rows[1:], printed[1:], strict=False):
            for k in range(self.n_labels - 1):
                if row[k] != above[k]:
                    break
                shown[k] = ""
        return printed
