"""Estimates on their way to infinity or to zero, where mirt stops and reports convergence."""

import numpy as np
import pandas as pd

from pyirt_bridge.core.options import listing
from pyirt_bridge.irt.model.controls import STEEPEST
from pyirt_bridge.irt.model.item_types import response_function
from pyirt_bridge.irt.model.specification import VARIANCE, Model

# EM nears a variance of zero so slowly that it stops at 0.03 or more.
_SMALL_VARIANCE = 0.25
_NODES = 15


def runaway_slopes(model: Model, parameters: pd.DataFrame) -> pd.DataFrame:
    """The rows of `parameters` that hold a slope with no finite estimate."""
    name, value, unknown = (parameters[c].to_numpy() for c in ("name", "value", "unknown"))
    steep = (name == "a1") & (np.abs(value) > STEEPEST) & (unknown >= 0)
    return parameters.iloc[np.flatnonzero(steep & (not model.as_published))]


def boundary_problems(model: Model, parameters: pd.DataFrame) -> list[str]:
    if model.as_published:
        return []
    sample, found = model.sample, []
    if len(steep := runaway_slopes(model, parameters)):
        found.append(
            "The fit did NOT converge: the slope of "
            f"{listing(sample.items[j] for j in steep['item'].unique())} ran away, to "
            f"{steep['value'].abs().max():.1f}. If items are parts of one task, keep one or "
            'join them; in a small sample, set priors={"slope": ("lognormal", 0, 0.5)}.'
        )
    variances = parameters["value"].to_numpy()[parameters["name"].to_numpy() == VARIANCE]
    # The reference's variance is fixed, so it nears zero as the other groups' grow.
    small = variances < _SMALL_VARIANCE * (max(1, *variances) if model.linked else 1)
    groups = np.flatnonzero(small).tolist()
    if flat := [g for g in groups if _zero_fits_as_well(model, parameters, g)]:
        found.append(
            "The fit did NOT converge: the variance of group "
            f"{listing(sample.groups[g] for g in flat)} is at its boundary of zero, so the items "
            "measure nothing in common there. Check the scoring key."
        )
    return found


def _zero_fits_as_well(model: Model, parameters: pd.DataFrame, group: int) -> bool:
    sample, rows = model.sample, parameters[parameters["group"] == group]
    mean, variance = rows["value"].to_numpy()[-2:]
    z, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    answers = sample.scored[sample.rows(group)] - sample.lowest
    log_lik = np.zeros((len(answers), _NODES))
    for j, item_type in enumerate(sample.item_types):
        values = rows["value"][rows["item"] == j].to_numpy()
        probability, _ = response_function(item_type, values, mean + np.sqrt(variance) * z)
        seen = ~np.isnan(answers[:, j])
        log_lik[seen] += np.log(np.maximum(probability, 1e-300))[answers[seen, j].astype(int)]
    fitted = np.logaddexp.reduce(log_lik + np.log(weights / weights.sum()), axis=1)
    # The middle node is the mean itself.
    return bool(log_lik[:, _NODES // 2].sum() >= fitted.sum())
