"""One group's likelihood on the quadrature grid, for the statistics that mirt does not give.

Given the main factors, testlets are independent, and each is integrated on its own.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.irt.answers.sample import distinct_patterns
from pyirt_bridge.irt.estimation.nodes import Nodes, Trace, traces
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.model.controls import EM
from pyirt_bridge.irt.model.specification import Model


class GroupAnswers:
    """A group's distinct patterns, whole and in parts: each testlet, and the items in none."""

    def __init__(self, model: Model, group: int) -> None:
        sample, structure, self.model, self.group = model.sample, model.structure, model, group
        self.answers = sample.scored[sample.rows(group)] - sample.lowest
        self.patterns, positions = distinct_patterns(self.answers)
        self.counts = np.bincount(positions)
        self.chosen = [
            (answers[:, None] == np.arange(n)).astype(float)
            for answers, n in zip(self.patterns.T, sample.n_categories, strict=True)
        ]
        """For each item, patterns × categories: 1 at the answer, if there is one."""
        self.testlet = np.full(len(sample.items), -1)
        """Each item's testlet, as a factor; -1 for none."""
        for f in range(len(structure.main), model.n_factors):
            self.testlet[structure.items_of(f, sample.items)] = f
        self.parts = {f: self._part(self.testlet == f) for f in np.unique(self.testlet).tolist()}

    def _part(self, items: Bools) -> tuple[Floats, Ints]:
        """Its distinct patterns × its items' categories, and each whole pattern's among them."""
        chosen = np.hstack([self.chosen[j] for j in np.flatnonzero(items)])
        return (chosen, np.arange(len(chosen))) if items.all() else distinct_patterns(chosen)


class _Part:
    """The likelihood of a testlet, or of the items in none, at the main nodes."""

    def __init__(self, data: GroupAnswers, testlet: int, rows: ParameterTable, main: Nodes) -> None:
        self.items = np.flatnonzero(data.testlet == testlet).tolist()
        self.chosen, self.position = data.parts[testlet]
        self.nodes = own = None if testlet < 0 else Nodes(rows, [testlet], data.model.controls)
        theta = main.theta
        if own:
            theta = (theta[:, None] + own.theta).reshape(-1, theta.shape[1])
        self.traces = [Trace(rows, j, data.model.sample.types[j], theta) for j in self.items]
        self.log_lik = self.chosen @ np.log(np.vstack([one.probability for one in self.traces]))
        if own:
            joint = self.log_lik.reshape(len(self.chosen), len(main.theta), -1) + own.log_weights
            joint = np.exp(joint - (peak := joint.max(axis=2, keepdims=True)))
            self.posterior = joint / (total := joint.sum(axis=2, keepdims=True))
            """Its patterns × main nodes × its own nodes, given the first two."""
            self.log_lik = (np.log(total) + peak)[..., 0]

    def given_main(self, values: Floats) -> Floats:
        """From functions × nodes to their means: whole patterns × main nodes × functions."""
        if self.nodes is None:
            return values.T[None]
        by_main = values.T.reshape(*self.posterior.shape[1:], -1)
        return np.asarray((self.posterior.swapaxes(0, 1) @ by_main).swapaxes(0, 1)[self.position])

    def mass(self, main: Floats) -> Floats:
        """From people as whole patterns × main nodes, to its patterns × all its nodes."""
        found = np.zeros((len(self.chosen), main.shape[1]))
        np.add.at(found, self.position, main)
        return (found[..., None] * self.posterior).reshape(len(found), -1) if self.nodes else found


