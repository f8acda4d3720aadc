"""The true item parameters of a simulation study."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.irt.model.known_items import parameters_by_item
from pyirt_bridge.irt.simulation import long_form, simulate_irt, types_in


def true_items(items: Any) -> pd.DataFrame:
    """One set of items, with the columns item, item_type, parameter and estimate."""
    table = long_form(items)
    types = types_in(table)
    rows = [
        (item, types[item], name, value)
        for item, values in parameters_by_item(table, "items").items()
        for name, value in (({"slope": 1.0} if types[item] == "Rasch" else {}) | values).items()
    ]
    truth = pd.DataFrame(rows, columns=["item", "item_type", "parameter", "estimate"])
    if len(types) < 2:
        raise DataError("A simulation study needs two or more items, with a row for each.")
    if truth.query("item_type == 'Rasch' and parameter == 'slope'")["estimate"].ne(1).any():
        raise DataError('A Rasch item has a slope of 1. For other slopes, use item_type "2PL".')
    simulate_irt(truth, 1, seed=0)  # It refuses parameters that do not suit their item.
    return truth


def with_bias(truth: pd.DataFrame, shifts: Mapping[Hashable, float], ratio: float) -> pd.DataFrame:
    """The items in `shifts` become that much harder, and their slopes `ratio` times as steep."""
    name, value = truth["parameter"], truth["estimate"]
    slope = value.where(name == "slope").groupby(truth["item"]).transform("first")
    shift = np.array([shifts.get(item, np.nan) for item in truth["item"]])
    # A partial credit item's k-th intercept sums k difficulties.
    step = pd.to_numeric(name.str.extract(r"_(\d+)$")[0]).where(truth["item_type"] == "gpcm", 1)
    moved = value.mask(name.str.startswith("intercept"), value - step * slope * shift)
    return truth.assign(estimate=value.mask(~np.isnan(shift) & (name != "guessing"), ratio * moved))
