"""How large the differences between groups are, in points of expected score."""

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.estimates import labelled
from pyirt_bridge.irt.estimation import Solution


def require_linked_groups(solution: Solution) -> None:
    if len(solution.model.sample.groups) < 2 or not solution.model.linked:
        raise DataError(
            "Effect sizes compare groups on one scale. Fit with group=, and name the anchor items "
            "in invariance=."
        )


def effect_size_tables(solution: Solution, scores: Floats) -> dict[str, pd.DataFrame]:
    """Each focal group less the reference, by "item" and for the whole "test"."""
    sample, controls = solution.model.sample, solution.model.controls.for_r()
    focal = sample.mirt_order[1:]
    tasks = [
        solution.task(
            "effect_sizes",
            focal=sample.mirt_numbers[g],
            theta=scores[sample.rows(g), 0],
            controls=controls,
        )
        for g in focal
    ]
    numbers = range(len(sample.items) + 1)
    found = [
        table.set_index("item").reindex(numbers, fill_value=0.0)
        for table in run(tasks, label="Effect sizes")
    ]
    table = pd.concat(found, ignore_index=True).assign(converged=solution.converged)
    table.insert(0, "group", labelled(sample.groups, np.repeat(focal, len(numbers))))
    item = np.tile(numbers, len(focal)) - 1
    by_item = table[item >= 0].reset_index(drop=True)
    by_item.insert(1, "item", labelled(sample.items, item[item >= 0]))
    return {"item": by_item, "test": table[item < 0].reset_index(drop=True)}
