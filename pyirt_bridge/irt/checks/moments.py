"""M2 and SRMSR from whoever answered each item and each pair of items.

A moment is an item's mean (for C2, its categories' shares) or the product of two items' deviations
from their expected means. On complete data these give mirt's M2.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
lazy from scipy.linalg import orth, solve_triangular

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.irt.answers.sample import FEWEST_ANSWERS, distinct_patterns
from pyirt_bridge.irt.checks.rmsea import noncentralities
from pyirt_bridge.irt.estimation.grid import GroupGrid

_BEYOND_CHANCE = 2.5  # standard errors
_ROUTING_ERROR = 0.01


class Moments:
    """One group's: those of single items, then those of pairs."""

    def __init__(self, grid: GroupGrid, statistic: str, n_unknowns: int) -> None:
        self._grid = grid
        self._to_unknowns = grid.unknown[:, None] == np.arange(n_unknowns)
        self._nodes, self._traces = grid.all_factors
        self._weights, self._answers = self._nodes.weights, grid.data.answers
        expected = np.array([trace.curves.expected for trace in self._traces])
        self._variance = np.array([trace.curves.central_moment(2) for trace in self._traces])
        probability = [trace.probability for trace in self._traces]
        self._means = expected @ self._weights
        self._seen = (~np.isnan(self._answers)).astype(float)
        self._deviations = np.nan_to_num(self._answers - self._means)
        self._together = self._seen.T @ self._seen
        self._centred = expected - self._means[:, None]
        self._sds = np.sqrt((self._centred**2 + self._variance) @ self._weights)
        enough = self._together >= FEWEST_ANSWERS
        self.first, self.second = np.nonzero(np.triu(enough, 1))
        self._features = [
            (np.eye(len(p))[1:] if statistic == "C2" else np.arange(len(p))[None])[: len(p) * ok]
            for p, ok in zip(probability, np.diag(enough), strict=True)
        ]
        self._single = np.repeat(np.arange(len(enough)), [len(f) for f in self._features])
        self.pairs = slice(len(self._single), None)
        self.n_pair = self._together[self.first, self.second]
        self._curves = np.vstack(
            [
                *(f @ p for f, p in zip(self._features, probability, strict=True)),
                self._centred[self.first] * self._centred[self.second],
            ]
        )
        self._expected = self._curves @ self._weights

    @cached_property
    def residuals(self) -> Floats:
        singles = [
            features[:, answers[~np.isnan(answers)].astype(int)].mean(axis=1)
            for features, answers in zip(self._features, self._answers.T, strict=True)
            if len(features)
        ]
        products = (self._deviations.T @ self._deviations)[self.first, self.second] / self.n_pair
        return np.asarray(np.concatenate([*singles, products]) - self._expected)

    def _by_item(self) -> Iterator[tuple[int, Ints, Floats, Floats]]:
        """An item, its moments, their values by its category, and their other factor by node."""
        for j, features in enumerate(self._features):
            pairs = np.flatnonzero((self.first == j) | (self.second == j))
            partners = self._centred[self.first[pairs] + self.second[pairs] - j]
            deviation = np.arange(features.shape[1]) - self._means[j]
            yield (
                j,
                np.append(np.flatnonzero(self._single == j), len(self._single) + pairs),
                np.vstack([features, np.tile(deviation, (len(pairs), 1))]),
                np.vstack([np.ones((len(features), partners.shape[1])), partners]),
            )

    @cached_property
    def covariance(self) -> Floats:
        """Of the sample's moments: one person's, times n_kl / (n_k n_l)."""
        between = self._curves - self._expected[:, None]
        found: Floats = (between * self._weights) @ between.T
        for j, moments, values, partners in self._by_item():
            p = self._traces[j].probability
            within = (values[..., None] - (values @ p)[:, None]) * partners[:, None]
            within = (within * np.sqrt(p * self._weights)).reshape(len(moments), p.size)
            found[np.ix_(moments, moments)] += within @ within.T
        pairs = np.arange(len(found))[self.pairs]
        found[pairs, pairs] += (
            self._variance[self.first] * self._variance[self.second]
        ) @ self._weights
        patterns, positions = distinct_patterns(self._seen)
        # Single precision holds these counts exactly, and the product is the slow part.
        seen = patterns.astype(np.float32)
        has = np.hstack([seen[:, self._single], seen[:, self.first] * seen[:, self.second]])
        both = ((has.T * np.bincount(positions).astype(np.float32)) @ has).astype(float)
        found *= both / np.outer(np.diag(both), np.diag(both))
        return found

    @cached_property
    def derivatives(self) -> Floats:
        """Moments × the whole model's distinct estimates."""
        found = np.zeros((len(self._expected), len(self._to_unknowns)))
        for j, moments, values, partners in self._by_item():
            rise = values @ self._traces[j].derivatives * partners
            found[np.ix_(moments, self._traces[j].places)] = (rise @ self._weights).T
        found[:, self._nodes.places] = (self._curves * self._weights) @ self._nodes.scores.T
        return np.asarray(found @ self._to_unknowns)

    def information(self) -> Floats:
        """The group's share of that about the whole model's distinct estimates."""
        grid, people = self._grid, len(self._seen)
        spread = self._to_unknowns
        # The inverse of a cross-product of scores is too large by this factor.
        excess = people / max(people - grid.estimates.shape[1], people / 2)
        return np.asarray(spread.T @ grid.information @ spread * excess)

    @property
    def pair_sds(self) -> Floats:
        return np.asarray(self._sds[self.first] * self._sds[self.second])

    def implied_correlations(self) -> Floats:
        """With each item's communality on the diagonal."""
        covariance = (self._centred * self._weights) @ self._centred.T
        return np.asarray(covariance / np.outer(self._sds, self._sds))

    def residual_correlations(self, vcov: Floats) -> tuple[Floats, Floats]:
        """Of the pairs, and their covariance under the model. `vcov` is that of its estimates."""
        pairs, sds = self.pairs, self.pair_sds
        rise = self.derivatives[pairs]
        noise = (self.covariance[pairs, pairs] - rise @ vcov @ rise.T) / np.outer(sds, sds)
        return self.residuals[pairs] / sds, noise

    def chance_residuals(self, draws: int, rng: np.random.Generator) -> Floats:
        """Draws × moments, as a true model leaves them once it is fitted to this group alone."""
        root = np.linalg.cholesky(self.covariance)
        fitted, noise = (
            _basis(np.linalg.solve(root, self.derivatives)),
            rng.normal(size=(draws, len(root))),
        )
        return np.asarray((noise - noise @ fitted @ fitted.T) @ root.T)

    def srmsr(self) -> float:
        """From each pair's correlation among those who answered both."""
        with np.errstate(invalid="ignore", divide="ignore"):
            means = self._deviations.T @ self._seen / self._together
            variances = (self._deviations**2).T @ self._seen / self._together - means**2
            products = self._deviations.T @ self._deviations / self._together - means * means.T
            observed = (products / np.sqrt(variances * variances.T))[self.first, self.second]
        varies = np.minimum(variances, variances.T)[self.first, self.second] > 1e-9
        gaps = (observed - self._expected[self.pairs] / self.pair_sds)[varies]
        return float(np.sqrt(np.mean(gaps**2))) if len(gaps) else np.nan

    @cached_property
    def selection(self) -> Floats:
        """Items × items: how far, in SDs and beyond chance, those who also answered the column's
        item lie on the row's from all who answered that."""
        together = np.maximum(self._together, 1)
        means = self._deviations.T @ self._seen / together
        shift = np.abs(means - np.diag(means)[:, None]) / self._sds[:, None]
        error = np.sqrt(1 / together - 1 / np.diag(together)[:, None])
        enough = self._together >= FEWEST_ANSWERS
        return np.asarray(np.maximum(shift - _BEYOND_CHANCE * error, 0) * enough)

    @property
    def selection_errors(self) -> Floats:
        """A shift of d SDs among those who answered a pair moves its correlation by about d²."""
        return np.asarray(
            np.maximum(self.selection, self.selection.T)[self.first, self.second] ** 2
        )

    @property
    def is_routed(self) -> bool:
        """Whether who answers what depends on the other answers enough to bend any statistic."""
        errors = self.selection_errors
        return bool(errors @ errors > len(errors) * _ROUTING_ERROR**2)


