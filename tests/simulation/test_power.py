"""`dif_power`."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.studies.simulation.matrices_stand_in import matrices_items
from pyirt_bridge.studies.simulation.true_items import true_items, with_bias

ITEMS = pd.DataFrame(
    {"slope": [1.0, 1.2, 1.4, 1.6, 1.1, 1.3], "intercept": [0, 1, -1, 0.5, 0, -0.5]},
    index=list("abcdef"),
)
DESIGN = {"biased": {"a": 1, "b": -0.4}, "group_difference": 0.4, "focal_share": 0.6, "seed": 5}
OPTIONS = {"n_anchors": 2, "fast": True}


@pytest.fixture(scope="module")
def study():
    with pytest.warns(pb.PyirtWarning, match="6 of 12 replications"):
        return pb.dif_power(ITEMS, n=[1200, 10], bias=[1.2, 0], replications=3, **DESIGN, **OPTIONS)


def test_a_replication_is_the_invariance_study_of_its_sample(study):
    focal = ITEMS.assign(intercept=ITEMS["intercept"] - ITEMS["slope"] * [1.2, -0.48, 0, 0, 0, 0])
    both = pd.concat([ITEMS.assign(group="reference"), focal.assign(group="focal")])
    rng = np.random.default_rng(np.random.SeedSequence(5, spawn_key=(0, 2)))
    data = pb.simulate_irt(both, {"reference": 480, "focal": 720}, mean={"focal": 0.4}, seed=rng)
    flags = pb.invariance_study(data, group="group", reference="reference", **OPTIONS).tables[
        "flags"
    ]
    ours = study.tables["replications"].query("n == 1200 and bias == 1.2 and replication == 2")
    assert list(ours["status"]) == list(flags["status"])
    assert {"flagged", "anchor"} <= set(ours["status"])


def test_rates_and_their_errors_are_over_replications(study):
    rows = study.tables["replications"].query("n == 1200 and bias == 1.2")
    flagged = rows["status"].eq("flagged").to_numpy().reshape(3, 6)
    found = study.tables["power"].iloc[0]
    for name, each in {
        "power": flagged[:, :2].mean(axis=1),
        "false_flag_rate": flagged[:, 2:].mean(axis=1),
        "all_found": flagged[:, :2].all(axis=1),
        "any_false_flag": flagged[:, 2:].any(axis=1),
    }.items():
        assert found[name] == pytest.approx(each.mean())
        assert found[f"{name}_mcse"] == pytest.approx(each.std(ddof=1) / np.sqrt(3))
    np.testing.assert_allclose(study.tables["items"]["flag_rate"][:6], flagged.mean(axis=0))
    assert flagged[:, 0].all()


def test_without_bias_there_is_no_power_and_every_item_is_clean(study):
    row = study.tables["power"].query("n == 1200 and bias == 0").iloc[0]
    assert np.isnan(row["power"])
    assert row["false_flag_rate"] < 0.1
    assert not study.tables["items"].query("bias == 0")["biased"].any()


def test_refused_replications_are_counted(study):
    table = study.tables["power"].query("n == 10")
    assert table[["replications", "n_refused", "n_used"]].to_numpy().tolist() == [[3, 3, 0]] * 2
    assert table["power"].isna().all()
    assert "6 of 12 replications were refused" in repr(study)


def test_the_plot_shows_the_table(study, tmp_path):
    pb.save(study, tmp_path / "power.pyirt")
    figure = pb.plot_power(pb.load(tmp_path / "power.pyirt"), x="bias")
    figure.savefig(tmp_path / "power.png")
    rows = study.tables["power"].query("n == 1200").sort_values("bias")
    for panel, rate in zip(figure.axes, ["power", "false_flag_rate"], strict=True):
        np.testing.assert_array_equal(panel.lines[0].get_xydata(), rows[["bias", rate]])


def test_the_documented_design_is_the_stand_ins_2011_cohort():
    biased = with_bias(true_items(matrices_items()), {"item23": 0.3, "item29": -0.3}, 0.8)
    men = true_items(matrices_items(2011).query("group == 'M'"))
    pd.testing.assert_frame_equal(biased, men)


@pytest.mark.parametrize(
    ("item_type", "intercepts"),
    [("graded", lambda a, b: -a * b), ("gpcm", lambda a, b: -a * b.cumsum())],
)
def test_bias_moves_every_difficulty_of_an_ordinal_item(item_type, intercepts):
    difficulties = np.array([-1, 0.5])
    first, second = intercepts(1.5, difficulties)
    item = {"item_type": item_type, "slope": 1.5, "intercept_1": first, "intercept_2": second}
    values = with_bias(true_items(pd.DataFrame([item, item])), {1: 0.3}, 0.8)["estimate"]
    np.testing.assert_allclose(
        values, [1.5, first, second, 1.2, *intercepts(1.2, difficulties + 0.3)]
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"biased": ["z"]}, "Unknown item 'z'"),
        ({"biased": []}, "names no item"),
        ({"n": [500, 500]}, "different ones"),
        ({"n": 1}, "leaves a group empty"),
        ({"slope_ratio": 0}, "slope_ratio="),
        ({"focal_share": 1}, "focal_share="),
        ({"anchors": ["c"], "n_anchors": 2}, "leave out n_anchors="),
        ({"items": ITEMS.assign(slope=1.0, item_type="Rasch"), "slope_ratio": 0.8}, "Rasch"),
        ({"items": ITEMS.drop(columns="intercept")}, "needs 'slope', 'intercept'"),
    ],
)
def test_bad_input(changes, message):
    with pytest.raises(pb.DataError, match=message):
        pb.dif_power(**{"items": ITEMS, "n": 500, "biased": "a", "seed": 1} | changes)


@pytest.mark.slow
def test_with_known_anchors_clean_items_are_flagged_at_the_nominal_rate():
    options = {"anchors": ["c", "d"], "step2_correction": "none", "always_test_items": True}
    study = pb.dif_power(ITEMS, n=1500, bias=0.8, replications=100, fast=True, **DESIGN, **options)
    rates = study.tables["items"].set_index("item")["flag_rate"]
    # Three binomial standard errors of 200 tests.
    assert rates[["e", "f"]].mean() == pytest.approx(0.05, abs=0.046)
    assert rates["a"] > 0.9
