"""Matching, tolerances and the verdict, on small made-up tables."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb

ITEMS = pd.DataFrame(
    {
        "group": ["F"] * 4 + ["M"] * 4,
        "item": ["q1", "q1", "q2", "q2"] * 2,
        "parameter": ["slope", "intercept"] * 4,
        "estimate": [1.234, -0.456, 0.701, 2.049, 1.5, -0.2, 0.9, 1.8],
        "std_error": [0.11, 0.12, 0.13, 0.14, 0.15, 0.16, 0.17, 0.18],
    }
).eval("conf_low = estimate - 1.959964 * std_error\nconf_high = estimate + 1.959964 * std_error")
WOMEN = ITEMS.query("group == 'F'")
FIT = pd.DataFrame(
    {"cohort": [2011, 2012], "log_lik": [-14320.84, -99.0], "p_value": [0.0004, 0.51349]}
)


def check(ours, **columns):
    return pb.check_table(ours, pd.DataFrame(columns))


def test_a_row_for_each_number():
    found = check(WOMEN, item=["q2"], slope=[".70 (.45, .97)"])
    cells = found.cells()
    assert list(cells["our_column"]) == ["estimate", "conf_low", "conf_high"]
    np.testing.assert_allclose(cells["published"], [0.7, 0.45, 0.97])
    np.testing.assert_allclose(cells["ours"], [0.701, 0.446205, 0.955795], atol=1e-6)
    np.testing.assert_allclose(cells["difference"], [0.001, -0.003795, -0.014205], atol=1e-6)
    np.testing.assert_allclose(cells["tolerance"], 0.005)
    assert list(cells["agrees"]) == [True, True, False]
    assert found.agrees is False
    assert not found
    assert "Does NOT agree: 2 of 3" in repr(found)


@pytest.mark.parametrize(
    ("text", "agrees"),
    [
        ("1.2", True),
        ("1.23", True),
        ("1.230", False),
        ("1.24", False),
        ("<1.3", True),
        ("1.3<", False),
    ],
)
def test_tolerance_comes_from_the_digits(text, agrees):
    assert check(WOMEN, item=["q1"], slope=[text]).agrees is agrees


def test_journal_notation_and_numeric_labels():
    published = {"Cohort": ["2011", "2012"], "logLik": ["−14,320.8", "—"]}
    assert len(check(FIT, **published, p=[".001>", ".513 **"]).cells()) == 3
    assert check(FIT, **published, p=[".001>", ".513 **"]).agrees
    assert not check(FIT, **published, p=["<.0001", ".513"]).agrees


PASTED = {
    "tabs": "Sex\tItem\ta\td\nFemale\tQ1\t1.23\t−0.46\n\tQ2\t.70\t2.05\nMale\tQ 1\t1.50\t−.20\n",
    "spaces": """
        Sex     Item  a     d
        Female  Q1    1.23  −0.46
                Q2    .70   2.05
        Male    Q 1   1.50  −.20
    """,
    "bars": "|Sex|Item|a|d|\n|-|-|-|-|\n|Female|Q1|1.23|−0.46|\n||Q2|.70|2.05|\n"
    "|Male|Q 1|1.50|−.20|",
    "commas": "Sex,Item,a,d\nFemale,Q1,1.23,−0.46\n,Q2,.70,2.05\nMale,Q 1,1.50,−.20\n",
}


@pytest.mark.parametrize("layout", PASTED)
def test_pasted_text_with_labels_printed_once(layout):
    found = pb.check_table(ITEMS, PASTED[layout], labels={"Female": "F", "Male": "M"})
    assert found.agrees, found
    assert list(found.cells()["row"].unique()) == ["Female, Q1", "Female, Q2", "Male, Q 1"]
    assert len(found.cells()) == 6


def test_a_file_keeps_its_last_zeros(tmp_path):
    (tmp_path / "paper.csv").write_text("item,slope\nq1,1.2\nq2,0.700\n")
    cells = pb.check_table(WOMEN, tmp_path / "paper.csv").cells()
    np.testing.assert_allclose(cells["tolerance"], [0.05, 0.0005])
    assert list(cells["agrees"]) == [True, False]


def test_floats_are_held_to_their_columns_decimals():
    found = check(WOMEN, item=["q1", "q2"], slope=[1.2, 0.701])
    assert list(found.cells()["agrees"]) == [False, True]
    assert "lose their last zeros" in found.record.notes[0]


def test_companion_columns_follow_their_estimate():
    found = check(
        WOMEN,
        item=["q1"],
        a=["1.23"],
        SE=[".11"],
        d=["-.46"],
        **{"2.5%": ["-.69"], "97.5%": ["-.22"], "95% CI": ["[-.69, -.22]"], "SE (d)": ["(.12)"]},
    )
    assert found.agrees, found
    assert len(found.cells()) == 8


def test_groups_side_by_side_and_an_index_of_labels():
    published = pd.DataFrame({"slope.F": ["1.23"], "Men": [".15"], "Note": ["x"]}, index=["q1"])
    columns = {"Men": ("M", "slope", "std_error"), "Note": None}
    found = pb.check_table(ITEMS, published, columns=columns)
    assert found.agrees, found
    assert list(found.cells()["ours"]) == [1.234, 0.15]


def test_on_makes_a_column_of_numbers_a_label():
    ours = pd.DataFrame({"n": [100, 200], "power": [0.31, 0.62]})
    published = pd.DataFrame({"N": ["200"], "power": [".62"]})
    assert not pb.check_table(ours, published).agrees
    assert pb.check_table(ours, published, on="n").agrees


@pytest.mark.parametrize(
    ("ours", "columns", "reason"),
    [
        (WOMEN, {"item": ["q1", "q9"], "a": ["1.23", "1"]}, "Unknown item 'q9'"),
        (WOMEN, {"item": ["q1"], "a": ["1.23"], "slop": ["1"]}, "Did you mean 'slope'"),
        (WOMEN, {"item": ["q1"], "a": ["1.23"], "b": ["0.37"]}, 'form="difficulty"'),
        (WOMEN, {"item": ["q1", "q2"], "a": ["1.23", "0,70"]}, "cannot be read"),
        (ITEMS, {"item": ["q1"], "a": ["1.23"]}, "matches 2 of our rows.*'group'"),
        (FIT, {"cohort": [2012], "log_lik": ["-99 (-100, -98)"]}, "no interval"),
        (FIT.assign(converged=False), {"cohort": [2012], "log_lik": ["-99"]}, "did not converge"),
    ],
)
def test_one_unmatched_cell_spoils_the_verdict(ours, columns, reason):
    found = check(ours, **columns)
    assert found.cells()["agrees"].all()
    assert not found.agrees
    assert list(found.unmatched()["reason"].str.contains(reason)) == [True]
    assert "Unmatched" in repr(found)


def test_nothing_and_nan_do_not_agree():
    assert not check(WOMEN, item=["q1"]).agrees
    assert not check(WOMEN, item=["q1"], slope=["—"]).agrees
    for missing in (np.nan, pd.array([None, None], dtype="Float64")):
        found = check(FIT.assign(p_value=missing), cohort=[2011], p=["<.001"])
        assert list(found.cells()["agrees"]) == [False]


def test_labels_that_differ_in_sign_or_point_stay_apart():
    ours = pd.DataFrame({"item": ["1.2", "12", "A+", "A-"], "estimate": [1.0, 2, 3, 4]})
    assert check(ours, item=["12.0", "1.20", "a-", "a+"], estimate=["2", "1", "4", "3"]).agrees


def test_extra_tolerance_by_column():
    published = pd.DataFrame({"item": ["q1"], "a": ["1.24"], "d": ["-.45"]})
    assert pb.check_table(WOMEN, published, tolerance=0.002).agrees
    cells = pb.check_table(WOMEN, published, tolerance={"a": 0.002}).cells()
    assert list(cells["agrees"]) == [True, False]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": {"x": "slope"}}, "Unknown published column 'x'"),
        ({"columns": {"a": "slop"}}, "Did you mean 'slope'"),
        ({"on": "group"}, "label column"),
        ({"tolerance": -1}, "0 or more"),
        ({"ess": 400}, "only to an MCMC table"),
        ({"labels": ["F"]}, "takes a dict"),
        ({"decimal": ";"}, "Unknown decimal"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.check_table(WOMEN, "item,a\nq1,1.23", **options)


def test_bad_tables(tmp_path):
    with pytest.raises(pb.DataError, match="one of our tables first"):
        pb.check_table({"a": 1}, WOMEN)
    with pytest.raises(pb.DataError, match="no file"):
        pb.check_table(WOMEN, tmp_path / "absent.csv")


def test_a_check_can_be_saved(tmp_path):
    found = check(WOMEN, item=["q1", "q2", "q3"], d=[".46", "-2.05", "1"])
    pb.save(found, tmp_path / "check.pyirt")
    assert repr(pb.load(tmp_path / "check.pyirt")) == repr(found)


def test_a_standard_error_that_stands_alone():
    curves = pd.DataFrame({"theta": [-2.0, 2], "information": [4.0, 1], "std_error": [0.5, 1]})
    assert check(curves, theta=["−2"], information=["4.00"], SE=[".50"]).agrees
