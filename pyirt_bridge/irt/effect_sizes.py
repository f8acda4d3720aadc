"""How large the differences between groups are, in points of expected score."""

from functools import partial
from itertools import batched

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


def effect_size_table(solution: Solution, scores: Floats, of: str) -> pd.DataFrame:
    """Each focal group less the reference, by "item" or for the whole "test"."""
    sample, by_item = solution.model.sample, of == "item"
    focal, tasks = sample.mirt_order[1:], []
    for g in focal:
        shared = {"focal": sample.mirt_numbers[g], "by_item": by_item}
        task = partial(solution.task, **shared, controls=solution.model.controls.for_r())
        tasks += [
            task("model_differences"),
            task("sample_differences", theta=scores[sample.rows(g), 0]),
        ]
    numbers = np.arange(len(sample.items)) + 1 if by_item else np.array([0])
    found = [
        model.merge(in_sample).set_index("item").reindex(numbers, fill_value=0.0)
        for model, in_sample in batched(run(tasks, label="Effect sizes"), 2)
    ]
    table: pd.DataFrame = pd.concat(found, ignore_index=True)
    table.insert(0, "group", labelled(sample.groups, np.repeat(focal, len(numbers))))
    if by_item:
        table.insert(1, "item", labelled(sample.items, np.tile(numbers - 1, len(focal))))
    return table.assign(converged=solution.converged)
