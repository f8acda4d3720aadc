"""Speed and memory of the mirt work, on simulated data."""

import signal
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pyirt_bridge as pb
from benchmarks.measuring import (
    BASELINES,
    ONE_THREAD,
    PROGRAM,
    Row,
    growth_rows,
    measure,
    median_seconds,
    plain_r,
    row,
    timed,
)
from pyirt_bridge.studies.simulation.matrices_stand_in import matrices_items


def one_fit() -> list[Row]:
    """A 2PL with standard errors, workers warm; medians."""
    rows = []
    for data, mode, repeats in (
        (_cohort().sample(1000, random_state=1).iloc[:, :11], "fit_repeated", 15),
        (_cohort(), "fit", 3),
    ):
        seconds, (log_lik,) = _plain_r(data, mode)
        fit = partial(pb.fit_irt, data.drop(columns="sex"))
        np.testing.assert_allclose(fit().fit_stats()["log_lik"], log_lik, 0, 1e-8)
        ours = median_seconds(fit, repeats)
        work = f"One 2PL fit, {len(data):,} x {data.shape[1] - 1}"
        rows.append(
            row(work, seconds, ours, "s", seconds / ours, f"under {1.1 * seconds + 0.05:.2f} s")
        )
    return rows


def study() -> list[Row]:
    """Our times include starting the workers; R's leave out starting R and its cluster."""
    data = _cohort()
    plain, expected = _plain_r(data, "study")
    cluster, _ = _plain_r(data, "cluster")
    default = timed(partial(pb.invariance_study, data, group="sex"))
    np.testing.assert_allclose(default.value.tables["dif"]["statistic"], expected, 0, 1e-8)
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        script = (
            "import time, pandas as pd, pyirt_bridge as pb; data = pd.read_csv('data.csv')\n"
            "start = time.perf_counter()\n"
            "study = pb.invariance_study(data, group='sex', fast=True)\n"
            "print(time.perf_counter() - start, *study.tables['dif']['statistic'])"
        )
        fast, *found = map(
            float, subprocess.check_output([sys.executable, "-c", script], cwd=folder).split()
        )
        np.testing.assert_allclose(found, expected, 0, 0.05)
        options = ["invariance", "data.csv", "--group", "sex", "--fast", "--out", "out"]
        command = timed(partial(subprocess.check_output, [PROGRAM, *options], cwd=folder))
    work = "Invariance study, 18,238 x 26"
    return [
        row(work, plain, default.seconds, "s", plain / default.seconds, "1.8x"),
        row(
            f"{work}: R on mirtCluster(2)",
            cluster,
            default.seconds,
            "s",
            cluster / default.seconds,
            "1x",
        ),
        row(f"{work}, fast=True", plain, fast, "s", plain / fast, "6x"),
        row(
            f"{work}, command line with --fast and the report",
            plain,
            command.seconds,
            "s",
            plain / command.seconds,
            "",
        ),
    ]


def corrections() -> list[Row]:
    """The default study against `as_published`, on complete data; workers warm, medians of 3."""
    rows = []
    for data in (_cohort().sample(1000, random_state=1).iloc[:, :16], _cohort()):
        run = partial(pb.invariance_study, data, group="sex", fast=True, always_test_items=True)
        run()
        plain, ours = (median_seconds(partial(run, as_published=flag), 3) for flag in (True, False))
        work = f"Invariance study, fast=True, {len(data):,} x {data.shape[1] - 1}: as_published"
        rows.append(row(work, plain, ours, "s", plain / ours, "0.91x"))
    return rows


def peer() -> list[Row]:
    """The constrained fit and its 26 tests against the PyPI package mirt; medians of three."""
    data = _cohort()

    def ours() -> Any:
        fit = pb.fit_irt(data, group="sex", invariance="full", standard_errors=False, fast=True)
        return pb.dif(fit)

    ours()
    with tempfile.NamedTemporaryFile() as file:
        data.to_csv(file.name, index=False)
        printed = subprocess.check_output(
            [sys.executable, BASELINES / "peer.py", file.name], env=ONE_THREAD
        )
    theirs, seconds = float(printed), median_seconds(ours, 3)
    work = "Constrained fit and 26 DIF tests, fast=True: PyPI's mirt 1.2.0"
    return [row(work, theirs, seconds, "s", theirs / seconds, "1.5x, aiming for 2x")]


def irt_growth() -> list[Row]:
    """The study with fast=True for 180,000 people, against ten times that for 18,000."""

    def analyse(n: int) -> Any:
        sizes = {"F": round(0.27 * n), "M": round(0.73 * n)}
        data = pb.simulate_irt(
            matrices_items(2012), sizes, mean={"M": 0.25}, variance={"M": 1.51}, seed=2
        )
        return measure(lambda: bool(pb.invariance_study(data, group="group", fast=True)))

    analyse(1000)
    small, large = analyse(18_000), analyse(180_000)
    return growth_rows("Invariance study, fast=True, 180,000 people", small, large, 10)


def start_and_stop() -> list[Row]:
    """Importing the package, and how soon Ctrl-C ends a study and its workers."""
    theirs, ours = (
        median_seconds(partial(subprocess.check_call, [sys.executable, "-c", f"import {name}"]), 9)
        for name in ("pandas", "pyirt_bridge")
    )
    script = (
        # A background job inherits a setting that ignores Ctrl-C.
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "import pyirt_bridge as pb\n"
        "pb.invariance_study(pb.simulate_matrices(seed=1), group='sex', by='cohort')"
    )
    process = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL)
    time.sleep(10)
    process.send_signal(signal.SIGINT)
    return [
        row(
            "Import: against pandas",
            theirs,
            ours,
            "s",
            theirs / ours,
            f"under {theirs + 0.2:.2f} s",
        ),
        row(
            "From Ctrl-C to the end of the process",
            None,
            timed(process.wait).seconds,
            "s",
            None,
            "under 2 s",
        ),
    ]


def _cohort() -> pd.DataFrame:
    return pb.simulate_matrices(cohorts=2012, seed=2).drop(columns="cohort")


def _plain_r(data: pd.DataFrame, mode: str) -> tuple[float, list[float]]:
    with tempfile.NamedTemporaryFile() as file:
        data.to_csv(file.name, index=False)
        seconds, *numbers = map(float, plain_r("invariance.R", file.name, mode).split())
    return seconds, numbers


ROWS = {
    work.__name__: work for work in (one_fit, study, corrections, peer, irt_growth, start_and_stop)
}
