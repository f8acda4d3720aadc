"""Coordinates for a group's parameters in which every point has a valid covariance matrix."""

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.irt.items.parameters import COVARIANCE, NO_ITEM, VARIANCE, ParameterTable

_STEP = 1e-6


class Coordinates:
    """Variances go by their logs. Where all of the main factors' covariances are free, they go by
    the correlations' Cholesky factor, with each row scaled to end in 1. All else is as it is."""

    def __init__(self, rows: ParameterTable, n_main: int) -> None:
        self._variances = np.flatnonzero(rows.kind == VARIANCE)
        self._moments, self._n_main = np.flatnonzero(rows.item == NO_ITEM), n_main
        pairs = (rows.kind == COVARIANCE) & rows.free & (rows.tie < 0)
        self._pairs = np.flatnonzero(pairs & (pairs.sum() == n_main * (n_main - 1) // 2))
        self._cells = rows.other_factor[self._pairs], rows.factor[self._pairs]

    def _scales(self, variances: Floats) -> Floats:
        return np.asarray(np.sqrt(variances[self._cells[0]] * variances[self._cells[1]]))

    def of(self, values: Floats) -> Floats:
        """A covariance that is NaN counts as 0."""
        point, correlations = values.copy(), np.eye(self._n_main)
        point[self._variances] = np.log(values[self._variances])
        scaled = values[self._pairs] / self._scales(values[self._variances])
        correlations[self._cells] = np.nan_to_num(scaled)
        root = np.linalg.cholesky(correlations)
        point[self._pairs] = (root / np.diag(root)[:, None])[self._cells]
        return point

    def values(self, point: Floats) -> Floats:
        values, root = point.copy(), np.eye(self._n_main)
        values[self._variances] = np.exp(point[self._variances])
        root[self._cells] = point[self._pairs]
        root /= np.linalg.norm(root, axis=1, keepdims=True)
        values[self._pairs] = (root @ root.T)[self._cells] * self._scales(values[self._variances])
        return values

    def derivatives(self, point: Floats) -> Floats:
        """Coordinates × values."""
        found = np.eye(len(point))
        for row in self._moments:
            step = _STEP * found[row]
            found[row] = (self.values(point + step) - self.values(point - step)) / 2 / _STEP
        return found
