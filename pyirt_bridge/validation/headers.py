"""What each column of a published table stands for in ours."""

import dataclasses
import re
from collections.abc import Hashable, Mapping
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, wrong
from pyirt_bridge.core.options import as_list, choice, unknown
from pyirt_bridge.validation.labels import Labels
from pyirt_bridge.validation.printed import read_cell
from pyirt_bridge.validation.source import UNNAMED

# Columns that label rows even when they hold numbers.
_LABELS = {
    *("cohort", "group", "item", "other_item", "person", "component", "other_component", "model"),
    *("step", "theta", "category", "sum_score", "form", "position", "term", "replication"),
}
_MAIN = ("estimate", "mean")
# By a header's letters and digits, what it may mean; the first that our table has is taken.
_ALIASES = {
    "a": ("slope", "discrimination"),
    "a1": ("slope",),
    "slope": ("discrimination",),
    "discrimination": ("slope",),
    "b": ("difficulty",),
    "c": ("guessing",),
    "g": ("guessing",),
    "d": ("intercept",),
    "p": ("p_value",),
    "se": ("std_error",),
    "x2": ("statistic",),
    "χ2": ("statistic",),
    "eap": _MAIN,
    "est": _MAIN,
    "estimate": _MAIN,
    "value": _MAIN,
}
# Headers that belong to the column of estimates before them.
_COMPANIONS = {
    "spread": r"se|sd|stderr|stderror|standarderror",
    "low": r"25|5|lower|low|ll|conflow",
    "high": r"975|95|upper|high|ul|confhigh",
    "interval": r"(9\d)?(ci|cri|interval)|25975",
}


@dataclasses.dataclass(frozen=True)
class Target:
    """One of our columns, within the rows that have certain labels."""

    column: Hashable
    within: tuple[tuple[Hashable, Any], ...] = ()
    role: str = "value"
    """What a number on its own is there: the value, or its spread, low or high."""


def _letters(header: object) -> str:
    return re.sub(r"[\W_]", "", str(header).replace("²", "2").replace("₂", "2")).casefold()


def label_columns(ours: pd.DataFrame) -> list[Hashable]:
    is_number = pd.api.types.is_any_real_numeric_dtype
    return [name for name, column in ours.items() if name in _LABELS or not is_number(column)]


def companion(ours: pd.DataFrame, column: Hashable, role: str) -> Hashable | None:
    """Our column with the standard error or a limit of `column`."""
    if role == "value":
        return column
    if role == "spread":
        own = [f"{column}_std_error", f"se_{column}", f"{column}_sd", f"{column}_mcse"]
        shared = ["std_error", "sd"]
    else:
        own, shared = [f"{column}_{role}"], [f"conf_{role}"]
    is_main = column == next((name for name in _MAIN if name in ours), None)
    return next((name for name in own + shared * is_main if name in ours), None)


def read_headers(
    ours: pd.DataFrame, published: pd.DataFrame, labels: Labels, on: Any, columns: Any
) -> tuple[dict[Hashable, Hashable], dict[Hashable, Target | str]]:
    """The label columns (theirs to ours), and each other column's target or why it has none."""
    if not isinstance(columns, Mapping | None):
        raise wrong("columns", 'takes a dict from the paper\'s names to ours: {"Sex": "group"}.')
    given = {
        choice("published column", name, published): to for name, to in (columns or {}).items()
    }
    headers = [name for name in published if given.get(name, "") is not None]
    keys = _keys(ours, published[headers], labels, on, given)
    free = [name for name in label_columns(ours) if name not in keys.values()]
    targets: dict[Hashable, Target | str] = {}
    before = next((Target(name) for name in _MAIN if name in ours), None)
    for header in (name for name in headers if name not in keys):
        found = _target(ours, labels, free, as_list(given.get(header, header)), before)
        if isinstance(found, DataError) and header in given:
            raise found
        if isinstance(found, Target):
            targets[header], before = found, dataclasses.replace(found, role="value")
        else:
            targets[header], before = f"{found} columns= can translate or skip it.", None
    return keys, targets


def _keys(
    ours: pd.DataFrame, published: pd.DataFrame, labels: Labels, on: Any, given: dict[Any, Any]
) -> dict[Hashable, Hashable]:
    candidates = label_columns(ours) if on is None else list(ours.columns)
    keys = {}
    for header, cells in published.items():
        named = [
            name for name in candidates if _letters(name) == _letters(given.get(header, header))
        ]
        filled = [cell for cell in cells if cell]
        # "Sex" over F and M is our "group". Numbers are too easily taken for labels by accident.
        by_content = str(header).startswith(UNNAMED) or all(read_cell(x) is None for x in filled)
        if not named and header not in given and filled and by_content:
            named = [name for name in candidates if any(labels.rows(name, x).any() for x in filled)]
        if len(named) == 1:
            keys[header] = named[0]
    if on is None:
        return keys
    headers = {ours_name: header for header, ours_name in keys.items()} | {h: h for h in keys}
    chosen = [headers[choice("label column in on=", name, headers)] for name in as_list(on)]
    return {header: keys[header] for header in chosen}


def _target(
    ours: pd.DataFrame,
    labels: Labels,
    free: list[Hashable],
    parts: list[Any],
    before: Target | None,
) -> Target | DataError:
    """Each part names one of our columns of numbers, or a label such as "slope" or "F"."""
    numbers = list(ours.select_dtypes("number").columns)
    column, within, role = None, [], "value"
    for part in parts:
        # A heading such as "RMSEA (2.5%, 97.5%)" describes the brackets in its cells.
        bare = re.sub(r"(?<=\S)\s*[(\[].*", "", str(part))
        kind = next(
            (k for k, form in _COMPANIONS.items() if re.fullmatch(form, _letters(bare))), ""
        )
        names = [part, bare, *_ALIASES.get(_letters(bare), ())]
        columns = [c for name in names for c in numbers if _letters(c) == _letters(name)]
        values = [(c, name) for name in names for c in free if labels.rows(c, name).any()]
        role_here = "value" if kind == "interval" else kind
        if kind and len(parts) > 1:
            role = role_here
        elif kind and before and (not columns or companion(ours, before.column, role_here)):
            return dataclasses.replace(before, role=role_here)
        elif columns:
            column = part if part in numbers else columns[0]
        elif values:
            within.append(values[0])
        elif len(parts) == 1 and len(words := re.split(r"[ ._]+", bare)) > 1:
            return _target(ours, labels, free, words, before)
        else:
            return _no_such(part, ours, numbers)
    column = next((name for name in (column, *_MAIN) if name in numbers), None)
    if column is None:
        return DataError(f"{parts} names rows of our table, but none of its columns of numbers.")
    return Target(column, tuple(within), role)


def _no_such(part: Any, ours: pd.DataFrame, numbers: list[str]) -> DataError:
    parameters = list(ours["parameter"].unique()) if "parameter" in ours else []
    if _letters(part) in ("b", "difficulty") and "intercept" in parameters:
        return DataError('Our table has intercepts: for difficulties use items(form="difficulty").')
    return unknown("column", part, [*numbers, *parameters])