def quadratic_form(groups: list[Moments]) -> tuple[float, int]:
    """M2 and its degrees of freedom. Raises `LinAlgError` where the moments are collinear."""
    whitened = np.vstack(
        [
            solve_triangular(
                np.linalg.cholesky(moments.covariance),
                np.column_stack([moments.residuals, moments.derivatives]),
                lower=True,
            )
            for moments in groups
        ]
    )
    residual, derivatives = whitened[:, 0], whitened[:, 1:]
    fitted = _basis(derivatives)
    left = residual - fitted @ (residual @ fitted)
    return float(left @ left), len(residual) - fitted.shape[1]


def _basis(derivatives: Floats) -> Floats:
    return orth(derivatives / np.maximum(np.linalg.norm(derivatives, axis=0), 1e-12), 1e-7)


def unbiased_srmsr(groups: list[Moments], level: float) -> Floats:
    """Groups × the estimate and its two limits."""
    vcov = estimates_covariance(groups)
    return np.array([_less_noise(*one.residual_correlations(vcov), level) for one in groups])


def estimates_covariance(groups: list[Moments]) -> Floats:
    return np.linalg.pinv(sum(moments.information() for moments in groups), 1e-10, hermitian=True)


def _less_noise(residuals: Floats, noise: Floats, level: float) -> Floats:
    """The root mean square of the true residuals (after Maydeu-Olivares, 2017), with limits from
    the scaled noncentral χ² that matches the noise."""
    total, trace = float(residuals @ residuals), float(np.trace(noise))
    if trace < 1e-12:
        return np.full(3, np.nan)
    scale = float((noise**2).sum()) / trace
    limits = scale * np.array(noncentralities(total / scale, trace / scale, level))
    return np.asarray(np.sqrt(np.append(max(total - trace, 0), limits) / len(residuals)))
