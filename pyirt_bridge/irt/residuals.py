"""Where a model misfits: items, people, and pairs of items."""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.estimates import labelled
from pyirt_bridge.irt.estimation import Solution
from pyirt_bridge.irt.scores import by_person

# Far below zero too: two near copies can capture the factor, and their residuals then oppose.
_USUAL_Q3 = (-0.5, 0.2)
_BEYOND_CHANCE = 4


def _for_each_group(solution: Solution, name: str, scores: Floats, **arguments: Any) -> list[Any]:
    sample = solution.model.sample
    tasks = [
        solution.task(
            name, group=sample.mirt_numbers[g], theta=scores[sample.rows(g), 0], **arguments
        )
        for g in range(len(sample.groups))
    ]
    return run(tasks, label="Residuals")


def item_fit_table(solution: Solution, scores: Floats) -> pd.DataFrame:
    sample = solution.model.sample
    found = _for_each_group(solution, "item_fit", scores, controls=solution.model.controls.for_r())
    groups, items = np.indices((len(sample.groups), len(sample.items))).reshape(2, -1)
    table: pd.DataFrame = pd.concat(found, ignore_index=True).astype({"n_complete": int})
    table.insert(0, "group", labelled(sample.groups, groups))
    table.insert(1, "item", labelled(sample.items, items))
    return table.assign(n=sample.category_counts.sum(axis=2).ravel(), converged=solution.converged)


def person_fit_table(solution: Solution, scores: Floats) -> pd.DataFrame:
    sample = solution.model.sample
    found = _for_each_group(solution, "person_fit", scores)
    values = np.full((len(scores), found[0].shape[1]), np.nan)
    for g, table in enumerate(found):
        values[sample.rows(g)] = table
    return by_person(sample, values, list(found[0]))


def q3_table(solution: Solution, scores: Floats) -> pd.DataFrame:
    sample, tables = solution.model.sample, []
    first, second = np.triu_indices(len(sample.items), 1)
    for g, matrix in enumerate(_for_each_group(solution, "q3_matrix", scores)):
        answered = (~np.isnan(sample.scored[sample.rows(g)])).astype(float)
        n = (answered.T @ answered)[first, second]
        q3 = pd.Series(matrix[first, second])
        excess = q3 - q3.mean()
        columns = {
            "group": labelled(sample.groups, np.full(len(first), g)),
            "item": labelled(sample.items, first),
            "other_item": labelled(sample.items, second),
            "n": n.astype(int),
            "q3": q3,
            "q3_adjusted": excess,
            "strong": ~excess.between(*_USUAL_Q3) & (excess.abs() * np.sqrt(n) > _BEYOND_CHANCE),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)
