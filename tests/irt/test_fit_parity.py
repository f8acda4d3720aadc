"""Each quantity of a fit against plain mirt."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import GUESSING_PRIOR, MIXED_TYPES, NAMES, binary, mixed

ANCHORS = ["q1", "q4", "q6"]
CASES = {
    "one group": (binary("A", n=400), dict.fromkeys(NAMES, "2PL"), None),
    "missing": (binary(n=200, missing=0.05), dict.fromkeys(NAMES, "2PL"), None),
    "three groups": (binary("ABC", n=250), dict.fromkeys(NAMES, "2PL"), None),
    "mixed types": (mixed(n=300), MIXED_TYPES, GUESSING_PRIOR),
}
THETA = [-2.5, 0.0, 1.25]


@pytest.fixture(scope="module", params=CASES)
def both(request):
    data, types, priors = CASES[request.param]
    options = {"group": "group", "invariance": ANCHORS} if data["group"].nunique() > 1 else {}
    # With missing answers plain mirt is wrong; test_gaps.py holds the default.
    options["as_published"] = request.param == "missing"
    fit = pb.fit_irt(data, items=NAMES, model=types, priors=priors, **options)
    script = f"""
        source(file.path(root, "tests", "irt", "plain_fit.R"))
        plain_fit(data[-1], factor(data$group), types$type, {"TRUE" if priors else "FALSE"})
    """
    return fit, plain_r(script, data=data, types=pd.DataFrame({"type": types.values()}))


def test_slopes_and_intercepts(both):
    fit, r = both
    items = fit.items()
    assert_same(items[["estimate", "conf_low", "conf_high"]], r["intervals"])
    # mirt prints the error of guessing on the logit scale; its difficulty form has the other.
    errors, classical = (np.array(r[name], dtype=float) for name in ("errors", "classical"))
    guessing = items["parameter"] == "guessing"
    assert_same(items["std_error"], np.where(guessing, classical[:, 1], errors))


def test_discriminations_and_difficulties(both):
    fit, r = both
    items, expected = fit.items(form="difficulty"), np.array(r["classical"], dtype=float)
    assert_same(items["estimate"], expected[:, 0])
    mended = (items["item_type"] == "gpcm") & (items["parameter"] == "difficulty_1")
    assert_same(items["std_error"][~mended], expected[~mended, 1])


def test_groups_and_criteria(both):
    fit, r = both
    stats = fit.fit_stats()[["log_lik", "n_parameters", "aic", "bic"]]
    assert_same(stats, r["statistics"])
    columns = ["mean", "variance", "mean_std_error", "variance_std_error"]
    assert_same(fit.groups()[columns], r["groups"])


def test_m2(both):
    fit, r = both
    table = fit.m2()
    first = table[["m2", "df", "p_value", "rmsea", "rmsea_low", "rmsea_high"]].iloc[0]
    assert_same([*first, *table["srmsr"]], r["m2"])
    # Steiger's RMSEA for several groups, from mirt's M2: each group has its share of the people.
    (m2, df), n = r["m2"][:2], fit.groups()["n"]
    expected = np.sqrt(max(m2 / df - 1, 0) / ((n.sum() - 1) / len(n)))
    assert_same(table["rmsea_adjusted"], [expected] * len(n))


@pytest.mark.parametrize("method", ["EAP", "MAP", "WLE", "ML"])
def test_scores(both, method):
    fit, r = both
    ours = fit.scores(method=method)[["estimate", "std_error"]].to_numpy()
    expected = np.array(r["scores"][method], dtype=float)
    infinite = np.isinf(ours[:, 0])
    assert infinite.any() == (method == "ML")
    # JSON has no infinity. mirt also gives some extreme patterns a large finite score instead.
    assert not (np.abs(expected[infinite, 0]) < 5).any()
    assert_same(ours[~infinite], expected[~infinite])


@pytest.mark.parametrize("both", ["missing"], indirect=True)
def test_wle_maximises_warms_likelihood_over_the_answered_items(both):
    fit, _ = both
    data, theta = CASES["missing"][0], np.linspace(-5, 5, 10_001)
    slope, intercept = fit.items().query("group == 'B'")["estimate"].to_numpy().reshape(8, 2).T
    p = 1 / (1 + np.exp(-np.outer(theta, slope) - intercept))
    answers = data.loc[data["group"] == "B", NAMES]
    log_lik = np.log(p) @ (answers == 1).T.to_numpy() + np.log(1 - p) @ (answers == 0).T.to_numpy()
    information = (slope**2 * p * (1 - p)) @ answers.notna().T.to_numpy()
    expected = theta[(log_lik + np.log(information) / 2).argmax(axis=0)]
    assert_same(fit.scores(answers.assign(group="B"), method="WLE")["estimate"], expected, 1e-3)


def test_sum_scores(both):
    fit, r = both
    assert_same(fit.sum_scores()[["sum_score", "estimate", "std_error", "n"]], r["sum_scores"])


def test_plausible_values(both):
    fit, r = both
    assert_same(fit.plausible_values(draws=2, seed=7).drop(columns="group"), r["plausible"])


def test_curves(both):
    fit, r = both
    assert_same(fit.curves(of="category", theta=THETA)["probability"], r["probability"])
    assert_same(fit.curves(of="item", theta=THETA)[["expected_score", "information"]], r["item"])
    test = fit.curves(theta=THETA)
    assert_same(test[["expected_score", "information"]], r["test"])
    assert_same(test["std_error"], np.array(r["test"])[:, 1] ** -0.5)


def test_item_fit(both):
    fit, r = both
    table = fit.item_fit()
    assert_same(table[["s_x2", "df", "rmsea", "p_value", "n_complete"]], r["s_x2"])
    assert_same(table[["outfit", "outfit_z", "infit", "infit_z"]], r["infit"])


def test_person_fit(both):
    fit, r = both
    assert_same(fit.person_fit()[["outfit", "outfit_z", "infit", "infit_z", "zh"]], r["person"])


def test_q3(both):
    fit, r = both
    assert_same(fit.local_dependence()["q3"], r["q3"])


def test_reliability(both):
    fit, r = both
    table = fit.reliability().pivot_table("estimate", "group", "coefficient")
    assert_same(table[["test", "marginal", "empirical"]], r["reliability"])
