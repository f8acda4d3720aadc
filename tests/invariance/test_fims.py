"""The study on real data. Expected values are from a plain mirt script."""

import numpy as np
import pytest

import pyirt_bridge as pb
from tests.support.plain_r import assert_same, plain_r


@pytest.fixture(scope="module")
def fims():
    return pb.load_dataset("fims")


@pytest.fixture(scope="module")
def study(fims):
    return pb.invariance_study(fims, group="sex", reference=1, by="country")


@pytest.fixture(scope="module")
def fast(fims):
    return pb.invariance_study(fims, group="sex", reference=1, by="country", fast=True)


@pytest.mark.parametrize("country", ["Australia", "Japan"])
def test_anchors_flags_and_the_partial_model(fims, study, country):
    script = """
        source(file.path(root, "benchmarks", "baselines", "plain_study.R"))
        plain_study(data[startsWith(names(data), "M1")], factor(data$sex))
    """
    r = plain_r(script, data=fims[fims["country"] == country])
    status, fit = study.flag_map()[country], study.fit(cohort=country)
    assert set(status.index[status == "anchor"]) == set(r["anchors"])
    assert list(status.index[status == "flagged"]) == np.atleast_1d(r["flagged"]).tolist() != []
    assert_same(fit.fit_stats()["log_lik"], r["models"]["partial"]["fit"][0]["logLik"])
    groups = [group["GroupPars"][0] for group in r["coefficients"]["partial"]]
    assert_same(fit.groups()[["mean", "variance"]], groups)


def test_fast_differs_by_stopping_error_alone(study, fast):
    assert fast.flag_map().equals(study.flag_map())
    assert (fast.tables["diagnostics"]["cycles"] <= 2).all()
    for table, column, tolerance in [
        ("items", "estimate", 0.01),
        ("impact", "mean", 0.01),
        ("impact", "variance", 0.01),
        ("dif", "statistic", 0.05),
        ("invariance_test", "statistic", 0.05),
    ]:
        gap = fast.tables[table][column] - study.tables[table][column]
        assert gap.abs().max() < tolerance, (table, column)


def test_countries_cannot_be_linked(fims):
    with pytest.raises(pb.DataError, match=r"No item qualifies as an anchor.*anchors="):
        pb.invariance_study(fims.drop(columns="sex"), group="country", fast=True)
