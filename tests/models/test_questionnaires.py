"""Words, reversed items, and a study of several scales."""

from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import pyirt_bridge as pb
from pyirt_bridge.cli import app
from pyirt_bridge.data.names import select
from pyirt_bridge.irt.answers.coding import CodingOptions, make_sample
from tests.models.real import traits
from tests.output.test_export_mirt import run_exports
from tests.support.plain_r import assert_same, plain_r

WORDS = ["never", "sometimes", "often"]
SCALES = {"N": "N*", "C": "C*"}
STUDY = {"group": "gender", "model": "graded", "reverse": ["C4", "C5"], "n_anchors": 2}


def codes():
    return traits()[["N1", "N2", "N3"]]


def in_words():
    return codes().replace(dict(enumerate(WORDS, 1)))


def estimates(data, **options):
    return pb.fit_irt(data, model="graded", **options).items()["estimate"]


def test_words_are_coded_in_the_stated_order():
    expected, words = estimates(codes()), in_words()
    words.loc[:50, "N1"] = words["N1"][:51].str.upper() + " "
    assert_same(estimates(words, categories=WORDS), expected)
    assert_same(estimates(in_words().astype(pd.CategoricalDtype(WORDS, ordered=True))), expected)
    assert_same(estimates(40 - 10 * codes(), categories=[30, 20, 10]), expected)


def test_new_people_are_coded_and_reversed_as_the_fitted_ones():
    turned = in_words().assign(N2=lambda d: d["N2"].map(dict(zip(WORDS, WORDS[::-1], strict=True))))
    fit = pb.fit_irt(turned, model="graded", categories=WORDS, reverse="N2")
    expected = pb.fit_irt(codes(), model="graded").scores()["estimate"]
    assert_same(fit.scores(turned[:3])["estimate"], expected[:3])
    assert "0 = never, 1 = sometimes, 2 = often" in repr(fit)
    assert "Reversed, as 2 less the answer: 'N2'." in fit.record.notes


def test_a_stated_end_that_nobody_in_the_fit_gave_counts_as_the_nearest():
    data = in_words().replace({"N2": {"never": "sometimes"}})
    fit = pb.fit_irt(data, model="graded", categories=WORDS, reverse="N2")
    with pytest.warns(pb.PyirtWarning, match="An answer to 'N2' that nobody in the fit gave"):
        assert_same(fit.scores(in_words())["estimate"], fit.scores()["estimate"])


@pytest.mark.slow
def test_each_scale_keeps_its_own_range_and_grid(answers):
    wide = pb.load_dataset("bfi").dropna()[:700].filter(regex=r"[AE]\d")
    scales = {"N": "N*", "A": "A*"}
    options = {"reverse": ["N1", "A1", "E1"], "testlets": {"t": "A2:A4"}}
    options |= {"fast": True, "alpha": 1e-30}
    study = pb.invariance_study(answers.assign(**wide), scales=scales, **STUDY | options)
    assert [study.scale(name).record.settings["nodes"] for name in scales] == [61, 31]
    assert set(study.tables["items"].query("scale == 'N'")["categories"]) == {"0|1|2"}


def test_an_item_is_reversed_on_the_scales_range_and_not_its_own():
    data = codes().assign(N3=lambda d: (4 - d["N3"]).clip(upper=2))
    items = pb.fit_irt(data, model="graded", reverse="N3").items()
    assert set(items.query("item == 'N3'")["categories"]) == {"2|3"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "categories="),
        ({"categories": WORDS[:2]}, "holds 'often' in row .*Add it to categories="),
        ({"categories": [*WORDS, "Often"]}, "different answers"),
        ({"categories": set(WORDS)}, "a list, not a set"),
        ({"categories": WORDS, "reverse": "N4"}, "Unknown item 'N4'"),
        ({"categories": WORDS, "missing": "never"}, "also means no answer"),
    ],
)
def test_answers_that_cannot_be_ordered_are_refused(options, message):
    with pytest.raises(pb.DataError, match=message):
        estimates(in_words(), **options)


@pytest.mark.parametrize("merged", [{}, {2: 1, 3: 2, 4: 2, 5: 3, 6: 3}, {3: 2, 4: 3, 5: 3, 6: 4}])
def test_the_ends_of_a_questionnaire_of_five_traits_are_told_from_a_false_one(merged):
    data = pb.load_dataset("bfi").iloc[:, :25].replace(merged)
    make_sample(CodingOptions(data, model="graded"))
    with pytest.raises(pb.DataError, match="Code 0 is no bottom category"):
        skipped = np.random.default_rng(1).random(data.shape) < 0.03
        make_sample(CodingOptions(data.mask(skipped, 0), model="graded"))


def test_a_wildcard_takes_another_case_only_for_names_of_the_same_kind():
    assert select("item", "E*", ["E1", "e2", "education"]) == ["E1", "e2"]
    assert select("item", "e*", ["E1", "E2"]) == ["E1", "E2"]


