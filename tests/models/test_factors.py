"""The tables of fits with several factors: against plain mirt, or a second derivation."""

import itertools
import re
import warnings
import zlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from calibration.irt_samples import simulate
from pyirt_bridge.irt.estimation.boundary import boundary_problems
from pyirt_bridge.irt.model.controls import Controls
from tests.models.real import IN_R, PASSAGES, TRAITS, reading, tables, traits
from tests.support.plain_r import assert_same, plain_r

_Z, _W = np.polynomial.hermite_e.hermegauss(41)
_W = _W / _W.sum()


def rated(**options):
    return pb.fit_irt(traits().drop(columns="gender"), model="graded", **options)


@pytest.fixture(scope="module")
def fits():
    rough = {"tolerance": 0.01}
    alone = reading().drop(columns="sex")
    linked = {"group": "sex", "invariance": "R040Q02:R216Q02", "as_published": True}
    return {
        "two": rated(factors=TRAITS),
        "exploratory": rated(factors=2, rotate="geominQ", standard_errors=False, **rough),
        "testlets": pb.fit_irt(alone, testlets=PASSAGES, **rough),
        "groups": pb.fit_irt(reading(), model="Rasch", testlets=PASSAGES, **linked, **rough),
    }


@pytest.fixture(scope="module")
def in_r():
    script = f"""
        {IN_R}
        describe <- function(fit, qmc = FALSE, ...) {{
          found <- summary(fit, verbose = FALSE, ...)
          m2 <- M2(fit, if (qmc) "M2*" else "C2", calcNull = FALSE, QMC = qmc)
          list(
            loadings = unclass(found$rotF), h2 = found$h2, correlations = found$fcor,
            errors = if (length(found$SE.F)) unclass(found$SE.F),
            scores = unclass(fscores(fit, full.scores.SE = TRUE, QMC = qmc, ...)),
            m2 = unlist(m2[c("M2", "df", "SRMSR")])
          )
        }}
        two <- mirt(y, two, SE = TRUE, verbose = FALSE)
        linked <- function(n) bfactor(
          x, passage, group = sex, itemtype = "Rasch", invariance = c(names(x)[1:n], free),
          TOL = 0.01, verbose = FALSE
        )
        groups <- linked(10)
        list(
          two = describe(two), s_x2 = itemfit(two)$S_X2,
          map = unclass(fscores(two, method = "MAP")),
          exploratory = describe(mirt(y, 2, TOL = 0.01, verbose = FALSE), rotate = "geominQ"),
          testlets = describe(bfactor(x, passage, TOL = 0.01, SE = TRUE, verbose = FALSE), TRUE),
          group_scores = unclass(fscores(groups, QMC = TRUE)),
          dif = 2 * (logLik(groups) - logLik(linked(11)))
        )
    """
    return plain_r(script, **tables())


def wide(table, values="estimate"):
    return table.pivot_table(values, "item", "factor", sort=False).fillna(0).to_numpy()


def by_factor(scores, column="estimate"):
    return np.column_stack([rows[column] for _, rows in scores.groupby("factor", sort=False)])


def statistic(fit, name):
    return fit.factors().query("statistic == @name").set_index("factor")["estimate"]


@pytest.mark.parametrize("name", ["two", "exploratory", "testlets"])
def test_loadings_and_m2_are_mirts(fits, in_r, name):
    fit, theirs = fits[name], in_r[name]
    loadings = fit.loadings()
    assert_same(wide(loadings), theirs["loadings"])
    assert_same(loadings.drop_duplicates("item")["communality"], theirs["h2"])
    statistics = fit.m2(statistic="M2*" if name == "testlets" else "C2")
    assert_same(statistics[["m2", "df", "srmsr"]], theirs["m2"])
    if name != "testlets":
        assert_same(statistic(fit, "correlation"), theirs["correlations"][0][1])
    assert loadings["std_error"].isna().all() == (name == "exploratory")


def test_the_errors_of_loadings_are_mirts_to_its_own_precision(fits, in_r):
    expected = np.nan_to_num(np.array(in_r["two"]["errors"], dtype=float))
    assert_same(wide(fits["two"].loadings(), "std_error"), expected, 1e-6)


