"""Running the study in one cohort."""

import dataclasses
from collections.abc import Callable, Hashable
from functools import partial

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing
from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.irt.comparison import compare_irt
from pyirt_bridge.irt.dif.item_tests import plan_test
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.linking.link import Link, find_link
from pyirt_bridge.irt.model.screening import require_enough_people, require_estimable
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.studies.invariance import procedure
from pyirt_bridge.studies.invariance.procedure import Rules
from pyirt_bridge.studies.invariance.screen import reasons_to_drop


@dataclasses.dataclass
class Cohort:
    """What is known about one cohort. It fills up as the study goes on."""

    label: Hashable
    given: Model
    """With every item of the data."""
    rules: Rules
    may_fail: bool = False
    """Whether a refusal is only recorded, since the study has other cohorts."""
    fits: dict[str, Solution] = dataclasses.field(default_factory=dict)
    """By name: "configural", "metric", "constrained", "baseline" and "partial"."""
    group_fits: dict[int, Solution] = dataclasses.field(default_factory=dict)
    invariance_test: pd.DataFrame | None = None
    steps: dict[int, pd.DataFrame] = dataclasses.field(default_factory=dict)
    """Each step's tests, indexed by the item's position in `model`."""
    anchors: list[int] = dataclasses.field(default_factory=list)
    published_anchors: list[int] = dataclasses.field(default_factory=list)
    """Those that step 1 alone gives."""
    link: Link | None = None
    link_ranking: list[int] = dataclasses.field(default_factory=list)
    """The link's candidates, if the anchors are the first of these."""
    verdicts: list[str] = dataclasses.field(default_factory=list)
    failure: str = ""

    def __post_init__(self) -> None:
        sample = self.given.with_merged(range(len(self.given.sample.items))).sample
        self._merged, self.reasons = sample, reasons_to_drop(sample, self.rules.max_p)
        self._keep_items()

    def _keep_items(self) -> None:
        stays = np.array([not reason for reason in self.reasons])
        self.model = self.given.on(self._merged.take(columns=stays))

    @property
    def final_name(self) -> str:
        return "" if self.failure else "partial" if "partial" in self.fits else "constrained"

    @property
    def final(self) -> Solution:
        return self.fits[self.final_name]

    @property
    def flagged(self) -> list[int]:
        return self.steps[2].query("flagged").index.tolist() if 2 in self.steps else []

    def attempt(self, step: Callable[[], None]) -> None:
        """Take a step, unless an earlier one was refused."""
        try:
            if not self.failure:
                step()
        except DataError as error:
            if not self.may_fail:
                raise
            self.failure = str(error)

    def require_fittable(self) -> None:
        require_enough_people(self.given.sample)
        sample = self.model.sample
        if len(sample.groups) < 2:
            raise DataError(f"There is only group {listing(sample.groups)}, and none to compare.")
        if len(self.given.sample.items) < 2:
            raise DataError("One item is too few for a scale. Add items to it, or leave it out.")
        if len(sample.items) < 2:
            raise DataError(
                f"Only {len(sample.items)} item(s) can be estimated in every group; for the first "
                f"of the others, {next(filter(None, self.reasons))}. Merge small groups."
            )
        require_estimable(self.model)

    def choose_anchors(self) -> None:
        """Test full invariance. Unless that settles the matter, find the anchors."""
        self._fit_both_ends()
        constrained = self.fits["constrained"]
        both = {"constrained": constrained, "configural": self.fits["configural"]}
        test = compare_irt(both).iloc[1:]
        holds = bool(test["p_value"].iloc[0] >= self.rules.alpha)
        self.invariance_test = test[["statistic", "df", "p_value"]].assign(
            rejected=test["p_value"] < self.rules.alpha, converged=test["converged"]
        )
        if holds and not self.rules.always_test_items:
            return
        if not self.model.as_published:
            self.link = find_link(constrained, self.fits["configural"])
        items = self.model.sample.items
        if self.rules.anchors:
            self.anchors = [items.index(item) for item in self.rules.anchors if item in items]
        else:
            self.anchors = self._first(self._search_anchors(constrained))
            passed = procedure.passing(constrained, self.steps[1], self.rules)
            self.published_anchors = self._first(passed)
            self._check_anchors()
        procedure.require_anchors(self.anchors, self.rules, self.link.doubt() if self.link else "")

    def _first(self, ranked: list[int]) -> list[int]:
        return self.model.first_of_each_factor(ranked, self.rules.n_anchors)

    @property
    def anchors_wanted(self) -> int:
        return len(self.rules.anchors) or self.rules.n_anchors * len(self.model.factor_items)

    def fit_metric(self) -> None:
        """Unless equal slopes leave the configural model as it is."""
        model = self.model.with_equal_slopes()
        if model.parameters.n_parameters < self.model.parameters.n_parameters:
            self.fits["metric"] = solve(model, standard_errors=False)

    def _fit_both_ends(self) -> None:
        """The constrained and the configural model. An item goes if it runs away in some group."""
        constrained = self.model.with_equal(range(len(self.model.sample.items)))
        models = {"constrained": constrained, "configural": self.model}
        fits = concurrently(partial(solve, m, standard_errors=False) for m in models.values())
        self.fits = dict(zip(models, fits, strict=True))
        self.fits["constrained"].require_converged("the constrained model")
        if not len((steep := self.fits["configural"].runaway).item):
            return
        # Of two parts of one task, the other is sound once the first has gone.
        group, item = np.column_stack([steep.group, steep.item])[np.abs(steep.value).argmax()]
        sample = self.model.sample
        reason = f"its slope has no finite estimate in group {listing([sample.groups[group]])}"
        self.reasons[self._merged.items.index(sample.items[item])] = reason
        self.fits = {}
        self._keep_items()
        self.require_fittable()
        self._fit_both_ends()

    def _check_anchors(self) -> None:
        """Step 1 takes bias to cancel. Where the link shows otherwise, take the link's anchors."""
        link = self.link
        if not (link and link.is_clear):
            return
        if link.supports(self.anchors) if self.anchors else not link.has_majority:
            return
        ranking = procedure.allowed(self.model, link.ranked(), self.rules)
        if ranking and set(self._first(ranking)) != set(self.anchors):
            self.anchors, self.link_ranking = self._first(ranking), ranking

    def _search_anchors(self, constrained: Solution) -> list[int]:
        """Take step 1 only as far as the anchors depend on it."""
        # Refuse now what the rest of step 1 would, since that runs beside step 2.
        for item in range(len(self.model.sample.items)):
            plan_test(constrained, item)
        likely = procedure.likely_anchors(constrained, self.rules)
        self.steps[1] = procedure.step_one(constrained, self.rules, likely)
        ranked = procedure.anchor_candidates(constrained, self.steps[1], self.rules)
        if len(self._first(ranked)) == self.anchors_wanted:
            return ranked
        self.finish_step_one()
        return procedure.anchor_candidates(constrained, self.steps[1], self.rules)

    def finish_step_one(self) -> None:
        if 1 not in self.steps:
            return
        done = self.steps[1]
        if left := [j for j in range(len(self.model.sample.items)) if j not in done.index]:
            tests = procedure.step_one(self.fits["constrained"], self.rules, left)
            self.steps[1] = pd.concat([done, tests]).sort_index()

    def test_other_items(self) -> None:
        if self.anchors:
            self.fits["baseline"], self.steps[2] = procedure.step_two(
                self.model, self.anchors, self.rules, bool(self.link_ranking)
            )

    def partial_model(self) -> Model | None:
        """None where every item stays equal."""
        if 2 not in self.steps:
            return None
        model = procedure.partial_model(
            self.model, self.steps[2], self.rules, bool(self.link_ranking)
        )
        return model if len(model.parameters.equal_items) < len(model.sample.items) else None
