"""The points at which a group's factors are integrated, and the items' curves there."""

from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np
lazy from scipy.stats.qmc import MultivariateNormalQMC

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.irt.items.item_types import ItemType
from pyirt_bridge.irt.items.parameters import COVARIANCE, MEAN, NO_ITEM, ParameterTable
from pyirt_bridge.irt.model.controls import Controls

_STEP = 1e-6
_LEAST_PROBABILITY = 1e-30
_SOBOL_POINTS = 2**13


class Nodes:
    """Of some factors that are independent of the rest: the grid of `controls`, or without that a
    Sobol sample. The other factors are 0."""

    def __init__(self, rows: ParameterTable, factors: list[int], controls: Controls | None) -> None:
        means, covariances = rows.moments(rows.group[0])
        mean, covariance = means[factors], covariances[np.ix_(factors, factors)]
        root, precision = np.linalg.cholesky(covariance), np.linalg.inv(covariance)
        if controls is None:
            points = mean + _normal_sample(len(factors)) @ root.T
        else:
            points = np.reshape(np.meshgrid(*[controls.theta] * len(factors)), (len(factors), -1)).T
        self.theta = np.zeros((len(points), len(means)))
        self.theta[:, factors] = points
        pull = (points - mean) @ precision
        density = -np.vecdot(pull, points - mean) / 2 * (controls is not None)
        self.log_weights: Floats = density - np.logaddexp.reduce(density)
        self.weights: Floats = np.exp(self.log_weights)
        self.places = np.flatnonzero((rows.item == NO_ITEM) & np.isin(rows.factor, factors))
        kind, pairs = rows.kind[self.places], rows.other_factor[self.places]
        f = np.searchsorted(factors, rows.factor[self.places])
        g = np.where(kind == COVARIANCE, np.searchsorted(factors, pairs), f)
        spread = pull[:, f] * pull[:, g] / (1 + (f == g))
        rise = np.where(kind == MEAN, pull[:, f], spread).T
        self.scores: Floats = rise - (rise @ self.weights)[:, None]
        """The derivatives of the log weights in the rows at `places`."""


@lru_cache
def _normal_sample(dimensions: int) -> Floats:
    return MultivariateNormalQMC(np.zeros(dimensions), rng=0).random(_SOBOL_POINTS)


class Trace:
    """One item of one group's `rows`, at `theta`. Its arrays end in the nodes."""

    def __init__(self, rows: ParameterTable, item: int, item_type: ItemType, theta: Floats) -> None:
        self._rows, self._type, self._theta = rows, item_type, theta
        self.places = np.flatnonzero(rows.item == item)
        self.curves = rows.curves(self.places, item_type, theta)
        self.probability = np.maximum(self.curves.probability, _LEAST_PROBABILITY)

    @cached_property
    def derivatives(self) -> Floats:
        """Parameters × categories × nodes."""
        rows, places = self._rows, self.places

        def at(step: Floats) -> Floats:
            return rows.curves(places, self._type, self._theta, step).probability

        return np.array(
            [
                self.curves.rise * self._theta[:, f]
                if f >= 0
                else (at(step) - at(-step)) / 2 / _STEP
                for f, step in zip(rows.factor[places], _STEP * np.eye(len(places)), strict=True)
            ]
        )


def traces(rows: ParameterTable, types: Sequence[ItemType], theta: Floats) -> list[Trace]:
    return [Trace(rows, j, item_type, theta) for j, item_type in enumerate(types)]