@pytest.mark.parametrize("name", ["two", "testlets"])
def test_each_factor_has_mirts_scores(fits, in_r, name):
    scores = fits[name].scores()
    assert list(scores["factor"].unique()) == list(TRAITS if name == "two" else ["G", *PASSAGES])
    ours = np.hstack([by_factor(scores), by_factor(scores, "std_error")])
    assert_same(ours, in_r[name]["scores"])


def test_other_tables_are_mirts(fits, in_r):
    assert_same(by_factor(fits["two"].scores(method="MAP")), in_r["map"])
    assert_same(fits["two"].item_fit()["s_x2"], in_r["s_x2"])
    assert_same(by_factor(fits["groups"].scores()), in_r["group_scores"])
    assert_same(pb.dif(fits["groups"], items="R216Q03T")["statistic"], in_r["dif"])


def test_exploratory_scores_are_the_posterior_means_on_the_rotated_factors(fits, in_r):
    fit, answers = fits["exploratory"], traits().drop(columns="gender")
    loadings, r = np.array(in_r["exploratory"]["loadings"]), statistic(fit, "correlation").item()
    slopes = 1.702 * loadings / np.sqrt(1 - np.array(in_r["exploratory"]["h2"]))
    theta = np.array(list(itertools.product(np.linspace(-6, 6, 81), repeat=2)))
    density = np.exp(-np.vecdot(theta @ np.linalg.inv([[1, r], [r, 1]]), theta) / 2)
    intercepts = fit.items().query("parameter != 'slope'")["estimate"].to_numpy().reshape(6, 2)
    joint = np.tile(density, (len(answers), 1))
    for a, d, column in zip(slopes, intercepts, answers.to_numpy(dtype=int).T, strict=True):
        above = 1 / (1 + np.exp(-(theta @ a + d[:, None])))
        joint *= -np.diff(above, axis=0, prepend=1, append=0)[column - 1]
    expected = joint @ theta / joint.sum(axis=1, keepdims=True)
    assert_same(by_factor(fit.scores()), expected, 1e-4)
    plain = np.array(in_r["exploratory"]["scores"])[:, :2]
    assert np.abs(plain - expected).max() > 0.2
    published = rated(factors=2, rotate="geominQ", tolerance=0.01, as_published=True)
    assert_same(by_factor(published.scores()), plain)


def test_ecv_and_omega_follow_from_mirts_loadings(fits, in_r):
    loadings, fit = np.array(in_r["testlets"]["loadings"]), fits["testlets"]
    sums, unique = loadings.sum(axis=0) ** 2, (1 - (loadings**2).sum(axis=1)).sum()
    assert_same(statistic(fit, "ecv")["G"], (loadings[:, 0] ** 2).sum() / (loadings**2).sum())
    assert_same(statistic(fit, "omega")["G"], sums.sum() / (sums.sum() + unique))
    assert_same(statistic(fit, "omega_hierarchical")["G"], sums[0] / (sums.sum() + unique))
    own = loadings[4:8]
    total = (own.sum(axis=0) ** 2).sum() + (1 - (own**2).sum(axis=1)).sum()
    assert_same(statistic(fit, "omega_hierarchical")["b"], own[:, 2].sum() ** 2 / total)


def _success(fit, group, theta, z):
    """Items × θ × the testlet's standard score."""
    rows = fit.items().query("group == @group")
    a, s, d = rows["estimate"].to_numpy().reshape(-1, 3).T[..., None, None]
    sd = np.sqrt(fit.factors().query("group == @group and statistic == 'variance'")["estimate"])
    spread = np.repeat(sd.to_numpy()[1:], 4)[:, None, None]
    return 1 / (1 + np.exp(-(a * theta[:, None] + s * spread * z + d)))


