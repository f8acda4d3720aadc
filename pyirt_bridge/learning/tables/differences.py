"""Whether people differ in their practice effects: a score test of each variance.

Random practice effects also improve a model's fit where items discriminate unequally, where people
guess, or where they differ in the components' difficulties. The test discounts all that. A second
dimension that has nothing to do with order would still pass for practice, so the real order must
also give a larger statistic than made-up ones do.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
lazy from scipy.stats import t

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.learning.model.design import Design, labels
from pyirt_bridge.learning.model.numerics import blocks
from pyirt_bridge.learning.model.practice import practice_so_far
from pyirt_bridge.learning.tables.null_model import NullModel

COLUMNS = (
    *("component", "statistic", "df", "p_value", "p_order"),
    *("p_adjusted", "supported", "converged"),
)
_ALPHA = 0.05
_SPARE_PEOPLE = 30  # beyond the parameters
_MADE_UP_ORDERS = 999
_ORDER_VALUES = 3_000_000  # responses x made-up orders, at once


def individual_differences(design: Design) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row per component, and the reason for any NaN."""
    unlabelled = replace(design, people=pd.RangeIndex(0), items=(), forms=(), components=())
    [table] = run([Task(_tests, {"design": unlabelled})], label="Individual differences")
    table.insert(0, "component", labels(design.components))
    note = (
        "Individual differences in practice were not tested where the statistic is blank: there "
        "are too few people for the items, or too few items with practice."
    )
    return table, (note,) if table["statistic"].isna().any() else ()


def _tests(design: Design) -> pd.DataFrame:
    n_items, n_components = int(design.varies.sum()), design.weights.shape[1]
    p_order = np.full(n_components, np.nan)
    if not n_items or len(design.form) < 2 * (n_items + n_components) + _SPARE_PEOPLE:
        untested = pd.DataFrame(dict.fromkeys(COLUMNS[1:], p_order))
        return untested.assign(supported=False, converged=True)
    test = _ScoreTest(design)
    statistic = test.statistics(design.V)
    p_value = t.sf(statistic, test.df)
    n_tests = np.isfinite(p_value).sum()
    for m in np.flatnonzero(p_value * n_tests < _ALPHA).tolist():
        as_large = _in_made_up_orders(design, test, m) >= statistic[m] - 1e-6
        p_order[m] = (1 + as_large.sum()) / (1 + _MADE_UP_ORDERS)
    adjusted = np.minimum(np.fmax(p_value, p_order) * n_tests, 1)
    values = (statistic, test.df, p_value, p_order, adjusted, adjusted < _ALPHA, test.converged)
    return pd.DataFrame(dict(zip(COLUMNS[1:], values, strict=True)))


class _ScoreTest:
    def __init__(self, design: Design) -> None:
        self._items = varies = design.varies
        within = design.V - design.item_means(design.V)
        null = NullModel(design.responses[:, varies], design.form, within[:, varies])
        estimates, self.converged = null.fit()
        self._forms = dict(null.forms(estimates))
        shape = np.polynomial.hermite_e.hermevander(null.nodes, 4)[:, 3:]  # skewness and kurtosis
        others = np.block(
            [
                [
                    null.scores(k, one),
                    one.posterior @ shape,
                    one.variance_scores(design.weights[varies]),
                ]
                for k, one in self._forms.items()
            ]
        )
        others /= np.maximum(np.linalg.norm(others, axis=0), 1e-300)
        basis, lengths, _ = np.linalg.svd(others, full_matrices=False)
        self._others = basis[:, lengths > 1e-7 * lengths[0]]
        self.df = float(len(others) - self._others.shape[1] - 1)

    def statistics(self, columns: Floats) -> Floats:
        """For each of forms x items x columns: the t of its mean score, given the other scores."""
        own = np.vstack(
            [one.variance_scores(columns[k, self._items]) for k, one in self._forms.items()]
        )
        both = np.column_stack([np.ones(len(own)), own])
        ones, left = np.hsplit(both - self._others @ (self._others.T @ both), [1])
        mean = (ones * left).sum(axis=0) / (ones**2).sum()
        variance = ((left - ones * mean) ** 2).sum(axis=0) / self.df
        testable = variance > 1e-6 * own.var(axis=0)
        error = np.sqrt(variance / (ones**2).sum())
        return np.asarray(np.divide(mean, error, out=np.full(len(mean), np.nan), where=testable))


def _in_made_up_orders(design: Design, test: _ScoreTest, component: int) -> Floats:
    """A component's statistic, had the items changed places in the same way on every form."""
    rng, weights = np.random.default_rng(0), design.weights[:, [component]]
    so_far = practice_so_far(design.weights, design.position)
    amounts, first = np.unique(so_far, return_index=True)
    on_form, n_items = design.position > 0, len(weights)
    # An item that a form lacks has no place to offer, so whatever takes it comes last.
    place = np.where(on_form, design.position, n_items + 1 + np.arange(n_items))

    def practice(swap: Ints) -> Floats:
        own = practice_so_far(weights, place[:, swap] * on_form)
        return np.asarray(weights * np.interp(own, amounts, design.practice.ravel()[first]))

    swaps = [rng.permutation(n_items) for _ in range(_MADE_UP_ORDERS)]
    return np.concatenate(
        [
            test.statistics(np.dstack([practice(swap) for swap in swaps[block]]))
            for block in blocks(len(swaps), _ORDER_VALUES // design.responses.size)
        ]
    )
