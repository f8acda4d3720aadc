"""Scoring raw choices with an answer key."""

import os
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import as_list
from pyirt_bridge.data.cells import NOT_PRESENTED, Cell, cell, recode, text
from pyirt_bridge.data.formats import read_table
from pyirt_bridge.data.names import align, find, numbered

type Key = dict[Hashable, set[Cell]]


def checked_key(key: Any, items: list[Hashable], *, in_order: bool = True) -> Key:
    """The right answers by item: from a mapping, a file, or a list in the order of `items`."""
    if isinstance(key, str | os.PathLike | pd.DataFrame):
        key = _read_key(key, items)
    if isinstance(key, Mapping | pd.Series):
        pairs = [
            (find(f"item in {option('key')}", item, items), right) for item, right in key.items()
        ]
    elif not (in_order or numbered(items)):
        raise DataError(
            "People had the items in different orders, so it is unclear which answer of "
            f"{option('key')} is whose. Give the key with the items' names, or list every item in "
            f"{option('items')}."
        )
    elif len(answers := as_list(key)) == len(items):
        pairs = list(zip(items, answers, strict=True))
    else:
        raise wrong(
            "key",
            f"has {len(answers)} answers for the {len(items)} columns {listing(items)}. Name the "
            f"items with {option('items')}, or give an answer for each.",
        )
    found: Key = {}
    for item, right in pairs:
        found.setdefault(item, set()).update(_choice(one) for one in as_list(right))
        if not found[item] or None in found[item]:
            raise wrong("key", f"has no answer for item {listing([item])}; fill it in.")
    return found


def score(data: pd.DataFrame, key: Key) -> list[str]:
    """Replace choices by 1 and 0, and return notes on those that may be no choice at all."""
    chosen: set[Cell] = set()
    for item, right in key.items():
        own = {_choice(value) for value in data[item].unique()} - {None, NOT_PRESENTED}
        if own and not {type(one) for one in own} & {type(one) for one in right}:
            raise DataError(
                f"The key of item {listing([item])} is {_shown(right)}, but its answers are "
                f"{_shown(own)}. Write both in the same codes."
            )
        chosen |= own
        data[item] = recode(data[item], partial(_scored, right))
    keyed = set().union(*key.values())
    if chosen and chosen <= {0.0, 1.0} and not keyed <= {0.0, 1.0}:
        raise DataError(
            f"The answers are all 0 or 1, so they are scored already. Leave out {option('key')}."
        )
    if strays := chosen - keyed:
        return [
            f"Scored as wrong, and the key of no item: {_shown(strays)}. Put any of these that "
            f"means no answer in {option('missing')}."
        ]
    return []


def _read_key(source: Any, items: list[Hashable]) -> pd.Series[Any]:
    cells = read_table(source).cells
    if len(cells) == 1 and set(align(cells.columns, items)) <= set(items):
        return cells.iloc[0]
    if cells.shape[1] > 2:
        raise DataError(
            "A key's table has two columns, the item and its answer, or one row of answers under "
            f"the items' names. This one has the columns {listing(cells.columns)}."
        )
    return (cells.set_index(cells.columns[0]) if cells.shape[1] == 2 else cells).iloc[:, 0]


def _choice(value: Any) -> Cell:
    found = cell(value)
    return found.casefold() if isinstance(found, str) else found


def _scored(right: set[Cell], value: Any) -> Cell:
    found = _choice(value)
    return found if found in (None, NOT_PRESENTED) else float(found in right)


def _shown(choices: set[Cell]) -> str:
    return listing(sorted(map(text, choices)))
