"""SPSS, Stata and R files, whose columns may declare missing values and label their codes."""

import string
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
lazy import pyreadstat

from pyirt_bridge.core.errors import DataError, RError
from pyirt_bridge.data.cells import cell, text
from pyirt_bridge.data.formats.table import Table
from pyirt_bridge.engines.tasks import run_r


def read_spss(path: Path) -> Table:
    cells, about = pyreadstat.read_sav(path, user_missing=True)
    table = Table(cells, path.name)
    for name in about.column_names:
        declared: list[Any] = about.missing_ranges.get(name, [])
        ranges = [(one["lo"], one["hi"]) for one in declared]
        _declare(table, name, ranges, about.variable_value_labels.get(name, {}))
    return table


def read_stata(path: Path) -> Table:
    cells, about = pyreadstat.read_dta(path, user_missing=True)
    table = Table(cells, path.name)
    for name in about.column_names:
        # The library gives Stata's missing values .a to .z as bare letters.
        letters = string.ascii_lowercase if name in about.missing_user_values else ""
        if letters:
            cells[name] = cells[name].replace({letter: f".{letter}" for letter in letters})
        ranges = [(f".{letter}",) * 2 for letter in letters]
        _declare(table, name, ranges, about.variable_value_labels.get(name, {}))
    return table


def read_rds(path: Path) -> Table:
    try:
        found = run_r("rds_columns", bytes=path.read_bytes())
    except RError as error:
        raise DataError(
            f"{path} cannot be read ({error}). Write a data frame to it with saveRDS()."
        ) from error
    cells = pd.DataFrame({j: _r_column(column) for j, column in enumerate(found["columns"])})
    cells = cells.set_axis(found["names"], axis=1).set_axis(found["rows"] or cells.index)
    table = Table(cells, path.name)
    for name, column in zip(found["names"], found["columns"], strict=True):
        if not column["levels"] and cells.columns.is_unique:
            ranges = list(zip(column["missing_from"], column["missing_to"], strict=True))
            _declare(table, name, ranges, dict(zip(column["codes"], column["labels"], strict=True)))
    return table


def _r_column(column: dict[str, Any]) -> Any:
    if not column["levels"]:
        return column["values"]
    codes = np.nan_to_num(column["values"]).astype(int) - 1
    return pd.Categorical.from_codes(codes, column["levels"])


def _declare(table: Table, name: str, ranges: list[Any], labels: dict[Any, str]) -> None:
    """Record a column's labels, and which of its values lie in a range declared missing."""
    values = table.cells[name].dropna().unique() if ranges else ()
    table.declared_missing[name] = {
        cell(value)
        for value in values
        for low, high in ranges
        if isinstance(value, str) == isinstance(low, str) and low <= value <= high
    }
    if labels:
        table.value_labels[name] = {cell(code): text(label) for code, label in labels.items()}
