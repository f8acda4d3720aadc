"""What goes beyond the paper is recovered from large simulated samples."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.learning.support import EFFECTS, FORMS, WEIGHTS, two_forms

pytestmark = pytest.mark.slow

FIXED = EFFECTS.drop(columns="sigma")


def assert_recovered(fit, truth):
    summary = fit.summary().query("parameter not in ['variance', 'residual_sd']")
    intercept, ability_sd = 0, 1
    errors = (summary["mean"] - np.hstack([intercept, *truth, ability_sd])) / summary["sd"]
    print(f"{fit.model}: largest error {errors.abs().max():.2f} posterior SDs", *fit.record.notes)
    assert fit.converged
    assert errors.abs().max() < 3.5


@pytest.mark.parametrize(
    "curve",
    [
        {"practice": "log"},
        {"practice": "power", "exponent": 0.4},
        {"practice": lambda so_far: 2 * (1 - np.exp(-so_far / 2))},
    ],
)
def test_curved_practice(curve):
    effects = FIXED.assign(delta=[0.6, -0.5, 0.4])
    data = pb.simulate_learning(WEIGHTS, effects, n_people=2000, seed=1, **curve)
    fits = {
        "curved": pb.fit_learning(data, WEIGHTS, seed=1, **curve),
        "linear": pb.fit_learning(data, WEIGHTS, seed=1),
    }
    assert_recovered(fits["curved"], [effects["alpha"], effects["delta"]])
    linear = pb.compare(fits).iloc[1]
    assert linear["elpd_diff"] < -3 * linear["se_diff"]


def test_an_interaction():
    terms = {"interactions": [("turn", "add")]}
    effects = pd.DataFrame({"alpha": [0.5, -0.4, 0.3, 0.8], "delta": [0.1, -0.08, 0.05, -0.4]})
    data = pb.simulate_learning(WEIGHTS, effects, n_people=3000, seed=2, **terms)
    fit = pb.fit_learning(data, WEIGHTS, seed=2, **terms)
    assert_recovered(fit, [effects["alpha"], effects["delta"]])
    assert fit.practice_effects().set_index("component").loc["turn:add", "conf_high"] < 0


def test_random_practice_effects_on_two_forms_with_omissions():
    options = {"model": "RWOSLM", "random": ["turn", "add"]}
    fit = pb.fit_learning(two_forms(1500, seed=3), WEIGHTS, seed=3, **options, **FORMS)
    assert_recovered(fit, [EFFECTS["alpha"], EFFECTS["delta"], 0.12, 0.15, 0])


def test_correlated_random_difficulties():
    effects = {"eta": [0.5, -0.4, 0.3], "sigma": [0.8, 0, 1.0]}
    data = pb.simulate_learning(WEIGHTS, effects, n_people=1500, correlation=-0.6, seed=4)
    fit = pb.fit_learning(data, WEIGHTS, model="RWLLTM", random=["turn", "fuse"], seed=4)
    assert_recovered(fit, [effects["eta"], 0.8, 1.0, -0.6])


def test_explained_difficulty():
    weights = pb.load_dataset("art_weights")
    eta = pb.load_dataset("art_effects")["alpha"].to_list()

    def explained(drift):
        with_position = weights.assign(position=np.arange(34) - 17)
        data = pb.simulate_learning(with_position, {"eta": [*eta, drift]}, n_people=3000, seed=5)
        return pb.explain_difficulty(data, weights)

    without, drifting = explained(0), explained(0.06)
    assert without["r_squared"][0] > 0.99
    assert without["p_value"][1] > 0.01
    assert drifting["r_squared"][0] < 0.9 < 0.99 < drifting["r_squared"][1]
    assert drifting["p_value"][1] < 1e-6
