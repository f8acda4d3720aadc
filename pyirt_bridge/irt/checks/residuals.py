"""Where a model misfits: items and people."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.checks.moments import Moments
from pyirt_bridge.irt.estimation.grid import GroupGrid
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.tables.scores import Scores, by_person


def for_each_group(solution: Solution, name: str, scores: Scores, **arguments: Any) -> list[Any]:
    sample = solution.model.sample
    task, theta = partial(solution.task, name, **arguments), scores.estimate
    tasks = [task(group=n, theta=theta[sample.rows(g)]) for g, n in enumerate(sample.mirt_numbers)]
    return run(tasks, label="Residuals")


def item_fit_table(solution: Solution, scores: Scores) -> pd.DataFrame:
    model, sample = solution.model, solution.model.sample
    found = for_each_group(solution, "item_fit", scores, by_answers=model.mends_gaps)
    grids = [solution.grid(g) for g in range(len(sample.groups))]
    groups, items = np.indices((len(sample.groups), len(sample.items))).reshape(2, -1)
    table: pd.DataFrame = pd.concat(found, ignore_index=True).astype({"n_complete": int})
    table.insert(0, "group", labelled(sample.groups, groups))
    table.insert(1, "item", labelled(sample.items, items))
    table["n"] = sample.category_counts.sum(axis=2).ravel()
    why = "S-X2 needs complete rows that hold every category."
    reason = pd.Series(
        "S-X2 needs at least four items." if len(sample.items) < 4 else why, table.index
    )
    reason[table["df"].notna()] = "S-X2 has no degrees of freedom left."
    if model.mends_gaps:
        routed = np.array([Moments(grid, "M2*", 0).is_routed for grid in grids])[groups]
        routed &= table["p_value"].notna()
        table.loc[routed, ["s_x2", "df", "p_value", "rmsea"]] = np.nan
        reason[routed] = "S-X2 needs complete rows, and here the answers decide who has one."
    reason[table["n"] == 0] = "Nobody in the group answered it."
    return table.assign(
        converged=solution.converged,
        rmsd=np.concatenate([_rmsd(grid) for grid in grids]),
        reason=reason.where(table["p_value"].isna(), ""),
    )


def _rmsd(grid: GroupGrid) -> Floats:
    """How far each item's curves lie from those that its answerers' posteriors give, in
    probability, over those people's abilities and the item's categories."""
    found = np.full(len(grid.traces), np.nan)
    for j, (observed, trace) in enumerate(zip(grid.expected_counts, grid.traces, strict=True)):
        if (people := observed.sum(axis=0)).any():
            gaps = observed / np.maximum(people, 1e-300) - trace.probability
            found[j] = np.sqrt((gaps**2).mean(axis=0) @ people / people.sum())
    return found


def person_fit_table(solution: Solution, scores: Scores) -> pd.DataFrame:
    sample = solution.model.sample
    found = for_each_group(solution, "person_fit", scores, by_answers=solution.model.mends_gaps)
    values = np.full((len(sample.used), found[0].shape[1]), np.nan)
    for g, table in enumerate(found):
        values[sample.rows(g)] = table
    return by_person(sample, values, list(found[0]))
