"""The study of Lozano, Embretson and Revuelta (2025): several learning models, side by side."""

import os
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, positions, public
from pyirt_bridge.core.result import Record, Section, Study
from pyirt_bridge.core.storage import migration, stored
from pyirt_bridge.engines.resume import resumable
from pyirt_bridge.engines.stan_cache import executable
from pyirt_bridge.engines.tasks import Task, concurrently, run, scope
from pyirt_bridge.learning.comparison import compare_learning, comparison_notes, default_unit
from pyirt_bridge.learning.fit import (
    LearningFit,
    brief_parameters,
    order_sentence,
    practice_section,
    warn,
)
from pyirt_bridge.learning.fitting import curve_for, fit_specified
from pyirt_bridge.learning.migrations import papers_settings
from pyirt_bridge.learning.model.design import Design, build_design
from pyirt_bridge.learning.model.practice import Curve
from pyirt_bridge.learning.model.specification import (
    CONSTRAINED,
    MODELS,
    Options,
    Specification,
    is_distinct,
    require_priors_apply,
    specify,
)
from pyirt_bridge.learning.sampling.chains import Plan, plan, program, random_seed
from pyirt_bridge.learning.tables import differences, difficulty, practice_effects
from pyirt_bridge.learning.tables import measures as external
from pyirt_bridge.learning.tables.criteria import UNITS
from pyirt_bridge.learning.tables.explained import explained, rasch_difficulties

_FIFTH = f"RWOSLM{CONSTRAINED}"
type _Analysis = tuple[LearningFit, dict[str, pd.DataFrame], tuple[str, ...]]


@stored
class LearningStudy(Study):
    """What `learning_study` returns: its `tables`, and the `fits` behind them."""

    _fits: dict[str, LearningFit]

    @property
    def fits(self) -> dict[str, LearningFit]:
        return dict(self._fits)

    @property
    def _ranked(self) -> list[LearningFit]:
        """From the best by LOO to the worst, with those that converged first."""
        ranked = self._tables["comparison"].sort_values(["converged", "elpd_loo"])
        return [self._fits[name] for name in ranked["model"][::-1]]

    @property
    def _best(self) -> str:
        return self._ranked[0].model

    @property
    def _practised(self) -> LearningFit | None:
        """The best model with practice, on which conclusions about practice rest."""
        return next((fit for fit in self._ranked if fit.specification.has_practice), None)

    def _explanation(self) -> str:
        """R², the residual SD and the test of position."""
        components, position = self._tables["explained"].to_dict("records")
        text = f"The components explain R² = {components['r_squared']:.2f} of item difficulty"
        if not self._ranked[0].specification.design.one_order:
            text += ". Orders differ, so a test of the items' mean positions would say little."
        elif pd.isna(position["p_value"]):
            text += "; what position adds cannot be tested on these items."
        else:
            p = "< 0.001" if position["p_value"] < 0.001 else f"= {position['p_value']:.3f}"
            text += (
                f", and {position['r_squared']:.2f} with position (test of position: F(1, "
                f"{position['df_residual']:.0f}) = {position['statistic']:.2f}, p {p})."
            )
        summary = (self._practised or self._ranked[0]).summary()
        for row in summary[summary["parameter"] == "residual_sd"].to_dict("records"):
            text += (
                f" What the {row['model']} leaves unexplained has an SD of τ = {row['mean']:.2f} "
                f"logits (95% interval {row['conf_low']:.2f} to {row['conf_high']:.2f})."
            )
        return text

    def _title(self) -> str:
        design = next(iter(self._fits.values())).specification.design
        return f"Learning study: {design.size}"

    def _sections(self) -> Iterable[Section]:
        comparison = self._tables["comparison"]
        yield order_sentence(self._tables["order"])
        shown = ["model", "elpd_loo", "p_loo", "elpd_diff", "se_diff", "p_post", "converged"]
        yield f"Comparison, leaving out one {comparison['unit'].iloc[0]}", comparison[shown]
        yield self._explanation()
        if self._practised:
            yield practice_section(self._practised.practice_effects())
        if len(tests := self._tables["individual_differences"]):
            yield "Do people differ in their practice effects?", tests.drop(columns="df")
        best = self._best
        parameters = brief_parameters(self._fits[best].summary()).drop(columns="model")
        standing = "the best by LOO" + ("" if comparison["converged"].all() else " that converged")
        yield f"{best}, {standing if self._fits[best].converged else 'NOT CONVERGED'}", parameters
        if len(correlations := self._tables["correlations"].query("model == @best")):
            shown = ["parameter", "component", "measure", "r", "estimate", "conf_low", "conf_high"]
            heading = "External measures (r: of the EAPs; estimate: within the model, to rely on)"
            yield heading, correlations[[*shown, "converged"]].fillna({"component": ""})


