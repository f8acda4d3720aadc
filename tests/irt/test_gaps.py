"""Items, people and forms, where not everyone answers everything."""

import itertools

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.irt.derived import THETA, chances, estimates, likelihoods, posteriors, weights
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import LIKERT, NAMES, binary, likert, shifted

FORMS = {"form 1": NAMES[:6], "form 2": NAMES[3:]}
SIZES = ["signed_difference", "unsigned_difference"]


def in_forms(data):
    second = data.index % 2 == 1
    return data.assign(
        **{name: data[name].mask(second) for name in NAMES[:3]},
        **{name: data[name].mask(~second) for name in NAMES[6:]},
    )


DATA = in_forms(binary())
IN_B = DATA.loc[DATA["group"] == "B", NAMES]


@pytest.fixture(scope="module")
def fit():
    return pb.fit_irt(DATA, group="group", invariance=NAMES[2:7], not_presented=np.nan)


def test_outfit_z_goes_by_the_answers_given(fit):
    found = fit.person_fit().loc[IN_B.index]
    theta = fit.scores()["estimate"][IN_B.index].to_numpy()
    p = pd.DataFrame(
        np.transpose([chances(item, theta)[1] for item in estimates(fit, "B")]), IN_B.index, NAMES
    ).where(IN_B.notna())
    variance = p * (1 - p)
    for axis, table in ((1, found), (0, fit.item_fit().query("group == 'B'"))):
        outfit = ((IN_B - p) ** 2 / variance).mean(axis=axis)
        q = np.sqrt((1 / variance - 4).sum(axis=axis)) / p.count(axis=axis)
        expected = (outfit ** (1 / 3) - 1) * 3 / q + q / 3
        usual = (q < 1.4).to_numpy()
        assert usual.mean() > 0.9
        assert_same(table["outfit_z"][usual], expected[usual])


def test_rmsd_is_over_those_who_answered(fit):
    posterior, expected = posteriors(fit, IN_B, "B"), []
    for name, item in zip(NAMES, estimates(fit, "B"), strict=True):
        people = posterior[IN_B[name].notna()].sum(axis=0)
        observed = posterior[IN_B[name] == 1].sum(axis=0) / people
        expected.append(np.sqrt(np.average((observed - chances(item)[1]) ** 2, weights=people)))
    table = fit.item_fit()
    assert_same(table.query("group == 'B'")["rmsd"], expected)
    assert table["s_x2"].isna().all()
    assert set(table["reason"]) == {"S-X2 needs complete rows that hold every category."}


def test_rmsd_on_complete_data_is_mirts():
    data = likert()[LIKERT] - 1
    expected = plain_r(
        """
        twice <- rep(c("a", "b"), each = nrow(data) / 2)
        mod <- multipleGroup(data, 1, twice, invariance = names(data))
        sqrt(rowMeans(as.matrix(RMSD_DIF(mod, dentype = "empirical")[[1]])^2))
        """,
        data=pd.concat([data, data]),
    )
    assert_same(pb.fit_irt(data, model="graded").item_fit()["rmsd"], expected, 1e-4)


def test_differences_count_each_person_once(fit):
    mass = sum(posteriors(fit, rows[NAMES], g).sum(axis=0) for g, rows in DATA.groupby("group"))
    mass /= mass.sum()
    curves = {g: np.array([chances(item)[1] for item in estimates(fit, g)]) for g in "AB"}
    gaps = pd.DataFrame(curves["B"] - curves["A"], NAMES)
    by_item = np.column_stack([gaps @ mass, gaps.abs() @ mass])
    assert_same(fit.effect_sizes()[SIZES], by_item)
    for test in ("lr", "wald"):
        assert_same(pb.dif(fit, items="q2", test=test)[SIZES], by_item[1])

    whole = fit.effect_sizes(of="test").set_index("form")
    theta = fit.scores()["estimate"][IN_B.index].to_numpy()
    at_scores = {g: [chances(item, theta)[1] for item in estimates(fit, g)] for g in "AB"}
    in_sample = pd.DataFrame(np.subtract(at_scores["B"], at_scores["A"]), NAMES)
    for form, items in FORMS.items():
        total = gaps.loc[items].sum()
        assert_same(whole.loc[form, SIZES], [total @ mass, total.abs() @ mass])
        assert_same(whole.loc[form, "signed_in_sample"], in_sample.loc[items].sum().mean())


