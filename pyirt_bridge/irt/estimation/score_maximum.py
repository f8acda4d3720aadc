"""MAP, WLE and ML scores on Rasch and 2PL items, found in NumPy for mirt to start from."""

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.irt.model.item_types import logistic

_GRID = np.linspace(-20, 20, 801)  # as far as mirt searches


def score_maxima(values: Floats, patterns: Floats, method: str) -> Floats:
    """Each pattern's maximum; NaN where it has none, or several that mirt must choose between.

    `values` holds slopes and intercepts in turn, then the group's mean and variance.
    """
    from scipy.optimize.elementwise import find_root

    slopes, intercepts, mean, variance = values[:-2:2], values[1:-2:2], *values[-2:]
    weights, totals = ~np.isnan(patterns) * slopes, (patterns == 1) @ slopes

    def gradient(theta: Floats, rows: Ints) -> Floats:
        p = logistic(theta[..., None] * slopes + intercepts)
        found = totals[rows] - np.vecdot(weights[rows], p)
        if method == "MAP":
            found -= (theta - mean) / variance
        if method == "WLE":
            spread = slopes * p * (1 - p)
            rise = np.vecdot(weights[rows], slopes * spread * (1 - 2 * p))
            found += rise / (2 * np.vecdot(weights[rows], spread))
        return np.asarray(found)

    rows = np.arange(len(patterns))
    with np.errstate(all="ignore"):  # far out, steep items leave no information
        rising = gradient(_GRID, rows[:, None]) > 0
        turns = np.diff(rising, axis=1)
        last = turns.argmax(axis=1)
        found = find_root(gradient, (_GRID[last], _GRID[last + 1]), args=(rows,))
    single = rising[:, 0] & (turns.sum(axis=1) == 1) & found.success
    return np.where(single, found.x, np.nan)
