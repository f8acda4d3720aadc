"""Whether people differ in their practice effects: a score test of each variance.

Random practice effects also improve a model's fit where items discriminate unequally, where people
guess, or where they differ in the components' difficulties. So the test starts from a model with
a slope and an intercept for each item and a common guessing rate, and discounts whatever its
parameters, the shape of ability or varying difficulties could explain.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.learning.model.design import Design, labels
from pyirt_bridge.learning.model.numerics import log_sum_exp, logistic

COLUMNS = ("component", "statistic", "df", "p_value", "p_adjusted", "supported", "converged")
_ALPHA = 0.05
_SPARE_PEOPLE = 30  # beyond the parameters
_PRIOR_SD = 3.0  # only keeps the estimates finite
_MOST_GUESSING = 0.6


def individual_differences(design: Design) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row per component, and the reason for any NaN."""
    from scipy.stats import t

    varies = design.varies
    arguments = {
        "responses": design.responses[:, varies],
        "form": design.form,
        "weights": design.weights[varies],
        "practice": design.V[:, varies],
        "within": (design.V - design.item_means(design.V))[:, varies],
    }
    [(statistic, df, converged)] = run([Task(_test, arguments)], label="Individual differences")
    p_value = t.sf(statistic, df)
    adjusted = np.minimum(p_value * np.isfinite(p_value).sum(), 1)
    values = (labels(design.components), statistic, df, p_value, adjusted, adjusted < _ALPHA)
    table = pd.DataFrame(dict(zip(COLUMNS, (*values, converged), strict=True)))
    note = (
        "Individual differences in practice were not tested where the statistic is blank: there "
        "are too few people for the items, or too few items with practice."
    )
    return table, (note,) if np.isnan(statistic).any() else ()


@dataclass(frozen=True)
class _Form:
    """One form's people under the null model. Derivatives are with respect to an item's logit."""

    people: Ints
    answers: Floats  # (right, wrong) x people x items
    posterior: Floats  # people x nodes
    log_lik: float
    first: Floats  # (right, wrong) x items x nodes: of the answer's log-probability
    second: Floats
    by_guessing: Floats

    def by_item(self, values: Floats) -> Floats:
        """People x items: the posterior mean of the values for the answers given."""
        return np.asarray((self.answers * (self.posterior @ values.mT)).sum(axis=0))

    def variance_scores(self, columns: Floats) -> Floats:
        """People x columns: the score of a variance, at zero, of each column's weight."""
        weighted = self.answers[:, None] * columns.T[:, None]
        first = (weighted @ self.first[:, None]).sum(axis=0)
        second = ((weighted * columns.T[:, None]) @ self.second[:, None]).sum(axis=0)
        return np.asarray(((first**2 + second) * self.posterior).sum(axis=2).T)


