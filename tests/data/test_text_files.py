"""Separated text as people save it reads like the clean file, or is refused with the cause."""

import gzip
import unicodedata

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyirt_bridge as pb
from pyirt_bridge.data.remarks import reading_notes

CLEAN = "id,sex,q1,q2,q3\n007,Männer,1,0,1\n010,Frauen,0,,1\n120,Männer,1,1,0\n"
EXPECTED = pd.DataFrame(
    {
        "sex": ["Männer", "Frauen", "Männer"],
        "q1": [1, 0, 1],
        "q2": pd.array([0, None, 1], dtype="Int64"),
        "q3": [1, 1, 0],
    },
    index=pd.Index(["007", "010", "120"], name="id"),
)
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
SAME = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",,", ",NA,").replace(",", "   ").replace("\n", " \n "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , "),
    "quoted": QUOTED,
    "spaces before quotes": QUOTED.replace(",", ", "),
    "comments": "# a remark\n" * 6 + CLEAN,
    "R's NA": CLEAN.replace(",,", ",NA,"),
    "points": CLEAN.replace(",1\n", ",1.0\n"),
    "blank rows": CLEAN.replace("010", "\n  \n,,,,\n010") + ",,,,\n\n",
    "title": "Maths test, spring\n\n" + CLEAN,
    "padded details": "Maths,,,,\nExported,today,,,\n,,,,\n" + CLEAN,
    "block headings": "Person,,Answers,,\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": CLEAN.replace("\n", ",\n").replace("q3,", "q3"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no last line end": CLEAN.rstrip(),
}
SAME["write.table"] = "".join(
    (f'"{k}" ' if k else "") + line.replace(",", " ")
    for k, line in enumerate(QUOTED.splitlines(keepends=True))
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="scores.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return pb.read_responses(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("form", SAME)
def test_ordinary_forms(read, form):
    pd.testing.assert_frame_equal(read(SAME[form], id="id"), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252", "mac_roman"])
def test_encodings_are_detected(read, encoding):
    pd.testing.assert_frame_equal(read(CLEAN.encode(encoding), id="id"), EXPECTED)


def test_a_guessed_encoding_is_noted_and_can_be_overruled(read):
    assert "was read as" in reading_notes(read(CLEAN.encode("cp1252")))[0]
    japanese = CLEAN.replace("Männer", "男性").encode("shift_jis")
    assert read(japanese, encoding="shift_jis")["sex"][0] == "男性"
    with pytest.raises(pb.DataError, match="not in utf-8"):
        read(japanese, encoding="utf-8")


def test_gzip(read):
    pd.testing.assert_frame_equal(
        read(gzip.compress(CLEAN.encode()), "s.csv.gz", id="id"), EXPECTED
    )


@pytest.mark.parametrize(
    ("form", "note"),
    [
        ("blank rows", "2 blank row(s)"),
        ("padded details", "2 row(s) above the header"),
        ("no last line end", "cut short"),
    ],
)
def test_what_was_skipped_is_noted(read, form, note):
    assert note in " ".join(reading_notes(read(SAME[form])))
    assert reading_notes(read(CLEAN)) == ()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN[:-5], "Line 4 of scores.csv has 3 field.*header has 5.*cut short"),
        ("Title\n\n" + CLEAN.replace("0,,1", "0,1"), "Line 5 .* has 4 field"),
        (CLEAN.replace("0,,1", "0,,1,1"), "Line 3 .* has 6 field"),
        (CLEAN.replace(",q3", ""), "Line 2 .* has 5 field"),
        (CLEAN.replace("Frauen", '"Frauen'), "Line 3 .* quote"),
        (CLEAN.replace("0,,1", '0,,"1'), "never closes"),
        (CLEAN.replace("q3", "q1 "), "more than one column named 'q1'"),
        (CLEAN.partition("\n")[2], "add a row of column names"),
        (CLEAN.replace("010", "007"), "more than one row for '007'.*long="),
        (CLEAN.replace("010", ""), "no 'id' in row 2"),
        (CLEAN.replace("id", "ids"), "Unknown column 'id'. Did you mean 'ids'"),
        ("B,A,C\nA,A,C\nB,C,A\n", "Add a row of column names"),
        ("id,q1,q2\n", "no rows"),
        ("", "is empty"),
        ("\n \n", "is empty"),
        (bytes(range(256)) * 9, "not text"),
    ],
)
def test_refusals(read, content, message):
    with pytest.raises(pb.DataError, match=message):
        read(content, id="id")


def test_a_second_header_is_not_scored_as_a_person(read):
    content = "q1,q2\nWhich is larger?,Which is odd?\n" + "A,B\nB,B\n" * 15
    with pytest.raises(pb.DataError, match="second header"):
        read(content, key=["A", "B"])


def test_a_column_without_a_name_does_not_move_the_header(read):
    data = read("a,b,,c\n1,0,late,1\n0,1,,1\n")
    assert data.columns.tolist() == ["a", "b", "column 3", "c"]
    assert len(data) == 2


def test_row_names_become_the_index(read):
    assert read(",1,2\nann,1,0\nbo,0,1\n").to_dict() == {
        "1": {"ann": 1, "bo": 0},
        "2": {"ann": 0, "bo": 1},
    }


def test_labels_that_look_like_numbers_stay_apart(read):
    data = read("long,version,n\n12345678901234567,1.1,1\n12345678901234568,1.10,2\n")
    assert data.to_dict("list") == {
        "long": ["12345678901234567", "12345678901234568"],
        "version": ["1.1", "1.10"],
        "n": [1, 2],
    }


def test_options_of_other_formats_are_refused(read, tmp_path):
    with pytest.raises(pb.DataError, match="sheet= applies only"):
        read(CLEAN, sheet="a")
    with pytest.raises(pb.DataError, match="encoding= applies only"):
        read(CLEAN, "scores.xlsx", encoding="utf-8")
    with pytest.raises(pb.DataError, match="no file"):
        pb.read_responses(tmp_path / "absent.csv")


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.text("ab,;|\t \"'\n=é", max_size=6).map("x{}x".format), min_size=1, max_size=5),
    st.sampled_from(",;\t"),
)
def test_any_label_survives_any_separator(tmp_path_factory, labels, separator):
    path = tmp_path_factory.getbasetemp() / "labels.csv"
    data = pd.DataFrame({"q1": 1, "group": labels, "q2": 0})
    data.to_csv(path, sep=separator, index=False)
    pd.testing.assert_frame_equal(pb.read_responses(path), data)
