"""The test of local dependence."""

import numpy as np
import pytest

import pyirt_bridge as pb
from calibration.irt_samples import simulate
from tests.irt.derived import chances, estimates, jacobian, likelihoods, weights
from tests.support.plain_r import assert_same
from tests.support.simulated import NAMES, binary


def pairs_of(truth, seed=1):
    data = simulate(np.random.default_rng(seed), truth=truth).drop(columns="group")
    return pb.fit_irt(data, fast=True, standard_errors=False).local_dependence()


@pytest.mark.parametrize(
    "truth",
    [
        "a dependent pair among five",
        "a dependent pair, one item miskeyed",
        "a dependent pair, 30% missing",
    ],
)
def test_the_real_pair_alone_is_strong(truth):
    strong = pairs_of(truth).query("strong")
    assert strong[["item", "other_item"]].to_numpy().tolist() == [["q1", "q2"]]
    assert strong["residual_correlation"].item() > 0.2


@pytest.mark.parametrize("truth", ["five items", "one miskeyed", "routing"])
def test_no_pair_of_a_true_model_is(truth):
    table = pairs_of(truth)
    assert not table["strong"].any()
    assert table["statistic"].abs().max() < 4
    assert table["statistic"].isna().equals(table["reason"] != "")
    assert table["statistic"].isna().equals(table["n"] == 0)


def test_the_statistic_is_the_score_test_of_an_association_at_equal_ability():
    data = binary("A", n=800, missing=0.1)[NAMES]
    data["q2"] = data["q2"].mask(data.index % 4 == 0, data["q1"])
    fit = pb.fit_irt(data, fast=True, standard_errors=False)

    def log_liks(values):
        curves = [chances(item) for item in values[:-1].reshape(8, 2)]
        first, second = (data[[name]].to_numpy() - curves[k][1] for k, name in enumerate(NAMES[:2]))
        tilt = 1 + values[-1] * np.nan_to_num(first * second)
        return np.log(likelihoods(data, curves) * tilt @ weights())

    scores = jacobian(log_liks, np.append(estimates(fit), 0))
    left = scores[:, -1] - scores[:, :-1] @ np.linalg.lstsq(scores[:, :-1], scores[:, -1])[0]
    expected = left.sum() / np.sqrt(left @ left * 800 / (800 - 16))
    assert expected > 3
    # Ours is smaller where the rarer pair of answers falls short, which here it hardly can.
    assert_same(fit.local_dependence()["statistic"][0], expected, 0.02 * expected)
