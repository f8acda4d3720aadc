"""Files of every format as a `Table`. Each format's library is imported only when it is used."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, PyirtError, wrong
from pyirt_bridge.data.formats.delimited import read_delimited
from pyirt_bridge.data.formats.excel import read_excel
from pyirt_bridge.data.formats.labelled import read_rds, read_spss, read_stata
from pyirt_bridge.data.formats.table import Table
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.data.responses import as_frame

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_READERS: dict[str, Callable[[Path], Table]] = {
    ".sav": read_spss,
    ".zsav": read_spss,
    ".dta": read_stata,
    ".rds": read_rds,
    ".parquet": lambda path: Table(pd.read_parquet(path), path.name),
}


def _is_text_file(path: Path) -> bool:
    return path.suffix.lower() not in (*_WORKBOOKS, *_READERS)


def read_table(source: Any, sheet: str | None = None, encoding: str | None = None) -> Table:
    """Read a file by its extension, or take a table that is already in memory."""
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    if sheet is not None and not (path and path.suffix.lower() in _WORKBOOKS):
        raise wrong("sheet", f"applies only to a workbook, and {path or 'this table'} is none.")
    if encoding is not None and not (path and _is_text_file(path)):
        raise wrong("encoding", f"applies only to text, and {path or 'this table'} is not.")
    if path is None:
        return Table(as_frame(source), "The table", list(reading_notes(source)), is_file=False)
    if not path.is_file():
        raise DataError(f"There is no file {path}.")
    if not path.stat().st_size:
        raise DataError(f"{path} is empty. Export it again.")
    table = _read_file(path, sheet, encoding)
    as_frame(table.cells, table.name)
    return table


def _read_file(path: Path, sheet: str | None, encoding: str | None) -> Table:
    try:
        if _is_text_file(path):
            return read_delimited(path, encoding)
        if path.suffix.lower() in _WORKBOOKS:
            return read_excel(path, sheet)
        return _READERS[path.suffix.lower()](path)
    except PyirtError, ImportError, MemoryError, PermissionError:
        raise
    except Exception as error:  # each library has its own exceptions for a bad file
        raise DataError(
            f"{path} cannot be read ({error}). It is damaged, cut short, or not what its extension "
            "says. Export it again."
        ) from error
