"""The study's tables, in their order."""

from itertools import pairwise

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.memory import TooLargeError
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.checks.dependence import dependence_table
from pyirt_bridge.irt.checks.eigenvalues import eigenvalue_tables, one_free_factor
from pyirt_bridge.irt.checks.m2 import VERDICTS, m2_table, without_m2
from pyirt_bridge.irt.comparison import compare_irt
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.model.forms import form_table
from pyirt_bridge.irt.tables import estimates
from pyirt_bridge.irt.tables.curves import curve_table
from pyirt_bridge.irt.tables.effect_sizes import SIZES, effect_size_table
from pyirt_bridge.irt.tables.reliability import reliability_table
from pyirt_bridge.irt.tables.scores import Scores, sum_score_counts
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.declaration import table
from pyirt_bridge.studies.invariance.screen import NOT_GIVEN, descriptives_table, sample_table

_INTERVAL = "std_error conf_low conf_high"
_M2 = "m2 df p_value rmsea rmsea_low rmsea_high"
_UNBIASED = "srmsr_unbiased srmsr_low srmsr_high"
_SIZES = " ".join(SIZES)
_REPORTED_THETA = np.arange(-6.0, 4.0)
_PEAK_STEP = 0.01
_STEPS = {"configural": "configural", "metric": "metric", "scalar": "constrained"}


@table("end", "final_model n n_items n_anchors n_flagged worst_verdict failure")
def cohorts(cohort: Cohort) -> pd.DataFrame:
    summary = {
        "final_model": cohort.final_name,
        "n": int(cohort.model.sample.used.sum()),
        "n_items": len(cohort.model.sample.items),
        "n_anchors": len(cohort.anchors),
        "n_flagged": np.nan if cohort.failure else len(cohort.flagged),
        "worst_verdict": max(cohort.verdicts, key=VERDICTS.index, default="unknown"),
        "failure": cohort.failure,
    }
    return pd.DataFrame([summary])


@table("screened", "group reference n share n_left_out omitted_share")
def sample(cohort: Cohort) -> pd.DataFrame:
    return sample_table(cohort.given.sample, cohort.model.sample)


@table(
    "screened",
    "group item n proportion_correct item_rest_correlation missing_share omitted_share dropped "
    "reason",
)
def descriptives(cohort: Cohort) -> pd.DataFrame:
    return descriptives_table(cohort.given.sample, cohort.reasons)


@table("screened", "group form n item factor")
def forms(cohort: Cohort) -> pd.DataFrame:
    return form_table(cohort.model)


@table("screened", "group form sum_score n factor")
def sum_scores(cohort: Cohort) -> pd.DataFrame:
    return sum_score_counts(cohort.model)


@table("group", f"group n {_M2} srmsr {_UNBIASED} verdict m2_type converged reason")
def configural_fit(fit: Solution, _: Scores) -> pd.DataFrame:
    return _m2(fit, judged=True).assign(n=fit.model.sample.sizes).drop(columns="rmsea_adjusted")


@table("group", f"group form coefficient estimate {_INTERVAL} converged factor")
def reliability(fit: Solution, scores: Scores) -> pd.DataFrame:
    return reliability_table(fit, scores, 0.95)


@table("group", "group item other_item n q3 q3_adjusted residual_correlation statistic p_value")
def local_dependence(fit: Solution, scores: Scores) -> pd.DataFrame:
    return dependence_table(fit, scores).query("strong").drop(columns=["strong", "reason"])


@table(
    "group",
    "group n first_eigenvalue second_eigenvalue second_limit ratio n_factors verdict reason",
)
def dimensionality(fit: Solution, _: Scores) -> pd.DataFrame | None:
    model = one_free_factor(fit.model)
    try:
        return eigenvalue_tables(
            fit if model is fit.model else solve(model, standard_errors=False)
        )[1]
    except DataError:  # too few items for slopes of their own
        return None


@table("end", "step log_lik n_parameters aic bic against statistic df p_value converged")
def invariance_steps(cohort: Cohort) -> pd.DataFrame | None:
    """Each step is tested against the one before it."""
    fits = {step: cohort.fits[name] for step, name in _STEPS.items() if name in cohort.fits}
    if not fits:
        return None
    rows = [compare_irt({"configural": fits["configural"]}).assign(against="")]
    for before, step in pairwise(fits):
        both = compare_irt({step: fits[step], before: fits[before]})
        test = both.loc[1, ["statistic", "df", "p_value"]].to_dict()
        rows.append(both[:1].assign(against=before, **{str(k): x for k, x in test.items()}))
    return pd.concat(rows).rename(columns={"model": "step"})


@table("end", "statistic df p_value rejected converged")
def invariance_test(cohort: Cohort) -> pd.DataFrame | None:
    return cohort.invariance_test


@table("end", "group mean variance n_items n_agreeing n_rivals factor")
def link(cohort: Cohort) -> pd.DataFrame | None:
    return cohort.link.table() if cohort.link else None


@table("end", "item anchor published_anchor agrees_with_link link_p_value")
def anchors(cohort: Cohort) -> pd.DataFrame | None:
    labels, found = cohort.model.sample.items, cohort.link
    if not (cohort.anchors or found):
        return None
    positions = np.arange(len(labels))
    agrees = np.isin(positions, found.agreeing) if found else [None] * len(labels)
    return pd.DataFrame({"item": labelled(labels, positions)}).assign(
        anchor=np.isin(positions, cohort.anchors),
        published_anchor=np.isin(positions, cohort.published_anchors),
        agrees_with_link=pd.array(agrees, "boolean"),
        link_p_value=found.p_values if found else np.nan,
    )


