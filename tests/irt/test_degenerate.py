"""Fits that mirt calls converged, though they point the wrong way or have no maximum."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.irt.derived import THETA, estimates, posteriors
from tests.support.plain_r import assert_same
from tests.support.simulated import ITEMS, LIKERT, NAMES, binary, likert

DATA = binary()


def reversing(names, data=DATA):
    return data.assign(**(1 - data[names]))


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("names", "direction"),
    [(NAMES[1::2], 1), (NAMES[::2], -1), (["q1", "q3", "q6"], 1), (NAMES[3:], -1)],
)
def test_the_scale_follows_most_items_and_in_a_tie_the_first(names, direction, fast):
    """Reversing an item only changes its parameters' signs, so the unreversed fit is the truth."""
    options = {"group": "group", "invariance": ["q3", "q4"], "standard_errors": False}
    truth = pb.fit_irt(DATA, fast=True, **options)
    fit = pb.fit_irt(reversing(names), fast=fast, **options)
    assert_same(fit.fit_stats()["log_lik"], truth.fit_stats()["log_lik"], 0.01)
    moments = truth.groups()[["mean", "variance"]] * [direction, 1]
    assert_same(fit.groups()[["mean", "variance"]], moments, 0.02)
    signs = np.where(np.isin(NAMES, names), -direction, direction)
    assert all((np.sign(estimates(fit, group)[:, 0]) == signs).all() for group in "AB")
    statistics = [pb.dif(one, items="q2")["statistic"] for one in (fit, truth)]
    assert_same(*statistics, 0.05)


def test_a_study_of_items_keyed_both_ways_is_that_of_the_keyed_items():
    truth, study = (
        pb.invariance_study(data, group="group", fast=True, n_anchors=3)
        for data in (DATA, reversing(NAMES[1::2]))
    )
    assert study.flag_map().equals(truth.flag_map())
    assert_same(study.tables["impact"]["mean"], truth.tables["impact"]["mean"], 0.01)


def test_cohorts_with_different_items_keep_one_direction():
    data = reversing(NAMES[1::2], binary(bias=0))
    cohorts = pd.concat([data.assign(year=1), data.assign(year=2, q1=np.nan)], ignore_index=True)
    impact = pb.invariance_study(cohorts, group="group", by="year", fast=True).tables["impact"]
    assert_same(impact.query("group == 'B'")["mean"], [0.3, 0.3], 0.15)


def test_fixed_items_set_the_direction():
    known = ITEMS[:2].melt("item", var_name="parameter", value_name="estimate")
    fit = pb.fit_irt(reversing(NAMES[2:]), items=NAMES, fixed=known, standard_errors=False)
    assert (estimates(fit)[2:, 0] < -0.5).all()


def with_part(data=DATA):
    """Only those who solve q4 can solve its second part, and nearly all of them do."""
    return data.assign(part=data["q4"] * (np.random.default_rng(1).random(len(data)) < 0.97))


def test_a_runaway_slope_has_not_converged():
    data = with_part().drop(columns="group")
    with pytest.warns(pb.PyirtWarning, match="NOT converge: the slope of .*'part' ran away"):
        fit = pb.fit_irt(data, standard_errors=False)
    assert not fit.items()["converged"].any()
    assert fit.fit_stats()["cycles"].item() <= 500
    assert fit.m2()["verdict"].item() == "unknown"


def test_a_study_names_it_before_any_sweep(monkeypatch):
    monkeypatch.delattr("pyirt_bridge.studies.invariance.procedure.item_tests")
    with pytest.raises(pb.DataError, match=r"'part' ran away.*parts of one task"):
        pb.invariance_study(with_part()[:400], group="group", max_cycles=150)


def test_an_item_that_runs_away_in_one_group_is_dropped():
    noise = np.random.default_rng(2).integers(2, size=len(DATA))
    data = with_part().assign(part=lambda d: d["part"].where(d["group"] == "B", noise))
    study = pb.invariance_study(data, group="group", fast=True)
    assert "its slope has no finite estimate in group 'B'" in " ".join(study.record.notes)
    assert study.flag_map()["all"][["q4", "part"]].eq("dropped").sum() == 1
    assert study.tables["diagnostics"]["converged"].all()


