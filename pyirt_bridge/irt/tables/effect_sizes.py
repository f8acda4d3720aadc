"""How large the differences between groups are, in points of expected score."""

from functools import partial
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, option
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.model.forms import Form, find_forms, form_columns
from pyirt_bridge.irt.model.sample import labelled
from pyirt_bridge.irt.tables.scores import Scores


def require_linked_groups(solution: Solution) -> None:
    if len(solution.model.sample.groups) < 2 or not solution.parameters.linked:
        raise DataError(
            f"Effect sizes compare groups on one scale. Fit with {option('group')}, and name the "
            f"anchor items in {option('invariance')}."
        )


def effect_size_table(solution: Solution, scores: Scores, of: str) -> pd.DataFrame:
    """Each focal group less the reference, by "item" or for each of its forms of the "test"."""
    model, sample, by_item = solution.model, solution.model.sample, of == "item"
    everything = np.arange(len(sample.items))
    forms = [Form(g, "", everything, sample.rows(g)) for g in sample.mirt_order[1:]]
    if not by_item:
        forms = [form for form in find_forms(model) if form.group != sample.reference]
    tasks = []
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
    numbers = everything + 1 if by_item else np.array([0])
    found = [
        in_model.merge(in_sample).set_index("item").reindex(numbers, fill_value=0.0)
        for in_model, in_sample in batched(run(tasks, label="Effect sizes"), 2)
    ]
    labels = form_columns(sample, forms, len(numbers))
    if by_item:
        items = labelled(sample.items, np.tile(everything, len(forms)))
        labels = labels[["group"]].assign(item=items)
    sizes: pd.DataFrame = pd.concat(found, ignore_index=True)
    return labels.join(sizes).assign(converged=solution.converged)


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
