"""Differential item functioning on a fit."""

import dataclasses
import warnings
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, PyirtWarning
from pyirt_bridge.core.options import between, choice, flag, positions, public
from pyirt_bridge.irt.estimation import solve
from pyirt_bridge.irt.fit import IrtFit
from pyirt_bridge.irt.item_tests import item_tests, testable_names, with_fast


@public
def dif(
    fit: IrtFit,
    *,
    items: Any = None,
    anchors: Any = None,
    parameters: str = "all",
    test: str = "lr",
    correction: str = "holm",
    alpha: float = 0.05,
    unlinked: bool = False,
    fast: bool | None = None,
) -> pd.DataFrame:
    """Test whether each item works alike in all groups.

    A fully invariant fit has one item at a time released; any other has each of its free items
    constrained in turn. `anchors` first refits with only those items equal, which a configural
    fit needs unless `unlinked=True`. `parameters` is "all", "slope" or "intercept", and `test`
    is "lr" or "wald". `fast` is the fit's own setting unless given.
    """
    if not isinstance(fit, IrtFit) or len(fit._solution.model.sample.groups) < 2:
        raise DataError("dif() takes a fit of several groups: use pb.fit_irt(data, group=...).")
    between("alpha", alpha)
    solution = fit._solution if fast is None else with_fast(fit._solution, flag("fast", fast))
    model, labels = solution.model, solution.model.sample.items
    if anchors is not None:
        equal = set(positions("item", anchors, labels)) - set(model.fixed)
        model = dataclasses.replace(model, equal=tuple(sorted(equal)))
    if flag("unlinked", unlinked) and model.linked:
        raise DataError("unlinked=True applies only to a configural fit without anchors=.")
    if not (unlinked or model.linked):
        raise DataError(
            "A configural fit has no common scale, so a difference in ability would look like "
            "bias. Pass anchors=, or unlinked=True if the groups are known to be equally able."
        )
    tested = positions("item", items, labels)
    if anchors is not None:
        solution = solve(model, standard_errors=choice("test", test, ("lr", "wald")) == "wald")
        for note in [*solution.problems(), *solution.safeguards()]:
            warnings.warn(note, PyirtWarning, stacklevel=3)
    if items is None:
        estimated = [j for j in range(len(labels)) if j not in model.fixed]
        tested = [j for j in estimated if j not in model.equal] or estimated
        tested = [j for j in tested if testable_names(solution, j, parameters)] or tested
    return item_tests(
        solution, tested, alpha=alpha, correction=correction, parameters=parameters, test=test
    )
