"""A simulated stand-in for the figural-matrices data of Helland-Riise, Norrøne and Andersson.

Their responses and item parameters are not public. The numbers below are from Tables 1, 4 and 7
of J. Intell. 12(9), 82 (2024); the items are ours, tuned to the test information in Table 6.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from pyirt_bridge.core.options import as_list, choice, public
from pyirt_bridge.irt.simulation import simulate_irt

# People, share of women, men's mean and variance in the partial model, and the flagged items.
COHORTS = {
    2011: (3921, 0.28, 0.30, 1.59, (23, 29)),
    2012: (18238, 0.27, 0.25, 1.51, (21, 23, 25, 29, 31, 32, 34)),
    2013: (19597, 0.31, 0.32, 1.69, (11, 15, 17, 19, 23, 25, 26, 28, 29, 31, 32, 34, 36)),
    2014: (17668, 0.31, 0.15, 1.35, (11, 17, 19, 21, 23, 25, 29, 30, 31, 32, 33, 34)),
    2015: (18649, 0.34, 0.24, 1.38, (19, 21, 23, 29, 31, 32, 33, 34)),
    2016: (17569, 0.38, 0.28, 1.42, (19, 23, 29, 30, 31, 32, 34)),
    2017: (14011, 0.34, 0.19, 1.32, (17, 19, 21, 23, 25, 29, 31, 32, 34)),
}
_NUMBERS = np.arange(11, 37)
_SLOPES = (
    0.94, 0.80, 0.91, 1.04, 0.88, 1.01, 1.15, 0.97, 1.11, 1.22, 0.99, 1.09, 1.18,
    0.95, 1.05, 1.14, 0.92, 1.00, 1.05, 0.83, 0.89, 0.94, 0.74, 0.79, 0.83, 0.66,
)  # fmt: skip
_DIFFICULTIES = (
    -3.68, -3.56, -3.45, -3.33, -3.21, -3.09, -2.98, -2.86, -2.74, -2.60, -2.45, -2.31, -2.16,
    -2.01, -1.86, -1.72, -1.57, -1.29, -0.89, -0.50, -0.10, 0.30, 0.70, 1.10, 1.50, 1.90,
)  # fmt: skip
# The paper gives no sizes of bias, and says that it lay mostly in slopes, steeper for women.
_SLOPE_RATIO = 0.8
_DIFFICULTY_SHIFT = 0.3


def matrices_items(cohort: int | None = None) -> pd.DataFrame:
    """The stand-in's 26 items; with a cohort, by sex and with that cohort's bias."""
    slope, difficulty = np.array(_SLOPES), np.array(_DIFFICULTIES)
    names = [f"item{number}" for number in _NUMBERS]
    women = pd.DataFrame({"item": names, "slope": slope, "intercept": -slope * difficulty})
    if cohort is None:
        return women
    biased = np.isin(_NUMBERS, COHORTS[choice("cohort", cohort, COHORTS)][-1])
    slope = np.where(biased, _SLOPE_RATIO * slope, slope)
    # Alternating, since the paper found that the bias largely cancels over the test.
    shift = biased * np.where(np.cumsum(biased) % 2, _DIFFICULTY_SHIFT, -_DIFFICULTY_SHIFT)
    men = women.assign(slope=slope, intercept=-slope * (difficulty + shift))
    return pd.concat([women.assign(group="F"), men.assign(group="M")], ignore_index=True)


@public
def simulate_matrices(
    *, cohorts: int | Iterable[int] | None = None, seed: int | np.random.Generator | None = None
) -> pd.DataFrame:
    """Simulated data in the shape of that paper's: 26 items, `sex` and `cohort` (2011 to 2017)."""
    rng, parts = np.random.default_rng(seed), []
    for cohort in as_list(cohorts) or COHORTS:
        n, share, mean, variance, _ = COHORTS[choice("cohort", cohort, COHORTS)]
        sizes = {"F": round(n * share), "M": n - round(n * share)}
        part = simulate_irt(
            matrices_items(cohort), sizes, mean={"M": mean}, variance={"M": variance}, seed=rng
        )
        parts.append(part.rename(columns={"group": "sex"}).assign(cohort=cohort))
    return pd.concat(parts, ignore_index=True)
