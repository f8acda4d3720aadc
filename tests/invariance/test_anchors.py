"""Anchors against the robust link. The expected values are the truths of simulated data."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from calibration import irt
from pyirt_bridge.irt.linking.link import find_link
from tests.support.plain_r import assert_same
from tests.support.simulated import ITEMS, NAMES, binary, likert_items, one_way, shifted

BIASED = {"q1", "q2", "q3", "q4"}
DATA = one_way()


def run(data=DATA, **options):
    return pb.invariance_study(data, group="group", fast=True, **options)


def having(study, status):
    return set(study.tables["flags"].query("status == @status")["item"])


def focal(study):
    return study.tables["impact"].iloc[-1]


def notes(study):
    return " ".join(study.record.notes)


def fully_invariant(data, **options):
    options = {"fast": True, "standard_errors": False} | options
    return pb.fit_irt(data, group="group", invariance="full", **options)


@pytest.fixture(scope="module")
def study():
    return run()


@pytest.fixture(scope="module")
def published():
    return run(as_published=True)


def test_the_published_rule_takes_a_biased_anchor_and_the_link_does_not(study, published):
    assert "q1" in having(published, "anchor")
    assert focal(published)["mean"] < focal(study)["mean"] - 0.03
    assert not having(study, "anchor") & BIASED
    assert having(study, "flagged") == BIASED
    assert focal(study)["mean_low"] < 0 < focal(study)["mean_high"]
    assert_same(study.tables["link"][["mean", "variance"]], [0, 1], 0.1)


def test_both_choices_are_shown(study, published, tmp_path):
    table = study.tables["anchors"].set_index("item")
    assert set(table.index[table["published_anchor"]]) == having(published, "anchor")
    assert set(table.index[table["anchor"]]) == having(study, "anchor")
    assert not table.loc[sorted(BIASED), "agrees_with_link"].any()
    assert "come from the robust link" in notes(study)
    assert "took their place" in pb.report(study, tmp_path / "report.html").read_text()
    second = study.tables["dif"].query("step == 2")
    assert_same(second["p_adjusted"], np.minimum(12 * second["p_value"], 1))


def test_the_calibration_measures_this_study(study, published):
    for result, flag in ((study, False), (published, True)):
        found = irt.search(DATA.rename(columns=lambda c: f"b{c}" if c in BIASED else c), flag)
        assert found["found"] == len(having(result, "flagged") & BIASED) / 4
        assert found["false"] == bool(having(result, "flagged") - BIASED)
        assert found["covers"] == (focal(result)["mean_low"] <= 0.3 <= focal(result)["mean_high"])


def test_sensitivity_draws_further_anchors_from_the_link(study):
    flags = pb.anchor_sensitivity(study, n_anchors=[7]).tables["flags"]
    assert flags.query("variant == '7 anchor(s)'")["anchor"].sum() == 7
    assert not flags.query("anchor")["item"].isin(BIASED).any()


def test_barred_items_stay_barred_and_own_anchors_stay_with_a_note(study):
    barred = sorted(having(study, "anchor"))[:2]
    assert not having(run(not_anchors=barred), "anchor") & {*barred, *BIASED}
    own = run(anchors=["q1", "q5"])
    assert having(own, "anchor") == {"q1", "q5"}
    assert "anchors that you named disagree" in notes(own)


def test_with_no_item_past_step_one_the_study_goes_on_from_the_link():
    data = shifted([1] * 3 + [0] * 6, 4000)
    with pytest.raises(pb.DataError, match="No item qualifies"):
        run(data, as_published=True)
    study = run(data)
    assert having(study, "flagged") == {"q1", "q2", "q3"}
    assert "No item passed step 1" in notes(study)


def test_between_two_equal_clusters_the_data_cannot_choose():
    data = shifted([0.8] * 5 + [0] * 5, 3000, seed=2)
    with pytest.raises(pb.DataError, match=r"No item qualifies.*cannot choose between them"):
        run(data)
    assert "cannot choose" in notes(run(data, anchors=["q1", "q2"]))
    with pytest.warns(pb.PyirtWarning, match="cannot choose"):
        assert not pb.dif(fully_invariant(data), items="q1")["anchor"].any()


def test_an_item_that_a_handful_answered_is_no_anchor():
    data = binary(n=1500)
    data["q3"] = data["q3"].where(data.index < 90)
    assert "q3" in having(run(data, as_published=True), "anchor")
    study = run(data)
    assert "q3" not in having(study, "anchor")
    assert "Too few people answered 'q3'" in notes(study)


def test_dif_tests_against_the_links_anchors_where_bias_runs_one_way():
    plain = pb.dif(fully_invariant(DATA, as_published=True))
    assert set(plain.query("flagged")["item"]) - BIASED
    with pytest.warns(pb.PyirtWarning, match="tested against the anchors"):
        table = pb.dif(fully_invariant(DATA))
    assert set(table.query("flagged")["item"]) == BIASED
    anchors = table.query("anchor")["item"].tolist()
    expected = pb.dif(fully_invariant(DATA), anchors=anchors)
    assert_same(table.query("not anchor")["statistic"], expected["statistic"])


@pytest.mark.filterwarnings("ignore::pyirt_bridge.PyirtWarning")
def test_dif_does_so_for_gross_bias_and_for_a_partial_fit():
    for seed in (2, 3, 4):
        table = pb.dif(fully_invariant(shifted([1, 1] + [0] * 6, 1500, seed, slopes=1.5)))
        assert table.query("flagged")["item"].tolist() == ["q1", "q2"]
    equal = [f"q{j}" for j in range(1, 13) if j != 4]
    partial = pb.fit_irt(DATA, group="group", invariance=equal, fast=True, standard_errors=False)
    assert pb.dif(partial, items=equal).query("flagged")["item"].tolist() == ["q1", "q2", "q3"]


def test_the_link_keeps_the_fits_direction_without_the_item_that_decided_it():
    data = binary(n=1000, bias=0)
    data["extra"] = data["q3"].mask(data.index % 2 == 0, data["q6"]).where(data["group"] == "A")
    data[NAMES[::2]] = 1 - data[NAMES[::2]]
    link = find_link(fully_invariant(data)._solution)
    assert link.table()["mean"].item() == pytest.approx(0.3, abs=0.12)


@pytest.mark.parametrize("bias", [[0] * 8, [0.5, -0.5] + [0] * 8])
def test_dif_stays_mirts_where_bias_cancels(bias):
    data = shifted(bias, 600)
    with warnings.catch_warnings(action="error", category=pb.PyirtWarning):
        ours, plain = (
            pb.dif(fully_invariant(data, fast=False, as_published=flag), items=["q1", "q3"])
            for flag in (False, True)
        )
    assert ours.equals(plain)


def test_the_link_of_three_groups_finds_bias_in_one():
    data, clean = one_way(groups="ABC"), [f"q{j}" for j in range(5, 13)]
    link = find_link(fully_invariant(data, reference="B")._solution)
    knowing = pb.fit_irt(data, group="group", reference="B", invariance=clean, fast=True).groups()
    assert min(link.agreeing) >= 4
    assert len(link.agreeing) >= 6
    assert link.table()["group"].tolist() == ["A", "C"]
    assert_same(link.table()[["mean", "variance"]], knowing[["mean", "variance"]][::2], 0.06)


@pytest.mark.parametrize(
    "items",
    [
        ITEMS.assign(item_type="Rasch", slope=1.0),
        ITEMS.assign(item_type=["Rasch"] * 2 + ["2PL"] * 6, slope=[1, 1, *ITEMS["slope"][2:]]),
        likert_items(),
        likert_items().assign(item_type="gpcm"),
    ],
)
def test_the_link_holds_for_each_type_of_item(items):
    intercepts = items.filter(like="intercept")
    steps = np.arange(1, 5) if "gpcm" in set(items["item_type"]) else 1
    biased = items.assign(**intercepts - 1.0 * (items.index < 2)[:, None] * steps)
    both = pd.concat([items.assign(group="A"), biased.assign(group="B")])
    data = pb.simulate_irt(both, {"A": 3000, "B": 3000}, mean={"B": 0.6}, seed=1)
    types = dict(zip(items["item"], items["item_type"], strict=True))
    link = find_link(fully_invariant(data, model=types, tolerance=1e-3)._solution)
    assert min(link.agreeing) == 2
    assert len(link.agreeing) >= len(items) - 3
    assert link.table()["mean"].item() == pytest.approx(0.6, abs=0.08)