@pytest.mark.parametrize("fast", [False, True])
def test_a_variance_at_its_boundary_is_named(fast):
    unrelated = pd.DataFrame(np.random.default_rng(4).integers(2, size=(300, 6)))
    assert unrelated.corr().to_numpy().sum() < 6
    with pytest.warns(pb.PyirtWarning, match="variance of group 'all' is at its boundary"):
        fit = pb.fit_irt(unrelated, model="Rasch", fast=fast, standard_errors=False)
    assert not fit.groups()["converged"].item()


def test_so_is_the_references_where_the_others_grow():
    data = binary(n=150)
    noise = np.random.default_rng(4).integers(2, size=(300, 8))
    data[NAMES] = np.where(data[["group"]] == "A", noise, data[NAMES])
    with pytest.warns(pb.PyirtWarning) as caught:
        fit = pb.fit_irt(data, group="group", invariance="full", nodes=61, tolerance=1e-2)
    assert "variance of group 'A' is at its boundary" in str(caught[0].message)
    assert not fit.groups()["converged"].any()


def test_a_small_variance_is_not_at_its_boundary():
    data = pb.simulate_irt(ITEMS.assign(slope=1.0), 2000, variance=0.15, seed=1)
    group = pb.fit_irt(data, model="Rasch", fast=True).groups().iloc[0]
    assert group["converged"]
    assert group["variance"] < 0.25


def test_two_items_do_not_identify_their_slopes():
    with pytest.raises(pb.DataError, match="'q1', 'q2' are not identified"):
        pb.fit_irt(likert()[LIKERT[:2]], model="graded")
    apart = pd.concat([likert()[LIKERT[:4]], likert(seed=2)[LIKERT[4:]]], ignore_index=True)
    with pytest.raises(pb.DataError, match="'q5', 'q6' are not identified"):
        pb.fit_irt(apart, model="graded")


def test_a_failed_second_order_test_leaves_no_standard_errors():
    """At the saddle where every slope is zero."""
    with pytest.warns(pb.PyirtWarning) as caught:
        fit = pb.fit_irt(DATA[NAMES], priors={"slope": ("normal", 0, 2)}, as_published=True)
    assert any("failed mirt's second-order test" in str(one.message) for one in caught)
    assert fit.fit_stats()["second_order"].item() == "failed"
    assert fit.items()[["std_error", "conf_low"]].isna().all(axis=None)


def test_three_items_in_two_groups_give_every_table():
    three = ["q1", "q3", "q6"]
    fit = pb.fit_irt(DATA, items=three, group="group", invariance="full")
    answers = DATA.loc[DATA["group"] == "B", three]
    expected = posteriors(fit, answers, "B") @ THETA
    assert_same(fit.scores()["estimate"][answers.index], expected, 1e-4)
    for table in (fit.sum_scores(), fit.reliability(), fit.scores(method="WLE")):
        assert table["estimate"].notna().all()
    assert fit.plausible_values(seed=1).notna().all(axis=None)
    assert fit.person_fit()["infit"].notna().all()
    assert set(fit.item_fit()["reason"]) == {"S-X2 needs at least four items."}
    assert set(fit.local_dependence()["reason"]) == {"There are too few items for a test."}
    assert fit.effect_sizes()["signed_difference"].eq(0).all()
    assert fit.m2()["m2"].notna().all()


def test_unlinked_groups_are_scored_only_on_request():
    fit = pb.fit_irt(DATA, group="group", fast=True, standard_errors=False)
    for call in (fit.scores, lambda **options: fit.plausible_values(seed=1, **options)):
        with pytest.raises(pb.DataError, match="unlinked=True"):
            call()
        assert call(unlinked=True).iloc[:, :2].groupby("group").mean().abs().max().item() < 0.1
    with pytest.raises(pb.DataError, match="only to a configural fit"):
        pb.fit_irt(DATA[NAMES], fast=True).scores(unlinked=True)