@table(
    "end",
    "step item statistic df p_value p_adjusted flagged anchor signed_difference "
    "unsigned_difference converged",
)
def dif(cohort: Cohort) -> pd.DataFrame | None:
    steps = [tests.assign(step=step) for step, tests in cohort.steps.items() if len(tests)]
    if not steps:
        return None
    tests = pd.concat(steps).drop(columns="scheme")
    return tests.assign(anchor=tests.index.isin(cohort.anchors))


@table("end", "item status")
def flags(cohort: Cohort) -> pd.DataFrame:
    analysed = np.full(len(cohort.model.sample.items), "not flagged", dtype=object)
    analysed[cohort.anchors] = "anchor"
    analysed[cohort.flagged] = "flagged"
    if cohort.failure:
        analysed[:] = "undetermined"
    elif 2 in cohort.steps:
        analysed[cohort.steps[2].query("not converged").index] = "undetermined"
    kept = iter(analysed)
    status = [
        why if why == NOT_GIVEN else "dropped" if why else next(kept) for why in cohort.reasons
    ]
    labels = labelled(cohort.given.sample.items, range(len(status)))
    return pd.DataFrame({"item": labels, "status": status})


@table(
    "model",
    f"model group log_lik n_parameters aic bic {_M2} rmsea_adjusted srmsr m2_type converged reason",
)
def models(fit: Solution, name: str) -> pd.DataFrame:
    criteria = estimates.statistics_table(fit)[["log_lik", "n_parameters", "aic", "bic"]]
    found = _m2(fit, judged=False).drop(columns=[*_UNBIASED.split(), "verdict"])
    return found.merge(criteria, how="cross").assign(model=name)


@table(
    "end", f"group item item_type parameter estimate {_INTERVAL} status converged categories factor"
)
def items(cohort: Cohort) -> pd.DataFrame | None:
    return None if cohort.failure else estimates.item_table(cohort.final)


@table(
    "final",
    "group form theta information std_error expected_score peak_theta peak_information factor",
)
def information(cohort: Cohort) -> pd.DataFrame:
    final = cohort.final
    low, high = final.model.controls.theta_range
    fine = curve_table(final, "test", np.arange(low, high + _PEAK_STEP / 2, _PEAK_STEP).round(10))
    peaks = fine.loc[fine.groupby(["group", "form", "factor"], sort=False)["information"].idxmax()]
    peaks = peaks.rename(columns={"theta": "peak_theta", "information": "peak_information"})
    found = curve_table(final, "test", _REPORTED_THETA)
    return found.merge(peaks[["group", "form", "factor", "peak_theta", "peak_information"]])


@table(
    "final",
    "model group reference mean mean_std_error mean_low mean_high variance variance_std_error "
    "variance_low variance_high standardized_mean n_flagged converged factor",
)
def impact(cohort: Cohort) -> pd.DataFrame:
    parts = []
    for name in dict.fromkeys(("constrained", cohort.final_name)):
        groups = estimates.group_table(cohort.fits[name]).drop(columns="n").assign(model=name)
        spread = np.tile(
            np.sqrt(groups["variance"][groups["reference"]]), len(cohort.model.sample.groups)
        )
        count = len(cohort.flagged) if name == "partial" else 0
        parts.append(groups.assign(standardized_mean=groups["mean"] / spread, n_flagged=count))
    return pd.concat(parts)


@table("flagged", f"item group favours {_SIZES} converged")
def contrasts(cohort: Cohort, scores: Scores) -> pd.DataFrame:
    people, sizes = cohort.model.sample, effect_size_table(cohort.final, scores, "item")
    position = np.arange(len(sizes)) % len(people.items)
    order = np.argsort(position, kind="stable")
    sizes = sizes.iloc[order[np.isin(position[order], cohort.flagged)]]
    favours = sizes["group"].where(sizes["signed_difference"] > 0, people.groups[people.reference])
    return sizes.assign(favours=favours)


@table("flagged", f"group form {_SIZES} converged factor")
def test_contrasts(cohort: Cohort, scores: Scores) -> pd.DataFrame:
    return effect_size_table(cohort.final, scores, "test")


@table("end", "model group cycles converged second_order nodes theta_low theta_high safeguards")
def diagnostics(cohort: Cohort) -> pd.DataFrame | None:
    groups, names = (
        cohort.model.sample.groups,
        ("baseline", "constrained", "partial", "metric", "configural"),
    )
    fits = [("group", groups[g], fit) for g, fit in sorted(cohort.group_fits.items())]
    fits += [(name, None, cohort.fits[name]) for name in names if name in cohort.fits]
    parts = [
        estimates.statistics_table(fit)[["cycles", "converged", "second_order"]].assign(
            model=name,
            group=pd.Series([group], dtype=object),
            nodes=fit.model.controls.nodes,
            theta_low=fit.model.controls.theta_range[0],
            theta_high=fit.model.controls.theta_range[1],
            safeguards=" ".join(fit.safeguards()),
        )
        for name, group, fit in fits
    ]
    return pd.concat(parts) if parts else None


def _m2(fit: Solution, *, judged: bool) -> pd.DataFrame:
    try:
        return m2_table(fit, judged=judged)
    except TooLargeError as error:
        return without_m2(fit, str(error))
