"""A model in which people do not differ in practice, but items do in slope, and people guess."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy.optimize import Bounds, minimize

from pyirt_bridge.core.arrays import Floats, Ints, logistic
from pyirt_bridge.learning.model.numerics import log_sum_exp

_PRIOR_SD = 3.0  # only keeps the estimates finite
_MOST_GUESSING = 0.6


@dataclass(frozen=True)
class Form:
    """One form's people under the null model. Derivatives are with respect to an item's logit."""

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


class NullModel:
    """Its parameters: intercepts, slopes, practice effects within items, and guessing."""

    def __init__(self, responses: NDArray[Any], form: Ints, within: Floats) -> None:
        self.answers = np.array([responses == 1, responses == 0], dtype=float)
        self.members = {int(f): np.flatnonzero(form == f) for f in np.unique(form)}
        size = np.sqrt((within**2).mean(axis=(0, 1)))
        self.within = within[..., size > 1e-9] / size[size > 1e-9]
        self.n_items = responses.shape[1]
        self.nodes = np.linspace(-5, 5, 1 + 2 * max(20, int(4 * np.sqrt(self.n_items))))
        self.log_prior = -(self.nodes**2) / 2 - log_sum_exp(-(self.nodes**2) / 2)

    def forms(self, x: Floats) -> Iterator[tuple[int, Form]]:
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
                Form(
                    answers,
                    np.exp(joint - log_lik[:, None]),
                    float(log_lik.sum()),
                    np.array([first, -solved]),
                    np.array([first * (1 - 2 * solved - first), -solved * (1 - solved)]),
                    np.array([(1 - solved) / right, np.full_like(right, -1 / (1 - guess))]),
                ),
            )

    def scores(self, number: int, form: Form) -> Floats:
        """People x parameters."""
        intercepts, slopes = form.by_item(form.first), form.by_item(form.first * self.nodes)
        guessing = form.by_item(form.by_guessing).sum(axis=1)
        return np.column_stack([intercepts, slopes, intercepts @ self.within[number], guessing])

    def fit(self) -> tuple[Floats, bool]:
        right, wrong = self.answers.sum(axis=1)
        centre = np.zeros(2 * self.n_items + self.within.shape[2] + 1)
        centre[self.n_items : 2 * self.n_items] = 1
        start = centre.copy()
        start[: self.n_items], start[-1] = np.log(right / wrong), 0.02
        # The search works best on parameters of like precision.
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
