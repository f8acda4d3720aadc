"""Reading item parameters from a table like `fit.items()`, to fix them or to simulate from them."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import listing
from pyirt_bridge.irt.item_types import our_name, parameter_names
from pyirt_bridge.irt.sample import Sample


def parameters_by_item(table: pd.DataFrame, option: str) -> dict[Hashable, dict[str, float]]:
    """Each item's values by parameter name. Rows may repeat, as long as they agree."""
    if not (isinstance(table, pd.DataFrame) and {"item", "parameter", "estimate"} <= set(table)):
        raise DataError(
            f"{option} takes a table like fit.items(), with the columns item, parameter, estimate."
        )
    if table["parameter"].isin(["discrimination", "difficulty"]).any():
        raise DataError(f"{option} takes slopes and intercepts: use fit.items() with no form=.")
    found: dict[Hashable, dict[str, float]] = {}
    for item, name, value in table[["item", "parameter", "estimate"]].itertuples(index=False):
        if not isinstance(value, int | float) or not np.isfinite(value):
            raise DataError(f"In {option}, the {name} of item {listing([item])} is not a number.")
        if found.setdefault(item, {}).setdefault(name, float(value)) != value:
            raise DataError(
                f"In {option}, item {listing([item])} has more than one {name}. Select the rows "
                "of one group, or leave that item out."
            )
    return found


def fixed_values(table: pd.DataFrame | None, sample: Sample) -> dict[int, dict[str, float]]:
    """The `fixed=` option, for the items that the table and the data share."""
    if table is None:
        return {}
    known, fixed = parameters_by_item(table, "fixed="), {}
    earlier_types = dict(zip(table["item"], table.get("item_type", ()), strict=False))
    for j, (item, item_type) in enumerate(zip(sample.items, sample.item_types, strict=True)):
        if item not in known:
            continue
        names = {
            our_name(name): name for name in parameter_names(item_type, sample.n_categories[j])
        }
        if set(names) != set(known[item]) or earlier_types.get(item, item_type) != item_type:
            raise DataError(
                f"Item {listing([item])} is a {item_type} item with {listing(names)} here, but "
                f"fixed= has it as {earlier_types.get(item, 'one')} with {listing(known[item])}. "
                "Give it the same model= and categories, or leave it out of fixed=."
            )
        fixed[j] = {names[name]: value for name, value in known[item].items()}
    if not fixed:
        raise DataError(
            f"No item of fixed= ({listing(known)}) is among the data's ({listing(sample.items)}). "
            "Common items need the same names."
        )
    return fixed
