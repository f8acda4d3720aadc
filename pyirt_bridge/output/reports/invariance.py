"""The words of an invariance study's report."""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.result import title_of
from pyirt_bridge.irt.answers.categories import describe_categories
from pyirt_bridge.irt.model.controls import EM
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.output.plots import invariance as invariance_plots
from pyirt_bridge.output.plots import irt as irt_plots
from pyirt_bridge.output.plots.comparison import plot_comparison
from pyirt_bridge.output.plots.sources import OWN_SCALES
from pyirt_bridge.output.reports.contents import (
    Contents,
    Picture,
    counted,
    in_words,
    joined,
    p_equals,
)
from pyirt_bridge.output.reports.invariance_tables import invariance_tables
from pyirt_bridge.output.reports.table import number, records
from pyirt_bridge.studies.invariance.result import InvarianceStudy, cohort_fits, rules_of, scales_of

_REFERENCES = (
    "Chalmers, R. P. (2012). mirt: A multidimensional item response theory package for the R "
    "environment. Journal of Statistical Software, 48(6), 1–29. doi:10.18637/jss.v048.i06",
    "Helland-Riise, Norrøne and Andersson (2024). Large-scale item-level analysis of the figural "
    "matrices test in the Norwegian Armed Forces: Examining measurement precision and sex bias. "
    "Journal of Intelligence, 12(9), 82.",
)
_LINK_REFERENCE = (
    "Halpin, P. F. (2024). Differential item functioning via robust scaling. Psychometrika, 89."
)
_FEW_ANCHORS = 3
_CORRECTIONS = {
    "none": "without a correction for multiple tests",
    "BH": "after the Benjamini-Hochberg correction",
    "BY": "after the Benjamini-Yekutieli correction",
}


def invariance_contents(study: InvarianceStudy) -> Contents:
    scales = scales_of(study)
    if study in scales.values():
        return _of_one_scale(study)
    parts = {str(name): _of_one_scale(one) for name, one in scales.items()}
    cautions = [f"Scale {name}: {text}" for name, one in scales.items() for text in _cautions(one)]
    listed = (
        f"{name} ({counted(len(items), 'item')})"
        for name, items in study.record.settings["scales"].items()
    )
    # The first sentence counts the people and the items, which the scales do not share.
    sentences = [text for one in scales.values() for text in list(_methods(one))[1:]]
    first = f"The scales {in_words(listed)} were each compared {_comparison(study)}."
    return replace(
        joined(parts, "Scale"),
        title=title_of(study),
        record=study.record,
        cautions=[*study.record.notes, *cautions],
        methods=" ".join([first, *dict.fromkeys(sentences)]),
    )


def _of_one_scale(study: InvarianceStudy) -> Contents:
    return Contents(
        title=title_of(study),
        record=study.record,
        cautions=[*study.record.notes, *_cautions(study)],
        conclusions=list(_conclusions(study)),
        tables=invariance_tables(study),
        figures=list(_figures(study)),
        methods=" ".join(_methods(study)),
        software=("R", "mirt"),
        references=(*_REFERENCES, *[_LINK_REFERENCE] * (not study.tables["link"].empty)),
    )


def _prefix(study: InvarianceStudy, cohort: Hashable) -> str:
    by = study.record.settings["by"]
    return "" if by is None else f"{by} {cohort}: "


def _cautions(study: InvarianceStudy) -> Iterator[str]:
    """Those that the study's own notes do not hold, since the user asked for what causes them."""
    wanted = len(rules_of(study).anchors) or rules_of(study).n_anchors
    for row in records(study.tables["cohorts"]):
        prefix = _prefix(study, row["cohort"])
        if row["n_anchors"] == wanted < _FEW_ANCHORS:
            yield (
                f"{prefix}The link rests on {counted(wanted, 'anchor')}. One biased anchor would "
                "shift every other test; pb.anchor_sensitivity() shows how much depends on them."
            )
        if row["n_flagged"] > row["n_items"] / 2:
            yield (
                f"{prefix}Most items are flagged, so the comparison of the groups rests on the "
                "minority that the anchors agree with."
            )


def _conclusions(study: InvarianceStudy) -> Iterator[str]:
    tables = study.tables
    for row in records(tables["cohorts"]):
        own = {
            name: tables[name][tables[name]["cohort"].isin([row["cohort"]])]
            for name in ("invariance_test", "invariance_steps", "flags", "impact", "diagnostics")
        }
        sentences = [f"There is no conclusion. {row['failure']}"]
        if not row["failure"]:
            sentences = [*_items(row, own), *_groups(own["impact"], row["final_model"])]
            sentences.append(f"The model's fit in the worst group is {row['worst_verdict']}.")
            if not own["diagnostics"]["converged"].all():
                sentences.insert(0, "A fit did NOT converge, so what follows is provisional.")
        yield _prefix(study, row["cohort"]) + " ".join(sentences)
    if len(cohort_fits(study)) > 1:
        yield OWN_SCALES


