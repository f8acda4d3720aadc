"""Simulated item responses."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError, listing
from pyirt_bridge.core.options import between, choice, public, whole_number
from pyirt_bridge.irt.model.item_types import ITEM_TYPES, Curves, ItemType
from pyirt_bridge.irt.model.known_items import parameters_by_item
from pyirt_bridge.irt.model.sample import EVERYONE

type PerGroup = float | Mapping[Any, float]


@public
def simulate_irt(
    items: pd.DataFrame,
    n: int | Mapping[Any, int],
    *,
    mean: PerGroup = 0.0,
    variance: PerGroup = 1.0,
    seed: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """Simulate responses from known item parameters and normal abilities.

    `items` is like `fit.items()`, or has a row an item with the columns slope and intercept
    (and guessing, or intercept_1, intercept_2, ... with an item_type). With a `group` column,
    groups have their own parameters. `n`, `mean` and `variance` are numbers, or dicts by group;
    a dict for `n` adds a `group` column to the result. Categories count from 0.
    """
    table, rng = long_form(items), np.random.default_rng(seed)
    sizes = dict(n) if isinstance(n, Mapping) else {EVERYONE: n}
    for values in (mean, variance):
        for label in values if isinstance(values, Mapping) else ():
            choice("group", label, sizes)
    parts = []
    for label, size in sizes.items():
        rows = table
        if "group" in table and table["group"].nunique() > 1:
            rows = table[table["group"] == choice("group", label, table["group"].unique())]
        centre = between("mean", _of(mean, label, 0.0), -np.inf, np.inf)
        spread = np.sqrt(between("variance", _of(variance, label, 1.0), 0, np.inf))
        theta = rng.normal(centre, spread, whole_number("n", size))
        types = types_in(rows)
        columns = {
            item: _draw(item, ITEM_TYPES[types[item]], values, theta, rng)
            for item, values in parameters_by_item(rows, "items").items()
        }
        parts.append(pd.DataFrame({"group": [label] * size, **columns}))
    data = pd.concat(parts, ignore_index=True)
    return data if isinstance(n, Mapping) else data.drop(columns="group")


def _of(values: PerGroup, label: Hashable, default: float) -> float:
    return values.get(label, default) if isinstance(values, Mapping) else values


def long_form(items: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(items, pd.DataFrame):
        raise DataError("items must be a DataFrame with the columns slope and intercept.")
    if "parameter" in items:
        return items
    wide = items if "item" in items else items.rename_axis("item").reset_index()
    labels = [name for name in ("group", "item", "item_type") if name in wide]
    return wide.melt(labels, var_name="parameter", value_name="estimate").dropna(subset="estimate")


def types_in(rows: pd.DataFrame) -> dict[Hashable, str]:
    """Each item's type: the one that the table names, or else the one its parameters imply."""
    named = dict(zip(rows["item"], rows.get("item_type", ()), strict=False))
    return {
        item: choice(
            "item_type", named.get(item) or ("3PL" if "guessing" in has else "2PL"), ITEM_TYPES
        )
        for item, has in parameters_by_item(rows, "items").items()
    }


def _draw(
    item: Hashable,
    item_type: ItemType,
    values: dict[str, float],
    theta: Floats,
    rng: np.random.Generator,
) -> Any:
    values = item_type.with_constants(values)
    names = item_type.named_parameters(len(values))
    if set(names) != set(values):
        raise DataError(
            f"The {item_type.name} item {listing([item])} needs {listing(names)}, and has "
            f"{listing(values)}. Correct its columns, or its item_type."
        )
    kinds = np.array([parameter.kind for parameter in names.values()])
    ordered = np.array([values[name] for name in names])
    probability = Curves(item_type, kinds, ordered, theta[:, None]).probability
    if (probability < 0).any():
        raise DataError(
            f"Item {listing([item])} has negative probabilities: graded intercepts must descend, "
            "and guessing must lie between 0 and 1."
        )
    return (rng.random(len(theta)) > probability.cumsum(axis=0)[:-1]).sum(axis=0)
