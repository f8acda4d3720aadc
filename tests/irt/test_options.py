"""Fixed items, priors, omitted answers, new respondents, fast=True and to_r()."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import ITEMS, MIXED_TYPES, NAMES, binary, mixed

DATA = binary(n=300, missing=0.1)


@pytest.fixture(scope="module")
def last_year():
    return pb.fit_irt(pb.simulate_irt(ITEMS[:6], 3000, seed=1)).items()


def test_fixed_items_put_a_new_form_on_the_old_scale(last_year):
    data = pb.simulate_irt(ITEMS[2:], 3000, mean=0.5, variance=1.4, seed=2)
    fit = pb.fit_irt(data, fixed=last_year)
    items, groups = fit.items(), fit.groups()
    assert items["status"].tolist() == ["fixed"] * 8 + ["free"] * 4
    assert_same(items["estimate"][:8], last_year["estimate"][4:], 0)
    assert_same(groups[["mean", "variance"]], [0.5, 1.4], tolerance=0.2)
    expected = plain_r(
        """
        pars <- mirt(data, 1, pars = "values")
        rows <- pars$item %in% old$item & pars$name %in% c("a1", "d")
        pars$value[rows] <- old$estimate
        pars$est[rows] <- FALSE
        pars$est[pars$item == "GROUP"] <- TRUE
        found <- coef(mirt(data, 1, pars = pars, SE = TRUE), printSE = TRUE)
        c(found$q7[, 1:2], found$q8[, 1:2], found$GroupPars)
        """,
        data=data,
        old=last_year[4:],
    )
    moments = groups[["mean", "mean_std_error", "variance", "variance_std_error"]].iloc[0]
    assert_same([*items[["estimate", "std_error"]][8:].to_numpy().ravel(), *moments], expected)


@pytest.mark.parametrize("fast", [False, True])
def test_dif_keeps_fixed_items_fixed(last_year, fast):
    known = last_year[last_year["item"] != "q2"]
    free = pb.fit_irt(DATA, group="group", fixed=known, fast=fast)
    tied = pb.fit_irt(DATA, group="group", fixed=known, invariance=["q2"], fast=fast)
    table = pb.dif(free)
    assert table["item"].tolist() == ["q2", "q7", "q8"]
    expected = pb.compare({"tied": tied, "free": free})["statistic"][1]
    assert table["statistic"][0] == pytest.approx(expected, abs=0.01)


def test_unusable_fixed_tables_are_refused(last_year):
    for table, message in [
        (pb.fit_irt(DATA[NAMES]).items(form="difficulty"), "slopes and intercepts"),
        (pb.fit_irt(DATA, group="group").items(), "more than one slope"),
        (last_year.assign(item="old " + last_year["item"]), "same names"),
        (last_year[1:], "'q1' is a 2PL item"),
    ]:
        with pytest.raises(pb.DataError, match=message):
            pb.fit_irt(DATA[NAMES], fixed=table)


def test_priors_and_controls_reach_mirt():
    key = [1, 4, 5, 2, 3, 1, 2, 1, 3, 1]
    data = (pb.load_dataset("sat12").iloc[:, :10] == key).astype(int)
    priors = {
        "slope": ("lognormal", 0, 0.5),
        "intercept": ("normal", 0, 2),
        "guessing": ("beta", 5, 17),
    }
    fit = pb.fit_irt(
        data,
        model="3PL",
        priors=priors,
        nodes=31,
        theta_range=(-5, 5),
        tolerance=1e-5,
        as_published=True,
    )
    expected = plain_r(
        """
        model <- "F = 1-10
          PRIOR = (1-10, a1, lnorm, 0, 0.5), (1-10, d, norm, 0, 2), (1-10, g, expbeta, 5, 17)"
        grid <- list(theta_lim = c(-5, 5))
        mod <- mirt(data, model, "3PL", quadpts = 31, TOL = 1e-5, technical = grid)
        unclass(coef(mod, simplify = TRUE)$items[, 1:3])
        """,
        data=data,
    )
    assert_same(fit.items()["estimate"], expected)


def test_omitted_answers_can_be_wrong_apart_from_items_not_presented():
    data = DATA.copy()
    data.loc[:40, "q8"], data.loc[41:60, "q1"] = 8, 9
    fit = pb.fit_irt(data, group="group", omitted="wrong", missing=[9], not_presented=[8])
    by_hand = data.fillna(0).replace({9: 0, 8: np.nan})
    assert_same(fit.items()["estimate"], pb.fit_irt(by_hand, group="group").items()["estimate"], 0)
    alone = pd.concat(fit.scores(data.loc[[row]], unlinked=True) for row in (0, 45))
    assert_same(alone["estimate"], fit.scores(unlinked=True)["estimate"][[0, 45]])


def test_new_respondents_score_as_the_same_answers_did_in_the_fit():
    data = mixed(n=300)
    types = MIXED_TYPES | {"q3": "2PL"}
    fit = pb.fit_irt(data, model=types, group="group", reference="B", invariance=["q1", "q4"])
    rows = [599, 3, 420]
    new = data.loc[rows, data.columns[::-1]].assign(age=30).set_axis(["x", "y", "z"])
    scores = fit.scores(new, method="MAP")
    assert scores.index.tolist() == ["x", "y", "z"]
    assert scores["group"].tolist() == ["B", "A", "B"]
    assert_same(scores["estimate"], fit.scores(method="MAP")["estimate"][rows])
    assert fit.plausible_values(new, seed=1, draws=1)["value_1"].notna().all()
    for bad, message in [
        (new.assign(q4=0), "'q4' holds 0"),
        (new.assign(group="C"), "Unknown group 'C'"),
        (new.drop(columns="q2"), "lack the item"),
    ]:
        with pytest.raises(pb.DataError, match=message):
            fit.scores(bad)


@pytest.mark.parametrize("model", ["2PL", "Rasch", dict.fromkeys(NAMES, "2PL") | {"q4": "Rasch"}])
@pytest.mark.parametrize("invariance", ["configural", ["q1", "q3", "q4", "q5", "q6", "q7"]])
def test_fast_differs_by_stopping_error_alone(model, invariance):
    data = binary("ABC", n=400, missing=0.1)
    options = {"model": model, "group": "group", "reference": "B", "invariance": invariance}
    usual, fast = (
        pb.fit_irt(data, fast=fast, standard_errors=False, **options) for fast in (False, True)
    )
    assert fast.record.settings["fast"]
    assert fast.fit_stats()["cycles"].item() <= 2 < usual.fit_stats()["cycles"].item()
    assert_same(fast.items()["estimate"], usual.items()["estimate"], 0.01)
    assert_same(fast.groups()[["mean", "variance"]], usual.groups()[["mean", "variance"]], 0.01)
    tests = [pb.dif(f, items=["q2"], unlinked=invariance == "configural") for f in (usual, fast)]
    assert_same(tests[0]["statistic"], tests[1]["statistic"], 0.05)


def test_fast_says_when_it_does_not_apply():
    science = pb.load_dataset("science")
    fit = pb.fit_irt(science, model="nominal", fast=True)
    assert not fit.record.settings["fast"]
    assert "mirt started as usual" in repr(fit)
    assert fit.items().equals(pb.fit_irt(science, model="nominal").items())


def test_results_are_immutable_and_record_their_origin():
    fit = pb.fit_irt(DATA, group="group", invariance=["q1"])
    with pytest.raises(AttributeError):
        fit.record = None
    assert fit.record.call == "fit_irt(<DataFrame 600 x 9>, group='group', invariance=['q1'])"
    assert all(fit.record.versions[name] for name in ("R", "mirt", "loo", "cmdstan"))
    assert "<table" in fit._repr_html_()


def test_to_r_works_in_the_users_session_and_nothing_else_starts_one():
    script = """
import sys
import pyirt_bridge as pb
assert not {"rpy2", "cmdstanpy", "matplotlib", "scipy"} & set(sys.modules)
fit = pb.fit_irt(pb.load_dataset("lsat7"))
fit.m2()
assert "rpy2" not in sys.modules
mod = fit.to_r()
from rpy2 import robjects
assert robjects.r["extract.mirt"](mod, "logLik")[0] == fit.fit_stats()["log_lik"].item()
robjects.r("mirt <- function(...) stop('the user has masked this'); kept <- 1")
assert pb.fit_irt(pb.load_dataset("lsat7")).items().equals(fit.items())
assert list(robjects.r("ls()")) == ["kept", "mirt"]
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env={})
    assert done.returncode == 0, done.stderr
