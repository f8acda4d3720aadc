"""The command line's output folder: what is written, kept, replaced and resumed."""

import importlib
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.cli import results
from pyirt_bridge.cli.results import run_into
from tests.output.support import HOSTILE
from tests.support.simulated import binary


class Killed(BaseException):
    pass


def visible(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


def files_of(study):
    reports = {f"report{ending}" for ending in results.FORMATS}
    return {"study.pyirt", *reports, *(f"{name}.csv" for name in study.tables)}


def never(checkpoint):
    raise AssertionError("The study started.")


@pytest.fixture
def without_figures(monkeypatch):
    """Drawing takes seconds, and has nothing to do with which files are kept."""
    monkeypatch.setattr(results, "FORMATS", [".tex"])


def test_everything_is_written_and_then_protected(learning, tmp_path):
    out = tmp_path / "new" / "out"
    run_into(out, False, None, lambda _: learning)
    assert visible(out) == files_of(learning) >= {"report.html", "report.xlsx", "report.tex"}
    assert pd.read_csv(out / "correlations.csv")["measure"].iloc[0] == f"'{HOSTILE[0]}"
    assert pb.load(out / "study.pyirt").record.seed == 1
    with pytest.raises(pb.DataError, match="--force"):
        run_into(out, False, None, never)


def test_force_replaces_our_files_only(invariance, learning, tmp_path, without_figures):
    (tmp_path / "notes.csv").write_text("mine")
    with pytest.raises(pb.DataError, match="--force"):
        run_into(tmp_path, False, None, never)
    run_into(tmp_path, True, None, lambda _: invariance)
    run_into(tmp_path, True, None, lambda _: learning)
    assert visible(tmp_path) == {"notes.csv", *files_of(learning)}

    # The first study had a table of this name, but this file is the user's.
    (tmp_path / "flags.csv").write_text("mine")
    with pytest.raises(pb.DataError, match=r"'flags\.csv', which no earlier run wrote"):
        run_into(tmp_path, True, None, lambda _: invariance)
    assert (tmp_path / "flags.csv").read_text() == "mine"
    assert visible(tmp_path) == {"notes.csv", "flags.csv", *files_of(learning)}


def test_a_forced_run_that_fails_leaves_the_old_results_protected(
    learning, tmp_path, without_figures
):
    run_into(tmp_path, False, None, lambda _: learning)
    with pytest.raises(AssertionError, match="started"):
        run_into(tmp_path, True, None, never)
    assert visible(tmp_path) == files_of(learning)
    with pytest.raises(pb.DataError, match="--force"):
        run_into(tmp_path, False, None, never)


@pytest.mark.parametrize("renames", [1, 2, 3, 8, 15])
def test_a_run_killed_while_writing_resumes(
    invariance, learning, tmp_path, monkeypatch, without_figures, renames
):
    done, replace = [], Path.replace

    def dying(path, target):
        if len(done) == renames:
            raise Killed
        done.append(replace(path, target))

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Path, "replace", dying)
        run_into(tmp_path, False, None, lambda _: learning)
    assert results.was_interrupted(tmp_path)
    run_into(tmp_path, False, None, lambda _: invariance)
    assert visible(tmp_path) == files_of(invariance)
    assert not results.was_interrupted(tmp_path)


def test_a_folder_that_cannot_be_written_fails_before_the_work(tmp_path):
    (tmp_path / "file").touch()
    # A folder in the way of the ledger stops even root, whom permissions do not.
    (tmp_path / "blocked" / ".pyirt-bridge.json.draft").mkdir(parents=True)
    for out in ("file", "file/out", "blocked"):
        with pytest.raises(pb.DataError, match="cannot be written"):
            run_into(tmp_path / out, True, None, never)


def test_a_demo_killed_in_its_second_study_resumes(
    invariance, tmp_path, monkeypatch, without_figures
):
    def killed(*_, **__):
        raise Killed

    module = importlib.import_module("pyirt_bridge.cli.demo")
    monkeypatch.setattr(module, "load_dataset", str)
    monkeypatch.setattr(module, "invariance_study", lambda *_, **__: invariance)
    monkeypatch.setattr(module, "learning_study", killed)
    with pytest.raises(Killed):
        module.demo(tmp_path)
    monkeypatch.setattr(module, "learning_study", module.invariance_study)
    module.demo(tmp_path)
    assert visible(tmp_path / "learning") == files_of(invariance)
    with pytest.raises(pb.DataError, match="--force"):
        module.demo(tmp_path)


KILLED_WHILE_WRITING = """
import os, signal
from pyirt_bridge.cli import main, results
results.report = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
main()
"""


@pytest.mark.slow
def test_the_command_resumes_after_a_real_kill(tmp_path):
    binary(n=200).to_csv(tmp_path / "data.csv", index=False)
    arguments = ["invariance", "data.csv", "--group", "group", "--fast", "--out", "out", "--quiet"]

    def run(code):
        return subprocess.run([sys.executable, "-c", code, *arguments], cwd=tmp_path).returncode

    def finished_fits():
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("out/checkpoint/*.task")}

    assert run(KILLED_WHILE_WRITING) == -signal.SIGKILL
    before, command = finished_fits(), "from pyirt_bridge.cli import main; main()"
    assert run(command) == 0
    assert before
    assert finished_fits() == before
    assert "q2" in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert run(command) == 1
