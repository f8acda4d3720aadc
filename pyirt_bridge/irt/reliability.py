"""Reliability of the sum score and of ability estimates, in each group's own distribution.

mirt has no test reliability, and its marginal one is right only for a standard normal group.
"""

import functools

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.tasks import r_task, run
from pyirt_bridge.irt.estimates import covariance, delta_method, labelled, wald_interval
from pyirt_bridge.irt.estimation import Solution
from pyirt_bridge.irt.item_types import response_function

_Z = np.linspace(-8, 8, 321)
_WEIGHTS = np.exp(-(_Z**2) / 2) / np.exp(-(_Z**2) / 2).sum()


def reliability_table(solution: Solution, scores: Floats, level: float) -> pd.DataFrame:
    sample = solution.model.sample
    groups = range(len(sample.groups))
    tasks = [r_task("empirical_reliability", scores=scores[sample.rows(g)]) for g in groups]
    empirical = np.concatenate(run(tasks, label="Reliability"))
    estimates, errors = np.array([model_reliability(solution, g) for g in groups]).swapaxes(0, 1)
    estimate = np.column_stack([estimates, empirical]).ravel()
    error = np.column_stack([errors, np.full(len(groups), np.nan)]).ravel()
    low, high = wald_interval(estimate, error, level)
    return pd.DataFrame(
        {
            "group": labelled(sample.groups, np.repeat(groups, 3)),
            "coefficient": ["test", "marginal", "empirical"] * len(groups),
            "estimate": estimate,
            "std_error": error,
            "conf_low": low,
            "conf_high": high,
            "converged": solution.converged,
        }
    )


def model_reliability(solution: Solution, group: int) -> tuple[Floats, Floats]:
    """Test and marginal reliability, and their standard errors, on the items the group took."""
    sample = solution.model.sample
    taken = np.flatnonzero(sample.given[group])
    rows = solution.parameters[solution.parameters["group"] == group]
    places = [np.flatnonzero(rows["item"] == j) for j in taken]

    @functools.cache  # a difference in one item's parameter leaves the other items as they were
    def moments(item_type: str, values: tuple[float, ...], mean: float, variance: float) -> Floats:
        theta = mean + np.sqrt(variance) * _Z
        probability, slope = response_function(item_type, np.array(values), theta)
        steps = np.arange(len(probability))
        expected = steps @ probability
        information = (slope**2 / np.maximum(probability, 1e-15)).sum(axis=0)
        return np.array([expected, steps**2 @ probability - expected**2, information])

    def coefficients(values: Floats) -> Floats:
        mean, variance = values[-2:]
        expected, error_variance, information = np.sum(
            [
                moments(sample.item_types[j], tuple(values[place].tolist()), mean, variance)
                for j, place in zip(taken, places, strict=True)
            ],
            axis=0,
        )
        true_variance = _WEIGHTS @ (expected - _WEIGHTS @ expected) ** 2
        test = true_variance / (true_variance + _WEIGHTS @ error_variance)
        return np.array([test, _WEIGHTS @ (information / (information + 1 / variance))])

    values = rows["value"].to_numpy()
    return coefficients(values), delta_method(coefficients, values, covariance(solution, rows))