def test_curves_and_reliability_have_the_testlets_integrated_out(fits):
    fit, theta = fits["testlets"], np.array([-1.0, 0.5])
    expected = _success(fit, "all", theta, _Z) @ _W
    assert_same(fit.curves(of="item", theta=theta)["expected_score"], expected, 1e-4)
    # The total's variance at one ability is its items', and what each testlet adds to that.
    p = _success(fit, "all", _Z, _Z)
    parts = p.reshape(3, 4, 41, 41).sum(axis=1)
    true = (parts @ _W).sum(axis=0)
    error = ((p * (1 - p)) @ _W).sum(axis=0) + (parts**2 @ _W - (parts @ _W) ** 2).sum(axis=0)
    variance = (true - true @ _W) ** 2 @ _W
    test = fit.reliability().set_index("coefficient")["estimate"]["test"]
    assert_same(test, variance / (variance + error @ _W), 1e-4)
    items = fit.curves(of="item", theta=0)["information"].sum()
    assert 0.5 * items < fit.curves(theta=0)["information"].item() < items


def test_effect_sizes_follow_the_general_factor(fits):
    fit, focal = fits["groups"], reading()["sex"].eq("male").to_numpy()
    theta = by_factor(fit.scores())[focal, 0]
    gaps = (_success(fit, "male", theta, _Z) - _success(fit, "female", theta, _Z)) @ _W
    sizes = fit.effect_sizes()
    assert_same(sizes["signed_in_sample"], gaps.mean(axis=1), 1e-6)
    assert_same(fit.effect_sizes(of="test")["signed_in_sample"], gaps.sum(axis=0).mean(), 1e-6)
    assert_same(sizes["signed_difference"], sizes["signed_in_sample"], 0.01)
    assert_same(pb.dif(fit, test="wald")["signed_difference"], sizes["signed_difference"][10:])


def test_the_likelihood_in_numpy_is_mirts_and_flat_at_its_estimates():
    fit = pb.fit_irt(
        reading().drop(columns="sex"), testlets=PASSAGES, fast=True, standard_errors=False
    )
    assert fit.record.settings["fast"]
    assert fit.fit_stats()["cycles"].item() <= 2
    grid = fit._solution.grid(0)
    log_lik, gradient = grid.gradient()
    assert_same(log_lik, fit.fit_stats()["log_lik"], 1e-3)
    assert_same((grid.data.counts @ grid.scores)[grid.rows.free], gradient[grid.rows.free])
    assert np.abs(gradient[grid.rows.free]).max() < 0.1


def test_quasi_monte_carlo_nodes_follow_a_groups_means():
    """The grid is the second derivation. Plain mirt misses it."""
    items = pd.DataFrame(
        {"slope": 1.5, "intercept": np.linspace(-2, 1, 8), "factor": list("AB") * 4}
    )
    sizes, moments = {"R": 400, "F": 400}, {"mean": {"F": 1.0}, "variance": {"F": 1.5}}
    data = pb.simulate_irt(items, sizes, correlation=0.6, seed=1, **moments)
    options = {"group": "group", "reference": "R", "invariance": "full"}
    options |= {"factors": {"A": [0, 2, 4, 6], "B": [1, 3, 5, 7]}, "model": "Rasch"}
    on_grid = pb.fit_irt(data, fast=True, **options)
    options |= {"method": "QMCEM", "nodes": 2000, "tolerance": 1e-3}
    ours, plain = (pb.fit_irt(data, as_published=flag, **options) for flag in (False, True))
    assert_same(ours.groups()["mean"], on_grid.groups()["mean"], 0.05)
    assert_same(ours.scores()["estimate"], on_grid.scores()["estimate"], 0.15)
    errors = [fit.parameters()["std_error"] for fit in (on_grid, ours, plain)]
    assert_same(errors[1] / errors[0], errors[0] / errors[0], 0.1)
    assert not np.allclose(errors[2], errors[0], rtol=0.3, equal_nan=True)
    assert (plain.groups()["mean"] - on_grid.groups()["mean"]).abs().max() > 0.2


def close_factors(correlation):
    items = pd.DataFrame({"slope": 2, "intercept": np.zeros(12), "factor": list("AAAABBBBCCCC")})
    matrix = pd.DataFrame(np.eye(3), list("ABC"), list("ABC"))
    matrix.loc["A", "B"] = matrix.loc["B", "A"] = correlation
    return pb.simulate_irt(items, 1000, correlation=matrix, seed=2)


