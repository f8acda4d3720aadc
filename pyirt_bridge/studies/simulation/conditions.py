"""The conditions of a simulation study."""

import itertools
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, wrong
from pyirt_bridge.core.options import as_list

type Condition = dict[str, Any]

BOOKKEEPING = ("replication", "outcome", "message")


def expand(conditions: Any) -> list[Condition]:
    """Every combination of a dict of lists; or the rows of a DataFrame or a list of dicts."""
    if conditions is None:
        return [{}]
    if isinstance(conditions, pd.DataFrame):
        rows = conditions.to_dict("records")
    elif isinstance(conditions, Mapping):
        values = itertools.product(*map(_levels, conditions.values()))
        rows = [dict(zip(conditions, combination, strict=True)) for combination in values]
    else:
        rows = as_list(conditions)
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise DataError(
            'conditions must hold at least one condition: a dict of lists such as {"n": [200, '
            "500]}, a list of dicts, or a DataFrame."
        )
    for number, row in enumerate(rows, 1):
        if set(row) != set(rows[0]):
            raise DataError(
                f"Condition {number} has {listing(row)}, and the first has {listing(rows[0])}. "
                "Give every condition the same names."
            )
    if taken := [name for name in rows[0] if name in BOOKKEEPING or not isinstance(name, str)]:
        raise DataError(
            f"A condition cannot be named {listing(taken)}: use text other than "
            f"{listing(BOOKKEEPING)}."
        )
    return [{str(name): row[name] for name in rows[0]} for row in rows]


def _levels(values: Any) -> list[Any]:
    is_one = isinstance(values, str | Mapping | pd.DataFrame) or not isinstance(values, Iterable)
    return [values] if is_one else list(values)


def distinct[T](name: str, values: Any, check: Callable[[str, Any], T]) -> list[T]:
    """An option that takes one value or several, each of which makes a condition."""
    checked = [check(name, value) for value in as_list(values)]
    if not checked or len(set(checked)) < len(checked):
        raise wrong(name, f"takes one value or a list of different ones, not {values!r}.")
    return checked
