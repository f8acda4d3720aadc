"""Standardised loadings, and what describes the factors: correlations, ECV and ω."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.item_types import SCORING, SLOPES
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.tables.estimates import derived, factor_labels, wald_interval

_TO_NORMAL = 1.702


def _standardised(model: Model, rows: ParameterTable) -> tuple[Floats, Floats]:
    """One group's loadings, as items × factors, and its factors' correlations."""
    sample, slopes = model.sample, rows.slopes(rows.group[0]) / _TO_NORMAL
    for j, steps in enumerate(sample.n_categories - 1):
        if sample.types[j].sums_steps and steps > 1:  # mirt's rule for such a slope
            scoring = rows.value[(rows.item == j) & (rows.kind == SCORING)]
            slopes[j] *= scoring.max(initial=steps) / steps * np.sqrt(steps * _TO_NORMAL)
    covariance = rows.moments(rows.group[0])[1]
    sds, common = np.sqrt(np.diag(covariance)), np.vecdot(slopes @ covariance, slopes)
    return slopes * sds / np.sqrt(1 + common)[:, None], covariance / np.outer(sds, sds)


def _by_group(
    solution: Solution,
    function: Callable[[ParameterTable], Floats],
    labels: pd.DataFrame,
    level: float,
) -> pd.DataFrame:
    groups, parts = solution.model.sample.groups, []
    for g in range(len(groups)):
        parts.append(labels.join(derived(solution, g, function, level)))
        parts[-1].insert(0, "group", labelled(groups, [g] * len(labels)))
    return pd.concat(parts, ignore_index=True)


def loading_table(solution: Solution, level: float = 0.95) -> pd.DataFrame:
    model, first = solution.model, solution.parameters.where(group=0, kind=SLOPES)
    item, factor = solution.parameters.item[first], solution.parameters.factor[first]
    rotation = np.eye(model.n_factors) if solution.rotation is None else solution.rotation
    if model.structure.rotate:
        item, factor = np.indices((len(model.sample.items), model.n_factors)).reshape(2, -1)
    labels = {
        "item": labelled(model.sample.items, item),
        "factor": labelled(model.structure.labels, factor),
    }
    table = _by_group(
        solution,
        lambda rows: (_standardised(model, rows)[0] @ rotation)[item, factor],
        pd.DataFrame(labels),
        level,
    )
    groups = (_standardised(model, solution.rows(g)) for g in range(len(model.sample.groups)))
    shared = [
        np.vecdot(loadings @ correlations, loadings)[item] for loadings, correlations in groups
    ]
    return _finished(solution, table.assign(communality=np.concatenate(shared)))


def factor_table(solution: Solution, level: float = 0.95) -> pd.DataFrame:
    """A row for each group, factor and statistic."""
    model = solution.model
    keys = list(_statistics(solution, solution.rows(0)))
    labels = pd.DataFrame(
        {
            "factor": labelled(model.structure.labels, [f for _, f, _ in keys]),
            "other_factor": factor_labels(solution, [g for *_, g in keys]),
            "statistic": [name for name, *_ in keys],
        }
    )
    table = _by_group(
        solution, lambda rows: np.array([*_statistics(solution, rows).values()]), labels, level
    )
    # On Fisher's scale, so that the interval stays within ±1.
    pairs = table["statistic"].eq("correlation")
    r, error = table.loc[pairs, ["estimate", "std_error"]].to_numpy().T
    limits = wald_interval(np.arctanh(r), error / (1 - r**2), level)
    table.loc[pairs, ["conf_low", "conf_high"]] = np.tanh(limits).T
    return _finished(solution, table)


def _statistics(solution: Solution, rows: ParameterTable) -> dict[tuple[str, int, int], float]:
    """By name, factor, and the other factor of a correlation or else -1."""
    model, (means, covariance) = solution.model, rows.moments(rows.group[0])
    loadings, correlations = _standardised(model, rows)
    unique = 1 - np.vecdot(loadings @ correlations, loadings)
    if (rotation := solution.rotation) is not None:
        correlations = np.linalg.inv(rotation.T @ rotation)
    found: dict[tuple[str, int, int], float] = {}
    for f, (mean, variance) in enumerate(zip(means, np.diag(covariance), strict=True)):
        found |= {("mean", f, -1): mean, ("variance", f, -1): variance}
        if not model.structure.is_simple:
            continue
        items = model.structure.items_of(f, model.sample.items)
        # As in a total whose reversed items have been turned round.
        own = (
            loadings[items]
            * np.where(loadings[items, : len(model.factor_items)].sum(axis=1) < 0, -1, 1)[:, None]
        )
        sums = own.sum(axis=0)
        common = sums @ correlations @ sums
        found["omega", f, -1] = common / (common + unique[items].sum())
        if model.structure.testlets:
            found["omega_hierarchical", f, -1] = sums[f] ** 2 / (common + unique[items].sum())
            found["ecv", f, -1] = (own[:, f] ** 2).sum() / (own**2).sum()
    for f, g in combinations(range(len(model.factor_items)), 2):
        found["correlation", f, g] = correlations[f, g]
    return found


def _finished(solution: Solution, table: pd.DataFrame) -> pd.DataFrame:
    """Errors that took the rotation as known would be wrong."""
    if solution.model.structure.rotate not in ("", "none"):
        table[["std_error", "conf_low", "conf_high"]] = np.nan
    return table.assign(converged=solution.converged)
