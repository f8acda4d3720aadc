"""A fitted item response model."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import choice, flag, one_of, public
from pyirt_bridge.core.result import Record, Result, Section
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.r_session import unserialize_in_user_session
from pyirt_bridge.irt.answers.categories import describe_categories
from pyirt_bridge.irt.checks import residuals
from pyirt_bridge.irt.checks.dependence import dependence_table
from pyirt_bridge.irt.checks.m2 import m2_table
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.item_types import SLOPES
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.model.forms import form_notes, form_table
from pyirt_bridge.irt.summary import item_sections
from pyirt_bridge.irt.tables import estimates, scores
from pyirt_bridge.irt.tables.curves import curve_table
from pyirt_bridge.irt.tables.effect_sizes import effect_size_table, require_linked_groups
from pyirt_bridge.irt.tables.factors import factor_table, loading_table
from pyirt_bridge.irt.tables.reliability import reliability_table
from pyirt_bridge.irt.tables.respondents import respondents
from pyirt_bridge.irt.tables.scores import Scores
from pyirt_bridge.irt.tables.thresholds import threshold_table


@stored
class IrtFit(Result):
    """An item response model as mirt fitted it. docs/irt.md describes every column."""

    _solution: Solution

    @public
    def items(self, *, form: str = "intercept", level: float = 0.95) -> pd.DataFrame:
        """Item parameters, as slope and "intercept" or as discrimination and "difficulty"."""
        classical = one_of("form", form, ("intercept", "difficulty")) == "difficulty"
        return estimates.item_table(self._solution, classical, level)

    @public
    def groups(self, *, level: float = 0.95) -> pd.DataFrame:
        """Each group's size, and its mean and variance on each factor that is no testlet."""
        return estimates.group_table(self._solution, level)

    @public
    def loadings(self, *, level: float = 0.95) -> pd.DataFrame:
        """Standardised loadings and communalities; rotated, if the model is exploratory."""
        return loading_table(self._solution, level)

    @public
    def factors(self, *, level: float = 0.95) -> pd.DataFrame:
        """Each factor's mean, variance, ω and correlations; with testlets also ECV and ω_h."""
        return factor_table(self._solution, level)

    @public
    def thresholds(self, *, level: float = 0.95) -> pd.DataFrame:
        """The point of its factor at which each category of an ordered item takes over."""
        return threshold_table(self._solution, level)

    def parameters(self) -> pd.DataFrame:
        """The model itself: every parameter, whether it is free, what it equals, and its prior."""
        return estimates.parameter_table(self._solution)

    def fit_stats(self) -> pd.DataFrame:
        """Log-likelihood, AIC, BIC and convergence."""
        return estimates.statistics_table(self._solution)

    @public
    def m2(self, *, statistic: str | None = None, level: float = 0.95) -> pd.DataFrame:
        """M2, RMSEA, each group's SRMSR and verdict. An ordinal `statistic` is "M2*" or "C2"."""
        return m2_table(self._solution, statistic, level)

    @public
    def reliability(self, *, level: float = 0.95) -> pd.DataFrame:
        """Test, marginal and empirical reliability of each group's forms."""
        return reliability_table(self._solution, self._scores(), level)

    @public
    def curves(self, *, of: str = "test", theta: Any = None) -> pd.DataFrame:
        """Expected score, information and standard error of the "test" or each "item"; or the
        probability of each "category"."""
        return curve_table(self._solution, of, theta)

    def forms(self) -> pd.DataFrame:
        """The items of each form that a group took."""
        return form_table(self._solution.model)

    @public
    def scores(
        self, data: Any = None, *, method: str = "EAP", unlinked: bool = False
    ) -> pd.DataFrame:
        """Ability by "EAP", "MAP", "WLE" or "ML": of the fitted people, or of those in `data`.

        A configural fit needs `unlinked=True`, since each group then has its own scale.
        """
        self._require_one_scale(unlinked)
        sample = respondents(self._solution.model.sample, data)
        found = (
            self._scores(method)
            if data is None
            else scores.estimate_scores(self._solution, method, sample)
        )
        return scores.score_table(self._solution, sample, found)

    def sum_scores(self) -> pd.DataFrame:
        """The ability that goes with each total score on each form."""
        return scores.sum_score_table(self._solution)

    @public
    def plausible_values(
        self, data: Any = None, *, seed: int, draws: int = 5, unlinked: bool = False
    ) -> pd.DataFrame:
        """Draws from each person's posterior, in mirt's normal approximation."""
        self._require_one_scale(unlinked)
        sample = respondents(self._solution.model.sample, data)
        return scores.plausible_value_table(self._solution, sample, draws, seed)

    @public
    def item_fit(self, *, method: str = "EAP") -> pd.DataFrame:
        """S-X2, RMSD, and infit and outfit at the scores of `method`."""
        return residuals.item_fit_table(self._solution, self._scores(method, rotated=False))

    @public
    def person_fit(self, *, method: str = "EAP") -> pd.DataFrame:
        """Each person's infit, outfit and Zh."""
        return residuals.person_fit_table(self._solution, self._scores(method, rotated=False))

    def local_dependence(self) -> pd.DataFrame:
        """Yen's Q3 and a score test for each pair of items."""
        return dependence_table(self._solution, self._scores(rotated=False))

    @public
    def effect_sizes(self, *, of: str = "item") -> pd.DataFrame:
        """Each focal group's expected score less the reference's, by "item" or for the "test"."""
        choice("value of of=", of, ("item", "test"), "of")
        require_linked_groups(self._solution)
        return effect_size_table(self._solution, self._scores(), of)

    def to_r(self) -> Any:
        """The mirt object, in this process's own rpy2 session.

        There the items are I1, I2, ... in order, and the groups G1 (the reference), G2, ...
        """
        return unserialize_in_user_session(self._solution.mirt)

    def _require_one_scale(self, unlinked: bool) -> None:
        model = self._solution.model
        if flag("unlinked", unlinked) and not model.has_several_scales:
            raise wrong("unlinked", "applies only to a configural fit of several groups.")
        if model.has_several_scales and not (unlinked or model.as_published):
            raise DataError(
                "A configural or metric fit has no common scale, so every group's scores would "
                f"average 0. Fit with anchor items in {option('invariance')}, or pass "
                f"{option('unlinked', True)} to compare people within their groups only."
            )

    def _scores(self, method: str = "EAP", rotated: bool = True) -> Scores:
        key = one_of("method", method, scores.METHODS), rotated or self._solution.rotation is None
        return self._once(key, lambda: scores.estimate_scores(self._solution, method, None, key[1]))

    def _title(self) -> str:
        sample, settings = self._solution.model.sample, self.record.settings
        title = (
            f"{', '.join(dict.fromkeys(sample.item_types))} fit: {sample.used.sum():,} people, "
            f"{len(sample.items)} items"
        )
        structure = self._solution.model.structure
        if len(structure.main) > 1:
            title += f", {len(structure.main)} {'exploratory ' * bool(structure.rotate)}factors"
        if structure.testlets:
            title += f", {len(structure.testlets)} testlet(s)"
        if len(sample.groups) == 1:
            return title
        return (
            f"{title}, {len(sample.groups)} groups (reference: {settings['reference']}), "
            f"{settings['invariance']} invariance"
        )

    def _sections(self) -> Iterable[Section]:
        yield "Fit", self.fit_stats()[["log_lik", "n_parameters", "aic", "bic", "converged"]]
        model = self._solution.model
        factor = ["factor"] * (len(model.factor_items) > 1)
        yield "Groups", self.groups()[["group", *factor, "n", "mean", "variance"]]
        if model.has_several_scales:
            yield "The groups are not linked: each has its own scale, with a mean of 0."
        if fixed := [model.sample.items[j] for j in model.parameters.fixed_items]:
            names = listing(fixed, len(fixed))
            yield f"Fixed items ({len(fixed)} of {len(model.sample.items)}): {names}."
        if categories := describe_categories(model.sample):
            yield categories
        yield from item_sections(self._solution)


def solution_of(fit: IrtFit) -> Solution:
    return fit._solution


def as_fit(
    solution: Solution, software: dict[str, str], call: str = "", read: Iterable[str] = ()
) -> IrtFit:
    model, sample, table = solution.model, solution.model.sample, solution.parameters
    settings = model.settings() | {
        "invariance": _invariance(table, len(sample.items)),
        "equal_items": [sample.items[j] for j in table.equal_items],
        "fixed_items": [sample.items[j] for j in table.fixed_items],
        "max_cycles": solution.max_cycles,
        "fast": solution.started_at_maximum,
    }
    notes = (
        *solution.problems(),
        *solution.safeguards(),
        *solution.suspect_keys(),
        *read,
        *sample.notes(),
        *form_notes(model),
        *model.corrections(),
    )
    record = Record(settings=settings, versions=software, notes=notes, call=call)
    return IrtFit(record=record, _solution=solution)


def _invariance(table: ParameterTable, n_items: int) -> str:
    if len(table.equal_items) + len(table.fixed_items) == n_items:
        return "full"
    if not (table.linked or table.invariant.any()):
        return "configural"
    slopes = table.where(kind=SLOPES, free=True)
    return "metric" if (table.invariant == slopes).all() else "partial"
