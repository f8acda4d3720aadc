"""The true item parameters of a simulation study."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.irt.model.item_types import ITEM_TYPES, ON_LOGIT, SLOPE
from pyirt_bridge.irt.model.known_items import parameters_by_item
from pyirt_bridge.irt.simulation import long_form, simulate_irt, types_in


def true_items(items: Any) -> pd.DataFrame:
    """One set of items, with the columns item, item_type, parameter and estimate."""
    table = long_form(items)
    types = types_in(table)
    rows = [
        (item, types[item], name, value)
        for item, values in parameters_by_item(table, "items").items()
        for name, value in ITEM_TYPES[types[item]].with_constants(values).items()
    ]
    truth = pd.DataFrame(rows, columns=["item", "item_type", "parameter", "estimate"])
    if len(types) < 2:
        raise DataError("A simulation study needs two or more items, with a row for each.")
    if truth["estimate"][is_constant(truth)].ne(1).any():
        raise DataError('A Rasch item has a slope of 1. For other slopes, use item_type "2PL".')
    simulate_irt(truth, 1, seed=0)  # It refuses parameters that do not suit their item.
    return truth


def is_constant(truth: pd.DataFrame) -> "pd.Series[bool]":
    unit = [name for name, item_type in ITEM_TYPES.items() if item_type.unit_slope]
    return truth["parameter"].eq(SLOPE) & truth["item_type"].isin(unit)


def with_bias(truth: pd.DataFrame, shifts: Mapping[Hashable, float], ratio: float) -> pd.DataFrame:
    """The items in `shifts` become that much harder, and their slopes `ratio` times as steep."""
    name, value = truth["parameter"], truth["estimate"]
    slope = value.where(name == "slope").groupby(truth["item"]).transform("first")
    shift = np.array([shifts.get(item, np.nan) for item in truth["item"]])
    sums_steps = np.array([ITEM_TYPES[item_type].sums_steps for item_type in truth["item_type"]])
    step = pd.to_numeric(name.str.extract(r"_(\d+)$")[0]).where(sums_steps, 1)
    moved = value.mask(name.str.startswith("intercept"), value - step * slope * shift)
    return truth.assign(estimate=value.mask(~np.isnan(shift) & ~name.isin(ON_LOGIT), ratio * moved))