class GroupGrid:
    """At the values of `table`. Parameters follow `rows`, which are the group's."""

    def __init__(self, data: GroupAnswers, table: ParameterTable) -> None:
        own, model, self.data = table.group == data.group, data.model, data
        self.rows, self._table, self._own = table[own], table, own
        grid = model.controls if model.controls.method == EM else None
        self.main = Nodes(self.rows, list(range(len(model.structure.main))), grid)

    @property
    def unknown(self) -> Ints:
        """As the whole model numbers its distinct estimates."""
        return np.asarray(self._table.unknown[self._own])

    @cached_property
    def _parts(self) -> dict[int, _Part]:
        return {f: _Part(self.data, f, self.rows, self.main) for f in self.data.parts}

    @cached_property
    def traces(self) -> list[Trace]:
        """Each item's, at the nodes of its part."""
        found = {j: t for p in self._parts.values() for j, t in zip(p.items, p.traces, strict=True)}
        return [found[j] for j in sorted(found)]

    @cached_property
    def all_factors(self) -> tuple[Nodes, list[Trace]]:
        """The same nodes for all items. They serve the group's distribution, not one posterior."""
        if not self.data.model.structure.testlets:
            return self.main, self.traces
        nodes = Nodes(self.rows, list(range(self.data.model.n_factors)), None)
        return nodes, traces(self.rows, self.data.model.sample.types, nodes.theta)

    @cached_property
    def _marginal(self) -> tuple[float, Floats]:
        joint = self.main.log_weights + sum(p.log_lik[p.position] for p in self._parts.values())
        joint = np.exp(joint - (peak := joint.max(axis=1, keepdims=True)))
        total = joint.sum(axis=1, keepdims=True)
        return float(self.data.counts @ (np.log(total) + peak)[:, 0]), joint / total

    @property
    def posterior(self) -> Floats:
        """Patterns × main nodes."""
        return self._marginal[1]

    def _mean(self, part: _Part, values: Floats) -> Floats:
        if part.nodes is None:
            return np.asarray(self.posterior @ values.T)
        return np.asarray((self.posterior[:, None] @ part.given_main(values))[:, 0])

    def item_means(self, function: Callable[[Trace], Floats]) -> Floats:
        """Patterns × items: the posterior mean of a function of each item's curves."""
        found = np.zeros(self.data.patterns.shape)
        for part in self._parts.values():
            found[:, part.items] = self._mean(part, np.array(list(map(function, part.traces))))
        return found

    def product_means(self, first: Ints, second: Ints) -> Floats:
        """Patterns × pairs of items: the posterior mean of the product of their expected scores."""
        testlet, found = self.data.testlet, np.zeros((len(self.posterior), len(first)))
        expected = [trace.curves.expected for trace in self.traces]
        for f, part in self._parts.items():
            if len(pairs := np.flatnonzero((testlet[first] == f) & (testlet[second] == f))):
                products = [expected[first[k]] * expected[second[k]] for k in pairs]
                found[:, pairs] = self._mean(part, np.array(products))
        for k in np.flatnonzero(testlet[first] != testlet[second]):
            one, other = self._given_main[first[k]], self._given_main[second[k]]
            found[:, k] = (self.posterior * one * other).sum(axis=1)
        return found

    @cached_property
    def _given_main(self) -> list[Floats]:
        pairs = zip(self.data.testlet, self.traces, strict=True)
        return [self._parts[f].given_main(t.curves.expected[None])[..., 0] for f, t in pairs]

    @cached_property
    def _masses(self) -> list[Floats]:
        people = self.posterior * self.data.counts[:, None]
        whole = len(self._parts) == 1 and -1 in self._parts
        return [people] if whole else [part.mass(people) for part in self._parts.values()]

    @cached_property
    def expected_counts(self) -> list[Floats]:
        """For each item, categories × the nodes of its trace: how many such answers lie there."""
        found: dict[int, Floats] = {}
        for part, mass in zip(self._parts.values(), self._masses, strict=True):
            ends = np.cumsum([len(trace.probability) for trace in part.traces])[:-1]
            found |= dict(zip(part.items, np.split(part.chosen.T @ mass, ends), strict=True))
        return [found[j] for j in sorted(found)]

    def gradient(self) -> tuple[float, Floats]:
        """The log-likelihood and its derivatives."""
        found = np.zeros(len(self.rows.value))
        for trace, counts in zip(self.traces, self.expected_counts, strict=True):
            found[trace.places] = np.tensordot(trace.derivatives, counts / trace.probability)
        found[self.main.places] = self.main.scores @ (self.data.counts @ self.posterior)
        for part, mass in zip(self._parts.values(), self._masses, strict=True):
            if own := part.nodes:
                found[own.places] = own.scores @ mass.reshape(-1, len(own.theta)).sum(axis=0)
        return self._marginal[0], found

    @cached_property
    def scores(self) -> Floats:
        """Patterns × parameters: the derivatives of each one's log-likelihood."""
        found = np.zeros((len(self.posterior), len(self.rows.value)))
        found[:, self.main.places] = self.posterior @ self.main.scores.T
        for part in self._parts.values():
            if own := part.nodes:
                found[:, own.places] = self._mean(part, np.tile(own.scores, len(self.main.theta)))
            for j, trace in zip(part.items, part.traces, strict=True):
                rise = trace.derivatives / trace.probability
                means = self._mean(part, rise.reshape(-1, rise.shape[2])).reshape(
                    -1, *rise.shape[:2]
                )
                found[:, trace.places] = np.einsum("ipc,ic->ip", means, self.data.chosen[j])
        return found

    @cached_property
    def estimates(self) -> Floats:
        """Parameters × the group's distinct estimates: 1 where they are the same."""
        return np.asarray(
            self.unknown[:, None] == np.unique(self.unknown[self.unknown >= 0]), float
        )

    @cached_property
    def information(self) -> Floats:
        """About all the parameters, as the cross-product of the scores."""
        return np.asarray((self.scores.T * self.data.counts) @ self.scores)
