"""The tables of items and factors in a fit's printed summary."""

from collections.abc import Iterator

import pandas as pd

from pyirt_bridge.core.result import Section
from pyirt_bridge.irt.answers.sample import EVERYONE
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.tables.estimates import item_table
from pyirt_bridge.irt.tables.factors import factor_table, loading_table
from pyirt_bridge.irt.tables.thresholds import threshold_table


def item_sections(solution: Solution) -> Iterator[Section]:
    model, rows = solution.model, item_table(solution)
    equal = [model.sample.items[j] for j in solution.parameters.equal_items]
    equal += [model.sample.items[j] for j in solution.parameters.fixed_items]
    if not model.structure.is_simple:
        slopes = rows["parameter"].eq("slope")
        rows.loc[slopes, "parameter"] = "slope " + rows["factor"][slopes].astype(str)
    if not model.structure.rotate:
        yield "Items", _wide(rows, "parameter", equal)
    if any(one.ordinal and one.ordered for one in model.sample.types):
        yield (
            "Thresholds, by the category above",
            _wide(threshold_table(solution), "category", equal),
        )
    if model.n_factors > 1:
        rotation = f" ({model.structure.rotate} rotation)" * bool(model.structure.rotate)
        yield f"Loadings{rotation}", _wide(loading_table(solution), "factor", [])
        factors = factor_table(solution).dropna(axis=1, how="all").drop(columns="converged")
        constant = factors["statistic"].eq("mean") | factors["estimate"].eq(1)
        yield "Factors", factors[~constant].fillna({"other_factor": ""})


def _wide(rows: pd.DataFrame, columns: str, equal: list[object]) -> pd.DataFrame:
    """A row for each item and group, or one for all groups where the item is `equal`."""
    rows = rows.assign(group=rows["group"].astype(object).mask(rows["item"].isin(equal), EVERYONE))
    wide = rows.pivot_table("estimate", ["item", "group"], columns, sort=False)
    return wide.rename_axis(columns=None).reset_index()
