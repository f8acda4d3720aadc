"""Workbooks, SPSS, Stata, Parquet and RDS."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import pyirt_bridge as pb
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.data.responses import code_responses

ROWS = [
    ["id", "sex", 1, 2],
    ["007", "F", 1, True],
    ["008", "M", None, False],
    ["009", "F", 0, True],
]
SCORED = {0: "wrong", 1: "right", 8: "not shown", 9: "omitted"}


def plain(data):
    return data.astype(object).where(data.notna(), None).to_dict("list")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_a_table_below_a_title_behind_a_sheet_of_notes(tmp_path):
    rows = [["Spring test"], [], *([None, *row] for row in ROWS)]
    data = pb.read_responses(workbook(tmp_path / "a.XLSX", notes=[["hi"]], scores=rows), id="id")
    assert data.index.tolist() == ["007", "008", "009"]
    assert plain(data) == {"sex": ["F", "M", "F"], "1": [1, None, 0], "2": [True, False, True]}
    assert "sheet 'scores' was read, and not 'notes'" in reading_notes(data)[-1]


def test_of_two_like_sheets_one_must_be_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", raw=ROWS, scored=ROWS[:3])
    with pytest.raises(pb.DataError, match=r"'raw', 'scored'.*sheet="):
        pb.read_responses(path)
    with pytest.raises(pb.DataError, match="Did you mean 'scored'"):
        pb.read_responses(path, sheet="score")
    assert len(pb.read_responses(path, sheet="scored")) == 2


def test_a_spreadsheet_error_is_no_omitted_answer(tmp_path):
    path = workbook(tmp_path / "a.xlsx", scores=[*ROWS, ["010", "M", "#DIV/0!", 1]])
    with pytest.raises(pb.DataError, match="'1' holds '#DIV/0!' in row '010'"):
        pb.fit_irt(pb.read_responses(path, id="id"), group="sex")


@pytest.fixture
def spss(tmp_path):
    columns = {"id": [1, 2, 3, 4], "sex": [2, 1, 9, 2], "q1": [1, 9, 8, 0], "q2": [0, 1, None, 1]}
    pyreadstat.write_sav(
        pd.DataFrame(columns, dtype=float),
        tmp_path / "a.sav",
        variable_value_labels={"sex": {1: "male", 2: "female"}, "q1": SCORED, "q2": SCORED},
        missing_ranges={"sex": [9], "q1": [{"lo": 8, "hi": 9}]},
    )
    return tmp_path / "a.sav"


@pytest.mark.parametrize("options", [{}, {"items": "q*"}, {"missing": 99}])
def test_spss_labels_name_the_groups_and_leave_the_items(spss, options):
    data = pb.read_responses(spss, id="id", **options)
    assert data.index.tolist() == [1, 2, 3, 4]
    assert code_labels(data, "sex")[0] == ("male", "female")
    assert plain(data) == {
        "sex": ["female", "male", None, "female"],
        "q1": [1, None, None, 0],
        "q2": [0, 1, None, 1],
    }


@pytest.mark.parametrize("options", [{}, {"items": "q*"}])
def test_a_declared_missing_value_can_mean_not_presented(spss, options):
    data = pb.read_responses(spss, id="id", not_presented=8, **options)
    assert plain(data)["q1"] == [1, None, "not presented", 0]


def test_stata_labels_and_extended_missing_values(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"sex": [2, 1, 2, 1], "q1": [1, "a", "b", 0], "q2": [0, 1, np.nan, 1]}),
        tmp_path / "a.dta",
        variable_value_labels={"sex": {1: "male", 2: "female"}},
        missing_user_values={"q1": ["a", "b"]},
    )
    assert plain(pb.read_responses(tmp_path / "a.dta")) == {
        "sex": ["female", "male", "female", "male"],
        "q1": [1, None, None, 0],
        "q2": [0, 1, None, 1],
    }
    data = pb.read_responses(tmp_path / "a.dta", not_presented=".b")
    assert code_responses(data, items=["q1", "q2"]).presented[:, 0].tolist() == [1, 1, 0, 1]


def test_parquet_keeps_types_and_index(tmp_path):
    data = pd.DataFrame(
        {"sex": pd.Categorical(["M", "F"], ["M", "F"]), "q1": [True, False], "q2": [1.0, None]},
        index=pd.Index(["01", "02"], name="id"),
    )
    data.to_parquet(tmp_path / "a.parquet")
    pd.testing.assert_frame_equal(pb.read_responses(tmp_path / "a.parquet", id="id"), data)


def test_rds(tmp_path):
    script = Path(__file__).with_name("write_rds.R")
    rscript = Path(sys.prefix, "bin", "Rscript")
    subprocess.run([rscript, script, tmp_path], check=True, env=os.environ | {"LC_ALL": "C.UTF-8"})
    data = pb.read_responses(tmp_path / "frame.rds")
    assert data.index.tolist() == ["007", "b", "c"]
    assert code_labels(data, "sex")[0] == ("m", "f")
    assert plain(data) == {
        "sex": ["m", "f", None],
        "town": ["Umeå", None, "Oslo"],
        "q1": [1, None, 0],
        "q2": [1, 0, None],
        "q3": [1, None, 0],
        "track": ["science", "arts", "science"],
    }
    assert plain(pb.read_responses(tmp_path / "matrix.rds")) == {"a": [0, 1], "b": [1, 0]}
    with pytest.raises(pb.DataError, match="holds a list"):
        pb.read_responses(tmp_path / "list.rds")


@pytest.mark.parametrize("suffix", ["xlsx", "sav", "dta", "parquet", "csv.gz"])
def test_a_file_cut_short_is_refused(tmp_path, suffix):
    data = pd.DataFrame(np.random.default_rng(1).integers(2, size=(900, 3)), columns=[*"abc"])
    write = {
        "xlsx": data.to_excel,
        "sav": lambda path: pyreadstat.write_sav(data, path),
        "dta": data.to_stata,
        "parquet": data.to_parquet,
        "csv.gz": data.to_csv,
    }
    write[suffix](path := tmp_path / f"a.{suffix}")
    assert pb.read_responses(path)["a"].tolist() == data["a"].tolist()
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(pb.DataError, match="cut short"):
        pb.read_responses(path)


def test_importing_the_package_loads_no_reader():
    readers = "{'chardet', 'pyreadstat', 'python_calamine', 'pyarrow.csv', 'polars'}"
    code = f"import sys, pyirt_bridge; print({readers} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
