"""The steps that find a cohort's non-invariant items (Stark, Chernyshenko and Drasgow, 2006)."""

import dataclasses
from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.storage import stored
from pyirt_bridge.irt.estimation import Solution, solve
from pyirt_bridge.irt.item_tests import item_tests
from pyirt_bridge.irt.model import Model


@stored
class Rules:
    """The study's choices. Items go by label, since cohorts may hold different ones."""

    n_anchors: int
    anchors: tuple[Hashable, ...]
    """The user's own; empty to have them chosen."""
    not_anchors: tuple[Hashable, ...]
    alpha: float
    step1_correction: str
    step2_correction: str
    always_test_items: bool
    max_p: float | None


def with_equal(model: Model, equal: Sequence[int]) -> Model:
    return dataclasses.replace(model, equal=tuple(sorted(equal)))


def constrained_model(model: Model) -> Model:
    return with_equal(model, range(len(model.sample.items)))


def step_one(constrained: Solution, rules: Rules) -> pd.DataFrame:
    """Release one item at a time. A row for every item, in order."""
    items = range(len(constrained.model.sample.items))
    return item_tests(constrained, items, alpha=rules.alpha, correction=rules.step1_correction)


def anchor_candidates(constrained: Solution, tests: pd.DataFrame, rules: Rules) -> list[int]:
    """Items that passed step 1, by largest slope and then by smallest statistic."""
    slopes = constrained.parameters.query("group == 0 and name == 'a1'")["value"].to_numpy()
    passed = (tests["converged"] & ~tests["flagged"]).to_numpy()
    barred = [item in rules.not_anchors for item in constrained.model.sample.items]
    ranked = np.lexsort((tests["statistic"].to_numpy(), -slopes))
    return [int(j) for j in ranked if passed[j] and not barred[j]]


def require_anchors(anchors: Sequence[int], rules: Rules) -> None:
    if anchors:
        return
    cause = (
        "None of the items in anchors= is left after screening"
        if rules.anchors
        else "No item qualifies as an anchor, since every eligible item differs between the groups"
    )
    raise DataError(
        f"{cause}, so the groups cannot be put on one scale. If you have grounds to trust some "
        "items, name them in anchors=."
    )


def step_two(model: Model, anchors: Sequence[int], rules: Rules) -> tuple[Solution, pd.DataFrame]:
    """The free baseline, and the test of each other item, indexed by its position."""
    baseline = solve(with_equal(model, anchors), standard_errors=False)
    others = [j for j in range(len(model.sample.items)) if j not in anchors]
    tests = item_tests(baseline, others, alpha=rules.alpha, correction=rules.step2_correction)
    return baseline, tests.set_axis(others)


def partial_model(model: Model, tests: pd.DataFrame) -> Model:
    """Flagged items are free, and so is one whose test did not converge: it was not cleared."""
    free = tests.index[tests["flagged"] | ~tests["converged"]]
    return with_equal(model, [j for j in range(len(model.sample.items)) if j not in free])