@pytest.mark.slow
def test_the_grid_is_refined_for_factors_that_correlate_highly():
    options = {"factors": {"A": "0:3", "B": "4:7", "C": "8:11"}, "standard_errors": False}
    fit = pb.fit_irt(close_factors(0.9), **options)
    assert fit.record.settings["nodes"] == 29
    assert "refined to 29 nodes" in fit.record.notes[0]
    assert_same(statistic(fit, "correlation"), [0.9, 0, 0], 0.07)


def test_factors_that_the_grid_cannot_tell_apart_are_named():
    data, options = close_factors(0.93).iloc[:, :8], {"factors": {"A": "0:3", "B": "4:7"}}
    with pytest.raises(pb.DataError, match="some of 'A', 'B' are as good as one, at least on 13"):
        pb.fit_irt(data, nodes=13, **options)
    fit = pb.fit_irt(data, fast=True, standard_errors=False, **options)
    assert fit.fit_stats()["converged"].item()
    coarse = replace(fit._solution.model, controls=Controls(nodes=13))
    [problem] = boundary_problems(coarse, fit._solution.parameters)
    assert re.search("'A', 'B' correlate 0.9.*Raise nodes=", problem)


@pytest.mark.parametrize("fast", [True, pytest.param(False, marks=pytest.mark.slow)])
def test_a_testlet_slope_that_runs_away_is_named_without_running_on(fast):
    truth = "testlets, bias one way"
    seed = np.random.SeedSequence(zlib.crc32(truth.encode()), spawn_key=(0, 51))
    data = simulate(np.random.default_rng(seed), truth=truth)
    testlets = dict(enumerate(itertools.batched(data.columns[:-1], 4, strict=True)))
    with pytest.warns(pb.PyirtWarning, match="the slope of .* ran away"):
        fit = pb.fit_irt(data, group="group", testlets=testlets, fast=fast, standard_errors=False)
    assert fit.fit_stats()["cycles"].item() <= 500


def test_fits_with_other_factors_get_criteria_and_no_test(fits):
    table = pb.compare({"one": rated(), "two": fits["two"]})
    assert table["aic"][1] < table["aic"][0]
    assert table["p_value"].isna().all()
    apart = rated(syntax="N = N1-N3\nC = C1-C3", standard_errors=False)
    assert pb.compare({"apart": apart, "two": fits["two"]})["df"][1] == 1


def test_a_saved_fit_keeps_its_factors(fits, tmp_path):
    for name in ("exploratory", "testlets"):
        pb.save(fits[name], tmp_path / f"{name}.pyirt")
        again = pb.load(tmp_path / f"{name}.pyirt")
        assert repr(again) == repr(fits[name])
        pd.testing.assert_frame_equal(again.scores(), fits[name].scores())


def test_plausible_values_scatter_about_each_factors_score(fits):
    values, scores = fits["two"].plausible_values(seed=1, draws=20), fits["two"].scores()
    for name, own in scores.groupby("factor"):
        z = (values.filter(like=f"{name}_value").mean(axis=1) - own["estimate"]) / own["std_error"]
        assert z.std() == pytest.approx(20**-0.5, rel=0.1)


