"""The maximum of a likelihood, found in NumPy for mirt to start from."""

from dataclasses import replace

import numpy as np
lazy from scipy import optimize

from pyirt_bridge.core.arrays import Floats, Words, logistic
from pyirt_bridge.irt.answers.sample import distinct_patterns
from pyirt_bridge.irt.estimation.coordinates import Coordinates
from pyirt_bridge.irt.estimation.grid import GroupAnswers, GroupGrid
from pyirt_bridge.irt.items.item_types import INTERCEPT, SLOPE, SLOPES
from pyirt_bridge.irt.items.parameters import MEAN, NO_ITEM, VARIANCE, ParameterTable
from pyirt_bridge.irt.model.controls import EM, STEEPEST
from pyirt_bridge.irt.model.specification import Model

# In standard errors, since the search runs in whitened parameters.
_GRADIENT_TOLERANCE = 1e-3
_LARGEST_ESTIMATE = 25
_RUNNING_AWAY = 1.2 * STEEPEST
_TYPES = ("Rasch", "1PL", "2PL", "graded", "PCM", "gpcm")
COVERS = f"covers only confirmatory models of {', '.join(_TYPES)} items by EM, without priors"
_KINDS = (SLOPE, INTERCEPT, MEAN, VARIANCE)


def covers(model: Model) -> bool:
    """Any other model is left to mirt."""
    simple = model.controls.method == EM and not model.structure.rotate
    return (
        simple and set(model.sample.item_types) <= set(_TYPES) and not model.parameters.has_priors
    )


def stops_runaways(model: Model) -> bool:
    return covers(model) and model.n_factors > 1 and not model.as_published


def is_logistic(model: Model) -> bool:
    """Whether each item is a slope and an intercept on one factor."""
    table = model.parameters
    binary = not any(item_type.ordinal for item_type in model.sample.types)
    return binary and model.n_factors == 1 and bool(table.where(kind=_KINDS).all())


class _Group:
    """One group's likelihood, in `Coordinates`."""

    def __init__(self, model: Model, near: ParameterTable, group: int) -> None:
        self._data, self._rows = GroupAnswers(model, group), near[near.group == group]
        self._coordinates = Coordinates(self._rows, len(model.structure.main))

    def _at(self, point: Floats) -> tuple[GroupGrid, Floats]:
        rows = replace(self._rows, value=self._coordinates.values(point))
        return GroupGrid(self._data, rows), self._coordinates.derivatives(point)

    def gradient(self, point: Floats) -> tuple[float, Floats]:
        try:
            grid, derivatives = self._at(point)
            log_lik, gradient = grid.gradient()
        except np.linalg.LinAlgError:  # a line search left the covariance matrices
            return -np.inf, np.zeros(len(point))
        return log_lik, derivatives @ gradient

    def information(self, point: Floats) -> Floats:
        grid, derivatives = self._at(point)
        return np.asarray(derivatives @ grid.information @ derivatives.T)

    def rough_values(self) -> Floats:
        rows, sample = self._rows, self._data.model.sample
        found = rows.where(kind=SLOPES).astype(float)
        for row in np.flatnonzero((rows.item != NO_ITEM) & (rows.kind == INTERCEPT)):
            j, k = rows.item[row], max(rows.category[row], 1)
            counts = sample.category_counts[self._data.group, j, : sample.n_categories[j]] + 0.5
            steps = sample.types[j].sums_steps
            odds = counts[k] / counts[0] if steps else counts[k:].sum() / counts[:k].sum()
            found[row] = 1.2 * np.log(odds)
        return found


