"""Item and test curves."""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import wrong
from pyirt_bridge.core.options import as_list, between, choice
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.model.forms import find_forms, form_columns
from pyirt_bridge.irt.tables.totals import probabilities, total


def curve_table(solution: Solution, of: str, theta: Any) -> pd.DataFrame:
    """Curves of each form of the "test", of each "item", or of each item's every "category"."""
    choice("value of of=", of, ("test", "item", "category"), "of")
    sample = solution.model.sample
    solution.model.require_simple("A curve")
    if theta is None:
        theta = np.linspace(*solution.model.controls.theta_range, 121).round(10)
    theta = np.array([between("theta", x, -100, 100) for x in as_list(theta)])
    if not len(theta):
        raise wrong("theta", "is empty; give at least one value.")
    groups = _item_curves(solution, theta)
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
        if solution.model.structure.testlets:
            totals = (total(solution.rows(f.group), sample.types, f.items, theta) for f in forms)
            values["information"] = np.array([one.information for one in totals])
        table = form_columns(solution.model, forms, len(theta)).assign(
            theta=np.tile(theta, len(forms))
        )
    else:
        group, item, point = np.indices(values["information"].shape).reshape(3, -1)
        labels = {"group": labelled(sample.groups, group), "item": labelled(sample.items, item)}
        table = pd.DataFrame(labels).assign(theta=theta[point])
    table = table.assign(**{name: value.ravel() for name, value in values.items()})
    return table.assign(std_error=table["information"] ** -0.5)


def _item_curves(solution: Solution, theta: Floats) -> list[list[dict[str, Floats]]]:
    """By group and item. mirt has no curve along one factor of several."""
    sample = solution.model.sample
    if solution.model.n_factors == 1:
        task = solution.task("item_curves", theta=theta[:, None], lowest=sample.lowest)
        [found] = run([task], label="Curves")
        return [found[number - 1] for number in sample.mirt_numbers]

    def curves(rows: ParameterTable, item: int) -> dict[str, Floats]:
        alone = total(rows, sample.types, [item], theta)
        return {
            "probability": probabilities(rows, sample.types, item, theta).T,
            "expected_score": sample.lowest[item] + alone.expected,
            "information": alone.information,
        }

    groups = map(solution.rows, range(len(sample.groups)))
    return [[curves(rows, j) for j in range(len(sample.items))] for rows in groups]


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
