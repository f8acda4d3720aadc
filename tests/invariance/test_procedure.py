"""The study's options, screening and outcomes. fast=True only saves time here."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.studies.invariance.declaration import COLUMNS
from tests.support.plain_r import assert_same, plain_r
from tests.support.simulated import GUESSING_PRIOR, ITEMS, MIXED_TYPES, NAMES, binary, mixed

DATA = binary()


def run(data=DATA, **options):
    return pb.invariance_study(data, group="group", fast=True, **options)


def status(study, cohort="all"):
    return study.flag_map()[cohort]


def having(study, wanted):
    return status(study).index[status(study) == wanted].tolist()


@pytest.fixture(scope="module")
def study():
    return run()


@pytest.fixture(scope="module")
def cohorts():
    """One ordinary cohort, one that is invariant and holds other items, and three that fail."""
    other = binary(bias=0, seed=3).assign(q8=np.nan)
    other.loc[other["group"] == "B", "q7"] = 1
    alternating = np.resize([0.8, -0.8], len(ITEMS))
    unlike = pd.concat(
        [
            ITEMS.assign(group="A"),
            ITEMS.assign(group="B", intercept=ITEMS["intercept"] + alternating),
        ]
    )
    parts = {
        "2": DATA,
        "10": other,
        "unlinked": pb.simulate_irt(unlike, {"A": 1500, "B": 1500}, seed=1),
        "tiny": DATA.head(12),
        "women only": DATA[DATA["group"] == "A"],
        None: DATA.head(3),
    }
    data = pd.concat([part.assign(year=year) for year, part in parts.items()], ignore_index=True)
    with pytest.warns(pb.PyirtWarning, match="year"):
        return run(data, by="year")


def test_a_failed_cohort_is_reported_and_the_others_kept(cohorts):
    outcome = cohorts.tables["cohorts"].set_index("cohort")
    assert outcome["final_model"].to_dict() == {
        "2": "partial",
        "10": "constrained",
        "tiny": "",
        "unlinked": "",
        "women only": "",
    }
    assert outcome.index[:2].tolist() == ["2", "10"]
    assert "anchors=" in outcome.loc["unlinked", "failure"]
    assert "at least 20" in outcome.loc["tiny", "failure"]
    assert "only group 'A'" in outcome.loc["women only", "failure"]
    assert set(status(cohorts, "unlinked")) == {"undetermined"}
    assert set(cohorts.tables["impact"]["cohort"]) == {"2", "10"}
    assert "unlinked" in set(cohorts.tables["configural_fit"]["cohort"])
    assert "FAILED" in repr(cohorts)
    assert "3 row(s) with no year were left out." in cohorts.record.notes


def test_a_cohort_is_analysed_as_it_would_be_alone(cohorts, study):
    among = cohorts.tables["dif"].query("cohort == '2'")
    assert_same(among["statistic"], study.tables["dif"]["statistic"])


def test_not_given_and_dropped_differ_from_not_flagged(cohorts):
    assert status(cohorts, "10").tolist() == ["not flagged"] * 6 + ["dropped", "not given"]
    rows = cohorts.tables["descriptives"].query("cohort == '10' and item == 'q7'")
    assert rows["dropped"].all()
    assert set(rows["reason"]) == {"everyone in group 'B' passed it"}
    assert cohorts.tables["dif"].query("cohort == '10'").empty


def test_tables_keep_their_columns_whatever_happens(cohorts, study):
    invariant = run(binary(bias=0, seed=3))
    assert invariant.tables["dif"].empty
    for result in (cohorts, study, invariant):
        assert {name: list(table) for name, table in result.tables.items()} == {
            name: ["cohort", *columns, "scale"] for name, columns in COLUMNS.items()
        }


def test_items_can_be_tested_although_invariance_holds():
    study = run(binary(bias=0, seed=3), always_test_items=True)
    assert not study.tables["invariance_test"]["rejected"].item()
    assert study.tables["dif"]["step"].tolist() == [1] * 8 + [2] * 3


def test_descriptives_match_pandas(study):
    table = study.tables["descriptives"].query("group == 'B'")
    rows = DATA.loc[DATA["group"] == "B", NAMES]
    assert_same(table["proportion_correct"], rows.mean())
    rest = [rows[name].corr(rows.drop(columns=name).sum(axis=1)) for name in NAMES]
    assert_same(table["item_rest_correlation"], rest)
    counts = study.tables["sum_scores"].query("group == 'B'")["n"]
    assert counts.tolist() == np.bincount(rows.sum(axis=1), minlength=9).tolist()


def test_number_of_anchors_and_barred_items(study):
    slopes = study.fit("constrained").items().query("group == 'A' and parameter == 'slope'")
    clear = study.tables["dif"].query("step == 1 and not flagged")["item"]
    ranked = slopes[slopes["item"].isin(clear)].nlargest(8, "estimate")["item"].tolist()
    assert set(having(run(n_anchors=2, not_anchors=ranked[0]), "anchor")) == set(ranked[1:3])
    many = run(n_anchors=8)
    assert set(having(many, "anchor")) == set(ranked)
    assert f"The link rests on {len(ranked)} anchor(s), not the 8 asked for." in many.record.notes


def test_own_anchors_level_and_correction():
    study = run(anchors=["q8", "q1"], alpha=0.6, step2_correction="none")
    tests = study.tables["dif"]
    assert having(study, "anchor") == ["q1", "q8"]
    assert set(tests["step"]) == {2}
    assert tests["p_adjusted"].equals(tests["p_value"])
    assert tests["flagged"].equals(tests["p_value"] < 0.6)
    assert tests["flagged"].sum() > 1


@pytest.mark.parametrize(("barred", "n_anchors"), [(0, 1), (0, 2), (2, 1), (3, 2)])
def test_anchors_are_those_of_the_whole_of_step_one(study, barred, n_anchors):
    """The steepest items are tested first. With some barred, those do not yield enough."""
    whole = study.tables["dif"].query("step == 1").set_index("item")
    slopes = study.fit("constrained").items().query("parameter == 'slope' and group == 'A'")
    steepest = slopes.sort_values("estimate", ascending=False)["item"].tolist()
    eligible = [item for item in steepest[barred:] if not whole.loc[item, "flagged"]]
    found = run(n_anchors=n_anchors, not_anchors=steepest[:barred])
    assert set(having(found, "anchor")) == set(eligible[:n_anchors])
    tests = found.tables["dif"].query("step == 1").set_index("item")
    pd.testing.assert_frame_equal(tests.drop(columns="anchor"), whole.drop(columns="anchor"))


def test_step_one_correction():
    first = run(step1_correction="bonferroni").tables["dif"].query("step == 1")
    assert_same(first["p_adjusted"], np.minimum(8 * first["p_value"], 1))


def test_max_p_drops_easy_items():
    shares = DATA.groupby("group")[NAMES].mean().max()
    study = run(max_p=0.71)
    assert having(study, "dropped") == shares.index[shares > 0.71].tolist() != []


@pytest.mark.parametrize(
    ("derived", "source"),
    [
        (lambda d: d["q3"], "'q3'"),
        (lambda d: 1 - d["q3"], "'q3'"),
        (lambda d: d["q1"] * d["q4"], "'q1', 'q4'"),
        (lambda d: (d[["q1", "q3", "q5"]].sum(axis=1) >= 2) * 1, "'q1', 'q3', 'q5'"),
        (lambda d: (d[NAMES].sum(axis=1) > 4) * 1, "the total"),
    ],
)
def test_an_item_that_others_determine_is_refused(derived, source):
    with pytest.raises(pb.DataError, match=f"'extra' is determined by {source}"):
        run(DATA.assign(extra=derived(DATA)))


def with_twin(noise):
    flipped = np.random.default_rng(1).random(len(DATA)) < noise
    return DATA.assign(twin=DATA["q4"].mask(flipped, 1 - DATA["q4"]))


@pytest.mark.filterwarnings("ignore::pyirt_bridge.PyirtWarning")
def test_near_copies_that_capture_the_factor_are_strongly_dependent():
    pairs = pb.fit_irt(with_twin(0.05).drop(columns="group"), max_cycles=200).local_dependence()
    assert pairs.query("item == 'q4' and other_item == 'twin'")["strong"].item()


def test_strong_local_dependence_is_reported():
    study = run(with_twin(0.2))
    pairs = study.tables["local_dependence"][["group", "item", "other_item"]]
    assert pairs.to_numpy().tolist() == [["A", "q4", "twin"], ["B", "q4", "twin"]]
    assert any("depend strongly" in note for note in study.record.notes)


def test_omissions_are_reported_by_group():
    data = DATA.copy()
    data.loc[(data["group"] == "B") & (data.index % 2 == 0), "q8"] = np.nan
    data.loc[data.index % 5 == 0, "q1"] = 8
    study = run(data, not_presented=[8])
    shown = (data[NAMES] != 8).groupby(data["group"]).sum().sum(axis=1)
    omitted = data[NAMES].isna().groupby(data["group"]).sum().sum(axis=1)
    assert_same(study.tables["sample"]["omitted_share"], omitted / shown)
    assert any("omit between" in note for note in study.record.notes)


def test_mixed_item_types_go_through_the_study():
    data = mixed()
    study = run(data, model=MIXED_TYPES, priors=GUESSING_PRIOR, anchors=["q1", "q4", "q6", "q7"])
    assert having(study, "flagged") == ["q2"]
    assert study.tables["dif"]["df"].tolist() == [2, 3, 3, 2]
    assert any("mirt started as usual" in note for note in study.record.notes)
    assert any("not nested" in note for note in study.record.notes)
    expected = plain_r(
        """
        fit <- multipleGroup(
          data[-1], "F1 = 1-8\nPRIOR = (3, g, norm, -1.5, 0.5)", data$group, types$type,
          c("q1", "q4", "q6", "q7", "free_means", "free_var"), verbose = FALSE
        )
        refit <- function(item, names) DIF(fit, names, items2test = item, return_models = TRUE)[[1]]
        refits <- list(refit(3, c("a1", "d", "g")), refit(5, c("a1", "d1", "d2")))
        2 * (extract.mirt(fit, "logLik") - sapply(refits, extract.mirt, "logLik"))
        """,
        data=data,
        types=pd.DataFrame({"type": MIXED_TYPES.values()}),
    )
    assert_same(study.tables["dif"]["statistic"][1:3], expected)


def test_fits_are_reachable(study, cohorts):
    assert study.fit().record.settings["equal_items"] == [n for n in NAMES if n != "q2"]
    assert study.fit("configural", group="B").groups()["group"].tolist() == ["B"]
    assert study.fit("baseline").record.settings["equal_items"] == having(study, "anchor")
    with pytest.raises(pb.DataError, match="cohort="):
        cohorts.fit()
    with pytest.raises(pb.DataError, match="'partial'"):
        cohorts.fit("partial", cohort="10")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"anchors": ["q1"], "n_anchors": 3}, "leave out n_anchors="),
        ({"anchors": ["qq1"]}, "Did you mean 'q1'"),
        ({"anchors": []}, "names no item"),
        ({"step2_correction": "bonferoni"}, "Did you mean 'bonferroni'"),
        ({"n_anchor": 3}, "Did you mean 'n_anchors'"),
        ({"alpha": 5}, "between 0 and 1"),
        ({"by": "group"}, "different column"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(pb.DataError, match=message):
        run(**options)


def test_no_step_rests_on_an_unconverged_fit():
    with pytest.raises(pb.DataError, match="did NOT converge"):
        pb.invariance_study(DATA, group="group", max_cycles=3)


def test_anchor_sensitivity_equals_studies_with_those_anchors(study):
    anchors = having(study, "anchor")
    tables = pb.anchor_sensitivity(study, n_anchors=[1, 6]).tables
    impact = tables["impact"].set_index("variant")
    assert set(impact.index) == {
        "as chosen",
        "1 anchor(s)",
        "6 anchor(s)",
        *(f"without {item}" for item in anchors),
    }
    for name, other in {
        f"without {anchors[0]}": run(anchors=anchors[1:]),
        "1 anchor(s)": run(n_anchors=1),
    }.items():
        flags = tables["flags"][tables["flags"]["variant"] == name]
        second = other.tables["dif"].query("step == 2")
        assert_same(flags["p_adjusted"].dropna(), second["p_adjusted"])
        assert_same(impact.loc[name, "mean"], other.fit().groups()["mean"][1])
    assert_same(impact["mean_shift"], impact["mean"] - study.fit().groups()["mean"][1])
