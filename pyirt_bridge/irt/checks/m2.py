"""Overall fit: M2, RMSEA, SRMSR and the verdict."""

import numpy as np
import pandas as pd
lazy from scipy.special import chdtrc

from pyirt_bridge.core.errors import listing
from pyirt_bridge.core.memory import require_memory
from pyirt_bridge.core.options import between, one_of
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.answers.sample import FEWEST_ANSWERS, Sample, labelled
from pyirt_bridge.irt.checks.moments import Moments, quadratic_form, unbiased_srmsr
from pyirt_bridge.irt.checks.rmsea import rmsea
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.model.specification import Model

VERDICTS = ("excellent", "adequate", "uncertain", "poor", "unknown")
_UNBIASED = ["srmsr_unbiased", "srmsr_low", "srmsr_high"]
_RMSEA = ["rmsea", "rmsea_low", "rmsea_high"]
_COLUMNS = ["m2", "df", "p_value", *_RMSEA, "srmsr", *_UNBIASED]
_MATRICES_AT_ONCE = 8
# RMSEA and SRMSR, from Maydeu-Olivares and Joe (2014).
_EXCELLENT, _ADEQUATE = (0.05, 0.027), (0.089, 0.05)
_M2_DISTORTION = 0.5  # the most that selective answering may add to M2, in its SDs
_TOO_FEW = "There are too few items for any degrees of freedom."


def m2_table(
    solution: Solution, statistic: str | None = None, level: float = 0.95, *, judged: bool = True
) -> pd.DataFrame:
    """A row a group. Only SRMSR and the verdict differ between them.

    Unless `judged`, the unbiased SRMSR and so the verdict are left out, which saves time.
    """
    model, sample = solution.model, solution.model.sample
    between("level", level)
    statistic, reason = choose_statistic(model, statistic)
    if reason:
        return without_m2(solution, reason)
    judged = judged and not model.as_published
    groups = [
        Moments(solution.grid(g), statistic, model.parameters.n_parameters)
        for g in range(len(sample.groups) if judged or model.mends_gaps else 0)
    ]
    if model.mends_gaps:
        found, reason = _with_gaps(sample, groups, level)
    else:
        task = solution.task("m2_statistics", type=statistic, level=level)
        found = run([task], label="M2")[0].set_axis(sample.mirt_order).sort_index()
    found = found.reindex(columns=_COLUMNS)
    if judged and found["rmsea"].notna().all():
        found[_UNBIASED] = unbiased_srmsr(groups, level)
        if not reason and found["srmsr_unbiased"].isna().any():
            reason = "A group has too few items for any residual correlation."
    if not all(item_type.ordered for item_type in sample.types):
        found["srmsr"], reason = np.nan, reason or "mirt gives no SRMSR for nominal items."
    if not reason and found["srmsr"].isna().any():
        reason = "An item does not vary in some group, so its correlations and SRMSR are undefined."
    name = "M2" if (sample.n_categories == 2).all() else statistic
    return _table(solution, found, name, reason)


def choose_statistic(model: Model, statistic: str | None = None) -> tuple[str, str]:
    """The type of M2 for this model, or else the reason why it has none."""
    sample = model.sample
    n_items, n_groups = len(sample.items), len(sample.groups)
    pairs = n_groups * n_items * (n_items - 1) // 2
    if model.mends_gaps:
        pairs = int(np.triu(sample.answered_together >= FEWEST_ANSWERS, 1).sum())
    moments = {
        "M2*": pairs + n_groups * n_items,
        "C2": pairs + n_groups * int((sample.n_categories - 1).sum()),
    }
    if statistic is None:
        # mirt's default collapses categories, which leaves a short ordinal test no df.
        statistic = "M2*" if moments["M2*"] > model.parameters.n_parameters else "C2"
    if moments[one_of("statistic", statistic, moments)] <= model.parameters.n_parameters:
        rare = f"Too few pairs of items were answered by {FEWEST_ANSWERS} people. Use item_fit()."
        return "", rare if pairs < n_groups * n_items * (n_items - 1) // 2 else _TOO_FEW
    if model.as_published and (reason := _pair_never_seen(sample)):
        return "", reason
    require_memory(
        _MATRICES_AT_ONCE * 8.0 * moments[statistic] ** 2,
        f"M2 for {n_items} items in {n_groups} group(s)",
        "Use item_fit() and local_dependence(), or fit fewer items.",
    )
    return statistic, ""


