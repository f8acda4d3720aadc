"""A table as its file holds it, and where that table starts among rows of cells."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing
from pyirt_bridge.data.cells import Cell, Column, blanked, cell, text, typed

ROWS_SEARCHED = 100


@dataclass
class Table:
    cells: pd.DataFrame
    name: str
    notes: list[str] = field(default_factory=list)
    """What was skipped or assumed."""
    is_file: bool = True
    untyped: bool = False
    """The format has no column types, so the cells decide them."""
    declared_missing: dict[Hashable, set[Cell]] = field(default_factory=dict)
    value_labels: dict[Hashable, dict[Cell, str]] = field(default_factory=dict)

    def column(self, name: Hashable) -> Column:
        """With its type settled, and blank where the file declares a value missing."""
        values = blanked(self.cells[name], self.declared_missing.get(name, ()))
        return typed(values) if self.untyped or name in self.declared_missing else values


def header_position(rows: Sequence[Sequence[Any]], name: str) -> int:
    """Which row names the columns, below any title, export details or headings of blocks."""
    filled = [{j for j, value in enumerate(row) if text(value)} for row in rows]
    if not any(filled):
        raise DataError(f"{name} is empty. Export it again.")
    widest = max(filled, key=len)
    # R and pandas leave the column of row names without a name.
    needed = widest - {min(widest)} or widest
    complete = next(i for i, row in enumerate(filled) if row >= needed)
    names = [cell(rows[complete][j]) for j in filled[complete]]
    if all(isinstance(one, str) for one in names) and len(set(names)) == len(names):
        return complete
    return min(complete, next(i for i, row in enumerate(filled) if 2 * len(row) > len(widest)))


def from_grid(body: pd.DataFrame, top: Sequence[Sequence[Any]], name: str) -> Table:
    """The table whose header is the last row of `top`, without blank rows and spare columns."""
    notes = []
    if above := [line for row in top[:-1] if (line := " ".join(filter(None, map(text, row))))]:
        notes.append(f"{name}: {len(above)} row(s) above the header were skipped.")
    header = [text(value) for value in top[-1]]
    named = pd.Index([one for one in header if one])
    if named.has_duplicates:
        raise DataError(
            f"{name} has more than one column named {listing(named[named.duplicated()].unique())}. "
            "Rename them, or add a row of column names if the file has none."
        )
    filled = np.array([_filled(column) for _, column in body.items()])
    if not filled.any():
        raise DataError(f"{name} has column names but no rows. Export it again.")
    rows = filled.any(axis=0)
    if not rows.all():
        notes.append(f"{name}: {(~rows).sum()} blank row(s) were skipped.")
    columns = [j for j, one in enumerate(header) if one or filled[j].any()]
    cells = body.iloc[slice(None) if rows.all() else rows, columns].reset_index(drop=True)
    cells.columns = pd.Index([header[j] or f"column {j + 1}" for j in columns])
    _require_header(cells, name)
    if not header[columns[0]] and (row_names := typed(cells.iloc[:, 0])).is_unique:
        cells = cells.iloc[:, 1:].set_axis(pd.Index(row_names))
    return Table(cells, name, notes, untyped=True)


def _require_header(cells: pd.DataFrame, name: str) -> None:
    """Refuse names that are a row of answers. Items may be called 1, 2, 3 or A, B, C, though."""
    names = list(cells.columns)
    if names != sorted(names) and all(one in map(text, cells[one].unique()) for one in names):
        raise DataError(
            f"The column names of {name} ({listing(names)}) all recur below them. Add a row of "
            "column names if the file has none, or delete the repeated header."
        )


def _filled(column: Column) -> Any:
    words = column if column.dtype == "category" else column.astype(str)
    return words.str.contains(r"[^\s\x00\xa0]").to_numpy(dtype=bool)
