"""Categories that a group lacks, that a bank has, or that are none."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines.tasks import run_r
from tests.irt.derived import chances, estimates, likelihoods, weights
from tests.support.plain_r import assert_same
from tests.support.simulated import LIKERT, NAMES, binary, likert, likert_bank

DATA = likert()
IN_B = DATA["group"] == "B"
HARDER = DATA.assign(q6=DATA["q6"].mask(IN_B, (DATA["q6"] - 1).clip(lower=1)))
QUICK = {"model": "graded", "standard_errors": False, "tolerance": 1e-3}


@pytest.mark.parametrize(
    ("unused", "categories", "by_hand"),
    [
        ({5: 4}, "1|2|3|4+5", {5: 4}),
        ({1: 2}, "1+2|3|4|5", {2: 1, 3: 2, 4: 3, 5: 4}),
        ({2: 3}, "1+2|3|4|5", {2: 1, 3: 2, 4: 3, 5: 4}),
        ({4: 3, 5: 3}, "1|2|3+4+5", {4: 3, 5: 3}),
    ],
)
def test_an_unused_category_is_merged_for_all_groups(unused, categories, by_hand):
    data = DATA.assign(q6=DATA["q6"].mask(IN_B, DATA["q6"].replace(unused)))
    options = QUICK | {"group": "group", "invariance": LIKERT[:5]}
    fit = pb.fit_irt(data, **options)
    expected = pb.fit_irt(data.assign(q6=data["q6"].replace(by_hand)), **options)
    assert_same(fit.items()["estimate"], expected.items()["estimate"], 0)
    assert set(fit.items().query("item == 'q6'")["categories"]) == {categories}
    assert "of item 'q6' are merged" in " ".join(fit.record.notes)
    assert_same(fit.scores(data[::7])["estimate"], expected.scores()["estimate"][::7])
    with pytest.raises(pb.DataError, match="'q6' cannot be estimated"):
        pb.fit_irt(data, as_published=True, **options)


def test_the_item_is_then_tested_and_flagged():
    study = pb.invariance_study(HARDER, group="group", model="graded", tolerance=1e-3)
    assert study.flag_map()["all"].eq("flagged").tolist() == [False] * 5 + [True]
    assert "Categories 4 and 5 of item 'q6'" in " ".join(study.record.notes)
    assert "1|2|3|4+5 ('q6')" in repr(study).replace("\n", " ")
    full = pb.fit_irt(HARDER, group="group", invariance="full", **QUICK)
    assert "Categories: 1|2|3|4|5 (all items)." in repr(full)
    with pytest.raises(pb.DataError, match="merged categories"):
        pb.compare({"full": full, "partial": study.fit()})
    with pytest.warns(pb.PyirtWarning) as caught:
        assert pb.dif(full, items=["q5", "q6"])["flagged"].tolist() == [False, True]
    assert "merged" in str(caught[0].message)


@pytest.mark.filterwarnings("ignore:diag:pyirt_bridge.RWarning")
@pytest.mark.parametrize("kept", [(1, 2, 3, 4), (2, 3, 4, 5), (1, 2, 4, 5), (3,)])
def test_a_sample_may_lack_some_of_a_banks_categories(kept):
    data = DATA.loc[DATA["q1"].isin(kept), LIKERT]
    fit = pb.fit_irt(data, model="graded", fixed=likert_bank()[:25], tolerance=1e-3)
    assert "Fixed items (5 of 6): 'q1', 'q2', 'q3', 'q4', 'q5'." in repr(fit)
    prior = weights(*fit.groups().loc[0, ["mean", "variance"]])
    joint = likelihoods(data - 1, map(chances, estimates(fit))) * prior
    assert_same(fit.fit_stats()["log_lik"], np.log(joint.sum(axis=1)).sum(), 0.01)
    theta = np.linspace(-6, 6, 61)
    assert_same(fit.scores()["estimate"], joint @ theta / joint.sum(axis=1), 1e-4)
    assert fit.curves(theta=[-40, 40])["expected_score"].round().tolist() == [6, 30]
    assert fit.sum_scores()["sum_score"].tolist() == list(range(6, 31))
    assert fit.person_fit()["infit"].notna().all()
    assert fit.item_fit()["rmsd"].notna().all()
    overall = fit.m2().iloc[0]
    assert overall["m2"] > 0
    assert np.isnan(overall["srmsr"]) == ("does not vary" in overall["reason"]) == (len(kept) == 1)


def test_groups_are_tested_beside_a_fixed_item_that_lacks_a_category():
    data, options = DATA[DATA["q1"] > 1], QUICK | {"group": "group", "fixed": likert_bank()[:20]}
    free, tied = pb.fit_irt(data, **options), pb.fit_irt(data, invariance=["q6"], **options)
    expected = pb.compare({"tied": tied, "free": free})["statistic"][1]
    assert pb.dif(free, items="q6")["statistic"].item() == pytest.approx(expected, abs=0.05)
    assert free.effect_sizes()["unsigned_difference"].gt(0).tolist() == [False] * 4 + [True] * 2


def test_a_fixed_binary_item_may_be_passed_by_everyone():
    data = binary("A")[NAMES]
    fit = pb.fit_irt(data[data["q1"] == 1], fixed=pb.fit_irt(data).items())
    assert fit.groups()["mean"].item() > 0.1


def test_a_bank_with_other_categories_is_refused(tmp_path):
    old, new = (DATA[LIKERT].assign(q1=DATA["q1"].clip(*ends)) for ends in ((2, 5), (1, 4)))
    pb.fit_irt(old, **QUICK).items().to_csv(tmp_path / "bank.csv")
    bank = pd.read_csv(tmp_path / "bank.csv")
    for table, message in [
        (bank, r"'q1' holds 1, and its categories in fixed= are 2\|3\|4\|5"),
        (bank.drop(columns="categories"), "'q1' shows fewer categories"),
        (bank.assign(categories="1-5"), "Write its codes"),
    ]:
        with pytest.raises(pb.DataError, match=message):
            pb.fit_irt(new, fixed=table, **QUICK)


def test_a_banks_merged_categories_are_merged_again():
    options = QUICK | {"group": "group", "invariance": LIKERT[:5]}
    first = pb.fit_irt(HARDER, **options)
    again = pb.fit_irt(
        HARDER[~IN_B], items=LIKERT, fixed=first.items().query("group == 'A'"), **QUICK
    )
    assert_same(again.groups()[["mean", "variance"]], [0, 1], 0.02)


@pytest.mark.parametrize("rename", [str.upper, " {}".format])
def test_bank_names_that_nearly_match_are_refused(rename):
    data = DATA[LIKERT].rename(columns={name: rename(name) for name in LIKERT[1:]})
    with pytest.raises(pb.DataError, match=rf"'{rename('q2')}'.*'q2'.*how they are written"):
        pb.fit_irt(data, fixed=likert_bank(), **QUICK)


def skipping(code, share, items=LIKERT, people=1.0):
    rng = np.random.default_rng(1)
    skips = (rng.random((len(DATA), len(items))) < share) & (rng.random((len(DATA), 1)) < people)
    return DATA.assign(**DATA[items].mask(skips, code))


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (skipping(0, 0.05), 0),
        (skipping(6, 0.05), 6),
        (skipping(0, 0.7, people=0.25), 0),
        (skipping(0, 1, people=0.05), 0),
        (skipping(6, 0.15, ["q3"]), 6),
        (skipping(0, 0.05).replace({"q2": {1: 5, 2: 4, 4: 2, 5: 1}}), 0),
    ],
)
def test_a_code_for_no_answer_beside_the_scale_is_refused(data, code):
    for analyse in (pb.fit_irt, pb.invariance_study):
        with pytest.raises(pb.DataError, match=rf"Code {code} is no.*missing=\[{code}\]"):
            analyse(data, group="group", model="graded", as_published=True)
    assert "1|2|3|4|5 (all" in repr(pb.fit_irt(data, items=LIKERT, missing=[code], **QUICK))


def test_real_ends_pass_on_reversed_and_real_items():
    reversed_half = DATA[LIKERT].assign(**(6 - DATA[LIKERT[::2]]))
    # Ratings that are mostly 0, and partial credit whose middle category is rare.
    ratings = run_r("package_data", name="data.ex14", package="TAM").filter(like="crit")
    credit = run_r("package_data", name="data.cqc05", package="TAM")[
        ["A146", "A152", "A153", "A155"]
    ]
    for data in (reversed_half, pb.load_dataset("science"), ratings, credit):
        assert pb.fit_irt(data, **QUICK).fit_stats()["converged"].item()
