"""Weights and external measures."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.data.number_tables import indexed_like
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.learning.model.weights import checked_weights, match_items


@pytest.fixture
def file(tmp_path):
    def write(content):
        (tmp_path / "table.csv").write_text(content.replace("/", "\n") + "\n")
        return tmp_path / "table.csv"

    return write


@pytest.mark.parametrize(
    ("content", "items"),
    [
        ("item,A,B/a,1,0.5/b,0,1/c,2,1/d,1,0", [*"abcd"]),
        ("A;B;Name/1;0,5;a/0;1;b/2;1;c/1;0;d", [*"abcd"]),
        (",A,B,note/a,1,.5,easy/b,0,1,/c,2,1,/d,1,0,", [*"abcd"]),
        ("A,B/1,.5/0,1/2,1/1,0", [*"abcd"]),
        ('"","A","B"/"1",1,.5/"2",0,1/"3",2,1/"4",1,0', [*"abcd"]),
        ("no,A,B/2,0,1/1,1,.5/3,2,1/4,1,0", [*"1234"]),
        ("Item,A,B/01,1,.5/02,0,1/03,2,1/10,1,0", ["01", "02", "03", "10"]),
    ],
)
def test_weights_find_their_items(file, content, items):
    weights = checked_weights(pb.read_weights(file(content)))
    in_item_order = weights.iloc[np.argsort(match_items(weights, items)[0])]
    assert in_item_order.to_dict("list") == {"A": [1, 0, 2, 1], "B": [0.5, 1, 1, 0]}


def test_a_column_of_positions_is_no_component_unless_named(file):
    path = file("item,place,A/a,1,1/b,2,0/c,3,1/d,4,1")
    with pytest.raises(pb.DataError, match=r"'place' .* numbers the rows.*columns="):
        pb.read_weights(path)
    assert pb.read_weights(path, columns="place:A").columns.tolist() == ["place", "A"]


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("id;x/1;1,5/2;−1,250", {}, [1.5, -1.25]),
        ("id;x/1;1.234,5/2;2.000", {}, [1234.5, 2000]),
        ('id,x/1,"1,234.5"/2,"2,000"', {}, [1234.5, 2000]),
        ("id;x/1;1,234/2;7", {"decimal": ","}, [1.234, 7]),
        ("id;x/1;1,234/2;7", {"decimal": "."}, [1234, 7]),
        ("id,x/1,1.234/2,1e-3", {}, [1.234, 0.001]),
        ("id,x/1,NA/2,-99", {"missing": -99}, [np.nan, np.nan]),
    ],
)
def test_decimal_marks(file, content, options, expected):
    np.testing.assert_array_equal(
        pb.read_measures(file(content), id="id", **options)["x"], expected
    )


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("id;x/1;1,234/2;7", {"id": "id"}, "'1,234' may mark decimals or thousands"),
        ("id;x/1;1,5/2;2.5", {"id": "id"}, "'1,5' in column 'x', row 1"),
        ("id,x/1,3/1,4", {"id": "id"}, "more than one row for 1"),
        ("id,x/1,3/2,4", {}, "Name its column with id="),
    ],
)
def test_measure_refusals(file, content, options, message):
    with pytest.raises(pb.DataError, match=message):
        pb.read_measures(file(content), **options)


def test_a_text_column_is_left_out_and_noted(file):
    measures = pb.read_measures(file("id,name,x/1,Ann,3/2,Bo,4"), id="id")
    assert measures.columns.tolist() == ["x"]
    assert "'name' were left out" in reading_notes(measures)[0]


def test_ids_match_though_a_spreadsheet_dropped_their_zeros():
    people = pd.Index(["007", "120", "x1"], name="id")
    measures = pd.DataFrame({"id": [120, 7, 8], "x": [1, 2, 3]})
    assert indexed_like(measures, people)["x"].to_dict() == {"120": 1, "007": 2, 8: 3}


def test_row_numbers_are_not_taken_for_ids():
    with pytest.raises(pb.DataError, match="only row numbers"):
        indexed_like(pd.DataFrame({"x": [1, 2, 3]}), pd.Index([1, 2, 3], name="id"))
    with pytest.raises(pb.DataError, match="only row numbers"):
        indexed_like(pd.Series([5, 6], pd.Index([1, 2], name="id")), pd.RangeIndex(2))