@pytest.fixture(scope="module")
def answers():
    data = pb.load_dataset("bfi").dropna()[:700]
    items = data.filter(regex=r"[NC]\d")
    return data.assign(**{name: (items[name].astype(int) - 1) // 2 for name in items})


@pytest.fixture(scope="module")
def study(answers):
    return pb.invariance_study(answers, scales=SCALES, always_test_items=True, **STUDY)


def test_a_scale_is_studied_as_it_would_be_alone(study, answers):
    alone = pb.invariance_study(answers, items="C*", always_test_items=True, **STUDY)
    for name, table in study.tables.items():
        own = table[table["scale"] == "C"].reset_index(drop=True).drop(columns="scale")
        expected = alone.tables[name].drop(columns="scale")
        pd.testing.assert_frame_equal(own, expected, check_dtype=False, check_index_type=False)
    assert_same(study.scale("C").fit().items()["estimate"], alone.fit().items()["estimate"])
    assert list(study.flag_map().index[[0, -1]]) == [("N", "N1"), ("C", "C5")]


def test_the_steps_are_plain_mirts(study, answers):
    theirs = plain_r(
        """
        y <- data[1:5]
        fit <- function(equal) {
          multipleGroup(y, 1, factor(data$gender), invariance = equal, verbose = FALSE)
        }
        scalar <- fit(c(names(y), "free_means", "free_var"))
        steps <- anova(fit(""), fit(c("slopes", "free_var")), scalar)
        unname(abs(as.matrix(steps[c("AIC", "BIC", "X2", "df")])))
        """,
        data=answers.filter(regex=r"N\d|gender"),
    )
    steps = study.tables["invariance_steps"].query("scale == 'N'")
    assert list(steps["step"]) == ["configural", "metric", "scalar"]
    assert_same(steps[["aic", "bic", "statistic", "df"]], theirs)


def test_one_report_holds_every_scale(study, tmp_path):
    page = pb.report(study, tmp_path / "report.html").read_text()
    for text in ("Scale N: Full invariance", "Scale C: Flagged items", "C4 and C5 was reversed"):
        assert text in page
    sheet = openpyxl.load_workbook(pb.report(study, tmp_path / "report.xlsx"))["invariance_steps"]
    labels = [row[:2] for row in sheet.iter_rows(values_only=True)]
    assert {("N", "Metric"), ("C", "Scalar")} <= set(labels)


@pytest.mark.slow
def test_one_script_repeats_every_scale(study, tmp_path):
    [theirs] = run_exports([study], tmp_path)
    for scale in SCALES:
        tests = study.tables["dif"].query("scale == @scale")
        rows = pd.DataFrame(theirs[scale]["step_1"] + theirs[scale]["step_2"])
        assert list(rows["label"]) == list(tests["item"])
        assert_same(tests["statistic"], rows["statistic"])
        metric = study.scale(scale).fit("metric").fit_stats()["log_lik"]
        assert_same(metric, theirs[scale]["metric"][0]["logLik"])


def test_it_is_saved_whole_and_asks_for_a_scale(study, tmp_path):
    pb.save(study, tmp_path / "study.pyirt")
    again = pb.load(tmp_path / "study.pyirt")
    assert (repr(again), repr(again.scale("N"))) == (repr(study), repr(study.scale("N")))
    takers = pb.plot_flags, pb.plot_impact, pb.plot_comparison, pb.anchor_sensitivity
    for call in (again.fit, *(partial(one, again) for one in takers)):
        with pytest.raises(pb.DataError, match=r"as in study.scale\('N'\)"):
            call()


def test_a_scale_that_fails_leaves_the_others(answers, tmp_path):
    with pytest.warns(pb.PyirtWarning, match="Scale (pair: .*not identified|one: One item)"):
        study = pb.invariance_study(
            answers, scales={"pair": "N1:N2", "C": "C*", "one": "N3"}, fast=True, **STUDY
        )
    assert list(study.tables["cohorts"]["failure"].astype(bool)) == [True, False, True]
    assert "Scale pair: There is no conclusion" in pb.report(study, tmp_path / "a.html").read_text()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scales": SCALES, "factors": SCALES}, "Keep one"),
        ({"scales": SCALES, "anchors": "N1", "n_anchors": None}, "no item of scale 'C'"),
        ({"scales": ["N*"]}, "takes a dict of names"),
        ({"items": "C*", "factors": 2}, "must name each factor's items"),
        ({"items": "C*", "syntax": "F = 1-5\nCONSTRAINB = (1, a1)"}, "the study itself decides"),
    ],
)
def test_what_the_study_cannot_take_is_refused(answers, options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.invariance_study(answers, **STUDY | options)


def test_the_command_line_takes_a_file_of_words(study, answers, tmp_path):
    items = answers.filter(regex=r"[NC]\d").replace(dict(enumerate(WORDS)))
    items.assign(gender=answers["gender"], remark="none given").to_csv(
        tmp_path / "a.csv", index=False
    )
    flags = "--group gender --model graded --reverse C4,C5 --n-anchors 2 --always-test-items"
    flags += f" --scales N=N* --scales C=C1:C5 --categories {','.join(WORDS)} --out"
    done = CliRunner().invoke(
        app, ["invariance", str(tmp_path / "a.csv"), *flags.split(), str(tmp_path / "out")]
    )
    assert done.exit_code == 0, done.output
    written = pd.read_csv(tmp_path / "out" / "dif.csv")
    assert np.array_equal(written["scale"], study.tables["dif"]["scale"])
    assert_same(written["statistic"], study.tables["dif"]["statistic"])
