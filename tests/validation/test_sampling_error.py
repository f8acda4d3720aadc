"""The Monte Carlo error that `check_table` allows."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.validation.sampling_error import standard_error

SUMMARY = pd.DataFrame(
    {"parameter": ["alpha"], "component": ["AS"], "mean": [0.5], "sd": [0.1], "ess_bulk": [3200.0]}
)


@pytest.mark.parametrize(("text", "agrees"), [("0.510", True), ("0.511", False)])
def test_tolerance_is_rounding_plus_four_errors_of_a_difference(text, agrees):
    found = pb.check_table(SUMMARY, pd.DataFrame({"component": ["A/S"], "EAP": [text]}))
    assert found.cells()["tolerance"].item() == pytest.approx(0.0005 + 0.01)
    assert found.agrees is agrees


def test_a_table_without_ess_asks_for_it():
    ours, published = SUMMARY.drop(columns="ess_bulk"), "component,alpha\nAS,0.505"
    found = pb.check_table(ours, published)
    assert not found.agrees
    assert "Pass ess=" in repr(found)
    assert pb.check_table(ours, published, ess=3200).agrees


def test_the_errors_match_the_spread_of_repeated_sampling():
    draws = np.random.default_rng(1).normal(0.1, 0.2, (2000, 1000))
    low, high = np.quantile(draws, [0.025, 0.975], axis=1)
    runs = pd.DataFrame({"mean": draws.mean(axis=1), "sd": draws.std(axis=1)}).assign(
        conf_low=low, conf_high=high, p_positive=(draws > 0).mean(axis=1)
    )
    errors = [standard_error(runs.mean().to_dict(), name, 1000) for name in runs]
    np.testing.assert_allclose(errors, runs.std(), rtol=0.07)


@pytest.mark.slow
def test_another_seed_agrees_and_another_sample_does_not():
    weights, effects = pb.load_dataset("art_weights"), pb.load_dataset("art_effects")

    def tables(sample, seed):
        data = pb.simulate_learning(weights, effects, n_people=200, seed=sample)
        fit = pb.fit_learning(data, weights, as_published=True, seed=seed)
        return fit.diagnostics()[["min_ess_bulk", "min_ess_tail"]].min(axis=None), [
            (fit.summary(), ["parameter", "component", "mean", "sd", "conf_low", "conf_high"]),
            (fit.waic(), ["elpd_waic", "p_waic", "waic"]),
            (fit.ppc(), ["or_replicated", "or_replicated_sd", "p_post"]),
        ]

    ess, ours = tables(1, 1)
    for sample, agrees in ((1, True), (2, False)):
        for (table, _), (other, columns) in zip(ours, tables(sample, 2)[1], strict=True):
            options = {} if "ess_bulk" in table else {"ess": ess}
            found = pb.check_table(table, other[columns].round(4), **options)
            print(found.cells().eval("abs(difference) / tolerance").max(), "of the tolerance")
            assert found.agrees is agrees, found
