"""How scoring is shared out and started. test_fit_parity.py holds the scores to plain R's."""

import dataclasses

import numpy as np
import pytest

import pyirt_bridge as pb
from pyirt_bridge.irt.estimation.score_maximum import score_maxima
from pyirt_bridge.irt.items.parameters import NO_ITEM
from pyirt_bridge.irt.tables import scores
from tests.support.plain_r import assert_same
from tests.support.simulated import MIXED_TYPES, NAMES, binary, mixed

OPTIMISED = ["MAP", "WLE", "ML"]


@pytest.fixture(scope="module")
def fast_fit():
    data = binary(n=150, missing=0.1)
    return pb.fit_irt(data, group="group", reference="B", invariance=NAMES[2:], fast=True)


@pytest.mark.parametrize("method", scores.METHODS)
def test_a_score_does_not_depend_on_the_other_patterns_in_its_block(method, monkeypatch):
    data = mixed(n=200)
    data[NAMES] = data[NAMES].mask(np.random.default_rng(1).random((400, 8)) < 0.2)
    fit = pb.fit_irt(data, model=MIXED_TYPES | {"q3": "2PL"}, group="group", standard_errors=False)
    together = fit.scores(method=method, unlinked=True).iloc[::16]
    for size in (1, 2):
        monkeypatch.setitem(scores._BLOCK_SIZES, method, size)
        assert fit.scores(data.iloc[::16], method=method, unlinked=True).equals(together)


@pytest.mark.parametrize("method", OPTIMISED)
def test_a_fast_fit_starts_its_scores_where_mirt_would_end(fast_fit, method):
    solution = fast_fit._solution
    usual = scores.estimate_scores(dataclasses.replace(solution, started_at_maximum=False), method)
    found = fast_fit.scores(method=method)
    assert found["converged"].all()
    assert_same(found["estimate"], usual.estimate, 1e-4)
    assert_same(found["std_error"], usual.std_error, 1e-3)

    sample = solution.model.sample
    values = solution.parameters[solution.parameters.group == 0]
    start = score_maxima(values, sample.scored[sample.rows(0)], method)
    ended = usual.estimate[sample.rows(0), 0]
    assert_same(start, np.where(np.isfinite(ended), ended, np.nan), 1e-4)
    # mirt took the start: nearly all stay half a difference step below it.
    moved = (start - found["estimate"][sample.rows(0)]) / np.maximum(np.abs(start), 1)
    assert np.isclose(moved.dropna(), 5e-7, rtol=1e-6, atol=0).mean() > 0.9


def two_items(fit, values):
    table = fit._solution.parameters
    return table[table.where(group=0, item=[0, 1, NO_ITEM])].start([*values, 0, 1])


def test_steep_items_have_a_maximum_too(fast_fit):
    start = score_maxima(two_items(fast_fit, [4, 0, 4, 0]), np.array([[1.0, 0]]), "WLE")
    assert_same(start, [0])


def test_mirt_chooses_between_two_maxima(fast_fit):
    far_apart = two_items(fast_fit, [2, 8, 2, -8])
    start = score_maxima(far_apart, np.array([[1.0, 0], [1, 1]]), "WLE")
    assert np.isnan(start[0])
    assert start[1] > 4


def test_what_each_block_is_sent_does_not_grow_with_the_people():
    fits = [pb.fit_irt(binary("A", n=n), items=NAMES, fast=True) for n in (200, 20_000)]
    few, many = (len(scores._scoring_models(fit._solution)[0]) for fit in fits)
    assert many < 1.1 * few


def test_scores_are_computed_once_and_stay_as_they_were(fast_fit, monkeypatch):
    first = fast_fit.scores()
    expected = first.copy()
    first.iloc[:, 1:3] = 0.0
    monkeypatch.delattr(scores, "estimate_scores")
    assert fast_fit.scores().equals(expected)
    assert fast_fit.person_fit()["infit"].notna().all()