class _Null:
    """Its parameters: intercepts, slopes, practice effects within items, and guessing."""

    def __init__(self, responses: Ints, form: Ints, within: Floats) -> None:
        self.answers = np.array([responses == 1, responses == 0], dtype=float)
        self.members = {int(f): np.flatnonzero(form == f) for f in np.unique(form)}
        size = np.sqrt((within**2).mean(axis=(0, 1)))
        self.within = within[..., size > 1e-9] / size[size > 1e-9]
        self.n_items = responses.shape[1]
        self.nodes = np.linspace(-5, 5, 1 + 2 * max(20, int(4 * np.sqrt(self.n_items))))
        self.log_prior = -(self.nodes**2) / 2 - log_sum_exp(-(self.nodes**2) / 2)

    def forms(self, x: Floats) -> Iterator[tuple[int, _Form]]:
        intercepts, slopes, effects, [guess] = np.split(x, [self.n_items, 2 * self.n_items, -1])
        for number, people in self.members.items():
            logits = (intercepts + self.within[number] @ effects)[:, None]
            solved = logistic(np.clip(logits + slopes[:, None] * self.nodes, -25, 25))
            right = guess + (1 - guess) * solved
            answers = self.answers[:, people]
            joint = (answers @ np.log([right, 1 - right])).sum(axis=0) + self.log_prior
            log_lik = log_sum_exp(joint)
            first = (1 - guess) * solved * (1 - solved) / right
            yield (
                number,
                _Form(
                    people,
                    answers,
                    np.exp(joint - log_lik[:, None]),
                    float(log_lik.sum()),
                    np.array([first, -solved]),
                    np.array([first * (1 - 2 * solved - first), -solved * (1 - solved)]),
                    np.array([(1 - solved) / right, np.full_like(right, -1 / (1 - guess))]),
                ),
            )

    def scores(self, number: int, form: _Form) -> Floats:
        """People x parameters."""
        intercepts, slopes = form.by_item(form.first), form.by_item(form.first * self.nodes)
        guessing = form.by_item(form.by_guessing).sum(axis=1)
        return np.column_stack([intercepts, slopes, intercepts @ self.within[number], guessing])

    def fit(self) -> tuple[Floats, bool]:
        from scipy.optimize import Bounds, minimize

        right, wrong = self.answers.sum(axis=1)
        centre = np.zeros(2 * self.n_items + self.within.shape[2] + 1)
        centre[self.n_items : 2 * self.n_items] = 1
        start = centre.copy()
        start[: self.n_items], start[-1] = np.log(right / wrong), 0.02
        # In units of rough standard errors, the search takes a third of the steps.
        unit = np.ones(len(start)) / np.sqrt(right.sum() + wrong.sum())
        unit[: 2 * self.n_items] = np.tile(np.sqrt(1 / right + 1 / wrong), 2)

        def loss(scaled: Floats) -> tuple[float, Floats]:
            gap = (scaled * unit - centre) / _PRIOR_SD
            value, gradient = gap @ gap / 2, gap / _PRIOR_SD
            for number, form in self.forms(scaled * unit):
                value -= form.log_lik
                gradient -= self.scores(number, form).sum(axis=0)
            return float(value), gradient * unit

        bounds = np.full((2, len(start)), [[-np.inf], [np.inf]])
        bounds[:, -1] = 0, _MOST_GUESSING / unit[-1]
        found = minimize(
            loss, start / unit, jac=True, method="L-BFGS-B", bounds=Bounds(*bounds), tol=1e-8
        )
        return found.x * unit, bool(found.success)


def _test(
    responses: Ints, form: Ints, weights: Floats, practice: Floats, within: Floats
) -> tuple[Floats, float, bool]:
    """Each variance's mean score, less its regression on the other scores, as a t statistic."""
    null, untested = _Null(responses, form, within), np.full(weights.shape[1], np.nan)
    if not null.n_items or len(form) < 2 * (null.n_items + weights.shape[1]) + _SPARE_PEOPLE:
        return untested, np.nan, True
    estimates, converged = null.fit()
    shape = np.polynomial.hermite_e.hermevander(null.nodes, 4)[:, 3:]  # skewness and kurtosis
    tested, others = [], []
    for number, one in null.forms(estimates):
        tested.append(one.variance_scores(practice[number]))
        scores = [null.scores(number, one), one.posterior @ shape, one.variance_scores(weights)]
        others.append(np.hstack(scores))
    own, nuisance = np.vstack(tested), np.vstack(others)
    nuisance /= np.maximum(np.linalg.norm(nuisance, axis=0), 1e-300)
    both = np.column_stack([np.ones(len(own)), own])
    fitted, _, rank, _ = np.linalg.lstsq(nuisance, both, rcond=1e-7)
    ones, left = np.hsplit(both - nuisance @ fitted, [1])
    mean, df = (ones * left).sum(axis=0) / (ones**2).sum(), len(own) - int(rank) - 1
    variance = ((left - ones * mean) ** 2).sum(axis=0) / df
    testable = variance > 1e-6 * own.var(axis=0)
    error = np.sqrt(variance / (ones**2).sum())
    return np.divide(mean, error, out=untested, where=testable), float(df), converged