@migration("studies.LearningStudy", to_format=2)
def _with_new_tables(fields: dict[str, Any]) -> dict[str, Any]:
    """Those that need more than the draws stay empty, since loading starts no R."""
    record, tables = fields["record"], _practice_table(fields["_fits"].values())
    tables["items"] = pd.DataFrame(columns=["model", *difficulty.ITEM_COLUMNS, "converged"])
    tables["individual_differences"] = pd.DataFrame(columns=differences.COLUMNS)
    models = {name: papers_settings(one) for name, one in record.settings["models"].items()}
    return fields | {
        "_tables": fields["_tables"] | tables,
        "record": replace(record, settings=record.settings | {"models": models}),
    }


@public
def learning_study(
    data: Any,
    weights: Any,
    *,
    models: Any = None,
    random: Any = None,
    measures: Any = None,
    unit: str | None = None,
    as_published: bool = False,
    intercept: bool | None = None,
    item_residuals: bool | None = None,
    ability_sd: float | str | None = None,
    practice: str | Curve = "linear",
    exponent: float | None = None,
    interactions: Any = None,
    priors: Mapping[str, float] | None = None,
    items: Any = None,
    order: Any = None,
    form: Hashable | None = None,
    missing: Any = None,
    not_presented: Any = None,
    seed: int | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    chains: int | None = None,
    iter_warmup: int | None = None,
    iter_sampling: int | None = None,
    thin: int | None = None,
    adapt_delta: float | None = None,
    max_treedepth: int | None = None,
) -> LearningStudy:
    """Fit and compare the LLTM, RWLLTM, OSLM and RWOSLM, or the `models` named.

    `random` adds "RWOSLM_const", in which only those components' practice effects vary.
    `measures` holds external scores, matched to people by index. `unit` is what WAIC and LOO
    leave out: an "item" (the default with item residuals), a "response" or a "person". The other
    options are those of `fit_learning`.
    """
    options = Options.of(as_published, intercept, item_residuals, ability_sd, priors)
    names = _model_names(models, random)
    sampling = plan(seed, chains, iter_warmup, iter_sampling, thin, adapt_delta, max_treedepth)
    curve, curve_settings = curve_for([_kind(name) for name in names], practice, exponent)
    layout = {"items": items, "order": order, "form": form, "interactions": interactions}
    codes = {"missing": missing, "not_presented": not_presented}
    design = build_design(data, weights, curve=curve, needs_order=True, **layout, **codes)
    if models is None:
        names = [name for name in names if is_distinct(design, _kind(name), options)]
    specifications = _specify(design, names, random, options)
    unit = default_unit(specifications) if unit is None else choice("unit", unit, UNITS)
    matched = None if measures is None else external.match_measures(measures, design)

    with resumable(checkpoint):
        if seed is None:  # drawn in a task, so that a resumed study has the same one
            [seed] = run([Task(random_seed, {})], label="Seed")
            sampling = replace(sampling, sampler=replace(sampling.sampler, seed=seed))
        _compile(specifications)
        jobs = [
            partial(_analyse, one, sampling, curve_settings, matched, unit)
            for one in specifications
        ]
        analyses = concurrently(jobs)
        fits = {fit.model: fit for fit, _, _ in analyses}
        tables = _joined(analyses, compare_learning(fits, unit=unit))
        rasch = rasch_difficulties(design)
        tables |= {"explained": explained(design, rasch), "order": design.order()}
        tables |= _practice_table(fits.values())
        tables["items"] = pd.concat([fit._items(rasch) for fit in fits.values()], ignore_index=True)
        tables["individual_differences"], untested = (
            differences.individual_differences(design)
            if curve
            else (pd.DataFrame(columns=differences.COLUMNS), ())
        )

    notes = [note for _, _, own in analyses for note in own]
    notes += [*comparison_notes(tables["comparison"], specifications), *untested]
    notes += matched.notes if matched else ()
    settings = {name: fit.record.settings for name, fit in fits.items()}
    record = Record(
        settings={
            "unit": unit,
            "as_published": options.as_published,
            "measures": list(matched.names if matched else ()),
            "models": settings,
        },
        versions=analyses[0][0].record.versions,
        seed=sampling.sampler.seed,
        notes=tuple(dict.fromkeys(notes)),
    )
    return LearningStudy(record=record, _tables=tables, _fits=fits)


