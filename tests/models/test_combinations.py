"""The wider models with fixed items, and in tests between fits."""

import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.models.real import PASSAGES, TRAITS, reading, traits
from tests.support.plain_r import assert_same

EXACT = {"tolerance": 1e-6, "standard_errors": False}
QUICK = {"fast": True, "standard_errors": False}


def bank(fit, *items):
    rows = fit.items()
    return rows[rows["item"].isin(items)]


@pytest.mark.parametrize("group", [None, "gender"])
def test_fixed_rsm_items_set_the_origin(group):
    """Fixed at its own estimates, a fit stays where it was."""
    data = traits() if group else traits().drop(columns="gender")
    options = {"model": "RSM", **EXACT} | ({"group": group, "invariance": "full"} if group else {})
    first = pb.fit_irt(data, **options)
    again = pb.fit_irt(data, fixed=bank(first, "C1", "C2"), **options)
    assert_same(again.thresholds()["estimate"], first.thresholds()["estimate"], 1e-3)
    assert_same(again.fit_stats()["log_lik"], first.fit_stats()["log_lik"], 1e-4)


def test_a_rasch_testlet_keeps_its_variance_beside_fixed_items():
    options = {"model": "Rasch", "testlets": {"b": "R110*"}, "items": "R*", **QUICK}
    first = pb.fit_irt(reading(), **options)
    for items in (["R040Q02"], ["R110Q01", "R110Q04"]):
        again = pb.fit_irt(reading(), fixed=bank(first, *items), **options)
        assert_same(again.factors()["estimate"], first.factors()["estimate"], 1e-2)


def test_a_bank_of_another_model_is_refused():
    data, options = traits().drop(columns="gender"), {"model": "graded", **QUICK}
    two = pb.fit_irt(data, factors=TRAITS, **options)
    with pytest.raises(pb.DataError, match="on the factors 'C', 'N', and this model groups them"):
        pb.fit_irt(data, fixed=two.items(), **options)
    renamed = pb.fit_irt(data, fixed=two.items(), factors={"x": "N*", "y": "C*"}, **options)
    assert_same(renamed.groups()["variance"], [1, 1], 1e-2)
    answers = reading().drop(columns="sex")
    turned = answers.assign(R110Q01=1 - answers["R110Q01"])
    for calibration, new in (({"reverse": "R110Q01"}, {}), ({}, {"reverse": "R110Q01"})):
        known = pb.fit_irt(turned, **calibration, **QUICK).items()
        with pytest.raises(pb.DataError, match="'R110Q01' point against the fixed slope"):
            pb.fit_irt(turned, fixed=known, **new)
    with pytest.raises(pb.DataError, match="guessing= and fixed= differ on 'R040Q02'"):
        pb.fit_irt(answers, fixed=pb.fit_irt(answers, guessing=0.2).items(), guessing=0.05)


def test_known_guessing_of_zero_is_not_estimated():
    data = reading().drop(columns="sex")
    ours = pb.fit_irt(data, model="3PL", guessing=0).fit_stats()[["log_lik", "n_parameters"]]
    assert_same(ours, pb.fit_irt(data).fit_stats()[["log_lik", "n_parameters"]])


def test_syntax_that_fixes_the_means_contains_no_model_that_frees_them():
    options = {"group": "sex", "standard_errors": False}
    stated = pb.fit_irt(reading(), syntax="F = 1-12; CONSTRAINB = (1-3, a1), (1-3, d)", **options)
    full, apart = (
        pb.fit_irt(reading(), invariance=one, **options) for one in ("full", "configural")
    )
    table = pb.compare({"full": full, "stated": stated, "apart": apart})
    assert list(table["against"]) == ["", "", "stated"]
    with pytest.raises(pb.DataError, match="Without estimated group means"):
        pb.dif(stated)
    assert len(pb.dif(stated, items="R110Q01", unlinked=True)) == 1


def test_fixed_slopes_and_priors_in_syntax_get_no_test_against_other_models():
    def fit(**options):
        return pb.fit_irt(reading(), items="R*", standard_errors=False, **options)

    fixed = fit(syntax="F = 1-12; START = (1-4, a1, 1); FIXED = (1-4, a1)")
    prior = fit(model="1PL", syntax="F = 1-12; PRIOR = (1-12, d, norm, 0, 0.1)")
    assert pb.compare({"Rasch": fit(model="Rasch"), "fixed": fixed})["p_value"].isna().all()
    assert pb.compare({"prior": prior, "2PL": fit()})["p_value"].isna().all()
    with pytest.raises(pb.DataError, match="PRIOR on a parameter that is not estimated"):
        fit(model="Rasch", syntax="F = 1-12; PRIOR = (1, a1, lnorm, 0, 1)")


def test_a_slope_that_items_share_is_not_equal_across_groups():
    status = pb.fit_irt(reading(), model="1PL", group="sex", **QUICK).items()["status"]
    assert list(status[:2]) == ["shared", "free"]


def test_a_testlet_without_slopes_cannot_be_simulated():
    items = pd.DataFrame({"intercept": 0, "item_type": "Rasch", "testlet": list(PASSAGES)})
    with pytest.raises(pb.DataError, match="no testlet_slope for 0, 1, 2"):
        pb.simulate_irt(items, 10)


def test_dimensionality_does_not_rest_on_estimated_guessing():
    found = (
        pb.dimensionality(reading(), items="R*", model=one, max_factors=1) for one in ("3PL", "2PL")
    )
    pd.testing.assert_frame_equal(*(one.tables["summary"] for one in found))