class _LogisticGroup:
    """The same where `is_logistic`, several times as fast."""

    def __init__(self, responses: Floats, kinds: Words, theta: Floats) -> None:
        self._places = [np.flatnonzero(kinds == kind) for kind in _KINDS]
        self._order = np.argsort(np.concatenate(self._places))  # from kind by kind to the table's
        patterns, positions = distinct_patterns(responses)
        self.counts = np.bincount(positions)
        self.correct = (patterns == 1).astype(float)
        seen = ~np.isnan(patterns)
        # With complete data, one row serves everyone.
        self.seen = (seen[:1] if seen.all() else seen).astype(float)
        self.theta = theta

    def _posterior(self, values: Floats) -> tuple[float, Floats, Floats, Floats]:
        """Log-likelihood, posterior by pattern, success by item, and the group's two scores."""
        slopes, intercepts, [mean], [log_variance] = (values[place] for place in self._places)
        logits = np.outer(slopes, self.theta) + intercepts[:, None]
        z = (self.theta - mean) * np.exp(-log_variance / 2)
        # Nodes × patterns in memory: sums over the nodes then run along whole rows.
        joint = np.multiply.outer(self.theta, self.correct @ slopes).T
        joint -= (np.logaddexp(0, logits).T @ self.seen.T).T + (z**2 + log_variance) / 2
        peak = joint.max(axis=1)
        joint -= peak[:, None]
        np.exp(joint, out=joint)
        total = joint.sum(axis=1)
        joint *= (1 / total)[:, None]
        log_lik = self.counts @ (np.log(total) + peak + self.correct @ intercepts)
        group_scores = np.column_stack([z * np.exp(-log_variance / 2), (z**2 - 1) / 2])
        return float(log_lik), joint, logistic(logits), group_scores

    def gradient(self, values: Floats) -> tuple[float, Floats]:
        log_lik, posterior, success, group_scores = self._posterior(values)
        people = self.counts @ posterior
        asked = people if len(self.seen) == 1 else (self.seen.T * self.counts) @ posterior
        expected = success * asked
        slopes = (self.counts * (posterior @ self.theta)) @ self.correct - expected @ self.theta
        intercepts = self.counts @ self.correct - expected.sum(axis=1)
        return log_lik, np.hstack([slopes, intercepts, people @ group_scores])[self._order]

    def information(self, values: Floats) -> Floats:
        """The cross-product of the people's scores."""
        _, posterior, success, group_scores = self._posterior(values)
        slopes = self.correct * (posterior @ self.theta)[:, None]
        slopes -= self.seen * (posterior @ (success * self.theta).T)
        intercepts = self.correct - self.seen * (posterior @ success.T)
        scores, order = np.hstack([slopes, intercepts, posterior @ group_scores]), self._order
        return np.asarray((scores.T * self.counts) @ scores, dtype=float)[np.ix_(order, order)]

    def rough_values(self) -> Floats:
        asked = self.counts @ np.broadcast_to(self.seen, self.correct.shape)
        share = (self.counts @ self.correct + 0.5) / (asked + 1)
        intercepts = 1.2 * np.log(share / (1 - share))
        return np.hstack([np.ones_like(share), intercepts, 0, 0])[self._order]


class Likelihood:
    """A model's likelihood on mirt's grid, ready to be maximised under several constraints."""

    def __init__(self, model: Model, near: ParameterTable) -> None:
        """The values of `near` lie near every maximum sought; they are NaN where unknown."""
        sample, kinds = model.sample, near.kind[near.group == 0]
        self._groups = [
            _LogisticGroup(sample.scored[sample.rows(g)], kinds, model.controls.theta)
            if is_logistic(model)
            else _Group(model, near, g)
            for g in range(len(sample.groups))
        ]
        rows = [near[near.group == g] for g in dict.fromkeys(near.group.tolist())]
        self._coordinates = [Coordinates(own, len(model.structure.main)) for own in rows]
        start = np.array([c.of(own.value) for c, own in zip(self._coordinates, rows, strict=True)])
        self._start = np.where(np.isnan(start), [g.rough_values() for g in self._groups], start)
        # With several factors, EM would take thousands of slow cycles to show a runaway slope.
        self._watched = near.where(kind=SLOPES, free=True) & stops_runaways(model)
        self._information = [
            group.information(values)
            for group, values in zip(self._groups, self._start, strict=True)
        ]

    def maximum(self, table: ParameterTable) -> ParameterTable | None:
        """The table with its values at the maximum, or None where no finite one is found.

        If `stops_runaways`, the search also ends, with those values, where a slope runs away.
        """
        unknown = table.unknown
        spread = (unknown[:, None] == np.arange(unknown.max() + 1)).astype(float)
        shared = spread @ (self._start.ravel() @ spread / spread.sum(axis=0))
        start = np.where(unknown < 0, self._start.ravel(), shared)
        by_group = spread.reshape(*self._start.shape, -1)
        information = (by_group.mT @ np.array(self._information) @ by_group).sum(axis=0)
        # The ridge keeps the whitening defined where there are fewer patterns than parameters.
        root = np.linalg.cholesky(information + 0.1 * np.eye(len(information)))
        steps = spread @ np.linalg.inv(root).T

        def descent(position: Floats) -> tuple[float, Floats]:
            values = (start + steps @ position).reshape(self._start.shape)
            parts = [group.gradient(v) for group, v in zip(self._groups, values, strict=True)]
            return -sum(p[0] for p in parts), -np.concatenate([p[1] for p in parts]) @ steps

        def runs_away(position: Floats) -> bool:
            return bool((np.abs(start + steps @ position)[self._watched] > _RUNNING_AWAY).any())

        def watch(position: Floats) -> None:
            if runs_away(position):
                raise StopIteration

        with np.errstate(all="ignore"):  # a line search may overshoot
            found = optimize.minimize(
                descent,
                np.zeros(len(information)),
                jac=True,
                method="BFGS",
                callback=watch,
                options={"gtol": _GRADIENT_TOLERANCE},
            )
        values = (start + steps @ found.x).reshape(self._start.shape)
        ended = np.abs(np.asarray(found.jac)).max() < 0.01 or runs_away(found.x)
        if not (ended and np.abs(values).max() < _LARGEST_ESTIMATE):
            return None
        points = zip(self._coordinates, values, strict=True)
        return table.start(np.concatenate([own.values(point) for own, point in points]))