def test_a_fits_items_simulate_its_model(fits):
    fit = fits["two"]
    r = statistic(fit, "correlation").item()
    data = pb.simulate_irt(fit.items(), 20_000, correlation=r, seed=1)
    again = pb.fit_irt(data, model="graded", factors=TRAITS, fast=True, standard_errors=False)
    assert_same(wide(again.loadings()), wide(fit.loadings()), 0.03)
    assert_same(statistic(again, "correlation"), r, 0.03)
    with pytest.raises(pb.DataError, match="correlation= is needed for the factors 'N', 'C'"):
        pb.simulate_irt(fit.items(), 10)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"factors": {"N": "N*", "C": "C1:C2"}}, "'C3' belong.s. to no factor"),
        ({"factors": {"N": "N1:C2", "C": "C3"}}, "not identified.*slopes, covariances of 'N', 'C'"),
        ({"syntax": "N = N1-C1\nC = C2-C3"}, "not identified"),
        ({"factors": {"A": "N*", "B": "N*", "C": "C*"}}, "not identified"),
        ({"factors": 4}, "not identified"),
        ({"testlets": {"all": "*"}}, "not identified.*a testlet must leave out"),
        ({"testlets": {"a": "N*", "b": "N3:C2"}}, "'N3' in two testlets"),
        ({"testlets": {"a": "N1"}}, "gives 'a' one item"),
        ({"factors": TRAITS, "nodes": 20_000}, "400,000,000 nodes needs about .* Lower nodes="),
        ({"factors": TRAITS, "rotate": "varimax"}, "needs an exploratory model"),
        ({"factors": 2, "rotate": "varymax"}, "Did you mean 'varimax'"),
        ({"factors": TRAITS, "syntax": "F = 1-6"}, "leave out factors="),
        ({"factors": ["N*", "C*"]}, "factors="),
        ({"testlets": {"a": "N*"}, "method": "QMCEM"}, "needs a grid"),
        ({"syntax": "F = N1-C4"}, "Unknown item 'N1-C4'"),
        ({"syntax": "F = 1-6\nCONSTRAN = (1-3, a1)"}, "Did you mean 'CONSTRAIN'"),
        ({"syntax": "F = 1-6\nCONSTRAIN = (1-3, a2)"}, "parameter of item 'N1'"),
        ({"syntax": "F = 1-6\nCONSTRAIN = (1-3, a1); system('x')"}, "needs brackets"),
        ({"syntax": "F = 1-6\nFIXED = (1, a1)"}, "Give it one in START"),
        ({"syntax": "A = 1-3\nB = 4-6\n(A*B) = 1"}, "pb.mirt takes all"),
        ({"syntax": "F = 1-6\nCONSTRAIN = (1, a1)"}, "Write it as in"),
        ({"syntax": "F = 1-6\nSTART = (GROUP, COV_11, -1)"}, "START of a variance"),
        ({"guessing": 0.2}, "applies to items scored 0 and 1"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused_before_r_starts(options, message, monkeypatch):
    monkeypatch.setattr("pyirt_bridge.irt.estimation.solving.run", None)
    with pytest.raises(pb.DataError, match=message):
        rated(**options)


def test_what_several_factors_lack_is_refused_by_name(fits):
    for call, message in (
        (fits["two"].sum_scores, "only in a model of one factor"),
        (lambda: fits["two"].scores(method="WLE"), '"EAP" or "MAP"'),
        (lambda: fits["two"].items(form="difficulty"), "Use thresholds"),
        (fits["exploratory"].curves, "each measure one factor"),
    ):
        with pytest.raises(pb.DataError, match=message):
            call()


@pytest.mark.slow
def test_four_factors_are_plain_mirts_and_have_standard_errors():
    data = (pb.load_dataset("bfi").filter(regex="[NC][1-3]|A[235]|E[3-5]").dropna()[:600] + 1) // 2
    with warnings.catch_warnings(action="ignore", category=pb.RWarning):
        fit = pb.fit_irt(data, model="graded", factors={name: f"{name}*" for name in "ACEN"})
    theirs = plain_r(
        """syntax <- "A = 1-3\nC = 4-6\nE = 7-9\nN = 10-12\nCOV = A*C*E*N"
        fit <- mirt(data, syntax, method = "QMCEM", verbose = FALSE)
        m2 <- M2(fit, QMC = TRUE, calcNull = FALSE)$M2
        list(logLik(fit), m2, unclass(fscores(fit, QMC = TRUE)))""",
        data=data,
    )
    assert_same([fit.fit_stats()["log_lik"].item(), fit.m2()["m2"].item()], theirs[:2])
    assert_same(by_factor(fit.scores()), theirs[2])
    grid = fit._solution.grid(0)
    errors = np.sqrt(np.diag(np.linalg.inv(grid.estimates.T @ grid.information @ grid.estimates)))
    assert_same(fit.parameters().query("free")["std_error"] / errors, np.ones(len(errors)), 0.2)
