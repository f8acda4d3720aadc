"""What mirt would do silently, and what happens instead."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyirt_bridge as pb
from pyirt_bridge.engines.versions import require_mirt
from pyirt_bridge.irt.dif.item_tests import item_tests
from pyirt_bridge.irt.items.parameters import ParameterTable
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import ITEMS, NAMES, binary

DATA = binary(n=250)
IN_B = DATA["group"] == "B"


def linked(data=DATA, **options):
    return pb.fit_irt(data, group="group", **{"invariance": "full"} | options)


@pytest.fixture(scope="module")
def fit():
    return linked()


@pytest.mark.parametrize(
    ("labels", "reference"),
    [(("10", "2"), "2"), ((7, 3), 3), (("26-40", "18-25"), "18-25"), (("c", "a,b"), "a,b")],
)
def test_the_reference_is_first_in_natural_order(labels, reference):
    relabelled = DATA.assign(group=DATA["group"].map(dict(zip("AB", labels, strict=True))))
    fit = linked(relabelled, standard_errors=False)
    assert fit.groups().query("reference")["group"].tolist() == [reference]
    assert fit.groups().set_index("group")["mean"][labels[0]] < -0.1
    assert f"reference: {reference}" in repr(fit)


def test_a_categorical_keeps_its_order_and_a_named_reference_moves_no_row():
    by_category = linked(DATA.astype({"group": pd.CategoricalDtype(["unused", "B", "A"])}))
    named = linked(reference="B")
    assert by_category.groups()["group"].tolist() == ["B", "A"]
    assert named.groups()["group"].tolist() == ["A", "B"]
    assert_same(named.groups()["mean"][::-1], by_category.groups()["mean"])
    assert_same(named.m2()["srmsr"][::-1], by_category.m2()["srmsr"])
    assert_same(named.scores()["estimate"], by_category.scores()["estimate"])


def test_eleven_groups_keep_their_own_estimates():
    means = {f"g{k}": k / 5 for k in range(11)}
    data = pb.simulate_irt(ITEMS, dict.fromkeys(means, 400), mean=means, seed=1)
    groups = linked(data, fast=True, standard_errors=False).groups()
    assert groups["group"].tolist() == list(means)
    assert groups["mean"].is_monotonic_increasing


LABELS = st.sampled_from(["GroupPars", "slopes", "q(", "free_means", "a`b", "x\ny", '"', "=1"])


@settings(max_examples=6, derandomize=True, deadline=None, database=None)
@given(
    st.lists(
        LABELS | st.text("ab$%<é, ", min_size=1).map("{}.".format),
        min_size=8,
        max_size=8,
        unique=True,
    ),
    st.sampled_from([("'); stop(", "<b>"), (2.5, -1.0)]),
)
def test_renaming_items_and_groups_changes_no_result(fit, names, groups):
    renamed = DATA.set_axis(["group", *names], axis=1)
    renamed["group"] = DATA["group"].map(dict(zip("AB", groups, strict=True)))
    items = linked(renamed, reference=groups[0]).items()
    ours = items[items["group"] == groups[1]]
    assert ours["item"].unique().tolist() == names
    assert_same(ours[["estimate", "std_error"]], fit.items()[["estimate", "std_error"]][16:], 0)


@settings(max_examples=4, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**16))
def test_reordering_people_changes_no_result(fit, seed):
    shuffled = linked(DATA.sample(frac=1, random_state=seed))
    # mirt sums in the order of the rows, so its path to the maximum differs within its tolerance.
    assert_same(shuffled.items()["estimate"], fit.items()["estimate"], 1e-3)
    assert_same(shuffled.scores().sort_index()["estimate"], fit.scores()["estimate"], 1e-3)


@pytest.mark.parametrize("code", [-9, 99, 0.9, 2])
def test_a_stray_code_is_refused(code):
    data = DATA.astype({"q3": float})
    data.loc[17, "q3"] = code
    with pytest.raises(pb.DataError, match=rf"'q3' holds {code} in row 17.*missing="):
        linked(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"invariance": "ful"}, "Did you mean 'full'"),
        ({"invariance": ["q1", "slopes"]}, "Unknown item 'slopes'"),
        ({"invarience": "full"}, "Did you mean 'invariance'"),
        ({"model": "2pl"}, "Did you mean '2PL'"),
        ({"model": {"q1": "2PL"}}, "no type for 'q2'"),
        ({"priors": {"guessing": ("beta", 5, 17)}}, "No item here estimates a guessing"),
        ({"priors": {"slope": ("beta", 5, 17)}}, "prior for a slope"),
        ({"theta_range": (1, 4)}, "around 0"),
        ({"fast": "no"}, "True or False"),
    ],
)
def test_a_misspelt_or_useless_option_is_refused(options, message):
    with pytest.raises(pb.DataError, match=message):
        linked(**options)


@pytest.mark.parametrize("option", [{"invariance": "full"}, {"reference": "A"}])
def test_group_options_need_groups(option):
    with pytest.raises(pb.DataError, match="needs group="):
        pb.fit_irt(DATA[NAMES], **option)


def test_a_constraint_that_mirt_did_not_apply_is_caught(fit, monkeypatch):
    # Each refit's call then holds q2 equal, as the fit does.
    monkeypatch.setattr(ParameterTable, "release", lambda table, rows: table)
    with pytest.raises(pb.RError, match="estimated 18 parameters where the model has 19"):
        item_tests(fit._solution, [1], alpha=0.05, correction="none", parameters="slope")


def test_releasing_an_item_really_frees_it():
    row = pb.dif(linked(as_published=True), items="q2").iloc[0]
    assert row["df"] == 2
    assert row["statistic"] > 10


def test_a_free_item_that_is_constant_in_a_group_is_refused():
    data = DATA.assign(q3=DATA["q3"].mask(IN_B, 1))
    with pytest.raises(pb.DataError, match=r"'q3'.*everyone in group 'B' passed it"):
        linked(data, invariance=["q1"])
    with pytest.raises(pb.DataError, match="'q3' cannot be tested"):
        pb.dif(linked(data))


def test_an_item_that_a_group_never_saw_must_be_equal():
    data = DATA.assign(q3=DATA["q3"].mask(IN_B))
    with pytest.raises(pb.DataError, match=r"'q3'.*nobody in group 'B' answered it"):
        linked(data, invariance=["q1"])
    with pytest.raises(pb.DataError, match="group 'B' on the common scale"):
        linked(data, invariance=["q3"])
    fit = linked(data, invariance=["q1", "q3"])
    assert fit.scores()["estimate"].notna().all()
    assert fit.item_fit().query("group == 'B'")["infit"].isna().tolist() == [
        n == "q3" for n in NAMES
    ]
    assert fit.local_dependence()["q3"].isna().sum() == 7
    assert fit.effect_sizes()["unsigned_difference"][1] > 0.1


@pytest.fixture(scope="module")
def far_apart():
    items = pd.DataFrame(
        {"slope": 1.2, "intercept": np.linspace(-6, 3, 12)}, index=list("abcdefghijkl")
    )
    items = items.assign(intercept=items["intercept"].clip(lower=-4))
    return pb.simulate_irt(items, {"A": 800, "B": 800}, mean={"B": 2}, variance={"B": 6.25}, seed=1)


def test_the_grid_is_widened_for_a_distant_group(far_apart):
    fit = linked(far_apart, standard_errors=False)
    settings = fit.record.settings
    limit = settings["theta_range"][1]
    assert limit >= 10
    assert settings["nodes"] == 10 * limit + 1
    assert any("widened" in note for note in fit.record.notes)
    assert fit.groups()["variance"][1] == pytest.approx(6.25, rel=0.2)
    r = plain_r(
        f"""
        limits <- c(-{limit}, {limit})
        mod <- multipleGroup(
          data[-1], 1, data$group, invariance = c(names(data)[-1], "free_means", "free_var"),
          quadpts = {settings["nodes"]},
          technical = list(theta_lim = limits, NCYCLES = {settings["max_cycles"]})
        )
        list(
          group = coef(mod)$B$GroupPars,
          m2 = M2(mod, quadpts = {settings["nodes"]}, theta_lim = limits, calcNull = FALSE)$M2,
          scores = unclass(fscores(mod, quadpts = {2 * settings["nodes"] - 1}, theta_lim = limits))
        )
        """,
        data=far_apart,
    )
    assert_same(fit.groups()[["mean", "variance"]].iloc[1], r["group"])
    assert_same(fit.m2()["m2"][0], r["m2"])
    assert_same(fit.scores()["estimate"], r["scores"])


def test_the_users_own_grid_stays_with_a_warning(far_apart):
    with pytest.warns(pb.PyirtWarning, match="off the quadrature grid"):
        fit = linked(far_apart, theta_range=(-6, 6), standard_errors=False)
    assert fit.record.settings["theta_range"] == (-6, 6)


def test_a_slow_fit_runs_on():
    steep = pd.DataFrame({"slope": [0.35, 0.4, 0.3, 2.5], "intercept": 0.0}, index=list("abcd"))
    fit = pb.fit_irt(pb.simulate_irt(steep, 1500, seed=1), tolerance=1e-6)
    stats = fit.fit_stats().iloc[0]
    assert stats["converged"]
    assert stats["cycles"] > 500
    assert fit.record.settings["max_cycles"] == 5000
    assert any("raised to 5000" in note for note in fit.record.notes)


def test_an_unconverged_fit_says_so_and_supports_no_test(fit):
    with pytest.warns(pb.PyirtWarning, match="did NOT converge"):
        stopped = linked(invariance=["q1", "q3"], max_cycles=3, standard_errors=False)
    assert "did NOT converge" in repr(stopped)
    assert not stopped.items()["converged"].any()
    assert pb.compare({"full": fit, "stopped": stopped})["p_value"].isna().all()
    with pytest.raises(pb.DataError, match="No test can rest"):
        pb.dif(stopped)


def test_a_pair_never_seen_together_gives_no_published_m2():
    odd = DATA.index % 2 == 1
    table = linked(
        DATA.assign(q1=DATA["q1"].mask(odd), q5=DATA["q5"].mask(~odd)), as_published=True
    ).m2()
    assert table[["m2", "rmsea", "rmsea_low", "rmsea_high", "srmsr"]].isna().all(axis=None)
    assert "both 'q1' and 'q5'" in table["reason"][0]


def test_a_short_ordinal_test_gets_c2():
    science = pb.load_dataset("science")
    fit = pb.fit_irt(science, model="graded")
    expected = plain_r("unlist(M2(mirt(data, 1), 'C2', CI = 0.95))[1:7]", data=science)
    columns = ["m2", "df", "p_value", "rmsea", "rmsea_low", "rmsea_high", "srmsr"]
    assert_same(fit.m2()[columns], expected)
    assert fit.m2()["m2_type"].item() == "C2"
    assert "too few items" in fit.m2(statistic="M2*")["reason"].item()


def test_the_first_partial_credit_difficulty_has_the_right_error():
    science = pb.load_dataset("science")
    items = pb.fit_irt(science, model="gpcm").items(form="difficulty")
    expected = plain_r(
        """
        mod <- mirt(data, 1, "gpcm", SE = TRUE)
        p <- coef(mod)[[1]][1, c("a1", "d1")]
        slope <- c(p[2] / p[1]^2, -1 / p[1])
        sqrt(slope %*% vcov(mod)[1:2, 1:2] %*% slope)
        """,
        data=science,
    )
    assert_same(items["std_error"][1], expected)


def test_rows_without_answers_or_a_group_are_counted_and_score_nan(fit):
    extra = pd.DataFrame([["A", *[np.nan] * 8], [None, *[1] * 8]], columns=DATA.columns)
    data = pd.concat([extra[:1], DATA, extra[1:]]).set_axis([f"p{i}" for i in range(len(DATA) + 2)])
    padded = linked(data)
    assert padded.fit_stats()[["n", "n_left_out"]].iloc[0].tolist() == [len(DATA), 2]
    assert "1 row(s) with no group were left out." in padded.record.notes
    assert "1 row(s) with no answers were left out." in padded.record.notes
    for table in (padded.scores(), padded.person_fit(), padded.plausible_values(seed=1)):
        assert table.index.equals(data.index)
        assert table.iloc[:, 1].isna().tolist() == [True, *[False] * len(DATA), True]
    assert_same(padded.scores()["estimate"][1:-1], fit.scores()["estimate"])


def test_rasch_variance_is_estimated_in_the_reference_group():
    data = pb.simulate_irt(ITEMS.assign(slope=1.0), 3000, variance=2.0, seed=1)
    fit = pb.fit_irt(data, model="Rasch")
    assert fit.groups()["variance"].item() == pytest.approx(2.0, abs=0.25)
    assert fit.items().query("parameter == 'slope'")["std_error"].isna().all()
    marginal, empirical = fit.reliability()["estimate"][1:]
    assert marginal == pytest.approx(empirical, abs=0.03)


def test_an_old_mirt_is_refused():
    require_mirt("1.44.0")
    with pytest.raises(pb.SetupError, match=r"too old.*r-mirt"):
        require_mirt("1.43")
