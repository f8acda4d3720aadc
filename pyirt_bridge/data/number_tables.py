"""`read_weights` and `read_measures`: tables of numbers with a name for each row."""

from collections.abc import Hashable
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.options import as_list, public
from pyirt_bridge.data import remarks
from pyirt_bridge.data.cells import blanked, cell, remark_columns
from pyirt_bridge.data.decimals import as_numbers
from pyirt_bridge.data.formats import read_table
from pyirt_bridge.data.formats.table import Table
from pyirt_bridge.data.layout import index_by
from pyirt_bridge.data.names import align, select
from pyirt_bridge.data.responses import as_frame

_FEWEST_TO_COUNT = 4  # 1, 2, 3 may well be weights


@public
def read_weights(
    source: Any,
    *,
    columns: Any = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read component weights, a row for each item, from any format of `read_responses`.

    The items' names are in the column "item", else in the first of text, else in a first column
    that numbers the rows. `columns` picks the components by name or pattern.
    """
    table = read_table(source, sheet, encoding)
    if (names := _item_column(table)) is not None:
        index_by(table, names, "Keep one for each item.")
    weights = _numbers(table, columns, decimal)
    for name, column in weights.items() if columns is None else ():
        if _counts_rows(column):
            raise DataError(
                f"Column {listing([name])} of {table.name} numbers the rows. Name the components "
                f"with {option('columns')}; include it there if it is one."
            )
    return weights


@public
def read_measures(
    source: Any,
    *,
    id: Hashable | None = None,
    columns: Any = None,
    missing: Any = None,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    """Read external measures, a row for each person, from any format of `read_responses`.

    `id` names the column that identifies people, `columns` picks the measures by name or
    pattern, and the `missing` codes become blanks.
    """
    table = read_table(source, sheet, encoding)
    if id is not None:
        index_by(table, id, "Keep one for each person.")
    elif isinstance(table.cells.index, pd.RangeIndex):
        raise DataError(
            f"Measures are matched to people by ID. Name its column with {option('id')}, from "
            f"{listing(table.cells.columns)}."
        )
    return _numbers(table, columns, decimal, missing)


def indexed_like(measures: Any, people: pd.Index[Any]) -> pd.DataFrame:
    """The measures with their IDs as the index, spelt as in `people`."""
    table = as_frame(
        measures.to_frame() if isinstance(measures, pd.Series) else measures, "measures"
    )
    if people.name is not None and people.name in table.columns:
        table = as_frame(table.set_index(people.name), "measures")
    elif people.name is not None and _is_unlabelled(table.index) and not people.equals(table.index):
        raise DataError(
            f"measures match no one: they have only row numbers, and the data has the IDs "
            f"{listing([people.name])}. Make the same IDs the index of the measures."
        )
    ids = align(table.index.to_flat_index(), people.to_flat_index())
    if _is_unlabelled(people) and table.index.name is not None and not set(ids) <= set(people):
        raise DataError(
            f"measures match no one: they have the IDs {listing([table.index.name])}, and the data "
            f"has only row numbers. Read it with {option('id')}, or make the same IDs its index."
        )
    return table.set_axis(pd.Index(ids, tupleize_cols=False))


def _is_unlabelled(index: pd.Index[Any]) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def _item_column(table: Table) -> Hashable | None:
    names = list(table.cells.columns)
    if align(["item"], names)[0] in names:
        return "item"
    if not pd.api.types.is_numeric_dtype(table.cells.index):
        return None
    for name in names:
        if all(isinstance(cell(value), str) for value in table.cells[name]):
            return name
    return names[0] if _counts_rows(table.column(names[0])) else None


def _counts_rows(column: pd.Series[Any]) -> bool:
    numbers = {cell(value) for value in column}
    return len(column) >= _FEWEST_TO_COUNT and numbers == set(range(1, len(column) + 1))


def _numbers(table: Table, columns: Any, decimal: str | None, missing: Any = None) -> pd.DataFrame:
    known = list(table.cells.columns)
    if columns is None and (words := remark_columns(table.cells)):
        table.notes.append(f"{table.name}: the text column(s) {listing(words)} were left out.")
        known = [name for name in known if name not in words]
    cells = table.cells[known if columns is None else select("column", columns, known)]
    codes = {cell(code) for code in as_list(missing)}
    for name, column in cells.items():
        cells[name] = blanked(column, codes | table.declared_missing.get(name, set()))
    return remarks.attach(as_numbers(cells, decimal, table.name), table.notes)
