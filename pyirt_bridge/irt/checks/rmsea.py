"""mirt's RMSEA and its interval, from any M2."""

import math

lazy from scipy.special import chdtr, chndtrinc


def noncentralities(m2: float, df: float, level: float) -> tuple[float, float]:
    """The limits of the interval for M2's noncentrality."""
    low, high = (
        float(chndtrinc(m2, df, p)) if chdtr(df, m2) > p else 0.0
        for p in (0.5 + level / 2, 0.5 - level / 2)
    )
    return low, high


def rmsea(m2: float, df: float, n: float, level: float = 0.95) -> tuple[float, float, float]:
    """The estimate and its limits. With several groups, `n` counts them all."""
    # mirt divides the estimate by n - 1, and the limits by n.
    low, high = (math.sqrt(limit / (df * n)) for limit in noncentralities(m2, df, level))
    return math.sqrt(max(m2 - df, 0) / (df * (n - 1))), low, high
