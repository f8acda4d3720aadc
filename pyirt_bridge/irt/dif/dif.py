"""Differential item functioning on a fit."""

from dataclasses import replace
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, warn, wrong
from pyirt_bridge.core.options import between, choice, flag, one_of, public
from pyirt_bridge.data.names import item_positions
from pyirt_bridge.irt.dif.item_tests import (
    CORRECTIONS,
    PARAMETERS,
    item_tests,
    plan_test,
    testable_rows,
)
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.fit import IrtFit, solution_of
from pyirt_bridge.irt.items.item_types import SLOPE
from pyirt_bridge.irt.linking.link import DEFAULT_ANCHORS, find_link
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
    if not isinstance(fit, IrtFit) or len(solution_of(fit).model.sample.groups) < 2:
        raise DataError(f"dif() takes a fit of several groups: give fit_irt() a {option('group')}.")
    between("alpha", alpha)
    solution = solution_of(fit)
    if fast is not None:
        solution = replace(solution, model=solution.model.with_fast(flag("fast", fast)))
    model, labels = solution.model, solution.model.sample.items
    if anchors is not None:
        model = model.with_equal(item_positions(anchors, labels))
    equal, fixed = model.parameters.equal_items, model.parameters.fixed_items
    if flag("unlinked", unlinked) and not model.fixes_means:
        raise wrong("unlinked", f"applies only to a configural fit without {option('anchors')}.")
    metric = parameters == SLOPE and model.parameters.has_equal_slopes
    if model.fixes_means and not (unlinked or metric):
        raise DataError(
            "Without estimated group means, this fit has no common scale: a difference in ability "
            f"would look like bias. Pass {option('anchors')}, or {option('unlinked', True)} if the "
            "groups are known to be equally able. A metric fit serves for "
            f"{option('parameters', SLOPE)}."
        )
    one_of("test", test, ("lr", "wald"))
    one_of("correction", correction, CORRECTIONS)
    choice("value of parameters=", parameters, PARAMETERS, "parameters")
    tested = item_positions(items, labels)
    if items is None:
        estimated = [j for j in range(len(labels)) if j not in fixed]
        tested = [j for j in estimated if j not in equal] or estimated
        tested = [
            j for j in tested if testable_rows(model.parameters, j, parameters).any()
        ] or tested
    apart = [j for j in range(len(labels)) if j not in fixed and (j in tested or j not in equal)]
    model = model.with_merged(apart)
    if model is not solution.model:
        warn(note for note in model.sample.notes() if note not in solution.model.sample.notes())
        solution = _refit(model, test)
    releases = set(tested) & set(equal) and test == "lr"
    if releases and anchors is None and not (fixed or unlinked or model.as_published):
        solution = _on_a_sound_scale(solution, tested, parameters)
    table = item_tests(
        solution, tested, alpha=alpha, correction=correction, parameters=parameters, test=test
    )
    on_anchors = solution.parameters.linked and len(solution.parameters.equal_items) < len(labels)
    return table.assign(anchor=on_anchors & table["scheme"].eq("drop"))


def _on_a_sound_scale(linked: Solution, tested: list[int], parameters: str) -> Solution:
    """The fit or, if the link contradicts its scale, one with the link's anchors."""
    linked.require_converged()
    for item in tested:
        plan_test(linked, item, parameters)
    link, model, equal = find_link(linked), linked.model, linked.parameters.equal_items
    if link is None:
        warn(["The groups' own fits give no link, so the tests take bias to cancel unchecked."])
        return linked
    if link.supports_the_fit() and not link.rivals:
        return linked
    anchors = model.first_of_each_factor((j for j in link.ranked() if j in equal), DEFAULT_ANCHORS)
    if not link.is_clear or min(len(set(anchors) & set(own)) for own in model.factor_items) < 2:
        doubt = link.doubt() or "The equal items disagree with the robust link."
        warn([f"{doubt} The tests are mirt's, and take bias to cancel over the items."])
        return linked
    warn(
        [
            "Bias runs one way here, which shifts the fit's scale and makes clean "
            f"items look biased. The items were tested against the anchors "
            f"{listing(model.sample.items[j] for j in anchors)} instead, the steepest of the "
            f"{len(link.agreeing)} that agree on a link."
        ]
    )
    # An item that some group cannot estimate has to stay equal.
    return _refit(model.with_equal(set(equal).difference(link.items.tolist()).union(anchors)), "lr")


def _refit(model: Model, test: str) -> Solution:
    solution = solve(model, standard_errors=test == "wald")
    warn([*solution.problems(), *solution.safeguards()])
    return solution
