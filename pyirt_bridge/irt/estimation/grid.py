"""One group's fitted model on the quadrature grid, for the statistics that mirt does not give."""

from functools import cached_property
from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.model.item_types import Curves
from pyirt_bridge.irt.model.sample import distinct_patterns

_STEP = 1e-6
_LEAST_PROBABILITY = 1e-30


class GroupGrid:
    """Arrays end in the nodes, and their parameters follow `rows`."""

    def __init__(self, solution: Solution, group: int) -> None:
        sample, own = solution.model.sample, solution.parameters.group == group
        self.rows, self.unknown = solution.parameters[own], solution.parameters.unknown[own]
        self.theta, self._types = solution.model.controls.theta, sample.types
        self.answers = sample.scored[sample.rows(group)] - sample.lowest
        self.patterns, positions = distinct_patterns(self.answers)
        self.counts = np.bincount(positions)
        self.places = [np.flatnonzero(self.rows.item == j) for j in range(len(sample.items))]
        mean, variance = solution.distributions[group]
        z = (self.theta - mean) / np.sqrt(variance)
        log_density = -(z**2) / 2
        self.weights = np.exp(log_density - np.logaddexp.reduce(log_density))
        rise = np.array([z / np.sqrt(variance), z**2 / (2 * variance)])
        self.weight_scores = rise - (rise @ self.weights)[:, None]
        """The derivatives of the log weights in the mean and the variance."""
        self.curves = [self._curves(j) for j in range(len(sample.items))]
        self.probability = [np.maximum(c.probability, _LEAST_PROBABILITY) for c in self.curves]
        """For each item, categories × nodes."""
        self.expected = np.array([curves.expected for curves in self.curves])
        self.variance = np.array([curves.central_moment(2) for curves in self.curves])

    def _curves(self, item: int, shift: Any = 0) -> Curves:
        kinds, values = self.rows.kind[self.places[item]], self.rows.value[self.places[item]]
        return Curves(self._types[item], kinds, values + shift, self.theta[:, None])

    @cached_property
    def derivatives(self) -> list[Floats]:
        """Of `probability`: for each item, parameters × categories × nodes."""

        def rise(item: int, step: Floats) -> Floats:
            return self._curves(item, step).probability - self._curves(item, -step).probability

        return [
            np.array([rise(j, step) for step in _STEP * np.eye(len(place))]) / (2 * _STEP)
            for j, place in enumerate(self.places)
        ]

    @cached_property
    def chosen(self) -> list[Floats]:
        """For each item, patterns × categories: 1 at the answer, if there is one."""
        return [
            (answers[:, None] == np.arange(len(probability))).astype(float)
            for answers, probability in zip(self.patterns.T, self.probability, strict=True)
        ]

    @cached_property
    def posterior(self) -> Floats:
        """Patterns × nodes."""
        joint = np.hstack(self.chosen) @ np.log(np.vstack(self.probability))
        joint += np.log(np.maximum(self.weights, np.finfo(float).tiny))
        joint = np.exp(joint - joint.max(axis=1, keepdims=True))
        return np.asarray(joint / joint.sum(axis=1, keepdims=True))

    @cached_property
    def scores(self) -> Floats:
        """Patterns × estimated parameters: the derivatives of each one's log-likelihood."""
        items = zip(self.derivatives, self.probability, self.chosen, strict=True)
        columns = [
            np.einsum("ipc,ic->ip", np.tensordot(self.posterior, rise / p, (1, 2)), chosen)
            for rise, p, chosen in items
        ]
        found = np.hstack([*columns, self.posterior @ self.weight_scores.T])
        return found[:, self.rows.free]

    @property
    def information(self) -> Floats:
        """About the estimated parameters, as the cross-product of the scores."""
        return (self.scores.T * self.counts) @ self.scores
