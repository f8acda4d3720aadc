"""Excel and OpenDocument workbooks."""

from pathlib import Path

import pandas as pd
lazy from python_calamine import CalamineWorkbook, CellError

from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.data.formats.table import ROWS_SEARCHED, Table, from_grid, header_position
from pyirt_bridge.data.names import find


def read_excel(path: Path, sheet: str | None) -> Table:
    """The named sheet, or else the one that holds by far the most."""
    with CalamineWorkbook.from_path(path) as book:
        names = book.sheet_names if sheet is None else [find("sheet", sheet, book.sheet_names)]
        sheets = [book.get_sheet_by_name(str(name), load_merged_cells=False) for name in names]
    sizes = [one.height * one.width for one in sheets]
    rivals = [one for one, size in zip(sheets, sizes, strict=True) if 2 * size >= max(sizes)]
    if len(rivals) > 1 and max(sizes):
        raise DataError(
            f"{path.name} has tables on the sheets {listing(one.name for one in rivals)}. Name "
            f"one with {option('sheet')}."
        )
    # An error such as #DIV/0! must not pass for an omitted answer.
    rows = [
        [str(value) if isinstance(value, CellError) else value for value in row]
        for row in rivals[0].to_python(preserve_errors=True)
    ]
    start = header_position(rows[:ROWS_SEARCHED], path.name) + 1
    table = from_grid(pd.DataFrame(rows[start:], dtype=object), rows[:start], path.name)
    if others := [one.name for one in sheets if one.height and one is not rivals[0]]:
        table.notes.append(
            f"{path.name}: sheet {listing([rivals[0].name])} was read, and not {listing(others)}."
        )
    return table
