"""Results in files, and across processes."""

import datetime
import json
import pickle
import zipfile

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.core import storage
from pyirt_bridge.core.result import Record
from tests.core.every_table import as_text, every_table, frozen, parsed
from tests.core.make_saved_results import SAVED, make
from tests.support.scripts import python

FILES = sorted(SAVED.glob("format_*/*.pyirt"))
FIT = SAVED / "format_1" / "irt_fit.pyirt"


def tables(result):
    """What needs no R."""
    if isinstance(result, pb.IrtFit):
        return [result.items(), result.groups(), result.fit_stats()]
    if isinstance(result, pb.LearningFit):
        return [result.summary(), result.persons(), result.diagnostics(), result.draws()]
    if isinstance(result, pb.MirtObject):
        return [pd.DataFrame({"printed": repr(result).splitlines()})]
    return list(result.tables.values())


def test_every_kind_comes_back_whole_from_a_file_and_from_pickle(tmp_path):
    for name, result in make().items():
        pb.save(result, tmp_path / name)
        for copy in (pb.load(tmp_path / name), pickle.loads(pickle.dumps(result))):
            assert storage.fingerprint(copy) == storage.fingerprint(result)
            assert repr(copy) == repr(result)
            for found, expected in zip(tables(copy), tables(result), strict=True):
                pd.testing.assert_frame_equal(found, expected, check_exact=True)
        assert (SAVED / f"format_{storage.FORMAT_VERSION}" / f"{name}.pyirt").exists()


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_files_of_every_release_open_with_the_numbers_that_they_had(path):
    result = pb.load(path)
    calls, expected = every_table(result), frozen(path)
    assert expected
    for name, table in expected.items():
        found = parsed(as_text(calls[name]()))
        pd.testing.assert_frame_equal(found[list(table)], table, rtol=1e-8, atol=1e-8, obj=name)
    if path.stem == "invariance_study":
        expected = result.tables["dif"].query("step == 2")["statistic"]
        np.testing.assert_allclose(pb.dif(result.fit("baseline"))["statistic"], expected, atol=1e-2)


def test_format_1_opens_as_published_and_gains_what_is_new(tmp_path):
    for path in FIT.parent.glob("*.pyirt"):
        assert pb.load(path).record.settings["as_published"] is True
    study = pb.load(FIT.with_name("learning_study.pyirt"))
    today = pb.load(SAVED / f"format_{storage.FORMAT_VERSION}" / "learning_study.pyirt")
    assert {name: list(table) for name, table in study.tables.items()} == {
        name: list(table) for name, table in today.tables.items()
    }
    fit = study.fits["OSLM"]
    assert fit.record.settings.keys() == today.fits["OSLM"].record.settings.keys()
    assert fit.record.settings == study.record.settings["models"]["OSLM"]
    had = frozen(FIT.with_name("learning_study.pyirt"))["OSLM/summary"].query(
        "parameter == 'delta'"
    )
    columns = ["mean", "conf_low", "conf_high"]
    np.testing.assert_allclose(study.tables["practice_effects"][columns], had[columns], rtol=1e-8)
    assert "no item residuals" in pb.report(study, tmp_path / "report.html").read_text()
    assert "intercept = FALSE" in pb.export_r(study, tmp_path / "r").read_text()
    pb.save(study, tmp_path / "again")
    assert storage.fingerprint(pb.load(tmp_path / "again")) == storage.fingerprint(study)


@pytest.mark.parametrize("version", [1, 2])
def test_an_earlier_invariance_study_has_todays_tables_and_its_own_rules(version, tmp_path):
    study, today = (
        pb.load(SAVED / f"format_{n}" / "invariance_study.pyirt")
        for n in (version, storage.FORMAT_VERSION)
    )
    assert {name: list(table) for name, table in study.tables.items()} == {
        name: list(table) for name, table in today.tables.items()
    }
    assert set(study.tables["items"]["categories"]) == {"0|1"}
    assert study.record.settings["as_published"]
    assert study.fit().record.settings["as_published"]
    assert "Unbiased" not in pb.report(study, tmp_path / "report.html").read_text()
    assert "order(-slope" in pb.export_r(study, tmp_path / "r").read_text()
    assert len(pb.anchor_sensitivity(study, n_anchors=[]).tables["impact"]) == 3


