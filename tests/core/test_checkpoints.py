"""A killed study resumes, and never reuses what no longer applies."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines import resume
from tests.learning.support import FORMS, SHORT, WEIGHTS, quietly, two_forms
from tests.support.scripts import start_python, wait_for
from tests.support.simulated import binary

DATA = binary(n=200)


class Counting(ThreadPoolExecutor):
    count = 0

    def submit(self, *arguments):
        self.count += 1
        return super().submit(*arguments)


def counted(study, *arguments, **options):
    """The study's tables, and how many tasks it ran."""
    pb.fit_irt(DATA, group="group", fast=True)  # the first call in a process asks for versions
    with Counting(2) as executor, pb.workers(executor):
        return quietly(study, *arguments, **options).tables, executor.count


def invariance(folder, data=DATA, **options):
    return counted(
        pb.invariance_study, data, group="group", fast=True, checkpoint=folder, **options
    )


def assert_equal(tables, expected):
    for name, table in expected.items():
        pd.testing.assert_frame_equal(tables[name], table, check_exact=True)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("checkpoint")
    return folder, *invariance(folder)


def test_a_killed_study_resumes(finished, tmp_path):
    _, expected, everything = finished
    DATA.to_pickle(tmp_path / "data")
    process = start_python(
        """
        import pandas as pd, pyirt_bridge as pb
        pb.invariance_study(pd.read_pickle("data"), group="group", fast=True, checkpoint="kept")
        """,
        tmp_path,
        TMPDIR=str(tmp_path),
    )
    wait_for(lambda: len(list(tmp_path.glob("kept/*.task"))) >= 5)
    os.killpg(process.pid, signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    tables, tasks = invariance(tmp_path / "kept")
    assert 0 < tasks <= everything - 5
    assert_equal(tables, expected)


def test_a_finished_study_runs_nothing_and_a_damaged_file_is_redone(finished):
    folder, expected, _ = finished
    assert invariance(folder)[1] == 0
    min(folder.glob("*.task"), key=lambda path: path.stat().st_size).write_bytes(b"damaged")
    tables, tasks = invariance(folder)
    assert tasks == 1
    assert_equal(tables, expected)


def test_other_data_options_or_versions_reuse_nothing_that_differs(finished, monkeypatch):
    folder, expected, everything = finished
    changed = DATA.copy()
    changed.loc[0, "q1"] = 1 - changed.loc[0, "q1"]
    for data, options in ((changed, {}), (DATA, {"nodes": 11})):
        tables, _ = invariance(folder, data, **options)
        assert not tables["models"].equals(expected["models"])
        assert_equal(tables, invariance(None, data, **options)[0])
    newer = resume.versions() | {"mirt": "9.0"}
    monkeypatch.setattr(resume, "versions", lambda: newer)
    assert invariance(folder)[1] == everything


def test_a_learning_study_resumes_with_the_seed_it_drew(tmp_path):
    options = FORMS | SHORT | {"models": ["LLTM", "OSLM"], "checkpoint": tmp_path}
    first, _ = counted(pb.learning_study, two_forms(100), WEIGHTS, **options)
    again, tasks = counted(pb.learning_study, two_forms(100), WEIGHTS, **options)
    assert tasks == 1  # the one that makes sure of the compiled program
    assert_equal(again, first)
