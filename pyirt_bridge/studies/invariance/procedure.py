"""The steps that find a cohort's non-invariant items (Stark, Chernyshenko and Drasgow, 2006)."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import (
    between,
    flag,
    flagged,
    one_of,
    option_group,
    whole_number,
)
from pyirt_bridge.core.storage import stored
from pyirt_bridge.data.names import item_positions
from pyirt_bridge.irt.dif.item_tests import CORRECTIONS, item_tests
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.linking.link import DEFAULT_ANCHORS, widely_answered
from pyirt_bridge.irt.model.specification import Model

_STEP_1 = f"For the tests that choose anchors: {', '.join(CORRECTIONS)} [default: none]."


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

    def on(self, items: Sequence[Hashable], scale: Hashable) -> Self:
        """For one scale's items."""
        anchors, barred = (
            tuple(one for one in own if one in items) for own in (self.anchors, self.not_anchors)
        )
        if self.anchors and not anchors:
            raise wrong("anchors", f"names no item of scale {listing([scale])}; name some of each.")
        return replace(self, anchors=anchors, not_anchors=barred)


@option_group
class RuleOptions:
    n_anchors: int | None = flagged(None, f"Anchors to choose [default: {DEFAULT_ANCHORS}].", "N")
    anchors: Any = None
    not_anchors: Any = None
    alpha: float = flagged(0.05, "The tests' level.", "P")
    step1_correction: str | None = flagged(None, _STEP_1, "NAME")
    step2_correction: str = flagged("bonferroni", "For the tests that flag items.", "NAME")
    always_test_items: bool = flagged(False, "Even if full invariance is not rejected.")

    def rules(self, items: Sequence[Hashable], max_p: float | None = None) -> Rules:
        choosing, count = ("n_anchors", "not_anchors", "step1_correction"), self.n_anchors
        unused = ", ".join(option(name) for name in choosing if getattr(self, name) is not None)
        if self.anchors is not None and unused:
            raise wrong("anchors", f"means that none are chosen, so leave out {unused}.")
        rules = Rules(
            n_anchors=DEFAULT_ANCHORS if count is None else whole_number("n_anchors", count),
            anchors=_named_items(self.anchors, items),
            not_anchors=_named_items(self.not_anchors, items),
            alpha=between("alpha", self.alpha),
            step1_correction=one_of(
                "step1_correction", self.step1_correction or "none", CORRECTIONS
            ),
            step2_correction=one_of("step2_correction", self.step2_correction, CORRECTIONS),
            always_test_items=flag("always_test_items", self.always_test_items),
            max_p=None if max_p is None else between("max_p", max_p),
        )
        if self.anchors is not None and not rules.anchors:
            raise wrong("anchors", "names no item. Name at least one, or leave it out.")
        return rules


def _named_items(labels: Any, items: Sequence[Hashable]) -> tuple[Hashable, ...]:
    return tuple(items[j] for j in item_positions(labels, items))


def step_one(constrained: Solution, rules: Rules, items: Sequence[int]) -> pd.DataFrame:
    """Release one item at a time. The tests are indexed by the item's position."""
    tests = item_tests(constrained, items, alpha=rules.alpha, correction=rules.step1_correction)
    return tests.set_axis(list(items))


def likely_anchors(constrained: Solution, rules: Rules) -> list[int]:
    """Each factor's steepest items. If enough pass step 1, no other can become an anchor."""
    slopes = _slopes(constrained)
    # A correction makes each item's verdict depend on the whole family.
    count = 2 * rules.n_anchors if rules.step1_correction == "none" else len(slopes)
    return sorted(
        j
        for items in constrained.model.factor_items
        for j in items
        if slopes[j] >= np.sort(slopes[items])[-count:][0]
    )


def passing(constrained: Solution, tests: pd.DataFrame, rules: Rules) -> list[int]:
    """The published rule: items that passed step 1, by largest slope, then smallest statistic."""
    passed = tests[tests["converged"] & ~tests["flagged"]]
    ranked = passed.index[np.lexsort((passed["statistic"], -_slopes(constrained)[passed.index]))]
    return allowed(constrained.model, ranked.tolist(), rules)


def anchor_candidates(constrained: Solution, tests: pd.DataFrame, rules: Rules) -> list[int]:
    """The same, without items that too few people answered."""
    enough = widely_answered(constrained.model.sample) | constrained.model.as_published
    return [j for j in passing(constrained, tests, rules) if enough[j]]


def allowed(model: Model, items: Sequence[int], rules: Rules) -> list[int]:
    return [j for j in items if model.sample.items[j] not in rules.not_anchors]


def _slopes(constrained: Solution) -> Floats:
    """A reversed item is as steep as any other, though not by the published rule."""
    return constrained.slopes if constrained.model.as_published else np.abs(constrained.slopes)


def require_anchors(anchors: Sequence[int], rules: Rules, doubt: str) -> None:
    if anchors:
        return
    cause = (
        f"None of the items in {option('anchors')} is left after screening"
        if rules.anchors
        else "No item qualifies as an anchor, since every eligible item differs between the groups "
        "or has too few answers"
    )
    raise DataError(
        f"{cause}, so the groups cannot be put on one scale. {doubt}{' ' * bool(doubt)}If you have "
        f"grounds to trust some items, name them in {option('anchors')}."
    )


def step_two(
    model: Model, anchors: Sequence[int], rules: Rules, from_link: bool
) -> tuple[Solution, pd.DataFrame]:
    """The free baseline, and the test of each other item, indexed by its position.

    The link has looked at every item, so with its anchors the correction is for them all.
    """
    baseline = solve(model.with_equal(anchors), standard_errors=False)
    baseline.require_converged("the model with only the anchors equal")
    everything = range(len(model.sample.items))
    others = [j for j in everything if j not in anchors]
    tests = item_tests(
        baseline,
        others,
        alpha=rules.alpha,
        correction=rules.step2_correction,
        family=len(everything) if from_link else None,
    )
    return baseline, tests.set_axis(others)


def partial_model(model: Model, tests: pd.DataFrame, rules: Rules, from_link: bool) -> Model:
    """Flagged items are free, and so is one whose test did not converge: it was not cleared.

    Where the link had to supply the anchors, bias too small to flag would not cancel either. An
    item that differs before the correction is then free as well.
    """
    suspect = (tests["p_value"] < rules.alpha) & from_link
    free = tests.index[tests["flagged"] | ~tests["converged"] | suspect]
    return model.with_equal([j for j in range(len(model.sample.items)) if j not in free])
