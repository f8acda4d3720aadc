"""A learning study's report: its cautions, figures and methods."""

from collections.abc import Iterator
from functools import partial

from pyirt_bridge.core.result import title_of
from pyirt_bridge.learning.fit import LearningFit, order_sentence, specification_of
from pyirt_bridge.output.plots import learning as learning_plots
from pyirt_bridge.output.plots.comparison import plot_comparison
from pyirt_bridge.output.reports.contents import Contents, Picture, counted, in_words
from pyirt_bridge.output.reports.learning_conclusions import conclusions, described, rows_of
from pyirt_bridge.output.reports.learning_tables import learning_tables
from pyirt_bridge.output.reports.table import number, records
from pyirt_bridge.studies.learning import LearningStudy, best_with_practice, ranked

_REFERENCES = (
    "Janssen, R., Schepers, J., and Peres, D. (2004). Models with item and item group predictors. "
    "In P. De Boeck and M. Wilson (Eds.), Explanatory item response models. Springer.",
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
_TAIL = 0.025


def learning_contents(study: LearningStudy) -> Contents:
    fit = ranked(study)[0]
    return Contents(
        title=title_of(study),
        record=study.record,
        cautions=[*study.record.notes, *_cautions(study, fit)],
        conclusions=list(conclusions(study)),
        tables=learning_tables(study),
        figures=list(_figures(study, fit)),
        methods=" ".join(_methods(study)),
        software=("cmdstan", "R", "loo", "posterior"),
        references=_REFERENCES,
    )


def _cautions(study: LearningStudy, fit: LearningFit) -> Iterator[str]:
    check = records(rows_of(study, "comparison", fit))[0]
    if not _TAIL <= check["p_post"] <= 1 - _TAIL:
        yield (
            f"The {fit.model} fails the predictive check: the items' odds ratios sum to "
            f"{number(check['or_observed'], 0)}, and to {number(check['or_replicated'], 0)} (SD "
            f"{number(check['or_replicated_sd'], 0)}) in its replicates. It does not account for "
            "how strongly the items go together."
        )
    if (practised := best_with_practice(study)) and not specification_of(practised).item_residuals:
        yield (
            "These models have no item residuals, so whatever the components miss of the items' "
            "difficulty can be read as practice, even where nobody learns."
        )
    if practised and specification_of(practised).design.one_order:
        yield (
            "Everyone had the items in one order, or nearly, so a practice effect can hardly be "
            "told from a steady change in difficulty along the test that the components miss."
        )


def _figures(study: LearningStudy, fit: LearningFit) -> Iterator[Picture]:
    if len(study.fits) > 1:
        yield "The models by LOO; higher is better.", partial(plot_comparison, study)
    yield f"Parameters of the {fit.model}.", partial(learning_plots.plot_intervals, fit)
    if len(study.tables["items"]):
        caption = f"The items' observed difficulties against those that the {fit.model} explains."
        yield caption, partial(learning_plots.plot_item_difficulty, study)
    if specification_of(fit).has_practice:
        caption = f"Each component's difficulty against practice, in the {fit.model}."
        yield caption, partial(learning_plots.plot_difficulty, fit)
    yield "The posterior predictive check.", partial(learning_plots.plot_ppc, study)
    yield f"The chains of the {fit.model}.", partial(learning_plots.plot_traces, fit)


def _methods(study: LearningStudy) -> Iterator[str]:
    fits, settings = list(study.fits.values()), study.record.settings
    specification = specification_of(fits[0])
    yield f"The data held {specification.design.size}."
    yield order_sentence(study.tables["order"])
    yield f"Stan was used to fit the {in_words(map(described, fits))}."
    for own in [fit.record.settings for fit in fits if specification_of(fit).has_practice][:1]:
        power = f"its power of {own['exponent']}"
        curves = {"linear": "that sum itself", "log": "log(1 + that sum)", "power": power}
        yield (
            "Practice was the sum of a component's weights over the earlier items, and difficulty "
            f"changed in proportion to {curves.get(own['practice'], 'a given function of it')}."
        )
    yield from _priors(fits)
    runs: dict[str, list[str]] = {}
    for fit in fits:
        own = fit.record.settings
        thinned = f", thinned by {own['thin']}" * (own["thin"] > 1)
        run = (
            f"{counted(own['chains'], 'chain')} of {own['iter_warmup']:,} warm-up and "
            f"{own['iter_sampling']:,} further iterations{thinned} (adapt_delta "
            f"{own['adapt_delta']:g}, tree depth up to {own['max_treedepth']})"
        )
        runs.setdefault(run, []).append(fit.model)
    yield from (f"The {in_words(names)} had {run}." for run, names in runs.items())
    unit = {
        "response": "given the person's parameters, LOO by PSIS",
        "person": "their parameters integrated out, LOO by PSIS",
        "item": "with the effects integrated out under a normal approximation, so the two coincide",
    }
    yield (
        f"The seed was {study.record.seed}. WAIC and LOO left out one {settings['unit']} at a "
        f"time, {unit[settings['unit']]}. The predictive check compared the sum of the item pairs' "
        "odds ratios with its replicates."
    )
    if best_with_practice(study) and not specification.as_published:
        yield (
            "Intervals for the practice effects hold for all components together, by the 95% "
            "quantile of the largest standardised deviation among the draws. Differences between "
            "people in those effects had one-sided score tests, with Bonferroni's correction, from "
            "a two-parameter model with a common guessing rate; a significant one also had to "
            "stand out among 999 made-up orders."
        )
    if settings["measures"]:
        yield (
            f"A second run of each model regressed the person parameters on "
            f"{in_words(settings['measures'])}; conclusions rest on the correlations it implies."
        )


def _priors(fits: list[LearningFit]) -> Iterator[str]:
    specification = specification_of(fits[0])
    priors, ability_sd = specification.priors, specification.ability_sd
    scale = f"half-Cauchy(0, {priors['sd_scale']:g})"
    spread = f"an SD of {ability_sd:g}" if ability_sd else f"a free SD, with a {scale} prior"
    yield f"Ability was normal, with a mean of 0 and {spread}."
    yield f"Effects common to everyone had normal priors with an SD of {priors['effect_sd']:g}."
    if specification.intercept:
        yield "Item difficulty had an intercept."
    if specification.item_residuals:
        yield (
            "Each item had a normal residual difficulty (Janssen et al., 2004), whose SD τ had a "
            f"half-normal(0, {priors['residual_scale']:g}) prior."
        )
    if any(len(specification_of(fit).random) for fit in fits):
        yield (
            "Weights that vary by person were multivariate normal, with normal priors of SD "
            f"{priors['mean_sd']:g} on their means, {scale} on their SDs and "
            f"LKJ({priors['lkj']:g}) on their correlations."
        )