def _with_gaps(sample: Sample, groups: list[Moments], level: float) -> tuple[pd.DataFrame, str]:
    """The statistics that mirt gets wrong with missing answers, and why any is NaN."""
    table = pd.DataFrame(np.nan, index=range(len(groups)), columns=_COLUMNS)
    for label, moments in zip(sample.groups, groups, strict=True):
        if not len(moments.n_pair):
            where = f"group {listing([label])}"
            return table, f"No two items were answered by {FEWEST_ANSWERS} people of {where}."
    try:
        m2, df = quadratic_form(groups)
    except np.linalg.LinAlgError:
        return table, "Some items' moments are collinear: look for extreme estimates in items()."
    if df < 1:
        return table, _TOO_FEW
    table[["m2", "df", "p_value"]] = [m2, df, chdtrc(df, m2)]
    # Misfit shows in pairs, so M2 grows with the people who answered one.
    table[_RMSEA] = rmsea(m2, df, sum(moments.n_pair.mean() for moments in groups), level)
    table["srmsr"] = [moments.srmsr() for moments in groups]
    distorted, reason = _distorted(sample, groups, df)
    return table.assign(**dict.fromkeys(distorted, np.nan)), reason


def _distorted(sample: Sample, groups: list[Moments], df: int) -> tuple[list[str], str]:
    """The columns that do not hold, since who answers an item depends on the other answers."""
    added = sum(moments.n_pair @ moments.selection_errors**2 for moments in groups)
    if any(moments.is_routed for moments in groups):
        columns, lost = _COLUMNS, "M2, RMSEA and SRMSR"
    elif added > _M2_DISTORTION * np.sqrt(2 * df):
        columns, lost = ["m2", "df", "p_value"], "M2's test"
    else:
        return [], ""
    shifts = np.array([moments.selection for moments in groups])
    _, other, item = np.unravel_index(shifts.argmax(), shifts.shape)
    return columns, (
        f"Who answers item {listing([sample.items[item]])} depends on their answer to "
        f"{listing([sample.items[other]])}, as under routing, a stopping rule or forms for groups "
        f"of unlike ability. {lost} would then reject a true model. The RMSD of item_fit() and "
        "the tests of local_dependence() hold."
    )


def without_m2(solution: Solution, reason: str) -> pd.DataFrame:
    """The same table with NaN throughout, and the reason."""
    groups = range(len(solution.model.sample.groups))
    return _table(solution, pd.DataFrame(np.nan, index=groups, columns=_COLUMNS), "", reason)


def _table(solution: Solution, found: pd.DataFrame, statistic: str, reason: str) -> pd.DataFrame:
    groups = solution.model.sample.groups
    table = found.reset_index(drop=True)
    # Published rules take the estimates as they stand.
    limits = ["rmsea", "srmsr"] * 2
    if not solution.model.as_published:
        limits = ["rmsea_low", "srmsr_low", "rmsea_high", "srmsr_high"]
    bounds = table[limits].to_numpy().reshape(-1, 2, 2) * [np.sqrt(len(groups)), 1]
    verdicts = [verdict(*row) if solution.converged else "unknown" for row in bounds.tolist()]
    if not (reason or solution.converged):
        reason = "The fit did not converge, so there is no verdict."
    table.insert(0, "group", labelled(groups, range(len(groups))))
    table.insert(7, "rmsea_adjusted", table["rmsea"] * np.sqrt(len(groups)))
    return table.assign(
        verdict=verdicts, m2_type=statistic, converged=solution.converged, reason=reason
    )


def verdict(low: tuple[float, float], high: tuple[float, float]) -> str:
    """From the lower and the upper limits of RMSEA and SRMSR."""
    if np.isnan([low, high]).any():
        return "unknown"
    if np.less_equal(high, _EXCELLENT).all():
        return "excellent"
    if np.less_equal(high, _ADEQUATE).all():
        return "adequate"
    return "poor" if np.greater(low, _ADEQUATE).any() else "uncertain"


def _pair_never_seen(sample: Sample) -> str:
    for g, j, k in np.argwhere(np.triu(sample.answered_together == 0, 1))[:1]:
        first, second = listing([sample.items[j]]), listing([sample.items[k]])
        return f"Nobody in group {listing([sample.groups[g]])} answered both {first} and {second}."
    return ""
