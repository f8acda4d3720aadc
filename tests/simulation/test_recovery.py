"""`recovery`."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.support.plain_r import assert_same, plain_r

ITEMS = pd.DataFrame(
    {"slope": [1, 1.2, 0.8, 1.5], "intercept": [0, 1, -1, 0.5]}, index=list("abcd")
)
WEIGHTS = pd.DataFrame({"add": [1, 0, 1, 1, 0, 1, 0, 1] * 2, "turn": [0, 1, 1, 0, 1, 1, 1, 0] * 2})
EFFECTS = pd.DataFrame({"alpha": [0.8, -0.4], "delta": [0.1, 0]}, index=["add", "turn"])


@pytest.fixture(scope="module")
def study():
    return pb.recovery(ITEMS, n=[400, 1600], replications=4, seed=2)


def test_bias_rmse_and_coverage_are_those_of_plain_r(study):
    streams = [np.random.SeedSequence(2, spawn_key=(0, r)) for r in range(1, 5)]
    samples = [pb.simulate_irt(ITEMS, 400, seed=np.random.default_rng(one)) for one in streams]
    expected = plain_r(
        """
        fits <- lapply(split(data, rep(1:4, each = 400)), mirt, verbose = FALSE, SE = TRUE)
        part <- function(k) sapply(fits, function(f) sapply(coef(f)[1:4], function(x) x[k, 1:2]))
        true <- c(t(items)); error <- part(1) - true
        covered <- part(2) <= true & true <= part(3)
        rmse <- sqrt(rowMeans(error^2))
        lapply(list(
          truth = true, bias = rowMeans(error), bias_mcse = apply(error, 1, sd) / 2, rmse = rmse,
          rmse_mcse = apply(error^2, 1, sd) / 2 / (2 * rmse), coverage = rowMeans(covered)
        ), unname)
        """,
        data=pd.concat(samples),
        items=ITEMS,
    )
    ours = study.tables["recovery"].query("n == 400")
    for name, values in expected.items():
        assert_same(ours[name], values)


def test_the_plot_shows_the_table(study, tmp_path):
    pb.save(study, tmp_path / "recovery.pyirt")
    figure = pb.plot_recovery(pb.load(tmp_path / "recovery.pyirt"))
    figure.savefig(tmp_path / "recovery.png")
    rows = study.tables["recovery"].query("n == 1600")
    labels = [label.get_text() for label in figure.axes[0].get_yticklabels()]
    rows = rows.set_axis(rows["parameter"] + " " + rows["term"]).loc[labels]
    for panel, measure in zip(figure.axes, ["bias", "rmse", "coverage"], strict=True):
        np.testing.assert_array_equal(panel.lines[-1].get_xdata(), rows[measure])


def test_rasch_items_recover_the_variance_and_no_slope():
    items = ITEMS[["intercept"]].assign(item_type="Rasch")
    table = pb.recovery(items, n=3000, ability_sd=1.5, replications=2, seed=1).tables["recovery"]
    assert list(table["parameter"]) == ["intercept"] * 4 + ["variance"]
    assert table["truth"].iloc[-1] == 2.25
    assert table["rmse"].max() < 0.4


def test_fits_that_do_not_converge_are_counted_and_left_out():
    study = pb.recovery(ITEMS, n=300, replications=2, seed=1, fit_options={"max_cycles": 2})
    assert study.tables["counts"][["n_not_converged", "n_used"]].to_numpy().tolist() == [[2, 0]]
    assert study.tables["recovery"].empty
    assert "2 of 2 fits did not converge" in repr(study)


def test_simulated_items_may_have_any_names():
    weights = WEIGHTS.set_axis(sorted(f"q{j + 1}" for j in range(len(WEIGHTS))))
    brief = {"chains": 1, "iter_warmup": 20, "iter_sampling": 20}
    study = pb.recovery(EFFECTS, weights=weights, n=50, replications=1, seed=1, fit_options=brief)
    assert study.tables["counts"]["n_refused"].item() == 0


def test_a_learning_model():
    study = pb.recovery(EFFECTS, weights=WEIGHTS, n=300, replications=2, seed=1)
    table = study.tables["recovery"]
    assert study.record.settings["model"] == "OSLM"
    assert table[["parameter", "term", "truth"]].to_numpy().tolist() == [
        ["intercept", "items", 0],
        ["alpha", "add", 0.8],
        ["alpha", "turn", -0.4],
        ["delta", "add", 0.1],
        ["delta", "turn", 0],
        ["ability_sd", "ability", 1],
    ]
    assert (table["coverage"] >= 0.5).all()
    options = {"weights": WEIGHTS, "n": 300, "replications": 2, "seed": 1}
    paper = pb.recovery(EFFECTS, as_published=True, **options).tables["recovery"]
    assert (paper["rmse"] < [0.25, 0.25, 0.05, 0.05]).all()
    rough = pb.recovery(EFFECTS, intercept=-1, residual_sd=0.5, **options).tables["recovery"]
    assert rough.set_index("parameter").loc[["intercept", "residual_sd"], "truth"].tolist() == [
        -1,
        0.5,
    ]


@pytest.mark.slow
def test_random_weights_have_their_own_truths_and_repeat():
    effects = pd.DataFrame({"eta": [0.5, -0.5], "sigma": [0.9, 0.7]}, index=["add", "turn"])
    short = {"chains": 1, "iter_warmup": 100, "iter_sampling": 100}
    options = {"n": 200, "replications": 1, "seed": 1, "correlation": 0.3, "ability_sd": 1.2}
    first, second = (
        pb.recovery(effects, weights=WEIGHTS, fit_options=short, **options).tables["replications"]
        for _ in range(2)
    )
    pd.testing.assert_frame_equal(first, second)
    assert list(first["parameter"]) == [
        "intercept",
        "mu",
        "mu",
        "sigma",
        "sigma",
        "correlation",
        "ability_sd",
    ]
    np.testing.assert_allclose(first["truth"], [0, 0.5, -0.5, 0.9, 0.7, 0.3, 1.2])


@pytest.mark.slow
def test_intervals_cover_at_their_level():
    table = pb.recovery(ITEMS, n=2000, replications=100, seed=1).tables["recovery"]
    assert table["coverage"].mean() == pytest.approx(0.95, abs=0.03)
    assert (table["bias"].abs() < 4 * table["bias_mcse"]).all()


@pytest.mark.filterwarnings("ignore::pyirt_bridge.PyirtWarning")
@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"truth": EFFECTS}, "need weights="),
        ({"weights": WEIGHTS}, "column of effects"),
        ({"correlation": 0.3}, "needs two or more factors"),
        ({"shuffle": True}, "only to a learning model"),
        ({"ability_sd": 2}, "Only Rasch"),
        ({"fit_options": {"model": "3PL"}}, "Unknown fit option 'model'"),
        ({"fit_options": {"nodes": 1}}, "No replication could be analysed.*nodes="),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(pb.DataError, match=message):
        pb.recovery(**{"truth": ITEMS, "n": 100, "replications": 1, "seed": 1} | changes)
