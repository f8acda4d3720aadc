"""The words of an invariance study's report."""

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.result import title_of
from pyirt_bridge.irt.model.categories import describe_categories
from pyirt_bridge.output.plots import invariance as invariance_plots
from pyirt_bridge.output.plots import irt as irt_plots
from pyirt_bridge.output.plots.comparison import plot_comparison
from pyirt_bridge.output.plots.sources import OWN_SCALES
from pyirt_bridge.output.reports.contents import Contents, Picture, counted, in_words, p_equals
from pyirt_bridge.output.reports.invariance_tables import invariance_tables
from pyirt_bridge.output.reports.table import number, records
from pyirt_bridge.studies.invariance.study import InvarianceStudy, cohort_fits, rules_of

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
            for name in ("invariance_test", "flags", "impact", "diagnostics")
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
    before = {row["group"]: row["mean"] for row in records(focal[focal["model"] == "constrained"])}
    for row in records(focal[focal["model"] == final]):
        low, high = row["mean_low"], row["mean_high"]
        relation = (
            "is above" if low > 0 else "is below" if high < 0 else "is not clearly apart from"
        )
        figures = f"{number(row['mean'])}, 95% interval {number(low)} to {number(high)}"
        if pd.isna(low):
            relation, figures = "has no test against", f"{number(row['mean'])}, with no interval"
        if final == "partial":
            figures += f"; {number(before[row['group']])} if all items are held equal"
        yield (
            f"The latent mean of group {row['group']} {relation} that of group {reference} "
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


def _methods(study: InvarianceStudy) -> Iterator[str]:
    settings, rules, tables = study.record.settings, rules_of(study), study.tables
    within = "" if settings["by"] is None else f", separately in each {settings['by']}"
    yield (
        f"The responses of {tables['cohorts']['n'].sum():,} people to {len(settings['model'])} "
        f"items were compared by {settings['group']}{within}, with group {settings['reference']} "
        "as the reference."
    )
    low, high = (number(limit, 1) for limit in settings["theta_range"])
    yield (
        f"Unidimensional {in_words(dict.fromkeys(settings['model'].values()))} models were fitted "
        f"with mirt by EM, on {settings['nodes']} quadrature nodes from {low} to {high} and with a "
        f"tolerance of {settings['tolerance']:g}."
    )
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
        yield (
            f"{when}, each item was freed in turn from the constrained model (step 1). Among "
            f"those that did not differ {_corrected(rules.step1_correction)}, up to "
            f"{rules.n_anchors} with the largest slopes became the anchors{barred}."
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
