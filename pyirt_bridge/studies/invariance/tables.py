"""A cohort's rows of the study's tables. Every table has the same columns whatever happened."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import partial

import numpy as np
import pandas as pd

from pyirt_bridge.core.memory import TooLargeError
from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.irt.estimation.solving import Solution
from pyirt_bridge.irt.model.forms import form_table
from pyirt_bridge.irt.tables import estimates
from pyirt_bridge.irt.tables.curves import curve_table
from pyirt_bridge.irt.tables.dependence import dependence_table
from pyirt_bridge.irt.tables.effect_sizes import effect_size_table
from pyirt_bridge.irt.tables.estimates import labelled
from pyirt_bridge.irt.tables.m2 import VERDICTS, m2_table, without_m2
from pyirt_bridge.irt.tables.reliability import reliability_table
from pyirt_bridge.irt.tables.scores import estimate_scores, sum_score_counts
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.screen import NOT_GIVEN, descriptives_table, sample_table

type Rows = list[tuple[str, pd.DataFrame]]
"""Pieces of tables, each under its table's name."""

_INTERVAL = "std_error conf_low conf_high"
_M2 = "m2 df p_value rmsea rmsea_low rmsea_high"
_SRMSR = "srmsr srmsr_unbiased srmsr_low srmsr_high"
_SIZES = (
    "signed_difference unsigned_difference signed_in_sample unsigned_in_sample "
    "standardized_difference"
)
COLUMNS = {
    name: names.split()
    for name, names in {
        "cohorts": "final_model n n_items n_anchors n_flagged worst_verdict failure",
        "sample": "group reference n share n_left_out omitted_share",
        "descriptives": "group item n proportion_correct item_rest_correlation missing_share "
        "omitted_share dropped reason",
        "forms": "group form n item",
        "sum_scores": "group form sum_score n",
        "configural_fit": f"group n {_M2} {_SRMSR} verdict m2_type converged reason",
        "reliability": f"group form coefficient estimate {_INTERVAL} converged",
        "local_dependence": "group item other_item n q3 q3_adjusted residual_correlation statistic "
        "p_value",
        "invariance_test": "statistic df p_value rejected converged",
        "link": "group mean variance n_items n_agreeing n_rivals",
        "anchors": "item anchor published_anchor agrees_with_link link_p_value",
        "dif": "step item statistic df p_value p_adjusted flagged anchor signed_difference "
        "unsigned_difference converged",
        "flags": "item status",
        "models": f"model group log_lik n_parameters aic bic {_M2} rmsea_adjusted srmsr m2_type "
        "converged reason",
        "items": f"group item item_type parameter estimate {_INTERVAL} status converged categories",
        "information": "group form theta information std_error expected_score peak_theta "
        "peak_information",
        "impact": "model group reference mean mean_std_error mean_low mean_high variance "
        "variance_std_error variance_low variance_high standardized_mean n_flagged converged",
        "contrasts": f"item group favours {_SIZES} converged",
        "test_contrasts": f"group form {_SIZES} converged",
        "diagnostics": "model group cycles converged second_order nodes theta_low theta_high "
        "safeguards",
    }.items()
}
MODELS = ("constrained", "partial", "configural")
_REPORTED_THETA = np.arange(-6.0, 4.0)
_PEAK_STEP = 0.01


def assemble(pieces: Mapping[Hashable, Rows]) -> dict[str, pd.DataFrame]:
    """Join the cohorts' rows."""
    return {
        name: with_cohorts(
            [
                (label, table)
                for label, rows in pieces.items()
                for key, table in rows
                if key == name
            ],
            columns,
        )
        for name, columns in COLUMNS.items()
    }


def with_cohorts(
    tables: Iterable[tuple[Hashable, pd.DataFrame]], columns: Sequence[str]
) -> pd.DataFrame:
    filled = [
        table.assign(cohort=labelled([label], [0] * len(table)))
        for label, table in tables
        if len(table)
    ]
    columns = ["cohort", *columns]
    return (
        pd.concat(filled, ignore_index=True)[columns] if filled else pd.DataFrame(columns=columns)
    )


def screening_rows(cohort: Cohort) -> Rows:
    analysed = cohort.model.sample
    return [
        ("sample", sample_table(cohort.given.sample, analysed)),
        ("descriptives", descriptives_table(cohort.given.sample, cohort.reasons)),
        ("forms", form_table(cohort.model)),
        ("sum_scores", sum_score_counts(cohort.model)),
    ]


def group_rows(solution: Solution) -> Rows:
    """What one group's own fit shows."""
    fit = _m2(solution, judged=True).assign(n=solution.model.sample.sizes)
    scores = estimate_scores(solution)
    return [
        ("configural_fit", fit),
        ("reliability", reliability_table(solution, scores, 0.95)),
        ("local_dependence", dependence_table(solution, scores).query("strong")),
    ]


def model_rows(cohort: Cohort, name: str) -> Rows:
    solution = cohort.fits[name]
    criteria = estimates.statistics_table(solution)[["log_lik", "n_parameters", "aic", "bic"]]
    table = _m2(solution, judged=False).merge(criteria, how="cross")
    return [("models", table.assign(model=name))]