def _items(cohort: dict[Any, Any], own: dict[str, pd.DataFrame]) -> Iterator[str]:
    test, flags = records(own["invariance_test"])[0], own["flags"]
    if pd.isna(test["p_value"]):
        yield "Full invariance could not be tested."
    else:
        figures = f"χ²({test['df']:.0f}) = {number(test['statistic'], 1)}"
        outcome = "is rejected" if test["rejected"] else "is not rejected"
        yield f"Full invariance {outcome} ({figures}, {p_equals(test['p_value'])})."
    steps = records(own["invariance_steps"].dropna(subset="p_value"))
    if len(steps) == 2:
        metric, scalar = (p_equals(step["p_value"]) for step in steps)
        yield f"Step by step, equal slopes give {metric}, and then equal intercepts {scalar}."
    if not cohort["n_anchors"]:
        yield "The items were therefore not tested one by one."
        return
    against = f"Against {counted(cohort['n_anchors'], 'anchor')},"
    if flagged := flags["item"][flags["status"] == "flagged"].tolist():
        verb = "works" if len(flagged) == 1 else "work"
        yield (
            f"{against} {len(flagged)} of {cohort['n_items']} items {verb} differently between "
            f"the groups: {in_words(flagged)}."
        )
    else:
        yield f"{against} no single item is flagged."
    if undetermined := flags["item"][flags["status"] == "undetermined"].tolist():
        yield f"There is no test of {in_words(undetermined)}."


def _groups(impact: pd.DataFrame, final: str) -> Iterator[str]:
    is_reference = impact["reference"].astype(bool)
    reference, focal = impact["group"][is_reference].iloc[0], impact[~is_reference]
    constrained, rows = (records(focal[focal["model"] == name]) for name in ("constrained", final))
    for before, row in zip(constrained, rows, strict=True):
        on = f" on {row['factor']}" * (impact["factor"].nunique() > 1)
        low, high = row["mean_low"], row["mean_high"]
        relation = (
            "is above" if low > 0 else "is below" if high < 0 else "is not clearly apart from"
        )
        figures = f"{number(row['mean'])}, 95% interval {number(low)} to {number(high)}"
        if pd.isna(low):
            relation, figures = "has no test against", f"{number(row['mean'])}, with no interval"
        if final == "partial":
            figures += f"; {number(before['mean'])} if all items are held equal"
        yield (
            f"The latent mean of group {row['group']}{on} {relation} that of group {reference} "
            f"(difference {figures})."
        )


def _figures(study: InvarianceStudy) -> Iterator[Picture]:
    whole: dict[str, Any] = {
        "Flagged items and anchors.": invariance_plots.plot_flags,
        "Latent means and variances, before and after flagged items are freed.": (
            invariance_plots.plot_impact
        ),
        "Expected score in the final model.": irt_plots.plot_expected_score,
        "Test information in the final model.": irt_plots.plot_information,
        "The models by AIC and BIC; lower is better.": plot_comparison,
    }
    finished = [label for label, kept in cohort_fits(study).items() if kept.final]
    if not finished:
        return
    totals = study.tables["sum_scores"]
    if totals["n"][totals["cohort"].isin(finished)].any():
        whole["Sum scores of the people who answered every item of a form."] = (
            irt_plots.plot_sum_scores
        )
    flagged = study.tables["flags"].query("status == 'flagged'")
    if len(flagged):
        whole["Item parameters against the reference group's."] = (
            invariance_plots.plot_item_parameters
        )
    yield from ((caption, partial(plot, study)) for caption, plot in whole.items())
    by = study.record.settings["by"]
    for cohort, rows in flagged.groupby("cohort", sort=False):
        options = {"items": rows["item"].tolist(), "cohort": None if by is None else [cohort]}
        caption = f"Curves of the flagged items{'' if by is None else f' in {by} {cohort}'}."
        yield caption, partial(irt_plots.plot_item_curves, study, **options)


def _comparison(study: InvarianceStudy) -> str:
    settings = study.record.settings
    within = "" if settings["by"] is None else f", separately in each {settings['by']}"
    return f"by {settings['group']}{within}, with group {settings['reference']} as the reference"


