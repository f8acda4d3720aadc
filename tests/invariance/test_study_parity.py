"""Every table of the study against a plain R script."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import NAMES, binary

CASES = {
    "complete": (binary, {}, "2PL"),
    "missing": (binary, {"missing": 0.15}, "2PL"),
    "three groups": (binary, {"groups": "ABC", "n": 300}, "2PL"),
    "Rasch": (binary, {}, "Rasch"),
}
M2 = ["m2", "df", "p_value", "rmsea", "rmsea_low", "rmsea_high"]


@pytest.fixture(scope="module", params=CASES)
def both(request):
    make, options, model = CASES[request.param]
    data = make(**options)
    script = f"""
        source(file.path(root, "benchmarks", "baselines", "plain_study.R"))
        plain_study(data[-1], factor(data$group), "{model}")
    """
    # With missing answers plain mirt is wrong.
    study = pb.invariance_study(data, group="group", model=model, as_published="missing" in options)
    return study.tables, plain_r(script, data=data)


def test_configural_fit(both):
    tables, r = both
    assert_same(tables["configural_fit"][[*M2, "srmsr"]], [group["m2"] for group in r["alone"]])
    empirical = tables["reliability"].query("coefficient == 'empirical'")
    assert_same(empirical["estimate"], [group["empirical"] for group in r["alone"]])


def test_full_invariance(both):
    tables, r = both
    expected = pd.DataFrame(r["invariance"])[["X2", "df", "p"]]
    assert_same(tables["invariance_test"][["statistic", "df", "p_value"]], expected)


def test_both_sweeps(both):
    tables, r = both
    first, second = (tables["dif"][tables["dif"]["step"] == step] for step in (1, 2))
    columns = ["statistic", "df", "p_value", "p_adjusted"]
    assert_same(first[columns[:3]], pd.DataFrame(r["step1"])[["X2", "df", "p"]])
    assert_same(second[columns], pd.DataFrame(r["step2"])[["X2", "df", "p", "adj_p"]])
    assert set(first["item"][first["anchor"]]) == set(r["anchors"])
    assert second["item"][second["flagged"]].tolist() == r["flagged"]
    assert "q2" in r["flagged"]


def test_models(both):
    tables, r = both
    assert tables["models"]["model"].unique().tolist() == list(r["models"])
    for name, expected in r["models"].items():
        ours = tables["models"][tables["models"]["model"] == name]
        fit = pd.DataFrame(expected["fit"])[["logLik", "AIC", "BIC"]]
        assert_same(ours[["log_lik", "aic", "bic"]].iloc[0], fit)
        assert_same([*ours[M2].iloc[0], *ours["srmsr"]], expected["m2"])


def test_impact_and_items(both):
    tables, r = both
    for name, groups in r["coefficients"].items():
        ours = tables["impact"][tables["impact"]["model"] == name]
        expected = np.array([group["GroupPars"] for group in groups], dtype=float)
        assert_same(ours[["mean", "mean_low", "mean_high"]], expected[:, :, 0])
        assert_same(ours[["variance", "variance_low", "variance_high"]], expected[:, :, 1])
        assert_same(ours["standardized_mean"], expected[:, 0, 0] / np.sqrt(expected[0, 0, 1]))
    items = np.array([[g[name] for name in NAMES] for g in r["coefficients"]["partial"]], float)
    assert_same(
        tables["items"][["estimate", "conf_low", "conf_high"]], items[..., :2].swapaxes(2, 3)
    )


def test_information(both):
    tables, r = both
    table = tables["information"]
    assert_same(table["information"], r["information"])
    assert_same(table["std_error"], np.array(r["information"]) ** -0.5)
    assert_same(table["expected_score"], r["expected"])
    for _, rows in table.groupby("group"):
        best = rows.loc[rows["information"].idxmax()]
        assert best["peak_information"] >= best["information"]
        assert abs(best["peak_theta"] - best["theta"]) < 1


def test_contrasts(both):
    tables, r = both
    contrasts = tables["contrasts"]
    planted = contrasts[contrasts["item"] == "q2"]
    assert planted["favours"].tolist() == planted["group"].tolist() == list("BC")[: len(planted)]
    if r["sizes"]:
        flagged = np.isin(NAMES, r["flagged"])
        columns = ["signed_difference", "unsigned_difference"]
        assert_same(contrasts[columns], pd.DataFrame(r["sizes"]["item"])[["sDIF", "uDIF"]][flagged])
        whole = pd.DataFrame(r["sizes"]["test"])[["sDRF", "uDRF"]]
        assert_same(tables["test_contrasts"][columns], whole)
