"""CSV files that a spreadsheet opens without running anything."""

import re
from pathlib import Path

import pandas as pd

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_PLAIN_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?")


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that would be taken for a formula gets an apostrophe in front."""
    safe = table.copy()
    for name, column in table.select_dtypes(exclude=["number", "bool"]).items():
        safe[name] = pd.Series(list(map(_as_text, column)), table.index, dtype=object)
    safe.to_csv(path, index=False)


def _as_text(cell: object) -> object:
    if isinstance(cell, str) and _FORMULA.match(cell) and not _PLAIN_NUMBER.fullmatch(cell):
        return f"'{cell}"
    return cell