def _m2(solution: Solution, *, judged: bool) -> pd.DataFrame:
    try:
        return m2_table(solution, judged=judged)
    except TooLargeError as error:
        return without_m2(solution, str(error))


def impact_table(solution: Solution) -> pd.DataFrame:
    table = estimates.group_table(solution, 0.95)
    _, variance = solution.distributions[solution.model.sample.reference]
    return table.assign(standardized_mean=table["mean"] / np.sqrt(variance))


def information_rows(final: Solution) -> Rows:
    low, high = final.model.controls.theta_range
    fine = curve_table(final, "test", np.arange(low, high + _PEAK_STEP / 2, _PEAK_STEP).round(10))
    peaks = fine.loc[fine.groupby(["group", "form"], sort=False)["information"].idxmax()]
    peaks = peaks.rename(columns={"theta": "peak_theta", "information": "peak_information"})
    table = curve_table(final, "test", _REPORTED_THETA)
    return [
        ("information", table.merge(peaks[["group", "form", "peak_theta", "peak_information"]]))
    ]


def contrast_rows(cohort: Cohort) -> Rows:
    final, flagged = cohort.final, cohort.flagged
    if not flagged:
        return []
    sample = final.model.sample
    sizes = partial(effect_size_table, final, estimate_scores(final))
    by_item, whole = concurrently(partial(sizes, of) for of in ("item", "test"))
    position = np.arange(len(by_item)) % len(sample.items)
    order = np.argsort(position, kind="stable")
    items = by_item.iloc[order[np.isin(position[order], flagged)]]
    favours = items["group"].where(items["signed_difference"] > 0, sample.groups[sample.reference])
    return [("contrasts", items.assign(favours=favours)), ("test_contrasts", whole)]


def outcome_rows(cohort: Cohort, verdicts: Sequence[str]) -> Rows:
    """What the steps found; none of it needs R."""
    sample = cohort.model.sample
    summary = {
        "final_model": cohort.final_name,
        "n": int(sample.used.sum()),
        "n_items": len(sample.items),
        "n_anchors": len(cohort.anchors),
        "n_flagged": np.nan if cohort.failure else len(cohort.flagged),
        "worst_verdict": max(verdicts, key=VERDICTS.index, default="unknown"),
        "failure": cohort.failure,
    }
    rows = [("cohorts", pd.DataFrame([summary])), ("flags", flags_table(cohort))]
    if cohort.invariance_test is not None:
        rows.append(("invariance_test", cohort.invariance_test))
    if cohort.link:
        rows.append(("link", cohort.link.table()))
    if cohort.anchors or cohort.link:
        rows.append(("anchors", _anchors_table(cohort)))
    for step, tests in cohort.steps.items():
        rows.append(("dif", tests.assign(step=step, anchor=tests.index.isin(cohort.anchors))))
    if not cohort.failure:
        rows.append(("items", estimates.item_table(cohort.final, False, 0.95)))
        for name in dict.fromkeys(("constrained", cohort.final_name)):
            count = len(cohort.flagged) if name == "partial" else 0
            rows.append(
                ("impact", impact_table(cohort.fits[name]).assign(model=name, n_flagged=count))
            )
    fits = [("group", sample.groups[g], fit) for g, fit in sorted(cohort.group_fits.items())]
    fits += [
        (name, None, cohort.fits[name]) for name in ("baseline", *MODELS) if name in cohort.fits
    ]
    return [*rows, *(("diagnostics", _diagnostics(*fit)) for fit in fits)]


def _anchors_table(cohort: Cohort) -> pd.DataFrame:
    items, link = cohort.model.sample.items, cohort.link
    positions = np.arange(len(items))
    return pd.DataFrame(
        {
            "item": labelled(items, positions),
            "anchor": np.isin(positions, cohort.anchors),
            "published_anchor": np.isin(positions, cohort.published_anchors),
            "agrees_with_link": pd.array(
                np.isin(positions, link.agreeing) if link else [None] * len(items), "boolean"
            ),
            "link_p_value": link.p_values if link else np.nan,
        }
    )


def flags_table(cohort: Cohort) -> pd.DataFrame:
    items = cohort.given.sample.items
    analysed = np.full(len(cohort.model.sample.items), "not flagged", dtype=object)
    analysed[cohort.anchors] = "anchor"
    analysed[cohort.flagged] = "flagged"
    if cohort.failure:
        analysed[:] = "undetermined"
    elif 2 in cohort.steps:
        analysed[cohort.steps[2].query("not converged").index] = "undetermined"
    status = iter(analysed)
    return pd.DataFrame(
        {
            "item": labelled(items, range(len(items))),
            "status": [
                NOT_GIVEN if reason == NOT_GIVEN else "dropped" if reason else next(status)
                for reason in cohort.reasons
            ],
        }
    )


def _diagnostics(name: str, group: Hashable | None, solution: Solution) -> pd.DataFrame:
    controls = solution.model.controls
    return estimates.statistics_table(solution).assign(
        model=name,
        group=pd.Series([group], dtype=object),
        nodes=controls.nodes,
        theta_low=controls.theta_range[0],
        theta_high=controls.theta_range[1],
        safeguards=" ".join(solution.safeguards()),
    )
