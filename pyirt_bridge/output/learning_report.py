"""The words of a learning study's report."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.learning.fit import LearningFit, order_sentence
from pyirt_bridge.output import learning_plots
from pyirt_bridge.output.comparison_plot import plot_comparison
from pyirt_bridge.output.contents import Contents, Picture, counted, in_words
from pyirt_bridge.output.learning_tables import learning_tables
from pyirt_bridge.output.table import number, records
from pyirt_bridge.studies.learning import LearningStudy

_REFERENCES = (
    "Lozano, Embretson and Revuelta (2025). An analysis of individual differences in within-test "
    "practice effects in progressive matrices. Journal of Intelligence, 13(11), 147.",
    "Stan Development Team. Stan. https://mc-stan.org",
    "Vehtari, A., Gelman, A., and Gabry, J. (2017). Practical Bayesian model evaluation using "
    "leave-one-out cross-validation and WAIC. Statistics and Computing, 27, 1413–1432. "
    "doi:10.1007/s11222-016-9696-4",
    "Vehtari, A., Gelman, A., Simpson, D., Carpenter, B., and Bürkner, P. (2021). "
    "Rank-normalization, folding, and localization: An improved Rhat for assessing convergence of "
    "MCMC. Bayesian Analysis, 16(2), 667–718.",
)
_MODELS = {
    "LLTM": "no practice effects",
    "RWLLTM": "no practice effects, and difficulties that vary by person",
    "OSLM": "the same practice effects for everyone",
    "RWOSLM": "practice effects that vary by person",
}
_SMALL_ELPD = 4
_TAIL = 0.025


def learning_contents(study: LearningStudy) -> Contents:
    fit = study.fits[study._best]
    return Contents(
        title=study._title(),
        record=study.record,
        cautions=[*study.record.notes, *_cautions(study, fit)],
        conclusions=list(_conclusions(study, fit)),
        tables=learning_tables(study),
        figures=list(_figures(study, fit)),
        methods=" ".join(_methods(study)),
        software=("cmdstan", "R", "loo", "posterior"),
        references=_REFERENCES,
    )


def _rows(study: LearningStudy, name: str, fit: LearningFit) -> pd.DataFrame:
    table = study._tables[name]
    return table[table["model"] == fit.model]


def _cautions(study: LearningStudy, fit: LearningFit) -> Iterator[str]:
    check = records(_rows(study, "comparison", fit))[0]
    if not _TAIL <= check["p_post"] <= 1 - _TAIL:
        yield (
            f"The {fit.model} fails the predictive check: the items' odds ratios sum to "
            f"{number(check['or_observed'], 0)}, and to {number(check['or_replicated'], 0)} (SD "
            f"{number(check['or_replicated_sd'], 0)}) in its replicates. It does not account for "
            "how strongly the items go together."
        )
    if fit.specification.has_practice and study._tables["order"]["form"].nunique() == 1:
        yield (
            "Everyone had the items in one order, so a practice effect cannot be told from other "
            "changes in difficulty along the test that the components miss."
        )


def _conclusions(study: LearningStudy, fit: LearningFit) -> Iterator[str]:
    if not fit.converged:
        yield "No model converged, so there is no conclusion. Sample for longer, and look again."
        return
    yield " ".join(_ranking(study._tables["comparison"], fit))
    if fit.specification.has_practice:
        yield " ".join(_practice(_rows(study, "parameters", fit)))
    shares = [
        f"{row['share_positive']:.0%} for {row['component']} (95% interval {row['conf_low']:.0%} "
        f"to {row['conf_high']:.0%})"
        for row in records(_rows(study, "learners", fit))
    ]
    if shares:
        yield f"The model puts the share of people who gain from practice at {in_words(shares)}."
    if len(correlations := _rows(study, "correlations", fit)):
        yield " ".join(_measures(correlations))


def _described(fit: LearningFit) -> str:
    specification = fit.specification
    meaning = _MODELS[specification.kind]
    if fit.model != specification.kind:
        meaning += f" for {in_words(specification.random_components)} only"
    return f"{fit.model} ({meaning})"


def _ranking(comparison: pd.DataFrame, fit: LearningFit) -> Iterator[str]:
    others = comparison[comparison["converged"] & (comparison["model"] != fit.model)]
    if others.empty:
        state = "was fitted" if len(comparison) == 1 else "converged"
        yield f"Only the {_described(fit)} {state}, so no models are compared."
        return
    among = "Of the models" + ("" if comparison["converged"].all() else " that converged")
    yield f"{among}, the {_described(fit)} predicts best by LOO."
    top = comparison.sort_values("elpd_loo")["model"].iloc[-1]
    if top != fit.model:
        # Every standard error of a difference is against the top model.
        yield f"The {top} scores higher but did NOT converge, so the ranking is provisional."
        return
    second = records(others.sort_values("elpd_loo"))[-1]
    lead, error = -second["elpd_diff"], second["se_diff"]
    clear = lead > max(2 * error, _SMALL_ELPD)
    yield (
        f"It leads the {second['model']} by {number(lead, 1)} in elpd (SE {number(error, 1)}), "
        f"which is {'a clear difference' if clear else 'too little to choose between them'}."
    )


def _with_interval(row: dict[Any, Any], name: str, digits: int) -> str:
    value, low, high = (number(row[key], digits) for key in (name, "conf_low", "conf_high"))
    return f"{value}, 95% interval {low} to {high}"


def _practice(parameters: pd.DataFrame) -> Iterator[str]:
    effects = parameters[parameters["parameter"].isin(["delta", "mu"])]
    easier, harder = effects["conf_low"] > 0, effects["conf_high"] < 0
    for rows, change in ((effects[easier], "falls"), (effects[harder], "rises")):
        if named := [f"{r['component']} ({_with_interval(r, 'mean', 3)})" for r in records(rows)]:
            yield f"On average, difficulty {change} with practice for {in_words(named)}."
    if unclear := effects["component"][~easier & ~harder].tolist():
        yield f"There is no clear average practice effect for {in_words(unclear)}."


def _measures(correlations: pd.DataFrame) -> Iterator[str]:
    """From the regression within the model, never from the correlations of the EAPs."""
    if not correlations["converged"].all():
        yield "The regression on the measures did NOT converge, so nothing is concluded about them."
        return
    clear = correlations[(correlations["conf_low"] > 0) | (correlations["conf_high"] < 0)]
    names = {
        "theta": "ability",
        "delta": "the practice effect of {}",
        "eta": "the difficulty of {}",
    }
    for row in records(clear):
        yield (
            f"Within the model, {row['measure']} correlates with "
            f"{names[row['parameter']].format(row['component'])} "
            f"({_with_interval(row, 'estimate', 2)})."
        )
    if clear.empty:
        yield "Within the model, no measure clearly correlates with a person parameter."
    elif len(clear) < len(correlations):
        yield f"The other intervals, of {len(correlations)} in all, include zero."


def _figures(study: LearningStudy, fit: LearningFit) -> Iterator[Picture]:
    if len(study.fits) > 1:
        yield "The models by LOO; higher is better.", partial(plot_comparison, study)
    yield f"Parameters of the {fit.model}.", partial(learning_plots.plot_intervals, fit)
    if fit.specification.has_practice:
        caption = f"Each component's difficulty against practice, in the {fit.model}."
        yield caption, partial(learning_plots.plot_difficulty, fit)
    yield "The posterior predictive check.", partial(learning_plots.plot_ppc, study)
    yield f"The chains of the {fit.model}.", partial(learning_plots.plot_traces, fit)


def _methods(study: LearningStudy) -> Iterator[str]:
    fits, settings = list(study.fits.values()), study.record.settings
    specification = fits[0].specification
    yield f"The data held {specification.design.size}."
    yield order_sentence(study._tables["order"])
    yield f"Stan was used to fit the {in_words(map(_described, fits))}."
    for own in [fit.record.settings for fit in fits if fit.specification.has_practice][:1]:
        power = f"its power of {own['exponent']}"
        curves = {"linear": "that sum itself", "log": "log(1 + that sum)", "power": power}
        yield (
            "Practice was the sum of a component's weights over the earlier items, and difficulty "
            f"changed in proportion to {curves.get(own['practice'], 'a given function of it')}."
        )
    yield from _priors(fits)
    runs: dict[str, list[str]] = {}
    for fit in fits:
        sampler = fit.posterior.sampler
        run = (
            f"{counted(sampler.chains, 'chain')} of {sampler.iter_warmup:,} warm-up and "
            f"{sampler.iter_sampling:,} further iterations"
            f"{f', thinned by {sampler.thin}' if sampler.thin > 1 else ''} (adapt_delta "
            f"{sampler.adapt_delta:g}, tree depth up to {sampler.max_treedepth})"
        )
        runs.setdefault(run, []).append(fit.model)
    yield from (f"The {in_words(names)} had {run}." for run, names in runs.items())
    unit = {
        "response": "given the person's parameters",
        "person": "their parameters integrated out",
    }
    yield (
        f"The seed was {study.record.seed}. WAIC and PSIS-LOO left out one {settings['unit']} at a "
        f"time, {unit[settings['unit']]}. The predictive check compared the sum of the item pairs' "
        "odds ratios with its replicates."
    )
    if settings["measures"]:
        yield (
            f"A second run of each model regressed the person parameters on "
            f"{in_words(settings['measures'])}; conclusions rest on the correlations it implies."
        )


def _priors(fits: list[LearningFit]) -> Iterator[str]:
    specification = fits[0].specification
    priors, ability_sd = specification.priors, specification.ability_sd
    scale = f"half-Cauchy(0, {priors['sd_scale']:g})"
    spread = f"an SD of {ability_sd:g}" if ability_sd else f"a free SD, with a {scale} prior"
    yield f"Ability was normal, with a mean of 0 and {spread}."
    yield f"Effects common to everyone had normal priors with an SD of {priors['effect_sd']:g}."
    if any(len(fit.specification.random) for fit in fits):
        yield (
            "Weights that vary by person were multivariate normal, with normal priors of SD "
            f"{priors['mean_sd']:g} on their means, {scale} on their SDs and "
            f"LKJ({priors['lkj']:g}) on their correlations."
        )
