"""Item and test curves."""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import wrong
from pyirt_bridge.core.options import as_list, between, choice
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.model.forms import find_forms, form_columns
from pyirt_bridge.irt.model.sample import labelled


def curve_table(solution: Solution, of: str, theta: Any) -> pd.DataFrame:
    """Curves of each form of the "test", of each "item", or of each item's every "category"."""
    choice("value of of=", of, ("test", "item", "category"), "of")
    sample = solution.model.sample
    if theta is None:
        theta = np.linspace(*solution.model.controls.theta_range, 121).round(10)
    theta = np.array([between("theta", x, -100, 100) for x in as_list(theta)])
    if not len(theta):
        raise wrong("theta", "is empty; give at least one value.")
    task = solution.task("item_curves", theta=theta[:, None], lowest=sample.lowest)
    [found] = run([task], label="Curves")
    groups = [found[sample.mirt_numbers[g] - 1] for g in range(len(sample.groups))]
    if of == "category":
        return _categories(solution, groups, theta)
    values = {
        name: np.array([[item[name].ravel() for item in items] for items in groups])
        for name in ("expected_score", "information")
    }
    if of == "test":
        forms = find_forms(solution.model)
        values = {
            name: np.array([by_item[form.group, form.items].sum(axis=0) for form in forms])
            for name, by_item in values.items()
        }
        table = form_columns(sample, forms, len(theta)).assign(theta=np.tile(theta, len(forms)))
    else:
        group, item, point = np.indices(values["information"].shape).reshape(3, -1)
        labels = {"group": labelled(sample.groups, group), "item": labelled(sample.items, item)}
        table = pd.DataFrame(labels).assign(theta=theta[point])
    table = table.assign(**{name: value.ravel() for name, value in values.items()})
    return table.assign(std_error=table["information"] ** -0.5)


def _categories(solution: Solution, groups: list[Any], theta: Any) -> pd.DataFrame:
    sample = solution.model.sample
    lines = [
        (g, j, k + int(sample.lowest[j]), probability)
        for g, items in enumerate(groups)
        for j, item in enumerate(items)
        for k, probability in enumerate(item["probability"].T)
    ]
    group, item, category = np.repeat([line[:3] for line in lines], len(theta), axis=0).T
    return pd.DataFrame(
        {
            "group": labelled(sample.groups, group),
            "item": labelled(sample.items, item),
            "category": category,
            "theta": np.tile(theta, len(lines)),
            "probability": np.concatenate([line[3] for line in lines]),
        }
    )
