"""Where on its factor an item's categories take over from one another."""

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.item_types import INTERCEPT, LOCATION, SLOPE, STEP, ItemType
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.tables.estimates import derived


def threshold_table(solution: Solution, level: float = 0.95) -> pd.DataFrame:
    """A row for each group, ordered item and category above the lowest."""
    sample, parts = solution.model.sample, []
    items = [j for j, item_type in enumerate(sample.types) if item_type.ordered]
    steps = [(j, codes[0]) for j in items for codes in sample.categories_of(j)[1:]]
    item, category = np.reshape(steps, (-1, 2)).astype(int).T

    def thresholds(rows: ParameterTable) -> Floats:
        return np.concatenate([[], *(_of_item(rows, j, sample.types[j]) for j in items)])

    for g in range(len(sample.groups)):
        labels = {
            "group": labelled(sample.groups, [g] * len(item)),
            "item": labelled(sample.items, item),
        }
        parts.append(
            pd.DataFrame(labels)
            .assign(category=category)
            .join(derived(solution, g, thresholds, level))
        )
    return pd.concat(parts, ignore_index=True).assign(converged=solution.converged)


def _of_item(rows: ParameterTable, item: int, item_type: ItemType) -> Floats:
    own = rows.item == item
    slopes, intercepts, steps, location = (
        rows.value[own & (rows.kind == kind)] for kind in (SLOPE, INTERCEPT, STEP, LOCATION)
    )
    if len(steps):
        return np.asarray(steps - location)
    if item_type.sums_steps:
        intercepts = np.diff(intercepts, prepend=0)
    # With several factors, along the direction in which the item is steepest.
    return np.asarray(-intercepts / (slopes if len(slopes) == 1 else np.linalg.norm(slopes)))
