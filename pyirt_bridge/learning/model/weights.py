"""The component weights W: checking them, matching them to items, and adding interactions."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.options import as_list, positions
from pyirt_bridge.data.names import differ_only_in_numbers, numbered, sorted_as_text
from pyirt_bridge.data.responses import as_frame


def checked_weights(weights: Any, interactions: Any = None) -> pd.DataFrame:
    """Items x components as floats, with one more column per interaction."""
    table = as_frame(weights, "weights")
    first = table.columns[0]
    first_is_text = pd.to_numeric(table[first], errors="coerce").isna().all()
    if not _has_names(table) and (first_is_text or str(first).casefold() == "item"):
        table = as_frame(table.set_index(first), "weights")
    if table.index.has_duplicates:
        twice = table.index[table.index.duplicated()].unique()
        raise DataError(f"weights has more than one row for {listing(twice)}; keep one of each.")
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float)
    for row, column in np.argwhere(~np.isfinite(numbers.to_numpy()))[:1].tolist():
        raise DataError(
            f"The weight of {listing([table.columns[column]])} in item "
            f"{listing([table.index[row]])} is {listing([table.iloc[row, column]])}. Every weight "
            "must be a number: write 0 where an item does not use a component."
        )
    return _with_interactions(numbers, interactions)


def _with_interactions(weights: pd.DataFrame, interactions: Any) -> pd.DataFrame:
    components = list(weights.columns)
    for term in as_list(interactions):
        parts = positions("component", term, components)
        if len(parts) < 2:
            raise DataError(
                f"An interaction needs two or more components, not {term!r}. Write "
                f"{option('interactions', [('A', 'B')])}."
            )
        name = ":".join(str(components[m]) for m in parts)
        if name in weights.columns:
            raise DataError(f"There is already a component {name!r}; rename it or drop the term.")
        weights = weights.assign(**{name: weights.iloc[:, parts].prod(axis=1)})
    return weights


def _has_names(weights: pd.DataFrame) -> bool:
    """Row numbers are no names: Python's from 0, or R's from 1."""
    starts = (0, 1) if weights.index.name is None else (0,)
    return all(list(weights.index) != list(range(k, k + len(weights))) for k in starts)


def match_items(
    weights: pd.DataFrame, items: Sequence[Hashable], order: Any = None, arbitrary: bool = False
) -> tuple[list[int], list[str]]:
    """For each row of the weights, its position in `items`; and a note unless names decided it.

    `arbitrary` says that the order of `items` is not one in which everyone had them.
    """
    # A file's header is text, while the same labels in a column are read as numbers.
    by_name = {str(item): j for j, item in enumerate(items)}
    names = [str(name) for name in weights.index]
    if sorted(names) == sorted(map(str, items)) and len(by_name) == len(items):
        return [by_name[name] for name in names], []
    if not _has_names(weights):
        if len(weights) != len(items):
            raise DataError(
                f"weights has {len(weights)} rows, and there are {len(items)} items. It needs a "
                "row per item and a column per component."
            )
        return list(range(len(items))), [_pairing(list(items), order, arbitrary)]
    problems = []
    if absent := [item for item in items if str(item) not in names]:
        problems.append(
            f"weights has no row for {listing(absent)}. Add rows, or name the items with "
            f"{option('items')}."
        )
    if extra := [name for name in weights.index if str(name) not in by_name]:
        problems.append(
            f"weights has rows for {listing(extra)}, which are not among the items. Drop the rows "
            "of items that were not given; for one that was given, and so gave practice, keep a "
            "blank column in the data."
        )
    raise DataError(" ".join(problems) or "Two items have the same name as text; rename one.")


def _pairing(items: list[Hashable], order: Any, arbitrary: bool) -> str:
    """Rows without names go with the items in turn, unless something suggests another order."""
    listed = not isinstance(order, str | Mapping | None)
    doubts = {
        "stand in alphabetical order": sorted_as_text(items),
        "are not in the order of their numbers": differ_only_in_numbers(items)
        and not numbered(items),
        "came from a long table in several orders": arbitrary and not numbered(items),
        f"are not in the order of {option('order')}": listed
        and list(map(str, as_list(order))) != list(map(str, items)),
    }
    for doubt in (doubt for doubt, holds in doubts.items() if holds):
        raise DataError(
            f"The weights have no item names, and the items ({listing(items, 4)}) {doubt}, so it "
            "is unclear which row is whose. Add a first column 'item' with the names."
        )
    return (
        f"The weights have no item names, so rows 1 to {len(items)} were taken to be "
        f"{listing(items, 40)}."
    )
