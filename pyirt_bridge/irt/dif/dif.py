"""Differential item functioning on a fit."""

import dataclasses
import warnings
from collections.abc import Iterable
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, PyirtWarning
from pyirt_bridge.core.options import between, choice, flag, listing, positions, public
from pyirt_bridge.engines.tools import PACKAGE
from pyirt_bridge.irt.dif.item_tests import (
    CORRECTIONS,
    PARAMETERS,
    item_tests,
    require_converged,
    require_testable,
    testable_names,
    with_fast,
)
from pyirt_bridge.irt.estimation.solving import Solution, solve
from pyirt_bridge.irt.fit import IrtFit
from pyirt_bridge.irt.linking.link import DEFAULT_ANCHORS, find_link
from pyirt_bridge.irt.model.categories import merge_unused
from pyirt_bridge.irt.model.specification import Model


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

    A fully invariant fit has one item at a time released, unless bias that runs one way has
    shifted its scale: then the items are tested against anchors from the robust link. Any other fit
    has each of its free items constrained in turn. `anchors` first refits with only those items
    equal, which a configural fit needs unless `unlinked=True`. `parameters` is "all", "slope" or
    "intercept", and `test` is "lr" or "wald". `fast` is the fit's own setting unless given.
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
    choice("test", test, ("lr", "wald"))
    choice("correction", correction, CORRECTIONS)
    choice("value of parameters=", parameters, PARAMETERS)
    tested = positions("item", items, labels)
    if items is None:
        estimated = [j for j in range(len(labels)) if j not in model.fixed]
        tested = [j for j in estimated if j not in model.equal] or estimated
        tested = [j for j in tested if testable_names(solution, j, parameters)] or tested
    if not model.as_published:
        apart = set(range(len(labels))).difference(model.equal).union(tested)
        merged = merge_unused(model.sample, sorted(apart - set(model.fixed)))
        _warn(note for note in merged.notes() if note not in model.sample.notes())
        model = dataclasses.replace(model, sample=merged)
    if anchors is not None or model.sample is not solution.model.sample:
        solution = _refit(model, test)
    releases = set(tested) & set(model.equal) and test == "lr"
    if releases and anchors is None and not (model.fixed or model.as_published):
        solution = _on_a_sound_scale(solution, tested, parameters)
    table = item_tests(
        solution, tested, alpha=alpha, correction=correction, parameters=parameters, test=test
    )
    on_anchors = len(solution.model.equal) < len(labels)
    return table.assign(anchor=on_anchors & table["scheme"].eq("drop"))


def _on_a_sound_scale(linked: Solution, tested: list[int], parameters: str) -> Solution:
    """The fit or, if the link contradicts its scale, one with the link's anchors."""
    require_converged(linked)
    for item in tested:
        require_testable(linked, item, parameters)
    link, model = find_link(linked), linked.model
    if link is None:
        _warn(["The groups' own fits give no link, so the tests take bias to cancel unchecked."])
        return linked
    if link.supports_the_fit() and not link.rivals:
        return linked
    anchors = [j for j in link.ranked() if j in model.equal][:DEFAULT_ANCHORS]
    if not link.is_clear or len(anchors) < 2:
        doubt = link.doubt() or "The equal items disagree with the robust link."
        _warn([f"{doubt} The tests are mirt's, and take bias to cancel over the items."])
        return linked
    _warn(
        [
            "Bias runs one way here, which shifts the fit's scale and makes clean "
            f"items look biased. The items were tested against the anchors "
            f"{listing(model.sample.items[j] for j in anchors)} instead, the steepest of the "
            f"{len(link.agreeing)} that agree on a link."
        ]
    )
    # An item that some group cannot estimate has to stay equal.
    equal = set(model.equal).difference(link.items.tolist()).union(anchors)
    return _refit(dataclasses.replace(model, equal=tuple(sorted(equal))), "lr")


def _refit(model: Model, test: str) -> Solution:
    solution = solve(model, standard_errors=test == "wald")
    _warn([*solution.problems(), *solution.safeguards()])
    return solution


def _warn(notes: Iterable[str]) -> None:
    for note in notes:
        warnings.warn(note, PyirtWarning, skip_file_prefixes=(str(PACKAGE),))
