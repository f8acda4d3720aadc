"""The delta-method intervals against repeated samples from known parameters."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.irt.model.forms import find_forms
from pyirt_bridge.irt.tables.reliability import model_reliability
from tests.support.simulated import ITEMS

GROUPS = {"A": (0.0, 1.0), "B": (0.8, 1.8)}


def true_reliability(mean, variance):
    z, weights = np.polynomial.hermite_e.hermegauss(80)
    weights /= weights.sum()
    slope, intercept = ITEMS["slope"].to_numpy(), ITEMS["intercept"].to_numpy()
    p = 1 / (1 + np.exp(-np.outer(mean + np.sqrt(variance) * z, slope) - intercept))
    error, score = weights @ (p * (1 - p)).sum(axis=1), p.sum(axis=1)
    information = (slope**2 * p * (1 - p)).sum(axis=1)
    total = weights @ score**2 - (weights @ score) ** 2 + error
    return [1 - error / total, weights @ (information / (information + 1 / variance))]


def simulate(rng):
    means, variances = ({group: value[k] for group, value in GROUPS.items()} for k in (0, 1))
    return pb.simulate_irt(ITEMS, {"A": 600, "B": 600}, mean=means, variance=variances, seed=rng)


def analyse(data):
    solution = pb.fit_irt(data, group="group", invariance="full", fast=True)._solution
    estimate, error = np.hstack(
        [model_reliability(solution, f) for f in find_forms(solution.model)]
    )
    return pd.DataFrame({"estimate": estimate, "std_error": error})


@pytest.mark.slow
def test_intervals_cover_at_95_percent_in_both_groups():
    count = 400
    rngs = np.random.default_rng(1).spawn(count)
    found = np.array(run([Task(analyse, {"data": simulate(rng)}) for rng in rngs], label="Samples"))
    truth = np.concatenate([true_reliability(*values) for values in GROUPS.values()])
    estimate, error = found[..., 0], found[..., 1]
    coverage = (np.abs(estimate - truth) < 1.959964 * error).mean(axis=0)
    ratio = error.mean(axis=0) / estimate.std(axis=0, ddof=1)
    print("coverage", coverage, "standard error over bootstrap SD", ratio)
    assert np.abs(coverage - 0.95).max() < 3 * np.sqrt(0.95 * 0.05 / count)
    assert np.abs(ratio - 1).max() < 3 / np.sqrt(2 * count)