@pytest.mark.parametrize("form", FORMS)
def test_totals_curves_and_reliability_are_those_of_each_form(fit, form):
    def rows(table):
        return table[(table["group"] == "B") & (table["form"] == form)]

    items = estimates(fit, "B")[np.isin(NAMES, FORMS[form])]
    prior = weights(*fit.groups().loc[1, ["mean", "variance"]])
    patterns = np.array(list(itertools.product([0, 1], repeat=len(items))))
    joint = pd.DataFrame(likelihoods(patterns, map(chances, items)) * prior)
    by_total = joint.groupby(patterns.sum(axis=1)).sum()
    totals = rows(fit.sum_scores())
    assert totals["sum_score"].tolist() == list(range(len(items) + 1))
    assert_same(totals["estimate"], by_total @ THETA / by_total.sum(axis=1), 1e-4)
    took = IN_B[FORMS[form]].dropna()
    assert totals["n"].tolist() == np.bincount(took.sum(axis=1).astype(int)).tolist()
    assert rows(fit.forms())[["item", "n"]].to_numpy().tolist() == [
        [item, len(took)] for item in FORMS[form]
    ]

    p = np.array([chances(item)[1] for item in items])
    curves = rows(fit.curves(theta=THETA))
    assert_same(curves["expected_score"], p.sum(axis=0))
    assert_same(curves["information"], items[:, 0] ** 2 @ (p * (1 - p)))
    variance = np.cov(totals["sum_score"], aweights=by_total.sum(axis=1), ddof=0)
    test = 1 - (p * (1 - p)).sum(axis=0) @ prior / variance
    assert_same(rows(fit.reliability())["estimate"].iloc[0], test, 1e-4)


def test_undeclared_forms_are_found_and_scattered_gaps_make_none(fit):
    skipped = DATA.assign(q5=DATA["q5"].mask(DATA.index % 11 == 0))
    assert pb.fit_irt(skipped, group="group", fast=True).forms().equals(fit.forms())
    scattered = pb.fit_irt(binary(missing=0.3), items=NAMES, fast=True)
    assert set(scattered.forms()["form"]) == {"all"}
    published = pb.fit_irt(DATA, items=NAMES, not_presented=np.nan, fast=True, as_published=True)
    assert published.sum_scores()["sum_score"].max() == 8


def test_a_short_form_and_booklets_with_many_omissions_are_found():
    def forms(data):
        table = pb.fit_irt(data, fast=True, standard_errors=False).forms()
        return table.groupby("form")["item"].agg(["first", "last", "count"]).to_numpy().tolist()

    nested = binary()[NAMES].astype(float)
    nested.loc[300:, NAMES[4:]] = np.nan
    assert forms(nested) == [["q1", "q8", 8], ["q1", "q4", 4]]
    long = shifted([0] * 20, 400).drop(columns="group").astype(float)
    long.iloc[:400, 14:], long.iloc[400:, :6] = np.nan, np.nan
    long = long.mask(np.random.default_rng(1).random(long.shape) < 0.2)
    assert forms(long) == [["q1", "q14", 14], ["q7", "q20", 14]]


def test_a_pool_that_nobody_took_has_no_test_reliability():
    pool = pb.fit_irt(binary(missing=0.5), items=NAMES, not_presented=np.nan, fast=True)
    assert pool.reliability()["estimate"].isna().tolist() == [True, True, False]
    assert set(pool.curves()["form"]) == {"none"}
    assert "a test that nobody took" in " ".join(pool.record.notes)


def test_a_study_its_report_and_its_plots_go_by_form(tmp_path):
    study = pb.invariance_study(DATA, group="group", fast=True, always_test_items=True)
    for name in ("forms", "sum_scores", "reliability", "information", "test_contrasts"):
        assert set(study.tables[name]["form"]) == set(FORMS), name
    assert study.tables["configural_fit"]["p_value"].min() > 0.01
    panels = pb.plot_expected_score(study).axes
    assert [panel.get_title() for panel in panels] == list(FORMS)
    assert [round(panel.lines[0].get_ydata()[-1]) for panel in panels] == [6, 5]
    assert "A, form 2" in pb.report(study, tmp_path / "report.html").read_text()
