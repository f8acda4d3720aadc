"""The study on real data. Expected values are from a plain mirt 1.46.1 script."""

import pytest

import pyirt_bridge as pb


@pytest.fixture(scope="module")
def fims():
    return pb.load_dataset("fims")


@pytest.fixture(scope="module")
def study(fims):
    return pb.invariance_study(fims, group="sex", reference=1, by="country")


@pytest.fixture(scope="module")
def fast(fims):
    return pb.invariance_study(fims, group="sex", reference=1, by="country", fast=True)


def numbers(column, status):
    return {int(item.removeprefix("M1PTI")) for item in column.index[column == status]}


def test_anchors_and_flags(study):
    flags = study.flag_map()
    assert numbers(flags["Australia"], "anchor") == {11, 23, 17, 12, 14}
    assert numbers(flags["Australia"], "flagged") == {1, 2, 7, 19, 22}
    assert numbers(flags["Japan"], "flagged") == {18}
    assert flags["n_flagged"].sum() == 6


def test_partial_model(study):
    fit = study.fit(cohort="Australia")
    assert fit.fit_stats()["log_lik"].item() == pytest.approx(-30360.105, abs=1e-3)
    assert fit.groups().loc[1, ["mean", "variance"]].tolist() == pytest.approx(
        [0.187, 0.824], abs=1e-3
    )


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
