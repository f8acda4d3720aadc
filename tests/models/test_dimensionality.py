"""The evidence on the number of factors."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.models.real import traits
from tests.support.plain_r import assert_same, plain_r

ITEMS = pd.DataFrame({"slope": np.linspace(0.8, 2, 8), "intercept": np.linspace(-2, 2, 8)})


def test_two_real_traits_are_two():
    data = traits().drop(columns="gender")
    found = pb.dimensionality(data, model="graded")
    assert list(found.tables["summary"][["verdict", "n_factors"]].iloc[0]) == ["several", 2]
    theirs = plain_r(
        """bic <- function(k) extract.mirt(mirt(y, k, verbose = FALSE), "BIC")
        list(eigen(cor(y))$values, sapply(1:2, bic))""",
        y=data,
    )
    # Residuals are scaled by the model's SDs, which are close to the sample's.
    assert_same(found.tables["summary"]["ratio"], theirs[0][0] / theirs[0][1], 0.03)
    assert_same(found.tables["models"]["bic"], theirs[1])
    [panel] = pb.plot_dimensionality(found).axes
    assert_same(panel.lines[0].get_ydata(), found.tables["eigenvalues"]["eigenvalue"])
    assert "several" in repr(found)


def test_the_limit_is_that_of_data_simulated_from_the_fit():
    data = pb.simulate_irt(ITEMS, 1000, seed=1)
    found = pb.dimensionality(data, model="Rasch", max_factors=1).tables
    assert found["summary"]["verdict"].item() == "one"
    items, second = pb.fit_irt(data).items(), []
    theta = np.linspace(-5, 5, 41)
    weights = np.exp(-(theta**2) / 2) / np.exp(-(theta**2) / 2).sum()
    for seed in range(100):
        sample = pb.simulate_irt(items, 1000, seed=seed)
        fit = pb.fit_irt(sample, fast=True, standard_errors=False)
        slope, intercept = fit.items()["estimate"].to_numpy().reshape(-1, 2).T
        p = 1 / (1 + np.exp(-np.outer(theta, slope) - intercept))
        reduced = sample.corr().to_numpy(copy=True)
        np.fill_diagonal(reduced, weights @ (p - weights @ p) ** 2 / sample.var(ddof=0))
        second.append(np.linalg.eigvalsh(reduced)[-2])
    row = found["eigenvalues"].iloc[1]
    assert_same(row[["expected", "limit"]], [np.mean(second), np.quantile(second, 0.95)], 0.015)


def test_a_slight_second_factor_in_a_large_sample_is_essentially_one():
    data = pb.simulate_irt(
        ITEMS.assign(intercept=0, factor=list("AB") * 4), 50_000, correlation=0.92, seed=1
    )
    summary = pb.dimensionality(data, max_factors=1, fast=True).tables["summary"]
    assert summary["verdict"].item() == "essentially one"


def test_too_few_items_get_the_reason():
    found = pb.dimensionality(traits().filter(regex="N|gender"), model="graded", group="gender")
    assert list(found.tables["summary"]["verdict"]) == ["unknown"] * 2
    assert "Fewer than 4 items" in repr(found)
    assert "no model of 2 or more factors" in found.record.notes[0]
    with pytest.raises(pb.DataError, match="max_factors"):
        pb.dimensionality(traits(), max_factors=0)


def test_a_study_of_one_factor_says_when_there_are_more():
    study = pb.invariance_study(traits(), group="gender", model="graded", fast=True)
    assert any("more than one factor in group 'female'" in note for note in study.record.notes)
