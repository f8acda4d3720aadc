"""How large the differences between groups are, in points of expected score."""

from functools import partial
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.errors import DataError, option
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.estimation.grid import GroupAnswers, GroupGrid
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.item_types import STEP
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.model.controls import EM
from pyirt_bridge.irt.model.forms import Form, find_forms, form_columns
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.tables.scores import Scores
from pyirt_bridge.irt.tables.totals import total

SIZES = [
    *("signed_difference", "unsigned_difference"),
    *("signed_in_sample", "unsigned_in_sample", "standardized_difference"),
]


def require_linked_groups(solution: Solution) -> None:
    if len(solution.model.sample.groups) < 2 or not solution.parameters.linked:
        raise DataError(
            f"Effect sizes compare groups on one scale. Fit with {option('group')}, and name the "
            f"anchor items in {option('invariance')}."
        )
    solution.model.require_simple("An effect size")


def effect_size_table(solution: Solution, scores: Scores, of: str) -> pd.DataFrame:
    """Each focal group less the reference, by "item" or for each of its forms of the "test"."""
    model, sample, by_item = solution.model, solution.model.sample, of == "item"
    everything = np.arange(len(sample.items))
    forms = [Form(g, "", everything, sample.rows(g)) for g in sample.mirt_order[1:]]
    if not by_item:
        forms = [form for form in find_forms(model) if form.group != sample.reference]
    numbers = everything + 1 if by_item else np.array([0])
    labels = form_columns(model, forms, len(numbers))
    if by_item:
        items = labelled(sample.items, np.tile(everything, len(forms)))
        labels = labels[["group"]].assign(item=items)
    find = _from_mirt if mirt_has_sizes(model) else _along_factors
    sizes = pd.concat(find(solution, scores, forms, by_item), ignore_index=True)
    return labels.join(sizes).assign(converged=solution.converged)


def mirt_has_sizes(model: Model) -> bool:
    return (
        model.n_factors == 1 and model.controls.method == EM and STEP not in model.parameters.kind
    )


def _from_mirt(
    solution: Solution, scores: Scores, forms: list[Form], by_item: bool
) -> list[pd.DataFrame]:
    model, sample, tasks = solution.model, solution.model.sample, []
    for form in forms:
        task = partial(
            solution.task,
            focal=sample.mirt_numbers[form.group],
            form=None if by_item else form.items + 1,
            pair=_pair(solution, form.group),
        )
        tasks += [
            # DRF() also cannot be told of a category that nobody chose.
            task("model_differences", by_people=model.mends_gaps or model.lacks_categories),
            task("sample_differences", theta=scores.estimate[sample.rows(form.group)]),
        ]
    numbers = np.arange(len(sample.items)) + 1 if by_item else np.array([0])
    return [
        in_model.merge(in_sample).set_index("item").reindex(numbers, fill_value=0.0)
        for in_model, in_sample in batched(run(tasks, label="Effect sizes"), 2, strict=True)
    ]


def _along_factors(
    solution: Solution, scores: Scores, forms: list[Form], by_item: bool
) -> list[pd.DataFrame]:
    """mirt's definitions, along each item's own factor."""
    model, found = solution.model, []
    for form in forms:
        pair, rows = GroupPair(model, solution.parameters, form.group), []
        theta = scores.estimate[model.sample.rows(form.group)]
        for items in form.items[:, None] if by_item else [form.items]:
            reference, focal = pair.expected(items, theta[:, pair.factor(items)])
            gap, sd = focal - reference, np.sqrt(np.var([focal, reference], axis=1, ddof=1).mean())
            rows.append([*pair.differences(items), gap.mean(), np.abs(gap).mean(), gap.mean() / sd])
        found.append(pd.DataFrame(rows, columns=SIZES))
    return found


class GroupPair:
    """The reference and a focal group, at the values of `table`."""

    def __init__(self, model: Model, table: ParameterTable, focal: int) -> None:
        groups, self._model = (model.sample.reference, focal), model
        self._grids = [GroupGrid(GroupAnswers(model, g), table) for g in groups]

    def factor(self, items: Ints) -> int:
        return next(f for f, own in enumerate(self._model.factor_items) if items[0] in own)

    def expected(self, items: Ints, theta: Floats) -> list[Floats]:
        types = self._model.sample.types
        return [total(grid.rows, types, items, theta).expected for grid in self._grids]

    def differences(self, items: Ints) -> tuple[float, float]:
        """Signed and unsigned, over the posteriors of both groups' people."""
        people = np.concatenate([grid.data.counts @ grid.posterior for grid in self._grids])
        nodes = np.concatenate([grid.main.theta[:, self.factor(items)] for grid in self._grids])
        theta, positions = np.unique(nodes, return_inverse=True)
        reference, focal = self.expected(items, theta)
        weights = np.bincount(positions, people) / people.sum()
        return float(weights @ (focal - reference)), float(weights @ np.abs(focal - reference))


def _pair(solution: Solution, focal: int) -> dict[str, Any] | None:
    """The reference and one focal group at their estimates: DRF() and empirical_ES() take no more.

    An item whose categories the two do not cover is necessarily equal in them, and is left out.
    """
    sample = solution.model.sample
    if len(sample.groups) == 2:
        return None
    items = np.flatnonzero(sample.covered([sample.reference, focal]))
    call = solution.call().held([1, sample.mirt_numbers[focal]], items)
    return {"call": call.for_r(), "items": items + 1}
