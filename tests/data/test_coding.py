"""Tables in memory, no-answer codes, long format and keys."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import pyirt_bridge as pb
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.names import align, select
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.data.responses import as_frame, code_responses

nan = np.nan
VALUES = np.array([[1, 0], [nan, 1], [0, 1]])
FRAME = pd.DataFrame(VALUES, columns=["a", "b"])
DTYPES = ["float32", "Int8", "Float64", "boolean", "category", "object", "string", "Sparse[float]"]
KINDS = {
    **{dtype: FRAME.astype(dtype) for dtype in [*DTYPES, "int8[pyarrow]"]},
    "words": FRAME.map({1: "TRUE", 0: " false"}.get),
    "decimal commas": FRAME.map({1: "1,00", 0: ",00"}.get).fillna("NA"),
    "array": VALUES,
    "masked": np.ma.masked_equal(np.nan_to_num(VALUES, nan=9).astype(int), 9),
    "records": FRAME.to_records(index=False),
    "bytes": VALUES.astype("S"),
    "polars": pl.DataFrame({"a": [True, None, False], "b": [0, 1, 1]}),
}
LONG = pd.DataFrame(
    [
        ("b", "q2", 1, "F", 2.1),
        ("b", "q1", None, "F", 3.4),
        ("a", "q1", 9, None, 1.0),
        ("a", "q3", 0, "M", 1.5),
    ],
    columns=["who", "item", "score", "sex", "seconds"],
)
NAMES = ("who", "item", "score")


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_table_gives_the_same_numbers(kind):
    assert_array_equal(code_responses(as_frame(KINDS[kind])).values, VALUES)
    assert_array_equal(code_responses(pb.read_responses(KINDS[kind])).values, VALUES)


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(["g10", None, "g2"]),
        pd.Series([10, None, 2], dtype="Int64"),
        pd.Series([True, None, False], dtype="boolean"),
        pd.Series(pd.Categorical(["a", None, "z"], ["z", "y", "a"])),
        pd.Series(pd.to_datetime(["2021-01-01", None, "2020-01-01"])),
        pd.cut(pd.Series([30, None, 9]), [0, 20, 40]),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_groups_of_any_dtype(labels):
    found, codes = code_labels(labels.to_frame("g"), "g")
    assert found == (labels[2], labels[0])
    assert codes.tolist() == [1, -1, 0]


@pytest.mark.parametrize("picked", [{}, {"items": ["a", "b"]}])
@pytest.mark.parametrize(
    ("codes", "presented"),
    [
        ({"missing": ["9", "x"], "not_presented": -1}, [1, 1, 0, 1, 1]),
        ({"missing": [9, -1, "x"], "not_presented": nan}, [1, 1, 1, 0, 1]),
    ],
)
def test_omitted_differs_from_not_presented_whoever_gets_the_codes(codes, presented, picked):
    data = pd.DataFrame({"a": [1, 9, -1, None, "x"], "b": [0, 1, 1, 0, 1]})
    before = data.copy()
    read = pb.read_responses(data, **codes, **picked)
    for found in (code_responses(data, **codes), code_responses(read)):
        assert_array_equal(found.values[:, 0], [1, nan, nan, nan, nan])
        assert found.presented[:, 0].tolist() == presented
    pd.testing.assert_frame_equal(data, before)


def test_a_code_cannot_mean_both():
    with pytest.raises(pb.DataError, match="'9' is in both"):
        pb.read_responses(FRAME, missing=9, not_presented="9")


def test_a_missing_code_never_empties_a_group_unnoticed():
    data = pd.DataFrame({"grade": [8, 9, 9], "a": [1, 9, 0], "b": [0, 1, 1]})
    with pytest.raises(pb.DataError, match=r"'9' in it became no answer.*not_items=\['grade'\]"):
        code_labels(pb.read_responses(data, missing=9), "grade")
    read = pb.read_responses(data, missing=9, not_items="grade")
    assert code_labels(read, "grade")[0] == (8, 9)
    assert read["a"].isna().tolist() == [False, True, False]


def test_a_missing_word_leaves_other_labels_alone():
    read = pb.read_responses(FRAME.assign(g=["007", "NA", "010"]), missing="NA")
    assert code_labels(read, "g")[0] == ("007", "010")


def test_in_long_format_an_absent_row_was_not_presented():
    data = pb.read_responses(LONG, long=NAMES, missing=9)
    found = code_responses(data, other_columns=["sex"])
    assert found.items == ("q2", "q1", "q3")
    assert data["sex"].to_dict() == {"b": "F", "a": "M"}
    assert_array_equal(found.values, [[1, nan, nan], [nan, nan, 0]])
    assert_array_equal(found.presented, [[1, 1, 0], [0, 1, 1]])
    assert "'seconds' vary within a person" in reading_notes(data)[0]


def test_a_group_that_changes_within_a_person_is_named():
    data = pb.read_responses(LONG.assign(sex=[*"FFFM"]), long=NAMES, missing=9)
    with pytest.raises(pb.DataError, match="'sex' has more than one value for person 'a'"):
        pb.fit_irt(data, group="sex")


def test_rows_in_different_orders_are_noted():
    data = pb.read_responses(LONG.assign(item=["q1", "q2", "q2", "q1"]), long=NAMES)
    assert "different orders" in reading_notes(data)[-1]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (LONG.assign(item="q1"), {}, "more than one row for person 'b' and item 'q1'"),
        (LONG.assign(item=["q1", "q2", "Q1", "q3"]), {}, "'q1', 'Q1' differ only in case"),
        (LONG.assign(item=["q1", "q2", "sex", "q3"]), {}, "both an item and a column"),
        (LONG.assign(who=["a", None, "b", "b"]), {}, "no 'who' in row 2"),
        (LONG, {"long": NAMES[:2]}, "three columns"),
        (LONG, {"id": "who"}, "leave out id="),
    ],
)
def test_long_format_refusals(data, options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.read_responses(data, **{"long": NAMES} | options)


CHOICES = pd.DataFrame({"sex": [*"FMFM"], "q1": ["A", "b", None, "*"], "q2": ["c", "B", "-", "A"]})


@pytest.mark.parametrize(
    "key",
    [{"q2": "B", "Q1": "a"}, ["A", "B"], "item,key\nq1,A\nq2,B\n", "q2,q1\nB,A\n"],
)
def test_a_key_scores_choices_and_keeps_no_answers(key, tmp_path):
    if isinstance(key, str):
        (tmp_path / "key.csv").write_text(key)
        key = tmp_path / "key.csv"
    data = pb.read_responses(CHOICES, key=key, items="q*", not_presented="-")
    found = code_responses(data, other_columns=["sex"])
    assert_array_equal(found.values.T, [[1, 0, nan, 0], [0, 1, nan, 0]])
    assert found.presented[2].tolist() == [True, False]
    assert "the key of no item: '*', 'c'" in reading_notes(data)[0]


def test_several_answers_can_be_right():
    assert pb.read_responses(CHOICES, key={"q2": ["B", "C"]})["q2"].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(
    ("data", "key", "message"),
    [
        (CHOICES, ["A", "B"], "2 answers for the 3 columns"),
        (CHOICES, {"q11": "A"}, "Did you mean 'q1'"),
        (CHOICES, {"q1": 1}, "same codes"),
        (CHOICES, {"q1": nan}, "no answer for item 'q1'"),
        (FRAME, [1, 3], "scored already"),
    ],
)
def test_key_refusals(data, key, message):
    with pytest.raises(pb.DataError, match=message):
        pb.read_responses(data, key=key)


def test_patterns_and_ranges():
    known = ["id", "q1", "q2", "q10", "a:b", "x[1]"]
    assert select("item", ["Q?", "q2:q10", "a:b", "x[1]"], known) == known[1:]
    with pytest.raises(pb.DataError, match="backwards"):
        select("item", "q2:q1", known)
    with pytest.raises(pb.DataError, match=r"Unknown item 'z\*'"):
        select("item", "z*", known)


def test_labels_match_as_written_and_never_merge():
    assert align(["1", 2.0, 7, "f"], [1, "2", "007", "F"]) == [1, "2", "007", "F"]
    assert align([7, "007"], ["007", "07"]) == [7, "007"]
    assert align(["7", "007"], [7]) == [7, "007"]


def test_example_data():
    fims = pb.load_dataset("fims")
    assert fims.shape == (6371, 16)
    assert set(fims["country"]) == {"Australia", "Japan"}
    assert pb.load_dataset("lsat7").shape == (1000, 5)
    with pytest.raises(pb.DataError, match="Did you mean 'fims'"):
        pb.load_dataset("fim")