def _kind(name: str) -> str:
    return name.removesuffix(CONSTRAINED)


def _model_names(models: Any, random: Any) -> list[str]:
    known = [*MODELS, _FIFTH]
    names = [known[k] for k in positions("model", MODELS if models is None else models, known)]
    if random is None and _FIFTH in names:
        raise DataError(f"{_FIFTH} needs random=, the components whose practice effect varies.")
    if random is not None and _FIFTH not in names:
        names.append(_FIFTH)
    if not names:
        raise DataError("models= is empty; name at least one model.")
    return names


def _specify(
    design: Design, names: list[str], random: Any, options: Options
) -> list[Specification]:
    found = [
        specify(design, _kind(name), random if name == _FIFTH else None, options) for name in names
    ]
    if [one.name for one in found] != names:
        raise DataError("random= names every component, which is the RWOSLM itself; leave it out.")
    require_priors_apply(options, found)
    return found


def _compile(specifications: list[Specification]) -> None:
    """Side by side. Left to the chains, all workers would wait for one program at a time."""
    programs = dict.fromkeys(program(one.model()).PROGRAM for one in specifications)
    with scope(checkpoint=None):
        run([Task(executable, {"program": name}) for name in programs], label="Compiling")


def _analyse(
    specification: Specification,
    sampling: Plan,
    curve_settings: dict[str, Any],
    measures: external.Measures | None,
    unit: str,
) -> _Analysis:
    """One model's fit, its share of each table, and its notes."""
    fit = fit_specified(specification, sampling, curve_settings)
    correlations, notes = pd.DataFrame(columns=["model", *external.COLUMNS]), tuple[str, ...]()
    if measures:
        correlations, notes = fit._correlations(measures)
        warn(notes[:1] if not correlations["converged"].all() else ())
    fit._pointwise(unit, with_loo=True)  # now, while other models are still sampling
    tables = {
        "comparison": fit.ppc(),
        "parameters": fit.summary(),
        "persons": fit.persons(),
        "learners": fit.learners(),
        "correlations": correlations,
        "difficulty": fit.curves(),
        "diagnostics": fit.diagnostics(),
        "pairs": fit.ppc_pairs(),
    }
    return fit, tables, (*fit.record.notes, *notes)


def _practice_table(fits: Iterable[LearningFit]) -> dict[str, pd.DataFrame]:
    found = [fit.practice_effects() for fit in fits if fit.specification.has_practice]
    none = pd.DataFrame(columns=["model", *practice_effects.COLUMNS, "converged"])
    return {"practice_effects": pd.concat(found or [none], ignore_index=True)}


def _joined(analyses: list[_Analysis], criteria: pd.DataFrame) -> dict[str, pd.DataFrame]:
    shares = [tables for _, tables, _ in analyses]
    tables = {
        name: pd.concat([one[name] for one in shares], ignore_index=True) for name in shares[0]
    }
    tables["comparison"] = criteria.drop(columns="converged").merge(
        tables["comparison"], on="model"
    )
    return tables
