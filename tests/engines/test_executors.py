"""The same results on any executor."""

import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from distributed import Client, LocalCluster

import pyirt_bridge as pb
from tests.learning.support import FORMS, SHORT, WEIGHTS, quietly, two_forms
from tests.support.scripts import wait_for
from tests.support.simulated import binary

DATA = pd.concat([binary(n=200, seed=year).assign(year=year) for year in (1, 2)], ignore_index=True)


def analyse():
    """Refits, cohorts, chains and LOO blocks."""
    study = pb.invariance_study(DATA, group="group", by="year", fast=True)
    fit = quietly(pb.fit_learning, two_forms(100), WEIGHTS, seed=1, **FORMS | SHORT)
    return study.tables | {"summary": fit.summary(), "loo": quietly(fit.loo)}


@pytest.fixture(scope="module")
def local():
    return analyse()


def assert_same_tables(found, expected):
    assert len(expected["dif"]) > 0
    for name, table in expected.items():
        pd.testing.assert_frame_equal(found[name], table, check_exact=True, obj=name)


def test_a_thread_pool_of_one_never_waits_on_itself(local):
    with ThreadPoolExecutor(1) as threads, pb.workers(threads):
        assert_same_tables(analyse(), local)


def test_dask_with_a_worker_killed_mid_study(local):
    options = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1"}
    with LocalCluster(dashboard_address=None, **options) as cluster, Client(cluster) as client:
        address, pid = next(iter(client.run(os.getpid).items()))

        def kill():
            state = cluster.scheduler.workers[address]
            wait_for(lambda: cluster.scheduler.n_tasks > 8 and state.processing)
            os.kill(pid, signal.SIGKILL)

        killer = threading.Thread(target=kill)
        killer.start()
        with pb.workers(client.get_executor(pure=False)):
            found = analyse()
        killer.join()
        assert address not in cluster.scheduler.workers
    assert_same_tables(found, local)


def test_the_command_line_uses_a_scheduler(tmp_path):
    from typer.testing import CliRunner

    from pyirt_bridge.cli import app

    binary(n=200, bias=0).to_csv(tmp_path / "data.csv", index=False)
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1"}
    with LocalCluster(dashboard_address=None, **options) as cluster:
        arguments = [str(tmp_path / "data.csv"), "--group", "group", "--out", str(tmp_path / "out")]
        done = CliRunner().invoke(
            app, ["invariance", *arguments, "--fast", "--scheduler", cluster.scheduler_address]
        )
        assert done.exit_code == 0, done.exception
        assert cluster.scheduler.n_tasks > 5
    assert len(pd.read_csv(tmp_path / "out" / "configural_fit.csv")) == 2


@pytest.mark.parametrize("count", [0, 1.5, "two"])
def test_a_bad_number_of_workers_is_refused(count):
    with pytest.raises(pb.DataError, match="whole number"), pb.workers(count):
        pass
