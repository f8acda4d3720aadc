"""Reliability of the sum score and of ability estimates, in each group's own distribution.

mirt has no test reliability, and its marginal one is right only for a standard normal group.
"""

import functools
from dataclasses import replace

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.tasks import r_task, run
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.parameters import MEAN, NO_ITEM, VARIANCE
from pyirt_bridge.irt.model.forms import NO_FORM, Form, find_forms, form_columns
from pyirt_bridge.irt.tables.estimates import delta_method, wald_interval
from pyirt_bridge.irt.tables.scores import Scores
from pyirt_bridge.irt.tables.totals import Total, independent_sets, total

_Z = np.linspace(-8, 8, 321)
_WEIGHTS = np.exp(-(_Z**2) / 2) / np.exp(-(_Z**2) / 2).sum()


def reliability_table(solution: Solution, scores: Scores, level: float) -> pd.DataFrame:
    forms = find_forms(solution.model)
    task = functools.partial(r_task, "empirical_reliability")
    places = [np.ix_(form.rows, [form.factor]) for form in forms]
    tasks = [task(theta=scores.estimate[at], se=scores.std_error[at]) for at in places]
    empirical = np.concatenate(run(tasks, label="Reliability"))
    estimates, errors = np.array([model_reliability(solution, f) for f in forms]).swapaxes(0, 1)
    estimate = np.column_stack([estimates, empirical]).ravel()
    error = np.column_stack([errors, np.full(len(forms), np.nan)]).ravel()
    low, high = wald_interval(estimate, error, level)
    return form_columns(solution.model, forms, 3).assign(
        coefficient=["test", "marginal", "empirical"] * len(forms),
        estimate=estimate,
        std_error=error,
        conf_low=low,
        conf_high=high,
        converged=solution.converged,
    )


def model_reliability(solution: Solution, form: Form) -> tuple[Floats, Floats]:
    """Test and marginal reliability with their errors, had the whole group taken the form."""
    if form.label == NO_FORM or not solution.model.structure.is_simple:
        return np.full(2, np.nan), np.full(2, np.nan)
    sample, group = solution.model.sample, form.group
    taken = form.items[sample.given[group, form.items]]
    rows, sets = solution.rows(group), independent_sets(solution.rows(group), taken)
    places = [rows.where(item=[*items, NO_ITEM]) for items in sets]
    distribution = rows.where(kind=[MEAN, VARIANCE], factor=form.factor)

    @functools.cache  # a difference in one item's parameter leaves the other items as they were
    def moments(number: int, values: tuple[float, ...], mean: float, variance: float) -> Total:
        own = replace(rows[places[number]], value=np.array(values))
        return total(own, sample.types, sets[number], mean + np.sqrt(variance) * _Z)

    def coefficients(values: Floats) -> Floats:
        mean, variance = values[distribution]
        expected, error_variance, information = np.sum(
            [moments(k, tuple(values[at].tolist()), mean, variance) for k, at in enumerate(places)],
            0,
        )
        true_variance = _WEIGHTS @ (expected - _WEIGHTS @ expected) ** 2
        test = true_variance / (true_variance + _WEIGHTS @ error_variance)
        return np.array([test, _WEIGHTS @ (information / (information + 1 / variance))])

    vcov = solution.covariance(solution.parameters.group == group)
    return coefficients(rows.value), delta_method(coefficients, rows.value, vcov)
