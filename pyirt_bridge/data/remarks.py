"""What reading found out, carried in a DataFrame's `attrs` to the analysis that uses it.

Only the analysis knows which column is the group, so a doubt about a column waits until then.
Remarks never change a value, so one that is lost or stale cannot change a result.
"""

from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice

_KEY = "pyirt_bridge"


def attach(data: pd.DataFrame, notes: Iterable[str], **by_column: dict[str, Any]) -> pd.DataFrame:
    """Plain lists and dicts only: pandas writes `attrs` into Parquet files as JSON."""
    remarks = {"notes": list(notes), **by_column}
    data.attrs = {_KEY: remarks} if any(remarks.values()) else {}
    return data


def add_note(data: pd.DataFrame, note: str) -> None:
    data.attrs = {_KEY: _remarks(data) | {"notes": [*reading_notes(data), note]}}


def reading_notes(*tables: Any) -> tuple[str, ...]:
    """What was skipped or assumed when these tables were read."""
    return tuple(note for table in tables for note in _remarks(table).get("notes", ()))


def of_kind(data: pd.DataFrame, kind: str) -> dict[str, Any]:
    found: dict[str, Any] = _remarks(data).get(kind, {})
    return found


def remark(data: pd.DataFrame, kind: str, column: Hashable) -> Any:
    return of_kind(data, kind).get(str(column))


def require_column(data: pd.DataFrame, column: Any) -> Hashable:
    """A column's name, or an error that says why reading left it out."""
    if str(column) not in map(str, data.columns) and (why := remark(data, "left_out", column)):
        raise DataError(why)
    found: Hashable = choice("column", column, data.columns)
    return found


def _remarks(table: Any) -> dict[str, Any]:
    found: dict[str, Any] = getattr(table, "attrs", {}).get(_KEY, {})
    return found
