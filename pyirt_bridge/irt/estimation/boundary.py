"""Estimates on their way to infinity or to zero, where mirt stops and reports convergence."""

import numpy as np

from pyirt_bridge.core.errors import listing, option
from pyirt_bridge.irt.model.controls import STEEPEST
from pyirt_bridge.irt.model.item_types import SLOPE, Curves
from pyirt_bridge.irt.model.parameters import MEAN, VARIANCE, ParameterTable
from pyirt_bridge.irt.model.specification import Model

# EM nears a variance of zero so slowly that it stops at 0.03 or more.
_SMALL_VARIANCE = 0.25
_NODES = 15
_SLOPE_PRIOR = {SLOPE: ("lognormal", 0, 0.5)}


def runaway_slopes(model: Model, parameters: ParameterTable) -> ParameterTable:
    """The rows of `parameters` that hold a slope with no finite estimate."""
    steep = parameters.where(kind=SLOPE, free=True) & (np.abs(parameters.value) > STEEPEST)
    return parameters[steep & (not model.as_published)]


def boundary_problems(model: Model, parameters: ParameterTable) -> list[str]:
    if model.as_published:
        return []
    sample, found = model.sample, []
    if len((steep := runaway_slopes(model, parameters)).item):
        found.append(
            "The fit did NOT converge: the slope of "
            f"{listing(sample.items[j] for j in dict.fromkeys(steep.item))} ran away, to "
            f"{np.abs(steep.value).max():.1f}. If items are parts of one task, keep one or "
            f"join them; in a small sample, set {option('priors', _SLOPE_PRIOR)}."
        )
    [variances] = parameters.values(VARIANCE).T
    # The reference's variance is fixed, so it nears zero as the other groups' grow.
    small = variances < _SMALL_VARIANCE * (max(1, *variances) if parameters.linked else 1)
    groups = np.flatnonzero(small).tolist()
    if flat := [g for g in groups if _zero_fits_as_well(model, parameters, g)]:
        found.append(
            "The fit did NOT converge: the variance of group "
            f"{listing(sample.groups[g] for g in flat)} is at its boundary of zero, so the items "
            "measure nothing in common there. Check the scoring key."
        )
    return found


def _zero_fits_as_well(model: Model, parameters: ParameterTable, group: int) -> bool:
    sample, rows = model.sample, parameters[parameters.group == group]
    z, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    theta = rows.values(MEAN) + z[:, None] @ np.sqrt(rows.values(VARIANCE))
    answers = sample.scored[sample.rows(group)] - sample.lowest
    log_lik = np.zeros((len(answers), _NODES))
    for j, item_type in enumerate(sample.types):
        own = rows.item == j
        probability = Curves(item_type, rows.kind[own], rows.value[own], theta).probability
        seen = ~np.isnan(answers[:, j])
        log_lik[seen] += np.log(np.maximum(probability, 1e-300))[answers[seen, j].astype(int)]
    fitted = np.logaddexp.reduce(log_lik + np.log(weights / weights.sum()), axis=1)
    # The middle node is the mean itself.
    return bool(log_lik[:, _NODES // 2].sum() >= fitted.sum())
