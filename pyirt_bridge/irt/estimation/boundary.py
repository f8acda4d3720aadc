"""Estimates on their way to infinity or to zero, where mirt stops and reports convergence."""

from collections.abc import Iterator

import numpy as np

from pyirt_bridge.core.errors import listing, option
from pyirt_bridge.irt.items.item_types import SLOPE, SLOPES
from pyirt_bridge.irt.items.parameters import VARIANCE, ParameterTable
from pyirt_bridge.irt.model.controls import QMC, STEEPEST
from pyirt_bridge.irt.model.specification import Model

# EM nears a variance of zero so slowly that it stops at 0.03 or more.
_SMALL_VARIANCE = 0.25
_NODES = 15
_HIGHEST_CORRELATION = 0.99
_SLOPE_PRIOR = {SLOPE: ("lognormal", 0, 0.5)}


def runaway_slopes(model: Model, parameters: ParameterTable) -> ParameterTable:
    """The rows of `parameters` that hold a slope with no finite estimate."""
    steep = parameters.where(kind=SLOPES, free=True) & (np.abs(parameters.value) > STEEPEST)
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
    for f in range(len(model.factor_items) if model.structure.is_simple else 0):
        variances = parameters.values(VARIANCE)[:, f]
        # The reference's variance is fixed, so it nears zero as the other groups' grow.
        one_unit = parameters.linked or parameters.has_equal_slopes
        small = variances < _SMALL_VARIANCE * (max(1, *variances) if one_unit else 1)
        groups = np.flatnonzero(small).tolist()
        if flat := [g for g in groups if _zero_fits_as_well(model, parameters, g, f)]:
            found.append(
                f"The fit did NOT converge: the variance{model.of_factor(f)} of group "
                f"{listing(sample.groups[g] for g in flat)} is at its boundary of zero, so the "
                "items measure nothing in common there. Check the scoring key."
            )
    return found + list(merging_factors(model, parameters))[:1]


def merging_factors(model: Model, parameters: ParameterTable) -> Iterator[str]:
    """Two factors whose difference is too small for the grid, or is next to nothing."""
    controls = model.controls
    for group in range(parameters.n_groups):
        covariance = parameters.moments(group)[1]
        for f, g in ((f, g) for g, f in model.structure.covariances if f != g):
            correlation = covariance[f, g] / np.sqrt(covariance[f, f] * covariance[g, g])
            apart = covariance[f, f] + covariance[g, g] - 2 * abs(covariance[f, g])
            if apart < controls.spacing**2 / 2:
                cause = (
                    f"more than {controls.nodes} nodes can resolve. Raise {option('nodes')}, "
                    f"use {option('method', QMC)}, or join them"
                )
            elif abs(correlation) > _HIGHEST_CORRELATION:
                cause = "so they are as good as one. Join them"
            else:
                continue
            names = listing(model.structure.labels[one] for one in (f, g))
            yield (
                f"The fit did NOT converge: the factors {names} correlate {correlation:.3f}, "
                f"{cause}."
            )


def _zero_fits_as_well(model: Model, parameters: ParameterTable, group: int, factor: int) -> bool:
    """By the factor's own items, with any other factors at their means."""
    sample, rows = model.sample, parameters[parameters.group == group]
    z, weights = np.polynomial.hermite_e.hermegauss(_NODES)
    mean, covariance = rows.moments(group)
    theta = mean + np.outer(z, np.sqrt(np.diag(covariance)) * (np.arange(len(mean)) == factor))
    answers = sample.scored[sample.rows(group)] - sample.lowest
    log_lik = np.zeros((len(answers), _NODES))
    for j in model.factor_items[factor]:
        probability = rows.curves(rows.item == j, sample.types[j], theta).probability
        seen = ~np.isnan(answers[:, j])
        log_lik[seen] += np.log(np.maximum(probability, 1e-300))[answers[seen, j].astype(int)]
    fitted = np.logaddexp.reduce(log_lik + np.log(weights / weights.sum()), axis=1)
    # The middle node is the mean itself.
    return bool(log_lik[:, _NODES // 2].sum() >= fitted.sum())
