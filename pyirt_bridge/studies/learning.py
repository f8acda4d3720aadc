"""The study of Lozano, Embretson and Revuelta (2025): several learning models, side by side."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, option, warn, wrong
from pyirt_bridge.core.options import flagged, one_of, option_group, positions, takes
from pyirt_bridge.core.result import Record, Section, Study
from pyirt_bridge.core.storage import migration, stored
from pyirt_bridge.engines.resume import resumable
from pyirt_bridge.engines.stan_cache import executable
from pyirt_bridge.engines.tasks import Task, concurrently, run, scope
from pyirt_bridge.learning.comparison import compare_learning, comparison_notes, default_unit
from pyirt_bridge.learning.fit import (
    LearningFit,
    brief_parameters,
    correlations_of,
    items_beside,
    order_sentence,
    pointwise_of,
    practice_section,
    specification_of,
)
from pyirt_bridge.learning.fitting import LearningOptions, curve_for, fit_specified
from pyirt_bridge.learning.migrations import papers_settings
from pyirt_bridge.learning.model.design import Design, build_design
from pyirt_bridge.learning.model.specification import (
    CONSTRAINED,
    MODELS,
    Specification,
    is_distinct,
    require_priors_apply,
    specify,
)
from pyirt_bridge.learning.sampling.chains import Plan, program, random_seed
from pyirt_bridge.learning.tables import differences, difficulty, practice_effects
from pyirt_bridge.learning.tables import measures as external
from pyirt_bridge.learning.tables.criteria import UNITS
from pyirt_bridge.learning.tables.explained import explained, rasch_difficulties

_FIFTH = f"RWOSLM{CONSTRAINED}"
_UNIT = "What WAIC and LOO leave out [default: item; response without item residuals]."
type _Analysis = tuple[LearningFit, dict[str, pd.DataFrame], tuple[str, ...]]


@stored
class LearningStudy(Study):
    """What `learning_study` returns: its `tables`, and the `fits` behind them."""

    _fits: dict[str, LearningFit]

    @property
    def fits(self) -> dict[str, LearningFit]:
        return dict(self._fits)

    def _title(self) -> str:
        design = specification_of(next(iter(self._fits.values()))).design
        return f"Learning study: {design.size}"

    def _sections(self) -> Iterable[Section]:
        comparison = self._tables["comparison"]
        yield order_sentence(self._tables["order"])
        shown = ["model", "elpd_loo", "p_loo", "elpd_diff", "se_diff", "p_post", "converged"]
        yield f"Comparison, leaving out one {comparison['unit'].iloc[0]}", comparison[shown]
        yield explanation(self)
        if practised := best_with_practice(self):
            yield practice_section(practised.practice_effects())
        if len(tests := self._tables["individual_differences"]):
            yield "Do people differ in their practice effects?", tests.drop(columns="df")
        best = ranked(self)[0].model
        parameters = brief_parameters(self._fits[best].summary()).drop(columns="model")
        standing = "the best by LOO" + ("" if comparison["converged"].all() else " that converged")
        yield f"{best}, {standing if self._fits[best].converged else 'NOT CONVERGED'}", parameters
        if len(correlations := self._tables["correlations"].query("model == @best")):
            shown = ["parameter", "component", "measure", "r", "estimate", "conf_low", "conf_high"]
            heading = "External measures (r: of the EAPs; estimate: within the model, to rely on)"
            yield heading, correlations[[*shown, "converged"]].fillna({"component": ""})


def ranked(study: LearningStudy) -> list[LearningFit]:
    """From the best by LOO to the worst, with those that converged first."""
    order = study._tables["comparison"].sort_values(["converged", "elpd_loo"])
    return [study._fits[name] for name in order["model"][::-1]]


def best_with_practice(study: LearningStudy) -> LearningFit | None:
    """Conclusions about practice rest on it."""
    return next((fit for fit in ranked(study) if specification_of(fit).has_practice), None)


def explanation(study: LearningStudy) -> str:
    """R², the residual SD and the test of position."""
    components, position = study._tables["explained"].to_dict("records")
    text = f"The components explain R² = {components['r_squared']:.2f} of item difficulty"
    if not specification_of(ranked(study)[0]).design.one_order:
        text += ". Orders differ, so a test of the items' mean positions would say little."
    elif pd.isna(position["p_value"]):
        text += "; what position adds cannot be tested on these items."
    else:
        p = "< 0.001" if position["p_value"] < 0.001 else f"= {position['p_value']:.3f}"
        text += (
            f", and {position['r_squared']:.2f} with position (test of position: F(1, "
            f"{position['df_residual']:.0f}) = {position['statistic']:.2f}, p {p})."
        )
    summary = (best_with_practice(study) or ranked(study)[0]).summary()
    for row in summary[summary["parameter"] == "residual_sd"].to_dict("records"):
        text += (
            f" What the {row['model']} leaves unexplained has an SD of τ = {row['mean']:.2f} "
            f"logits (95% interval {row['conf_low']:.2f} to {row['conf_high']:.2f})."
        )
    return text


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


@option_group
class StudyOptions(LearningOptions):
    models: Any = None
    measures: Any = None
    unit: str | None = flagged(None, _UNIT, "item|response|person")
    checkpoint: str | os.PathLike[str] | None = None


@takes(StudyOptions)
def learning_study(options: StudyOptions) -> LearningStudy:
    """Fit and compare the LLTM, RWLLTM, OSLM and RWOSLM, or the `models` named.

    `random` adds "RWOSLM_const", in which only those components' practice effects vary.
    `measures` holds external scores, matched to people by index. `unit` is what WAIC and LOO
    leave out: an "item" (the default with item residuals), a "response" or a "person". The other
    options are those of `fit_learning`.
    """
    names, sampling = _model_names(options.models, options.random), options.plan()
    curve, curve_settings = curve_for(list(map(_kind, names)), options.practice, options.exponent)
    design = build_design(options, curve, needs_order=True)
    measures, unit = options.measures, options.unit
    if options.models is None:
        names = [name for name in names if is_distinct(design, _kind(name), options)]
    specifications = _specify(design, names, options)
    unit = default_unit(specifications) if unit is None else one_of("unit", unit, UNITS)
    matched = None if measures is None else external.match_measures(measures, design)

    with resumable(options.checkpoint):
        if options.seed is None:  # drawn in a task, so that a resumed study has the same one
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
        tables["items"] = pd.concat(
            [items_beside(fit, rasch) for fit in fits.values()], ignore_index=True
        )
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
            "as_published": bool(options.as_published),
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
        raise DataError(
            f"{_FIFTH} needs {option('random')}, the components whose practice effect varies."
        )
    if random is not None and _FIFTH not in names:
        names.append(_FIFTH)
    if not names:
        raise wrong("models", "is empty; name at least one model.")
    return names


def _specify(design: Design, names: list[str], options: StudyOptions) -> list[Specification]:
    found = [
        specify(design, _kind(name), options.random if name == _FIFTH else None, options)
        for name in names
    ]
    if [one.name for one in found] != names:
        raise wrong("random", "names every component, which is the RWOSLM itself; leave it out.")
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
        correlations, notes = correlations_of(fit, measures)
        warn(notes[:1] if not correlations["converged"].all() else ())
    pointwise_of(fit, unit)  # now, while other models are still sampling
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
    found = [fit.practice_effects() for fit in fits if specification_of(fit).has_practice]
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
