"""The true item parameters of a simulation study."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing
from pyirt_bridge.irt.items.item_types import (
    GUESSING,
    ITEM_TYPES,
    POSITIONS,
    SLOPE,
    SLOPES,
    TESTLET_SLOPE,
)
from pyirt_bridge.irt.simulation import but_slopes, long_form, simulate_irt, slopes_in, types_in


def true_items(items: Any, correlation: Any = None) -> pd.DataFrame:
    """One set of items, with the columns item, item_type, parameter, estimate and factor."""
    table = long_form(items)
    types, slopes = types_in(table), slopes_in(table)
    rows = [
        (item, types[item], name, value, factor)
        for item, values in but_slopes(table).items()
        for (name, factor), value in (
            slopes[item] | {(k, None): x for k, x in values.items()}
        ).items()
    ]
    truth = pd.DataFrame(rows, columns=["item", "item_type", "parameter", "estimate", "factor"])
    if len(types) < 2:
        raise DataError("A simulation study needs two or more items, with a row for each.")
    if truth["estimate"][is_constant(truth) & truth["parameter"].eq(SLOPE)].ne(1).any():
        raise DataError('A Rasch item has a slope of 1. For other slopes, use item_type "2PL".')
    if (twice := truth.duplicated(["item", "parameter"])).any():
        names = listing(truth["item"][twice].unique())
        raise DataError(
            f"A simulation study takes one factor and one testlet an item, unlike {names}."
        )
    # It refuses parameters that do not suit their item.
    simulate_irt(truth, 1, correlation=correlation, seed=0)
    return truth


def model_options(truth: pd.DataFrame) -> dict[str, Any]:
    """Those of `fit_irt` that give the true model."""
    types = types_in(truth)
    factors, testlets = (
        {
            name: list(own["item"])
            for name, own in truth[truth["parameter"] == kind].groupby("factor", sort=False)
        }
        for kind in (SLOPE, TESTLET_SLOPE)
    )
    guessing = truth[truth["parameter"].eq(GUESSING) & is_constant(truth)]
    return {
        "model": types,
        "factors": factors if len(factors) > 1 else None,
        "testlets": testlets or None,
        "guessing": dict(zip(guessing["item"], guessing["estimate"], strict=True)) or None,
    }


def is_constant(truth: pd.DataFrame) -> pd.Series[bool]:
    types = [ITEM_TYPES[name] for name in truth["item_type"]]
    unit = truth["parameter"].isin(SLOPES) & np.array([one.unit_slope for one in types])
    return unit | (
        truth["parameter"].eq(GUESSING) & np.array([GUESSING not in one.kinds for one in types])
    )


def with_bias(truth: pd.DataFrame, shifts: Mapping[Hashable, float], ratio: float) -> pd.DataFrame:
    """The items in `shifts` become that much harder, and their slopes `ratio` times as steep."""
    parts = truth["parameter"].str.extract(r"(.+?)(?:_(\d+))?$")
    kinds, categories = parts[0].to_numpy(dtype=str), parts[1].fillna("0").to_numpy(dtype=int)
    values = truth["estimate"].to_numpy(dtype=float, copy=True)
    for item, shift in shifts.items():
        rows = np.flatnonzero(truth["item"].isin([item]))
        rows = rows[np.argsort(categories[rows], kind="stable")]
        item_type = ITEM_TYPES[truth["item_type"].iloc[rows[0]]]
        moves = item_type.moves(kinds[rows], categories[rows], values[rows])
        values[rows] -= moves * values[rows][kinds[rows] == SLOPE] * shift
        values[rows] *= np.where(np.isin(kinds[rows], (SLOPE, *POSITIONS)), ratio, 1)
    return truth.assign(estimate=values)
