"""dif(), effect sizes and compare()."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import NAMES, binary

DATA, THREE = binary(), binary("ABC", n=300)
ANCHORS = ["q1", "q3", "q4", "q6", "q7", "q8"]
SIZES = ["signed_difference", "unsigned_difference"]
IN_SAMPLE = ["signed_in_sample", "unsigned_in_sample", "standardized_difference"]
TEST = ["statistic", "df", "p_value"]


@pytest.fixture(scope="module")
def fits():
    kinds = {"partial": ANCHORS, "configural": "configural", "full": "full"}
    # q2's bias shifts the full fit's scale, so only as published are its items released from it.
    return {
        name: pb.fit_irt(DATA, group="group", invariance=kind, as_published=name == "full")
        for name, kind in kinds.items()
    }


@pytest.fixture(scope="module")
def three():
    return pb.fit_irt(THREE, group="group", invariance=ANCHORS)


@pytest.fixture(scope="module")
def r():
    found = plain_r(
        """
        fit <- function(data, equal, ...) multipleGroup(
          data[-1], 1, data$group, invariance = c(equal, "free_means", "free_var"), SE = TRUE, ...
        )
        anchors <- paste0("q", c(1, 3, 4, 6, 7, 8))
        partial <- fit(two, anchors)
        full <- fit(two, names(two)[-1])
        configural <- multipleGroup(two[-1], 1, two$group)
        several <- fit(three, anchors)
        both <- c("a1", "d")
        free <- c(2, 5)
        coarse <- fit(two, anchors, quadpts = 9, TOL = 1e-5, technical = list(theta_lim = c(-4, 4)))
        theta <- fscores(several)[three$group == "C", ]
        score <- function(g) expected.test(several, matrix(theta), group = g)
        list(
          add = DIF(partial, both, items2test = free, p.adjust = "holm"),
          slope = DIF(partial, "a1", items2test = free),
          intercept = DIF(full, "d", "drop", items2test = free),
          wald = DIF(partial, both, items2test = free, Wald = TRUE),
          wald_slope = DIF(partial, "a1", items2test = free, Wald = TRUE),
          unlinked = DIF(configural, both, items2test = free),
          three = DIF(several, both, items2test = free),
          three_wald = DIF(several, both, items2test = free, Wald = TRUE),
          coarse = DIF(
            coarse, both, items2test = free, quadpts = 9, TOL = 1e-5,
            technical = list(theta_lim = c(-4, 4))
          ),
          released = DRF(DIF(full, both, "drop", 2, return_models = TRUE)[[1]], DIF = TRUE),
          drf = DRF(partial, DIF = TRUE),
          drf_test = DRF(partial),
          es = empirical_ES(partial),
          es_test = empirical_ES(partial, DIF = FALSE),
          three_sizes = data.frame(signed = mean(score(3) - score(1))),
          anova = anova(full, partial, configural)
        )
        """,
        two=DATA,
        three=THREE,
    )
    return {name: pd.DataFrame(table) for name, table in found.items()}


def test_free_items_are_constrained_and_adjusted_as_one_family(fits, r):
    table = pb.dif(fits["partial"])
    assert table["item"].tolist() == ["q2", "q5"]
    assert set(table["scheme"]) == {"add"}
    assert table["flagged"].tolist() == [True, False]
    assert_same(table[[*TEST, "p_adjusted"]], r["add"][["X2", "df", "p", "adj_p"]])
    assert_same(table[SIZES], r["drf"][["sDIF", "uDIF"]].iloc[[1, 4]])


def test_slopes_or_intercepts_alone(fits, r):
    assert_same(pb.dif(fits["partial"], parameters="slope")[TEST], r["slope"][["X2", "df", "p"]])
    table = pb.dif(fits["full"], items=["q2", "q5"], parameters="intercept")
    assert set(table["scheme"]) == {"drop"}
    assert_same(table[TEST], r["intercept"][["X2", "df", "p"]])


def test_a_released_item_is_sized_in_its_own_refit(fits, r):
    assert_same(pb.dif(fits["full"], items="q2")[SIZES], r["released"][["sDIF", "uDIF"]].iloc[1])


def test_wald(fits, three, r):
    for name, table in {
        "wald": pb.dif(fits["partial"], test="wald"),
        "wald_slope": pb.dif(fits["partial"], test="wald", parameters="slope"),
        "three_wald": pb.dif(three, test="wald"),
    }.items():
        assert_same(table[TEST], r[name][["W", "df", "p"]])


def test_three_groups(three, r):
    assert_same(pb.dif(three)[TEST], r["three"][["X2", "df", "p"]])


def test_refits_inherit_the_controls(r):
    controls = {"nodes": 9, "theta_range": (-4, 4), "tolerance": 1e-5}
    fit = pb.fit_irt(DATA, group="group", invariance=ANCHORS, **controls)
    assert_same(pb.dif(fit)[TEST], r["coarse"][["X2", "df", "p"]])


def test_a_configural_fit_needs_anchors_or_an_explicit_request(fits, r):
    with pytest.raises(pb.DataError, match="anchors="):
        pb.dif(fits["configural"])
    with pytest.raises(pb.DataError, match="one scale"):
        fits["configural"].effect_sizes()
    assert_same(pb.dif(fits["configural"], anchors=ANCHORS)[TEST], r["add"][["X2", "df", "p"]])
    unlinked = pb.dif(fits["configural"], items=["q2", "q5"], unlinked=True)
    assert_same(unlinked[TEST], r["unlinked"][["X2", "df", "p"]])
    assert unlinked[SIZES].isna().all(axis=None)


def test_effect_sizes(fits, r):
    items, test = fits["partial"].effect_sizes(), fits["partial"].effect_sizes(of="test")
    assert_same(items[SIZES], r["drf"][["sDIF", "uDIF"]])
    assert_same(items[IN_SAMPLE], r["es"][["SIDS", "UIDS", "ESSD"]])
    assert_same(test[SIZES], r["drf_test"][["sDRF", "uDRF"]])
    assert_same(test[IN_SAMPLE], r["es_test"]["Value"][[0, 2, 3]])


def test_effect_sizes_set_each_focal_group_against_the_reference(three, r):
    test = three.effect_sizes(of="test")
    assert test["group"].tolist() == ["B", "C"]
    assert_same(test["signed_in_sample"][1], r["three_sizes"]["signed"])
    # dif() sizes an item from the whole fit, and effect_sizes() from two groups of it at a time.
    planted = three.effect_sizes().query("item == 'q2'").nlargest(1, "unsigned_difference")
    assert_same(planted[SIZES], pb.dif(three, items="q2", test="wald")[SIZES])


def test_an_unconverged_refit_gives_no_test():
    fit = pb.fit_irt(
        DATA, group="group", invariance="full", fast=True, max_cycles=4, as_published=True
    )
    row = pb.dif(fit, items="q2", fast=False).iloc[0]
    assert not row["converged"]
    assert not row["flagged"]
    assert np.isnan(row["p_value"])


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("full", {"test": "wald"}, "held equal"),
        ("full", {"unlinked": True}, "only to a configural fit"),
        ("partial", {"items": ["q22"]}, "Did you mean 'q2'"),
        ("partial", {"parameters": "slopes"}, "Did you mean 'slope'"),
        ("configural", {"anchors": "q1", "items": "q1"}, "common scale"),
    ],
)
def test_options_that_do_not_apply_are_refused(fits, name, options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.dif(fits[name], **options)


def test_compare_finds_the_nesting_in_any_order(fits, r):
    table = pb.compare(fits).set_index("model")
    assert table["against"].to_dict() == {"partial": "full", "configural": "partial", "full": ""}
    ours = table.loc[["full", "partial", "configural"], ["log_lik", "aic", "bic", *TEST]]
    assert_same(ours, r["anova"][["logLik", "AIC", "BIC", "X2", "df", "p"]])


def test_compare_keeps_a_tiny_p_value():
    data = binary(bias=3, n=1500)
    kinds = ("full", "configural")
    table = pb.compare({k: pb.fit_irt(data, group="group", invariance=k, fast=True) for k in kinds})
    assert 0 < table["p_value"][1] < 1e-50


def test_compare_tests_no_fits_that_are_not_nested(fits):
    other = pb.fit_irt(DATA, group="group", invariance=["q2", "q5"])
    assert pb.compare({"one": fits["partial"], "other": other})["statistic"].isna().all()
    rasch = pb.fit_irt(DATA, items=NAMES, model="Rasch")
    table = pb.compare({"Rasch": rasch, "2PL": pb.fit_irt(DATA, items=NAMES)})
    assert table["df"][1] == 7


def test_compare_refuses_different_data(fits):
    changed = DATA.copy()
    changed.loc[0, "q1"] = 1 - changed.loc[0, "q1"]
    with pytest.raises(pb.DataError, match="different responses"):
        pb.compare({"full": fits["full"], "other": pb.fit_irt(changed, group="group")})
