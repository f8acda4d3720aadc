"""Local dependence: Q3, and a score test for each pair of items.

The test is of an association between two items at equal ability. It allows for the estimated
parameters, and holds with missing answers and under routing.
"""

import numpy as np
import pandas as pd
lazy from scipy.special import ndtr, ndtri

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.irt.answers.sample import FEWEST_ANSWERS, labelled
from pyirt_bridge.irt.checks.residuals import for_each_group
from pyirt_bridge.irt.estimation.grid import GroupGrid
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.tables.scores import Scores

_LEVEL = 0.01  # over all of a group's pairs
_STRONG = 0.2
_CELLS_AT_ONCE = 4_000_000
_MOST_CANDIDATES = 300
# The published rule. Far below zero too: two near copies can capture the factor.
_USUAL_Q3 = (-0.5, 0.2)
_Q3_BEYOND_CHANCE = 4


def dependence_table(solution: Solution, scores: Scores) -> pd.DataFrame:
    sample, tables = solution.model.sample, []
    first, second = np.triu_indices(len(sample.items), 1)
    for g, matrix in enumerate(for_each_group(solution, "q3_matrix", scores)):
        table = PairTests(solution.grid(g)).table()
        q3 = pd.Series(matrix[first, second])
        excess = q3 - q3.mean()
        if solution.model.as_published:
            beyond_chance = excess.abs() * np.sqrt(table["n"]) > _Q3_BEYOND_CHANCE
            table["strong"] = ~excess.between(*_USUAL_Q3) & beyond_chance
        labels = {
            "group": labelled(sample.groups, np.full(len(first), g)),
            "item": labelled(sample.items, first),
            "other_item": labelled(sample.items, second),
            "n": table.pop("n"),
        }
        tables.append(pd.DataFrame(labels).assign(q3=q3, q3_adjusted=excess).join(table))
    return pd.concat(tables, ignore_index=True)


class PairTests:
    """One group's. A pair's score is the posterior mean of the product of its residuals."""

    def __init__(self, grid: GroupGrid) -> None:
        self._grid = grid
        self._first, self._second = np.triu_indices(len(grid.traces), 1)
        self._seen, self._counts = ~np.isnan(grid.data.patterns), grid.data.counts
        self._answers = np.nan_to_num(grid.data.patterns)
        self._means = grid.item_means(lambda trace: trace.curves.expected) * self._seen
        self._of_estimates = grid.scores @ grid.estimates
        information = grid.estimates.T @ grid.information @ grid.estimates
        self._inverse = np.linalg.pinv(information, 1e-10, hermitian=True)

    def _over_people(self, values: Floats) -> Floats:
        """For each pair, the sum of the product of its two items' values."""
        seen = values * self._seen
        return np.asarray(((seen.T * self._counts) @ seen)[self._first, self._second])

    def _scores(self, pairs: Ints) -> tuple[Floats, Floats]:
        """Patterns × pairs, less what the parameters absorb; and the sums of squares before."""
        scores, j, k = self._of_estimates, self._first[pairs], self._second[pairs]
        found = self._grid.product_means(j, k)
        found *= self._seen[:, j] & self._seen[:, k]
        found += self._answers[:, j] * (self._answers - self._means)[:, k]
        found -= self._answers[:, k] * self._means[:, j]
        whole = self._counts @ found**2
        found -= scores @ (self._inverse @ ((scores.T * self._counts) @ found))
        return found, whole

    def table(self) -> pd.DataFrame:
        grid, n = self._grid, self._over_people(np.ones(1))
        blocks = np.array_split(np.arange(len(n)), 1 + len(n) * len(self._counts) // _CELLS_AT_ONCE)
        total, squares, whole = np.hstack(
            [
                (self._counts @ u, self._counts @ u**2, before)
                for u, before in map(self._scores, blocks)
            ]
        )
        variances = grid.item_means(lambda trace: trace.curves.central_moment(2))
        cubes = grid.item_means(lambda trace: trace.curves.central_moment(3))
        people, spare = self._counts.sum(), self._counts.sum() - len(self._inverse)
        few = (n < FEWEST_ANSWERS) | (spare < FEWEST_ANSWERS)
        absorbed = (squares <= 1e-6 * whole) | (len(grid.traces) < 4)
        with np.errstate(invalid="ignore", divide="ignore"):
            # Where a rare pair of answers is short in the sample, so are the squares.
            skew = self._over_people(cubes)
            short = np.maximum(-total * skew / self._over_people(variances), 0)
            inflation = (1 + short / squares) * people / spare
            inflation[few | absorbed] = np.nan
            to_correlation = self._over_people(np.sqrt(np.maximum(variances, 0))) / n
            statistic = total / np.sqrt(squares * inflation)
            correlation = np.clip(total / (squares * inflation) * to_correlation, -1, 1)
        critical = -ndtri(_LEVEL / 2 / max(np.isfinite(statistic).sum(), 1))
        order = np.argsort(-np.abs(statistic))[:_MOST_CANDIDATES]
        candidates = order[np.abs(statistic[order]) > critical]
        strong = np.zeros(len(n), dtype=bool)
        strong[candidates] = self._stand_alone(
            candidates, inflation[candidates], to_correlation[candidates], critical
        )
        too_few = "Too few people answered both items for a test."
        return pd.DataFrame(
            {
                "n": n.round().astype(int),
                "strong": strong,
                "residual_correlation": correlation,
                "statistic": statistic,
                "p_value": 2 * ndtr(-np.abs(statistic)),
                "reason": np.select(
                    [few, absorbed], [too_few, "There are too few items for a test."], ""
                ),
            }
        )

    def _stand_alone(
        self, pairs: Ints, inflation: Floats, to_correlation: Floats, critical: float
    ) -> Bools:
        """Which pairs are large, and stay so given the clearer ones. One dependent pair bends the
        slopes, and so makes others look dependent."""
        scores, counts = self._scores(pairs)[0], self._counts
        total, products = counts @ scores, (scores.T * counts) @ scores
        floor, strong = 1e-6 * np.diag(products), np.zeros(len(pairs), dtype=bool)
        for _ in pairs:
            variance = np.where(np.diag(products) > floor, np.diag(products) * inflation, np.inf)
            best = np.argmax(total**2 / variance)
            if total[best] ** 2 / variance[best] < critical**2:
                break
            strong[best] = abs(total[best]) / variance[best] * to_correlation[best] > _STRONG
            share = products[best] / products[best, best]
            total, products = (
                total - share * total[best],
                products - np.outer(share, products[best]),
            )
        return strong
