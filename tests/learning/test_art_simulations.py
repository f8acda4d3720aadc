"""Samples simulated from the ART design and the paper's Table 2. `pytest -s` prints the figures."""

from functools import partial

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines.tasks import concurrently

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::pyirt_bridge.PyirtWarning")]

WEIGHTS, EFFECTS = pb.load_dataset("art_weights"), pb.load_dataset("art_effects")
RANDOM, N = ["AS", "Distortion"], 765
TRUTH = np.concatenate([EFFECTS["alpha"], EFFECTS["delta"]])


@pytest.fixture(scope="module")
def study():
    data = pb.simulate_learning(WEIGHTS, EFFECTS, n_people=N, seed=1)
    return pb.learning_study(data, WEIGHTS, random=RANDOM, as_published=True, seed=1)


@pytest.mark.parametrize("as_published", [True, False])
def test_all_five_models_converge_by_default(study, as_published):
    if not as_published:
        data = pb.simulate_learning(WEIGHTS, EFFECTS, n_people=N, residual_sd=0.25, seed=1)
        study = pb.learning_study(data, WEIGHTS, random=RANDOM, seed=1)
    table = study.tables["diagnostics"]
    print(table.to_string(), *study.record.notes, sep="\n")
    assert len(table) == 5
    assert table["converged"].all()
    assert table["max_rhat"].max() <= 1.01
    assert table["min_ess_bulk"].min() >= 400
    assert table["max_rhat_correlation"].max() <= 1.05
    assert table["min_ess_bulk_correlation"].min() >= 100


def test_the_comparison_has_the_pattern_of_table_1(study):
    """The sample is not the paper's, so the bands are wide around its printed values."""
    table = study.tables["comparison"].set_index("model")
    gain = table["elpd_waic"] - table.loc["LLTM", "elpd_waic"]
    print(table.assign(gain=gain).T.to_string())
    assert table.loc[["LLTM", "OSLM"], "p_waic"].between(630, 690).all()  # 647, 654
    assert table.loc[["RWLLTM", "RWOSLM_const"], "p_waic"].between(800, 1100).all()  # 1,052, 848
    assert table.loc["RWOSLM_const", "p_waic"] < table.loc["RWOSLM", "p_waic"] < 1200  # 1,061
    assert abs(gain["RWLLTM"]) < 30  # 9
    assert 430 < gain["OSLM"] < 680  # 475
    assert (gain[["RWOSLM_const", "RWOSLM"]] - gain["OSLM"]).between(5, 90).all()  # 13, 19
    replicated = table["or_replicated"]
    assert replicated[["LLTM", "RWLLTM"]].between(1000, 1180).all()  # 1,060, 1,064
    with_practice = replicated[["OSLM", "RWOSLM_const", "RWOSLM"]]
    assert (with_practice - replicated["LLTM"]).between(30, 80).all()  # 58, 59, 52
    assert table["or_replicated_sd"].between(22, 38).all()  # 26 to 30


def test_leaving_people_out_finds_the_model_that_made_the_data(study):
    names = ["LLTM", "OSLM", "RWOSLM_const", "RWOSLM"]
    table = pb.compare({name: study.fits[name] for name in names}, unit="person").set_index("model")
    print(table.T.to_string())
    assert table["elpd_loo"].idxmax() in ("RWOSLM_const", "RWOSLM")
    assert table.loc["OSLM", "elpd_diff"] < -2 * table.loc["OSLM", "se_diff"]
    assert table["integration_error"].max() < 1
    # With people integrated out, the penalty counts only the effects.
    assert table.loc[["LLTM", "OSLM"], "p_loo"].to_list() == pytest.approx([8, 16], abs=1.5)


def covers(table, truth):
    return ((table["conf_low"] < truth) & (truth < table["conf_high"])).to_numpy()


def assert_about_95_percent(name, covered):
    """Three binomial standard errors; one and a half times that, as a sample's rows are related."""
    print(f"{name}: {covered.sum()} of {covered.size} intervals cover ({covered.mean():.1%})")
    assert covered.mean() == pytest.approx(0.95, abs=4.5 * np.sqrt(0.95 * 0.05 / covered.size))


def test_oslm_intervals_cover_the_truth():
    def replicate(seed):
        data = pb.simulate_learning(WEIGHTS, EFFECTS.assign(sigma=0), n_people=N, seed=seed)
        return covers(pb.fit_learning(data, WEIGHTS, chains=1, seed=seed).summary()[1:17], TRUTH)

    covered = np.array(concurrently(partial(replicate, seed) for seed in range(100)))
    assert_about_95_percent("OSLM alpha", covered[:, :8])
    assert_about_95_percent("OSLM delta", covered[:, 8:])


@pytest.fixture(scope="module")
def replications():
    """One measure goes with ability alone, at r = .5; another with A/S practice alone, at .4."""

    def replicate(seed):
        rng = np.random.default_rng(seed)
        theta, learning, one, other = rng.normal(size=(4, N))
        own = EFFECTS.loc["AS", "delta"] + EFFECTS.loc["AS", "sigma"] * learning
        persons = pd.DataFrame({"theta": theta, "AS": own})
        data = pb.simulate_learning(WEIGHTS, EFFECTS, n_people=N, persons=persons, seed=rng)
        measures = pd.DataFrame(
            {
                "ability": 0.5 * theta + 0.75**0.5 * one,
                "planted": 0.4 * learning + 0.84**0.5 * other,
            }
        )
        short = {"chains": 1, "iter_warmup": 120, "iter_sampling": 300, "seed": seed}
        fit = pb.fit_learning(data, WEIGHTS, model="RWOSLM", random=RANDOM, **short)
        return fit.summary(), fit.correlations(measures)

    return concurrently(partial(replicate, seed) for seed in range(1000, 1030))


def test_rwoslm_intervals_cover_the_truth(replications):
    truth = np.append(TRUTH, EFFECTS.loc[RANDOM, "sigma"])
    covered = np.array([covers(summary[1:19], truth) for summary, _ in replications])
    assert_about_95_percent("RWOSLM_const alpha", covered[:, :8])
    assert_about_95_percent("RWOSLM_const delta and mu", covered[:, 8:16])
    assert_about_95_percent("RWOSLM_const sigma", covered[:, 16:])


def test_the_model_based_association_finds_what_is_there_and_no_more(replications):
    table = pd.concat([correlations for _, correlations in replications]).fillna({"component": ""})
    rows = table.assign(zero=covers(table, 0), significant=table["p_value"] < 0.05)
    means = rows.groupby(["measure", "component"])[["r", "significant", "estimate", "zero"]].mean()
    print(means.to_string())
    unrelated = rows.query("measure == 'ability' and parameter == 'delta'")
    assert_about_95_percent("zero association", unrelated["zero"].to_numpy())
    assert means.loc[("ability", "AS"), "significant"] > 0.6  # the paper's method, misled
    assert means.loc[("ability", ""), "estimate"] == pytest.approx(0.5, abs=0.02)
    assert means.loc[("planted", "AS"), "estimate"] == pytest.approx(0.4, abs=0.05)
    assert means.loc[("planted", "AS"), "zero"] < 0.1
