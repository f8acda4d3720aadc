"""`fit_irt` and its result."""

import warnings
from collections.abc import Hashable, Iterable
from typing import Any

import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError, PyirtWarning
from pyirt_bridge.core.options import as_list, choice, flag, listing, positions, public
from pyirt_bridge.core.result import Record, Result, Section
from pyirt_bridge.core.storage import stored
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.data.responses import as_frame
from pyirt_bridge.engines.r_session import unserialize_in_user_session
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.irt.estimation.solving import Solution, solve
from pyirt_bridge.irt.model.categories import describe_categories, merge_unused
from pyirt_bridge.irt.model.coding import make_sample
from pyirt_bridge.irt.model.controls import make_controls
from pyirt_bridge.irt.model.forms import form_notes, form_table
from pyirt_bridge.irt.model.item_types import ItemModel
from pyirt_bridge.irt.model.known_items import Bank
from pyirt_bridge.irt.model.sample import EVERYONE, Sample
from pyirt_bridge.irt.model.specification import Model, Priors, check_priors
from pyirt_bridge.irt.tables import estimates, residuals, scores
from pyirt_bridge.irt.tables.curves import curve_table
from pyirt_bridge.irt.tables.dependence import dependence_table
from pyirt_bridge.irt.tables.effect_sizes import effect_size_table, require_linked_groups
from pyirt_bridge.irt.tables.m2 import m2_table
from pyirt_bridge.irt.tables.reliability import reliability_table
from pyirt_bridge.irt.tables.respondents import respondents


@stored
class IrtFit(Result):
    """An item response model as mirt fitted it. docs/irt.md describes every column."""

    _solution: Solution

    @public
    def items(self, *, form: str = "intercept", level: float = 0.95) -> pd.DataFrame:
        """Item parameters, as slope and "intercept" or as discrimination and "difficulty"."""
        classical = choice("form", form, ("intercept", "difficulty")) == "difficulty"
        return estimates.item_table(self._solution, classical, level)

    @public
    def groups(self, *, level: float = 0.95) -> pd.DataFrame:
        """Each group's size, mean and variance."""
        return estimates.group_table(self._solution, level)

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
        return residuals.item_fit_table(self._solution, self._scores(method))

    @public
    def person_fit(self, *, method: str = "EAP") -> pd.DataFrame:
        """Each person's infit, outfit and Zh."""
        return residuals.person_fit_table(self._solution, self._scores(method))

    def local_dependence(self) -> pd.DataFrame:
        """Yen's Q3 and a score test for each pair of items."""
        return dependence_table(self._solution, self._scores())

    @public
    def effect_sizes(self, *, of: str = "item") -> pd.DataFrame:
        """Each focal group's expected score less the reference's, by "item" or for the "test"."""
        choice("value of of=", of, ("item", "test"))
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
            raise DataError("unlinked=True applies only to a configural fit of several groups.")
        if model.has_several_scales and not (unlinked or model.as_published):
            raise DataError(
                "A configural fit has no common scale, so every group's scores would average 0. "
                "Fit with anchor items in invariance=, or pass unlinked=True to compare people "
                "within their groups only."
            )

    def _scores(self, method: str = "EAP") -> Floats:
        choice("method", method, scores.METHODS)
        return self._once(method, lambda: scores.estimate_scores(self._solution, method))

    def _title(self) -> str:
        sample, settings = self._solution.model.sample, self.record.settings
        title = (
            f"{', '.join(dict.fromkeys(sample.item_types))} fit: {sample.used.sum():,} people, "
            f"{len(sample.items)} items"
        )
        if len(sample.groups) == 1:
            return title
        return (
            f"{title}, {len(sample.groups)} groups (reference: {settings['reference']}), "
            f"{settings['invariance']} invariance"
        )

    def _sections(self) -> Iterable[Section]:
        yield "Fit", self.fit_stats()[["log_lik", "n_parameters", "aic", "bic", "converged"]]
        yield "Groups", self.groups()[["group", "n", "mean", "variance"]]
        model = self._solution.model
        if model.has_several_scales:
            yield "The groups are not linked: each has its own scale, with a mean of 0."
        if model.fixed:
            fixed = listing((model.sample.items[j] for j in model.fixed), len(model.fixed))
            yield f"Fixed items ({len(model.fixed)} of {len(model.sample.items)}): {fixed}."
        if categories := describe_categories(model.sample):
            yield categories
        rows = self.items()
        free = rows["status"].eq("free").groupby(rows["item"], sort=False).transform("any")
        rows["group"] = rows["group"].astype(object).where(free, EVERYONE)
        wide = rows.pivot_table("estimate", ["item", "group"], "parameter", sort=False)
        yield "Items", wide.rename_axis(columns=None).reset_index()


