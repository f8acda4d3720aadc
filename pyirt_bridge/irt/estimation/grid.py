"""One group's fitted model on the quadrature grid, for the statistics that mirt does not give."""

from functools import cached_property

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.irt.estimation.solving import Solution
from pyirt_bridge.irt.model.item_types import response_function
from pyirt_bridge.irt.model.sample import distinct_patterns

_STEP = 1e-6
_LEAST_PROBABILITY = 1e-30


class GroupGrid:
    """Arrays end in the nodes. Parameters follow `rows`: the items', then mean and variance."""

    def __init__(self, solution: Solution, group: int) -> None:
        sample, controls = solution.model.sample, solution.model.controls
        self.rows = solution.parameters[solution.parameters["group"] == group]
        self.theta = np.linspace(*controls.theta_range, controls.nodes)
        self.answers = sample.scored[sample.rows(group)] - sample.lowest
        values, owner = self.rows["value"].to_numpy(), self.rows["item"].to_numpy()
        self.places = [np.flatnonzero(owner == j) for j in range(len(sample.items))]
        self._items = [
            (item_type, values[place])
            for item_type, place in zip(sample.item_types, self.places, strict=True)
        ]
        mean, variance = solution.distributions[group]
        z = (self.theta - mean) / np.sqrt(variance)
        log_density = -(z**2) / 2
        self.weights = np.exp(log_density - np.logaddexp.reduce(log_density))
        rise = np.array([z / np.sqrt(variance), z**2 / (2 * variance)])
        self.weight_scores = rise - (rise @ self.weights)[:, None]
        """The derivatives of the log weights in the mean and the variance."""
        self.probability = [self._probability(*item) for item in self._items]
        """For each item, categories × nodes."""
        self.expected = np.array([np.arange(len(p)) @ p for p in self.probability])
        squares = np.array([np.arange(len(p)) ** 2 @ p for p in self.probability])
        self.variance = squares - self.expected**2

    def _probability(self, item_type: str, values: Floats) -> Floats:
        return np.maximum(response_function(item_type, values, self.theta)[0], _LEAST_PROBABILITY)

    @cached_property
    def derivatives(self) -> list[Floats]:
        """Of `probability`: for each item, parameters × categories × nodes."""
        return [
            np.array(
                [
                    self._probability(kind, values + step) - self._probability(kind, values - step)
                    for step in _STEP * np.eye(len(values))
                ]
            )
            / (2 * _STEP)
            for kind, values in self._items
        ]

    @cached_property
    def _distinct(self) -> tuple[Floats, Ints]:
        return distinct_patterns(self.answers)

    @property
    def patterns(self) -> Floats:
        return self._distinct[0]

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self._distinct[1])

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
        return found[:, self.estimated]

    @property
    def estimated(self) -> Ints:
        return np.flatnonzero(self.rows["unknown"].to_numpy() >= 0)

    @property
    def information(self) -> Floats:
        """About the estimated parameters, as the cross-product of the scores."""
        return (self.scores.T * self.counts) @ self.scores