def test_migrations_run_in_turn_from_the_files_format(tmp_path, monkeypatch):
    storage.write(Record(settings={}, versions={}, call="now"), tmp_path / "file")
    now = storage.FORMAT_VERSION
    steps = {
        now: lambda fields: pytest.fail("The file has this format already."),
        now + 1: lambda fields: {f"_{name}": value for name, value in fields.items()},
        now + 2: lambda fields: {"settings": {}, "versions": {}, "call": fields["_call"] + "!"},
    }
    monkeypatch.setattr(storage, "FORMAT_VERSION", now + 2)
    monkeypatch.setattr(storage, "_MIGRATIONS", {})
    for version, step in steps.items():
        storage.migration("core.Record", to_format=version)(step)
    assert storage.read(tmp_path / "file").call == "now!"


def test_tables_load_where_there_is_no_r(tmp_path):
    python("import venv; venv.create('bare', system_site_packages=True, symlinks=True)", tmp_path)
    printed = python(
        f"""
        import sys, pytest, pyirt_bridge as pb
        sys.path.append({str(SAVED.parents[2])!r})
        from tests.core.test_saving import FILES, FIT, tables
        print(sum(bool(tables(result) and repr(result)) for result in map(pb.load, FILES)))
        with pytest.raises(pb.SetupError, match="R was not found"):
            pb.load(FIT).m2()
        """,
        tmp_path,
        tmp_path / "bare" / "bin" / "python",
        PATH="",
    )
    assert int(printed) == len(FILES) >= 5


@pytest.mark.parametrize(
    "labels",
    [
        pd.Index(["a", None, "=1", "a"], name="n"),
        pd.Index([1, "1", 2.5, None], dtype=object),
        pd.Index([1, None, 3, 4], dtype="Int64"),
        pd.CategoricalIndex(["b", "a", None, "b"], categories=["b", "c", "a"], ordered=True),
        pd.CategoricalIndex(pd.cut([1, 2, 3, 4], 2)),
        pd.date_range("2020", periods=4, tz="Europe/Oslo"),
        pd.period_range("2020", periods=4, freq="Y"),
        pd.Index([datetime.date(2020, 1, day) for day in range(1, 5)]),
        pd.MultiIndex.from_product([["x", "y"], [1, 2]], names=["school", "pupil"]),
    ],
)
def test_labels_of_any_kind_survive(labels, tmp_path):
    table = pd.DataFrame({"label": labels.to_flat_index()}, index=labels)
    storage.write(table, tmp_path / "file")
    pd.testing.assert_frame_equal(storage.read(tmp_path / "file"), table, check_freq=False)


def test_a_newer_format_and_a_damaged_file_get_clear_errors(tmp_path):
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("manifest.json", json.dumps({"format": 99}))
    with pytest.raises(pb.DataError, match=r"format 99.*Upgrade"):
        pb.load(tmp_path / "newer")
    whole = FIT.read_bytes()
    middle = len(whole) // 2
    flipped = (
        whole[:middle] + bytes(255 - byte for byte in whole[middle:][:200]) + whole[middle + 200 :]
    )
    for content in (b"", whole[:middle], flipped, pickle.dumps([1])):
        (tmp_path / "damaged").write_bytes(content)
        with pytest.raises(pb.DataError, match="damaged"):
            pb.load(tmp_path / "damaged")


def test_a_failed_write_leaves_the_old_file(tmp_path):
    fit = pb.load(FIT)
    pb.save(fit, tmp_path / "fit")
    with pytest.raises(ValueError, match="allow_pickle"):
        storage.write([b"written first", np.zeros(1, dtype=[("field", object)])], tmp_path / "fit")
    assert pb.load(tmp_path / "fit").items().equals(fit.items())
    assert [path.name for path in tmp_path.iterdir()] == ["fit"]