def as_fit(
    solution: Solution, software: dict[str, str], call: str = "", read: Iterable[str] = ()
) -> IrtFit:
    model, sample = solution.model, solution.model.sample
    free = len(sample.items) - len(model.equal) - len(model.fixed)
    settings = {
        **describe(model),
        "invariance": "configural" if not model.linked else "partial" if free else "full",
        "equal_items": [sample.items[j] for j in model.equal],
        "fixed_items": [sample.items[j] for j in model.fixed],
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


def describe(model: Model) -> dict[str, Any]:
    """The settings that a fit and a study have in common."""
    sample, controls = model.sample, model.controls
    return {
        "model": dict(zip(sample.items, sample.item_types, strict=True)),
        "group": sample.group_column,
        "reference": sample.groups[sample.reference],
        "omitted": sample.omitted,
        "missing": sample.missing,
        "not_presented": sample.not_presented,
        "priors": model.priors,
        "nodes": controls.nodes,
        "theta_range": controls.theta_range,
        "tolerance": controls.tolerance,
        "max_cycles": controls.max_cycles,
        "fast": controls.fast,
        "as_published": model.as_published,
    }


@public
def fit_irt(
    data: Any,
    *,
    model: ItemModel = "2PL",
    items: Any = None,
    group: Hashable | None = None,
    reference: Hashable | None = None,
    invariance: Any = "configural",
    fixed: pd.DataFrame | None = None,
    priors: Priors | None = None,
    omitted: str = "ignore",
    missing: Any = None,
    not_presented: Any = None,
    standard_errors: bool = True,
    nodes: int | None = None,
    theta_range: tuple[float, float] | None = None,
    tolerance: float = 1e-4,
    max_cycles: int | None = None,
    fast: bool = False,
    as_published: bool = False,
) -> IrtFit:
    """Fit a unidimensional item response model with mirt, to one group or several.

    `model` is "Rasch", "2PL", "3PL", "graded" or "gpcm", or a dict with one for each item.
    `invariance` is "configural", "full", or a list of the items that are equal across groups.
    `fixed` takes an earlier fit's `items()`, and puts this one on its scale. `as_published` gives
    plain mirt's numbers where they are wrong too. docs/irt.md describes every option.
    """
    bank = None if fixed is None else Bank(fixed)
    sample = make_sample(
        as_frame(data),
        model=model,
        items=items,
        group=group,
        reference=reference,
        omitted=omitted,
        missing=missing,
        not_presented=not_presented,
        bank=bank,
    )
    known = bank.values_for(sample) if bank else {}
    equal = tuple(j for j in _equal_items(invariance, sample) if j not in known)
    if not flag("as_published", as_published) and len(sample.groups) > 1:
        sample = merge_unused(sample, sorted(set(range(len(sample.items))) - {*equal, *known}))
    specified = Model(
        sample=sample,
        controls=make_controls(nodes, theta_range, tolerance, max_cycles, fast),
        equal=equal,
        fixed=known,
        priors=check_priors(priors, sample),
        as_published=as_published,
    )
    flag("standard_errors", standard_errors)
    solution = solve(specified, standard_errors=standard_errors)
    for problem in solution.problems():
        warnings.warn(problem, PyirtWarning, stacklevel=3)
    return as_fit(solution, versions(), read=reading_notes(data))


def _equal_items(invariance: Any, sample: Sample) -> list[int]:
    if isinstance(invariance, str) and invariance == "configural":
        return []
    if len(sample.groups) == 1:
        raise DataError("invariance= holds items equal across groups, so it needs group=.")
    names = ("configural", "full", *sample.items)
    if isinstance(invariance, str) and choice("value of invariance=", invariance, names) == "full":
        return list(range(len(sample.items)))
    if not as_list(invariance):
        raise DataError('invariance= names no item. For none equal, use "configural".')
    return sorted(positions("item", invariance, sample.items))
