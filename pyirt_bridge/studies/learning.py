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
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.resume import resumable
from pyirt_bridge.engines.stan_cache import executable
from pyirt_bridge.engines.tasks import Task, concurrently, run, scope
from pyirt_bridge.learning import measures as external
from pyirt_bridge.learning.comparison import compare_learning, comparison_notes
from pyirt_bridge.learning.criteria import UNITS
from pyirt_bridge.learning.design import Design, build_design
from pyirt_bridge.learning.explained import explained
from pyirt_bridge.learning.fit import LearningFit, brief_parameters, order_sentence, warn
from pyirt_bridge.learning.fitting import curve_for, fit_specified
from pyirt_bridge.learning.practice import Curve
from pyirt_bridge.learning.sampling import Plan, plan, program, random_seed
from pyirt_bridge.learning.specification import (
    CONSTRAINED,
    MODELS,
    Specification,
    checked_priors,
    require_priors_apply,
    specify,
)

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
    def _best(self) -> str:
        """The best model by LOO among those that converged, if any did."""
        ranked = self._tables["comparison"].sort_values(["converged", "elpd_loo"])
        return str(ranked["model"].iloc[-1])

    def _title(self) -> str:
        design = next(iter(self._fits.values())).specification.design
        return f"Learning study: {design.size}"

    def _sections(self) -> Iterable[Section]:
        comparison = self._tables["comparison"]
        yield order_sentence(self._tables["order"])
        shown = ["model", "elpd_loo", "p_loo", "elpd_diff", "se_diff", "p_post", "converged"]
        yield f"Comparison, leaving out a {comparison['unit'].iloc[0]}", comparison[shown]
        best = self._best
        parameters = brief_parameters(self._fits[best].summary()).drop(columns="model")
        standing = "the best by LOO" + ("" if comparison["converged"].all() else " that converged")
        yield f"{best}, {standing if self._fits[best].converged else 'NOT CONVERGED'}", parameters
        if len(correlations := self._tables["correlations"].query("model == @best")):
            shown = ["parameter", "component", "measure", "r", "estimate", "conf_low", "conf_high"]
            heading = "External measures (r: of the EAPs; estimate: within the model, to rely on)"
            yield heading, correlations[[*shown, "converged"]].fillna({"component": ""})


@public
def learning_study(
    data: Any,
    weights: Any,
    *,
    models: Any = None,
    random: Any = None,
    measures: Any = None,
    unit: str = "response",
    ability_sd: float | str = 1,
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
    leave out: a "response" or a "person". The other options are those of `fit_learning`.
    """
    choice("unit", unit, UNITS)
    names = _model_names(models, random)
    sampling = plan(seed, chains, iter_warmup, iter_sampling, thin, adapt_delta, max_treedepth)
    curve, curve_settings = curve_for([_kind(name) for name in names], practice, exponent)
    layout = {"items": items, "order": order, "form": form, "interactions": interactions}
    codes = {"missing": missing, "not_presented": not_presented}
    design = build_design(data, weights, curve=curve, needs_order=True, **layout, **codes)
    specifications = _specify(design, names, random, ability_sd, priors)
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
        tables |= {"explained": explained(design), "order": design.order()}

    notes = [note for _, _, own in analyses for note in own]
    notes += [*comparison_notes(tables["comparison"]), *(matched.notes if matched else ())]
    settings = {name: fit.record.settings for name, fit in fits.items()}
    record = Record(
        settings={
            "unit": unit,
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
    design: Design, names: list[str], random: Any, ability_sd: float | str, priors: Any
) -> list[Specification]:
    settled = checked_priors(priors)
    found = [
        specify(design, _kind(name), random if name == _FIFTH else None, ability_sd, settled)
        for name in names
    ]
    if [one.name for one in found] != names:
        raise DataError("random= names every component, which is the RWOSLM itself; leave it out.")
    require_priors_apply(priors, found)
    return found


def _compile(specifications: list[Specification]) -> None:
    """Side by side. Left to the chains, all workers would wait for one program at a time."""
    programs = dict.fromkeys(program(one.model()) for one in specifications)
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


def _joined(analyses: list[_Analysis], criteria: pd.DataFrame) -> dict[str, pd.DataFrame]:
    shares = [tables for _, tables, _ in analyses]
    tables = {
        name: pd.concat([one[name] for one in shares], ignore_index=True) for name in shares[0]
    }
    tables["comparison"] = criteria.drop(columns="converged").merge(
        tables["comparison"], on="model"
    )
    return tables
