import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pyirt_bridge as pb
from tests.learning.support import EFFECTS, ITEMS, WEIGHTS, long_format

W = WEIGHTS.to_numpy()
V = W * (W.cumsum(axis=0) - W)
N = 100_000


def assert_same_moments(data, p):
    """Items' and pairs' rates of success, against chances drawn separately."""
    expected = p.T @ p / len(p)
    np.fill_diagonal(expected, p.mean(axis=0))
    values = data.to_numpy(float)
    np.testing.assert_allclose(values.T @ values / N, expected, atol=5 * np.sqrt(0.5 / N))


def test_random_practice_effects():
    rng = np.random.default_rng(1)
    sd = np.array([0.12, 0.15])
    delta = np.tile(EFFECTS["delta"], (N, 1))
    delta[:, :2] += rng.multivariate_normal([0, 0], np.outer(sd, sd) * [[1, -0.8], [-0.8, 1]], N)
    p = expit(rng.normal(0, 1.5, (N, 1)) - W @ EFFECTS["alpha"].to_numpy() + delta @ V.T)
    options = {"n_people": N, "ability_sd": 1.5, "correlation": -0.8, "seed": 2}
    assert_same_moments(pb.simulate_learning(WEIGHTS, EFFECTS[::-1], **options), p)


def test_given_people_and_difficulties():
    rng = np.random.default_rng(1)
    persons = pd.DataFrame({"add": rng.normal(1, 1, N), "theta": rng.normal(-1, 1, N)})
    eta = np.column_stack([np.full(N, 0.5), persons["add"], np.full(N, -1)])
    data = pb.simulate_learning(WEIGHTS, {"eta": [0.5, 0, -1]}, n_people=N, persons=persons, seed=2)
    assert_same_moments(data, expit(persons[["theta"]].to_numpy() - eta @ W.T))


def test_an_intercept_and_residuals_shift_the_items():
    weights = pd.DataFrame({"a": np.zeros(400)})
    options = {"intercept": -0.7, "residual_sd": 0.5, "ability_sd": 1e-9, "seed": 1}
    passed = pb.simulate_learning(weights, {"eta": [0]}, n_people=10_000, **options).mean()
    difficulty = np.log(1 / passed - 1)
    assert (difficulty.mean(), difficulty.std()) == pytest.approx((-0.7, 0.5), abs=0.08)


def test_shuffled_people_learn_along_their_own_order():
    effects = EFFECTS.assign(sigma=0, delta=3 * EFFECTS["delta"])
    data = pb.simulate_learning(
        WEIGHTS, effects, n_people=3000, ability_sd=1e-9, shuffle=True, seed=1
    )
    _, _, correct, w, v = long_format(data)
    p = expit(v @ effects["delta"].to_numpy() - w @ effects["alpha"].to_numpy())
    assert np.abs((correct - p) @ v / np.sqrt((p * (1 - p)) @ v**2)).max() < 4
    assert list(data.columns) == [*ITEMS, "item_sequence"]
    assert data["item_sequence"].is_unique


@pytest.mark.parametrize(
    ("effects", "options", "message"),
    [
        (EFFECTS[["alpha"]], {}, "alpha and delta, or eta"),
        (EFFECTS, {"residual_sd": -1}, "residual_sd= must lie"),
        (EFFECTS[:2], {}, "one row for each"),
        (EFFECTS.rename({"add": "ad"}), {}, "Did you mean 'add'"),
        (EFFECTS.assign(sigma=-1), {}, "cannot be negative"),
        (EFFECTS, {"correlation": 1.2}, "positive definite"),
    ],
)
def test_refused(effects, options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.simulate_learning(WEIGHTS, effects, n_people=5, **options)
