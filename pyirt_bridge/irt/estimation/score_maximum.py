"""MAP, WLE and ML scores on Rasch and 2PL items, found in NumPy for mirt to start from."""

import numpy as np
lazy from scipy.optimize.elementwise import find_root

from pyirt_bridge.core.arrays import Floats, Ints, logistic
from pyirt_bridge.irt.items.item_types import INTERCEPT, SLOPE
from pyirt_bridge.irt.items.parameters import MEAN, VARIANCE, ParameterTable

_GRID = np.linspace(-20, 20, 801)  # as far as mirt searches
_KINDS = (SLOPE, INTERCEPT, MEAN, VARIANCE)


def score_maxima(group: ParameterTable, patterns: Floats, method: str) -> Floats:
    """Each pattern's maximum; NaN where it has none, or several that mirt must choose between."""
    [slopes], [intercepts], [[mean]], [[variance]] = map(group.values, _KINDS)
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
        on_grid = gradient(_GRID, rows[:, None])
        rising = np.where(np.isnan(on_grid), _GRID < 0, on_grid > 0)
        turns = np.diff(rising, axis=1)
        last = turns.argmax(axis=1)
        found = find_root(gradient, (_GRID[last], _GRID[last + 1]), args=(rows,))
    single = rising[:, 0] & (turns.sum(axis=1) == 1) & found.success
    return np.where(single, found.x, np.nan)
