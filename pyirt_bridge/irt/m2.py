"""Overall fit: M2, RMSEA and SRMSR."""

import numpy as np
import pandas as pd

from pyirt_bridge.core.memory import require_memory
from pyirt_bridge.core.options import between, choice, listing
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.estimates import labelled
from pyirt_bridge.irt.estimation import Solution
from pyirt_bridge.irt.model import Model
from pyirt_bridge.irt.sample import Sample

_COLUMNS = ["m2", "df", "p_value", "rmsea", "rmsea_low", "rmsea_high", "srmsr"]
_MATRICES_AT_ONCE = 8


def m2_table(solution: Solution, statistic: str | None = None, level: float = 0.95) -> pd.DataFrame:
    """A row a group. Only `srmsr` differs between them."""
    model, sample = solution.model, solution.model.sample
    between("level", level)
    statistic, reason = choose_statistic(model, statistic)
    if reason:
        return without_m2(solution, reason)
    controls = model.controls.for_r()
    task = solution.task("m2_statistics", type=statistic, level=level, controls=controls)
    found = run([task], label="M2")[0].set_axis(sample.mirt_order).sort_index()
    return _table(solution, found, "M2" if (sample.n_categories == 2).all() else statistic, "")


def choose_statistic(model: Model, statistic: str | None = None) -> tuple[str, str]:
    """mirt's type of M2 for this model, or else the reason why it has none."""
    sample = model.sample
    n_items, n_groups = len(sample.items), len(sample.groups)
    pairs = n_items * (n_items - 1) // 2
    moments = {
        "M2*": n_groups * (pairs + n_items),
        "C2": n_groups * (pairs + int((sample.n_categories - 1).sum())),
    }
    if statistic is None:
        # mirt's default collapses categories, which leaves a short ordinal test no df.
        statistic = "M2*" if moments["M2*"] > model.n_parameters else "C2"
    if moments[choice("statistic", statistic, moments)] <= model.n_parameters:
        return "", "There are too few items for any degrees of freedom."
    if reason := _pair_never_seen(sample):
        return "", reason
    require_memory(
        _MATRICES_AT_ONCE * 8.0 * moments[statistic] ** 2,
        f"M2 for {n_items} items in {n_groups} group(s)",
        "Use item_fit() and local_dependence(), or fit fewer items.",
    )
    return statistic, ""


def without_m2(solution: Solution, reason: str) -> pd.DataFrame:
    """The same table with NaN throughout, and the reason."""
    groups = range(len(solution.model.sample.groups))
    return _table(solution, pd.DataFrame(np.nan, index=groups, columns=_COLUMNS), "", reason)


def _table(solution: Solution, found: pd.DataFrame, statistic: str, reason: str) -> pd.DataFrame:
    groups = solution.model.sample.groups
    table = found.reset_index(drop=True)
    table.insert(0, "group", labelled(groups, range(len(groups))))
    table.insert(7, "rmsea_adjusted", table["rmsea"] * np.sqrt(len(groups)))
    return table.assign(m2_type=statistic, converged=solution.converged, reason=reason)


def _pair_never_seen(sample: Sample) -> str:
    for g, label in enumerate(sample.groups):
        answered = (~np.isnan(sample.scored[sample.rows(g)])).astype(np.float32)
        if apart := np.argwhere(np.triu(answered.T @ answered == 0, 1)).tolist():
            first, second = (listing([sample.items[j]]) for j in apart[0])
            return f"Nobody in group {listing([label])} answered both {first} and {second}."
    return ""