def _model_methods(model: Model) -> Iterator[str]:
    structure, controls = model.structure, model.controls
    types = in_words(dict.fromkeys(model.sample.item_types))
    low, high = (number(limit, 1) for limit in controls.theta_range)
    each = " a dimension" * (model.n_factors > 1)
    how = f"by EM, on {controls.nodes} quadrature nodes{each} from {low} to {high}"
    if controls.method != EM:
        how = f"by quasi-Monte Carlo EM, on {controls.nodes:,} nodes"
    yield (
        f"{'Unidimensional' if model.n_factors == 1 else 'Multidimensional'} {types} models were "
        f"fitted with mirt {how} and with a tolerance of {controls.tolerance:g}."
    )
    for kind, sets in (("factor", structure.factors), ("testlet", structure.testlets)):
        for name, items in sets.items() if model.n_factors > 1 else ():
            yield f"The {kind} {name} held {in_words(items)}."
    if structure.testlets:
        yield "Each testlet had a factor of its own, independent of all others."
    if structure.syntax:
        lines = filter(None, map(str.strip, structure.syntax.splitlines()))
        yield f"In mirt's syntax, the model was: {'; '.join(lines)}."
    for value in dict.fromkeys(structure.guessing.values()):
        items = tuple(item for item, known in structure.guessing.items() if known == value)
        yield f"Guessing was fixed at {value:g} for {in_words(items)}."
    if turned := [item for item in model.sample.items if item in model.sample.pivots]:
        yield f"The scoring of {in_words(turned)} was reversed."


def _methods(study: InvarianceStudy) -> Iterator[str]:
    settings, rules, tables = study.record.settings, rules_of(study), study.tables
    yield (
        f"The responses of {tables['cohorts']['n'].sum():,} people to {len(settings['model'])} "
        f"items were compared {_comparison(study)}."
    )
    yield from _model_methods(next(iter(cohort_fits(study).values())).given)
    if settings["fast"]:
        yield "Where possible, mirt started from a maximum found beforehand."
    for name, (family, first, second) in settings["priors"].items():
        yield f"Each {name} had a {family}({first:g}, {second:g}) prior."
    if settings["priors"]:
        yield "Tests compare the log-likelihoods at the posterior modes."
    yield from dict.fromkeys(filter(None, tables["diagnostics"]["safeguards"]))
    treatment = (
        "scored as wrong" if settings["omitted"] == "wrong" else "left out of the likelihood"
    )
    yield f"Omitted responses were {treatment}."
    models = [kept.fits["constrained"].model for kept in cohort_fits(study).values() if kept.fits]
    if any(model.mends_gaps for model in models):
        yield "M2 and SRMSR took each moment from the people who answered its items."
    yield from filter(None, dict.fromkeys(describe_categories(model.sample) for model in models))
    if tables["descriptives"]["dropped"].any():
        easy = "" if rules.max_p is None else f", or that over {rules.max_p:.1%} of a group passed,"
        yield f"Items that could not be estimated in every group{easy} were dropped."
    srmsr = "SRMSR" if settings["as_published"] else "SRMSR less its sampling noise"
    yield (
        f"Each group's fit was judged by M2, RMSEA and {srmsr}. Full invariance was tested "
        f"against the configural model by a likelihood-ratio test at the {rules.alpha:g} level."
    )
    if "metric" in set(tables["invariance_steps"]["step"]):
        yield "The metric model held the slopes equal, and the scalar model the intercepts too."
    if len(tables["dimensionality"]):
        yield (
            "Dimensionality was judged by the eigenvalues of the items' correlations, against "
            "those that the fitted one-factor model gives by chance."
        )
    yield from _item_methods(study)
    yield "Intervals are 95% Wald intervals, by the delta method for the reliabilities."


def _item_methods(study: InvarianceStudy) -> Iterator[str]:
    rules = rules_of(study)
    if study.tables["dif"].empty:
        yield "No item was tested on its own."
        return
    when = "Whatever its outcome" if rules.always_test_items else "Unless it was retained"
    if rules.anchors:
        yield f"{when}, the items were tested against the given anchors, {in_words(rules.anchors)}."
    else:
        barred = f" ({in_words(rules.not_anchors)} could not serve)" if rules.not_anchors else ""
        each = " of each factor" * (study.tables["impact"]["factor"].nunique() > 1)
        yield (
            f"{when}, each item was freed in turn from the constrained model (step 1). Among "
            f"those that did not differ {_corrected(rules.step1_correction)}, up to "
            f"{rules.n_anchors}{each} with the largest slopes became the anchors{barred}."
        )
    if not study.tables["link"].empty:
        yield "The anchors were checked against the robust link of Halpin (2024)."
    if any(kept.link_ranking for kept in cohort_fits(study).values()):
        yield (
            "Where they disagreed with it, the steepest items that agreed took their place. Step "
            "2's correction was then for all items, and the partial model also freed those that "
            "differed before it."
        )
    yield (
        "With only the anchors equal, each other item was constrained in turn (step 2), and "
        f"flagged if it differed {_corrected(rules.step2_correction)}. The partial model holds "
        "the cleared items equal."
    )


def _corrected(correction: str) -> str:
    return _CORRECTIONS.get(correction, f"after the {correction.capitalize()} correction")
