"""How large the differences between groups are, in points of expected score."""

from functools import partial
from itertools import batched

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.estimation.solving import Solution
from pyirt_bridge.irt.model.forms import Form, find_forms, form_columns
from pyirt_bridge.irt.tables.estimates import labelled


def require_linked_groups(solution: Solution) -> None:
    if len(solution.model.sample.groups) < 2 or not solution.model.linked:
        raise DataError(
            "Effect sizes compare groups on one scale. Fit with group=, and name the anchor items "
            "in invariance=."
        )


def effect_size_table(solution: Solution, scores: Floats, of: str) -> pd.DataFrame:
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
            controls=model.controls.for_r(),
        )
        tasks += [
            # DRF() also cannot be told of a category that nobody chose.
            task("model_differences", by_people=model.mends_gaps or model.lacks_categories),
            task("sample_differences", theta=scores[sample.rows(form.group), 0]),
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
