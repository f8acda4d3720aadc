from itertools import combinations

import numpy as np
import pytest

import pyirt_bridge as pb
from tests.learning.support import EFFECTS, ITEMS, SHORT, WEIGHTS, quietly


def odds_ratio(x, y):
    cells = np.array([np.sum((x == a) & (y == b), axis=-1) for a in (0, 1) for b in (0, 1)], float)
    cells += 0.5 * (cells.min(axis=0) == 0)
    return cells[0] * cells[3] / (cells[1] * cells[2])


def test_against_a_second_replication(short_fits, form_data):
    fit, values = short_fits["RWOSLM"], form_data[ITEMS].to_numpy()
    pairs, check = fit.ppc_pairs(), fit.ppc().iloc[0]
    assert list(zip(pairs["item"], pairs["other_item"], strict=True)) == list(
        combinations(ITEMS, 2)
    )
    observed = [odds_ratio(x, y) for x, y in combinations(values.T, 2)]
    np.testing.assert_allclose(pairs["or_observed"], observed)
    assert check["or_observed"] == pytest.approx(sum(observed))

    # Each response is repeated with the chance that is its likelihood, and else reversed.
    likelihood, seen = np.exp(fit.log_lik().to_numpy()), ~np.isnan(values)
    same = np.random.default_rng(1).random(likelihood.shape) < likelihood
    replicas = np.full((len(same), *values.shape), np.nan)
    replicas[:, seen] = np.where(same, values[seen], 1 - values[seen])
    ratios = np.array([odds_ratio(x, y) for x, y in combinations(replicas.transpose(2, 0, 1), 2)])
    error = np.sqrt(2 / len(same))
    assert (np.abs(pairs["or_replicated"] - ratios.mean(1)) < 4.5 * error * ratios.std(1)).all()
    sums = ratios.sum(axis=0)
    assert check["or_replicated"] == pytest.approx(sums.mean(), abs=4 * error * sums.std())
    assert check["or_replicated_sd"] == pytest.approx(sums.std(), rel=0.25)
    assert check["p_post"] == pytest.approx(np.mean(sums >= sum(observed)), abs=2 * error)
    assert fit.ppc_draws()["or_replicated"].mean() == pytest.approx(check["or_replicated"])


def test_finds_a_dependent_pair_and_skips_one_never_seen_together(programs):
    data = pb.simulate_learning(WEIGHTS, EFFECTS.assign(sigma=0), n_people=300, seed=2)
    data["q7"] = data["q6"]  # leaves two cells empty
    data = data.assign(q1=data["q1"][:150], q2=data["q2"][150:])
    fit = quietly(pb.fit_learning, data, WEIGHTS, seed=1, **SHORT)
    pairs = fit.ppc_pairs().set_index(["item", "other_item"])
    assert ("q1", "q2") not in pairs.index
    assert pairs.loc[("q1", "q3"), "n"] == 150
    assert pairs["or_observed"].idxmax() == ("q6", "q7")
    assert pairs["or_observed"].max() == pytest.approx(odds_ratio(*data[["q6", "q7"]].to_numpy().T))
    assert pairs.loc[("q6", "q7"), "p_post"] == fit.ppc()["p_post"].item() == 0
