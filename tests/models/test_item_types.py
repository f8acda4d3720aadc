"""Rating scale, partial credit, nominal and 1PL items, and equality by parameter."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.models.real import reading, science, traits
from tests.support.plain_r import assert_same, plain_r


@pytest.mark.parametrize("model", ["graded", "gpcm", "PCM", "RSM"])
def test_a_threshold_is_where_the_next_category_takes_over(model):
    fit = pb.fit_irt(science(), model=model)
    rows = fit.thresholds().query("item == 'Work'")
    assert list(rows["category"]) == [2, 3, 4]
    curves = fit.curves(of="category", theta=rows["estimate"]).query("item == 'Work'")
    p = curves["probability"].to_numpy().reshape(4, 3)
    if model == "graded":
        assert_same(np.diag(p.cumsum(axis=0)), [0.5] * 3)
    else:
        assert_same(np.diag(p), np.diag(p[1:]))
    assert "Thresholds" in repr(fit)
    if model != "RSM":
        classical = fit.items(form="difficulty").query("item == 'Work'")[1:]
        assert_same(rows[["estimate", "std_error"]], classical[["estimate", "std_error"]], 1e-5)


def test_partial_credit_items_may_have_two_categories():
    data = pb.load_dataset("reading").filter(like="R088")
    fit = pb.fit_irt(data, model="PCM")
    theirs = plain_r(
        """fit <- mirt(data, 1, "Rasch", verbose = FALSE)
        list(logLik(fit), unclass(summary(fit, verbose = FALSE)$rotF))""",
        data=data,
    )
    assert_same(fit.fit_stats()["log_lik"], theirs[0])
    assert_same(fit.loadings()["estimate"], theirs[1])
    assert_same(
        fit.items(form="difficulty").query("estimate != 1")["estimate"],
        fit.thresholds()["estimate"],
    )


def test_an_rsms_items_share_their_steps_in_every_group():
    """The groups' own fits are the second derivation."""
    data = traits().filter(regex="N|gender")
    options = {"model": "RSM", "tolerance": 1e-6, "theta_range": (-10, 10)}
    fit = pb.fit_irt(data, group="gender", **options)
    own = [pb.fit_irt(rows.drop(columns="gender"), **options) for _, rows in data.groupby("gender")]
    columns = ["log_lik", "n_parameters"]
    assert_same(fit.fit_stats()[columns], sum(one.fit_stats()[columns] for one in own), 1e-4)
    assert_same(
        fit.thresholds()["estimate"], pd.concat(f.thresholds() for f in own)["estimate"], 1e-3
    )


@pytest.mark.parametrize("model", ["1PL", "RSM"])
def test_dif_leaves_what_the_items_share_as_it_is(model):
    data, group = (reading(), "sex") if model == "1PL" else (traits(), "gender")
    options = {"model": model, "group": group, "as_published": True, "tolerance": 1e-6}
    items = list(data.columns[:-1])
    full = pb.fit_irt(data, invariance="full", **options)
    freed = pb.fit_irt(data, invariance=items[1:], **options)
    expected = pb.compare({"full": full, "freed": freed}).iloc[1]
    assert expected["df"] == 1
    for fit in (full, freed):
        found = pb.dif(fit, items=items[0])
        assert_same(found[["statistic", "df"]], expected[["statistic", "df"]], 1e-3)
    wald = pb.dif(freed, test="wald")["statistic"].item()
    assert wald == pytest.approx(expected["statistic"], rel=0.05)


def test_each_type_is_tested_against_the_one_inside_it():
    fits = {name: pb.fit_irt(science(), model=name) for name in ("RSM", "PCM", "gpcm", "nominal")}
    table = pb.compare(fits)
    assert list(table["against"]) == ["", "RSM", "PCM", "gpcm"]
    assert_same(table["df"], [np.nan, 6, 3, 8])


def test_a_metric_fit_tests_slopes_and_gives_no_common_scale():
    options = {"group": "sex", "tolerance": 1e-6, "standard_errors": False}
    metric = pb.fit_irt(reading(), invariance="metric", **options)
    assert "metric invariance" in repr(metric)
    freed = pb.fit_irt(reading(), invariance={"R040Q03A:R216Q04": "slope"}, **options)
    expected = pb.compare({"metric": metric, "freed": freed}).iloc[1][["statistic", "df"]]
    found = pb.dif(metric, items="R040Q02", parameters="slope")
    assert_same(found[["statistic", "df"]], expected, 1e-3)
    for call in (metric.scores, lambda: pb.dif(metric)):
        with pytest.raises(pb.DataError, match="no common scale"):
            call()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"invariance": "metric", "model": "Rasch"}, "no slope to hold equal"),
        ({"invariance": {"R110*": "slop"}}, "Did you mean 'slope'"),
        ({"invariance": {"R110*": "guessing"}}, "no estimated guessing of item 'R110Q01'"),
        ({"invariance": "scalar"}, "Choose from 'configural', 'metric', 'full'"),
        ({"guessing": 1.5}, "between 0 and 1"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.fit_irt(reading(), group="sex", **options)


@pytest.mark.parametrize("model", ["RSM", "PCM", "nominal"])
def test_simulated_answers_have_the_shares_of_mirts_curves(model):
    fit, theta = pb.fit_irt(science(), model=model), np.linspace(-5, 5, 41)
    data = pb.simulate_irt(fit.items(), 50_000, seed=1)
    curves = fit.curves(of="category", theta=theta).query("item == 'Work'")["probability"]
    weights = np.exp(-(theta**2) / 2)
    expected = curves.to_numpy().reshape(4, -1) @ weights / weights.sum()
    assert_same(data["Work"].value_counts(normalize=True).sort_index(), expected, 0.007)
