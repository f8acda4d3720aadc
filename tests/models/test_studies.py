"""The invariance study, its script and the simulation studies, with the wider models."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.models.real import PASSAGES, TRAITS, reading, traits
from tests.output.test_export_mirt import run_exports
from tests.support.plain_r import assert_same

TESTLETS = {"a": "0:2", "b": "3:5"}
ITEMS = pd.DataFrame({"slope": np.linspace(1.8, 1.2, 8), "intercept": [0.5, -0.5] * 4})
IN_TESTLETS = ITEMS.assign(testlet=[*"aaabbb", None, None], testlet_slope=[1.2] * 6 + [None] * 2)
IN_FACTORS = ITEMS.assign(factor=list("AAAABBBB"))
ROUGH = {"nodes": 15, "theta_range": (-5, 5), "tolerance": 1e-2, "always_test_items": True}


def biased(items, **options):
    """Item 4 is harder for group B, which is also abler."""
    focal = items.assign(intercept=items["intercept"] - 0.9 * (items.index == 4))
    both = pd.concat([items.assign(group="A"), focal.assign(group="B")])
    return pb.simulate_irt(both, {"A": 700, "B": 700}, mean={"B": 0.4}, seed=1, **options)


STUDIES = {
    "testlets": lambda: (biased(IN_TESTLETS), {"testlets": TESTLETS, "n_anchors": 3} | ROUGH),
    "factors": lambda: (
        biased(IN_FACTORS, correlation=0.4),
        {"factors": {"A": "0:3", "B": "4:7"}, "n_anchors": 2} | ROUGH,
    ),
    "1PL": lambda: (biased(ITEMS.assign(slope=1.5)), {"model": "1PL"}),
    "RSM": lambda: (
        traits().rename(columns={"gender": "group"}),
        {"model": "RSM", "n_anchors": 2, "always_test_items": True},
    ),
}
FITS = {
    "testlets": lambda: pb.fit_irt(
        reading(), group="sex", invariance="full", testlets=PASSAGES, tolerance=0.05, nodes=11
    ),
    "exploratory": lambda: pb.fit_irt(
        traits().iloc[:, :6], model="graded", factors=2, tolerance=0.05, standard_errors=False
    ),
    "metric": lambda: pb.fit_irt(
        traits(),
        model="graded",
        group="gender",
        invariance="metric",
        factors=TRAITS,
        tolerance=0.05,
        nodes=11,
    ),
    "nominal": lambda: pb.fit_irt(traits().iloc[:, :6], model="nominal", tolerance=0.05),
    "RSM": lambda: pb.fit_irt(traits(), model="RSM", group="gender", invariance="N*"),
    "guessing": lambda: pb.fit_irt(reading(), model="1PL", group="sex", guessing=0.1),
}


def with_scripts(makers, folder):
    with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
        ours = [make() for make in makers.values()]
    return dict(zip(makers, zip(ours, run_exports(ours, folder), strict=True), strict=True))


@cache
def studied(name, fast=True):
    data, options = STUDIES[name]()
    with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
        return pb.invariance_study(data, group="group", fast=fast, **options)


@pytest.mark.slow
def test_a_script_repeats_each_kind_of_fit(tmp_path):
    for name, (fit, theirs) in with_scripts(FITS, tmp_path).items():
        criteria = theirs["criteria"][0]
        assert_same(
            fit.fit_stats()[["log_lik", "n_parameters"]], [criteria["logLik"], criteria["nest"]]
        )
        assert_same(fit.m2()["m2"][0], theirs["m2"][0]["M2"])
        if name == "testlets":
            assert_same(
                fit.scores().query("factor == 'G'")["estimate"], np.array(theirs["scores"])[:, 0]
            )


@pytest.mark.parametrize(
    "name",
    [one if one == "1PL" else pytest.param(one, marks=pytest.mark.slow) for one in STUDIES],
)
def test_a_script_repeats_each_kind_of_study(name, tmp_path):
    study = studied(name, fast=False)
    theirs = run_exports([study], tmp_path)[0]["all"]
    tests = study.tables["dif"]
    assert_same(
        tests["statistic"], [row["statistic"] for row in theirs["step_1"] + theirs["step_2"]]
    )
    anchors = study.tables["anchors"].query("anchor")["item"].astype(str)
    assert {row["label"] for row in theirs["anchors"]} == set(anchors)
    assert_same(
        study.tables["invariance_test"]["statistic"], theirs["invariance_test"][0]["statistic"]
    )


@pytest.mark.parametrize("name", ["testlets", "factors", "1PL"])
def test_the_study_finds_the_biased_item_and_the_true_mean(name, tmp_path):
    study = studied(name)
    tables = study.tables
    assert list(tables["flags"].query("status == 'flagged'")["item"]) == [4]
    assert list(tables["contrasts"]["favours"]) == ["A"]
    focal = tables["impact"].query("model == 'partial' and not reference")
    assert len(focal) == len(tables["link"]) == 1 + (name == "factors")
    assert (focal["mean_low"] < 0.4).all()
    assert (focal["mean_high"] > 0.4).all()
    assert_same(tables["link"]["mean"], focal["mean"], 0.1)
    assert "1 of 8 items works differently" in pb.report(study, tmp_path / "a.html").read_text()


def test_each_factor_has_its_own_anchors():
    study = studied("factors")
    anchors = study.tables["anchors"]["anchor"].to_numpy().reshape(2, 4)
    assert list(anchors.sum(axis=1)) == [2, 2]
    assert set(study.tables["dimensionality"]["verdict"]) == {"several"}
    impact = pb.anchor_sensitivity(study, n_anchors=1, fast=True).tables["impact"]
    assert list(impact["factor"]) == ["A", "B"] * 6
    assert list(impact["n_anchors"][::2]) == [4, 3, 3, 3, 3, 2]


def test_recovery_and_power_fit_the_true_model():
    options = {"n": 1500, "replications": 2, "seed": 1}
    found = pb.recovery(IN_FACTORS, correlation=0.5, fit_options={"fast": True}, **options)
    row = found.tables["recovery"].set_index(["parameter", "term"]).loc["correlation", "A, B"]
    assert (row["truth"], abs(row["bias"]) < 0.06) == (0.5, True)
    power = pb.dif_power(IN_TESTLETS, biased=[7], bias=1, fast=True, n_anchors=3, **options)
    assert list(power.tables["power"][["n_used", "power"]].iloc[0]) == [2, 1]
