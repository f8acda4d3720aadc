"""A published table as text, from a DataFrame, a file, or what was pasted."""

import os
import re
import tempfile
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.data.formats import read_table

UNNAMED = "(row names)"


def published_table(source: Any) -> tuple[pd.DataFrame, list[str]]:
    """Every cell as text, and the columns that came as numbers and so lost their last zeros."""
    if isinstance(source, str) and "\n" in source.strip():
        cells = pasted(source)
    elif isinstance(source, str | os.PathLike):
        cells = read_table(source).cells
    elif isinstance(source, pd.DataFrame) and not source.empty:
        cells = source
    else:
        raise DataError(
            "published must be a DataFrame with rows, the path of a file, or the table as pasted "
            "text with a line of column names."
        )
    cells = with_index_as_columns(cells)
    if cells.columns.has_duplicates or cells.columns.nlevels > 1:
        raise DataError("The published table needs one row of distinct column names.")
    texts = {name: _as_text(column) for name, column in cells.items()}
    numeric = [str(name) for name, column in cells.items() if any(map(_is_float, column))]
    return pd.DataFrame(texts, dtype=object), numeric


def with_index_as_columns(table: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name or holds text is a label like any other."""
    if any(table.index.names):
        return table.reset_index(drop=set(table.index.names) <= set(table.columns))
    if pd.api.types.is_integer_dtype(table.index):
        return table.reset_index(drop=True)
    return table.reset_index(names=[UNNAMED + " " * k for k in range(table.index.nlevels)])


def pasted(text: str) -> pd.DataFrame:
    """Columns may be set apart by tabs, bars, two or more spaces, commas or semicolons."""
    lines = [line for line in textwrap.dedent(text).splitlines() if line.strip(" |:-=\t")]
    if lines and lines[0].startswith("|"):
        lines = [line.strip()[1:].removesuffix("|").replace("|", "\t") for line in lines]
    elif "\t" not in text and lines and "  " in lines[0].strip():
        lines = [re.sub(" {2,}", "\t", line.rstrip()) for line in lines]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "the pasted table")
        path.write_text("\n".join(lines) + "\n", encoding="utf-8")
        return read_table(path, encoding="utf-8").cells


def _is_float(value: object) -> bool:
    return isinstance(value, float | np.floating) and bool(np.isfinite(value))


def _as_text(column: pd.Series[Any]) -> list[str]:
    """A float 0.7 may have been .70, so each gets as many decimals as its column's longest."""
    shortest = [np.format_float_positional(x, trim="-") for x in column.array if _is_float(x)]
    decimals = max((len(text.partition(".")[2]) for text in shortest), default=0)
    return [
        f"{value:.{decimals}f}"
        if _is_float(value)
        else ""
        if pd.isna(value)
        else str(value).strip()
        for value in column.array
    ]
