"""Seconds for every other public call, on a small and a large input, workers warm.

Where mirt or pandas has a call that does the same work, that is the baseline.
"""

import dataclasses
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from operator import methodcaller
from pathlib import Path
from typing import Any

import pandas as pd

import pyirt_bridge as pb
from benchmarks.learning import EFFECTS, WEIGHTS
from benchmarks.measuring import PROGRAM, Row, plain_r, row, timed
from pyirt_bridge.studies.simulation.matrices_stand_in import matrices_items

type Calls = dict[str, Callable[..., Any]]

_IRT_PLOTS = "item_curves expected_score information sum_scores item_parameters flags impact"
_LEARNING_PLOTS = "difficulty item_difficulty intervals ppc traces"


def irt_calls() -> Iterator[Row]:
    calls = _methods(
        "items m2 curves scores sum_scores reliability item_fit person_fit local_dependence "
        "effect_sizes"
    )
    optimised = {f"scores({m})": methodcaller("scores", method=m) for m in ("MAP", "WLE", "ML")}
    calls |= optimised | {"plausible_values": methodcaller("plausible_values", seed=1)}
    calls["dif(wald)"] = partial(pb.dif, test="wald")
    for data in _cohorts():
        items = data.columns.drop("sex")
        fit, fast = (
            pb.fit_irt(data, group="sex", invariance=items[:-3], fast=on) for on in (False, True)
        )
        fast.scores(data.head(400), method="MAP")
        with tempfile.NamedTemporaryFile() as file:
            Path(file.name).write_bytes(fit._solution.mirt)
            printed = map(str.split, plain_r("calls.R", file.name).splitlines())
        baselines = {name: float(seconds) for name, seconds in printed}
        yield from _rows(calls, fit, _size(data), baselines)
        yield from _rows(optimised, fast, f"fast=True, {_size(data)}", baselines)


def study_calls() -> Iterator[Row]:
    for data in _cohorts():
        study = pb.invariance_study(data, group="sex", fast=True, always_test_items=True)
        items = study.fit().items()
        printed = items[["group", "item", "parameter"]].assign(
            estimate=items["estimate"].map("{:.2f}".format)
        )
        fits = {name: study.fit(name) for name in ("constrained", "configural")}
        yield from _outputs(study, f"{_IRT_PLOTS} comparison", _size(data))
        calls: Calls = {"anchor_sensitivity": pb.anchor_sensitivity}
        yield from _rows(calls, study, _size(data))
        yield from _rows({"compare": pb.compare}, fits, _size(data))
        checking: Calls = {"check_table": partial(pb.check_table, published=printed)}
        yield from _rows(checking, items, _size(data))


def learning_calls() -> Iterator[Row]:
    calls = _methods("summary persons curves ppc waic loo draws log_lik to_arviz")
    calls |= _methods("practice_effects individual_differences items")
    calls["loo(item)"] = methodcaller("loo", unit="item")
    calls["loo(person)"] = methodcaller("loo", unit="person")
    for people in (150, 1500):
        data = pb.simulate_learning(WEIGHTS, EFFECTS, n_people=people, seed=3)
        size = f"{people:,} x {len(WEIGHTS)}"
        study = pb.learning_study(data, WEIGHTS, models=["LLTM", "OSLM"], seed=1)
        fitting: Calls = {
            "fit_learning": partial(pb.fit_learning, weights=WEIGHTS, seed=1),
            "explain_difficulty": partial(pb.explain_difficulty, weights=WEIGHTS),
        }
        yield from _rows(fitting, data, size)
        yield from _rows(calls, study.fits["OSLM"], size)
        yield from _outputs(study, _LEARNING_PLOTS, size)


def data_calls() -> Iterator[Row]:
    formats = {
        "csv": (pd.DataFrame.to_csv, pd.read_csv),
        "parquet": (pd.DataFrame.to_parquet, pd.read_parquet),
        "xlsx": (pd.DataFrame.to_excel, partial(pd.read_excel, engine="calamine")),
    }
    for people in (1000, 180_000):
        size = f"{people:,} people"
        simulating: Calls = {
            "simulate_irt": lambda n: pb.simulate_irt(matrices_items(2015), {"F": n, "M": 1}),
            "simulate_learning": lambda n: pb.simulate_learning(WEIGHTS, EFFECTS, n_people=n),
        }
        yield from _rows(simulating, people, size)
        data = simulating["simulate_irt"](people)
        for ending, (write, read) in formats.items():
            with tempfile.NamedTemporaryFile(suffix=f".{ending}") as file:
                write(data.head(100), file.name, index=False)
                pb.read_responses(file.name)
                write(data, file.name, index=False)
                name = f"read_responses({ending})"
                baseline = {name: timed(partial(read, file.name)).seconds}
                yield from _rows({name: pb.read_responses}, file.name, size, baseline)


def simulation_calls() -> Iterator[Row]:
    """Both go through `replicate`."""
    truth = matrices_items(2015).query("group == 'F'").drop(columns="group")
    pb.recovery(truth, n=1000, replications=2, seed=1)
    for people in (1000, 10_000):
        runs: dict[str, Any] = {"n": people, "replications": 4, "seed": 1}
        calls: Calls = {
            "dif_power(fast=True)": partial(pb.dif_power, biased="item23", fast=True, **runs),
            "recovery": partial(pb.recovery, **runs),
        }
        yield from _rows(calls, truth, f"4 replications of {people:,} people")


def commands() -> Iterator[Row]:
    """Each study from the command line, against the call in Python, which writes nothing."""
    for data in _cohorts():
        study = timed(partial(pb.invariance_study, data, group="sex", fast=True))
        yield _command(data, study.seconds, "invariance", "--group=sex", "--fast")
    for people in (150, 1500):
        data = pb.simulate_learning(WEIGHTS, EFFECTS, n_people=people, seed=3)
        study = timed(partial(pb.learning_study, data, WEIGHTS, models=["LLTM", "OSLM"], seed=1))
        options = ["--weights=weights.csv", "--models=LLTM,OSLM", "--seed=1"]
        yield _command(data, study.seconds, "learning", *options)


def _command(data: pd.DataFrame, baseline: float, name: str, *options: str) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        data.to_csv(Path(folder, "data.csv"), index=False)
        WEIGHTS.to_csv(Path(folder, "weights.csv"))
        command = [PROGRAM, name, "data.csv", *options, "--out=out"]
        seconds = timed(partial(subprocess.check_output, command, cwd=folder)).seconds
    return row(
        f"pyirt-bridge {name}, {_size(data)}", baseline, seconds, "s", baseline / seconds, ""
    )


def _cohorts() -> list[pd.DataFrame]:
    large = pb.simulate_matrices(cohorts=2015, seed=3).drop(columns="cohort")
    return [large.sample(1000, random_state=1).iloc[:, 12:].join(large["sex"]), large]


def _size(data: pd.DataFrame) -> str:
    return f"{len(data):,} x {len(data.columns.difference(['sex']))}"


def _methods(names: str) -> Calls:
    return {name: methodcaller(name) for name in names.split()}


def _outputs(study: Any, plots: str, size: str) -> Iterator[Row]:
    """Figures are drawn into a file, since matplotlib does most of its work only then."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def draw(plot: str, result: Any) -> None:
            getattr(pb, plot)(result).savefig(folder / "figure.png")

        draw("plot_comparison", study)
        calls: Calls = {f"plot_{plot}": partial(draw, f"plot_{plot}") for plot in plots.split()}
        for ending in ("html", "xlsx", "tex"):
            calls[f"report({ending})"] = partial(pb.report, path=folder / f"report.{ending}")
        calls["export_r"] = partial(pb.export_r, folder=folder / "r")
        calls["save"] = partial(pb.save, path=folder / "saved")
        yield from _rows(calls, study, size)
        yield from _rows({"load": pb.load}, folder / "saved", size)


def _rows(
    calls: Calls, subject: Any, size: str, baselines: dict[str, float] | None = None
) -> Iterator[Row]:
    for name, call in calls.items():
        # A copy, since a result keeps what it has computed.
        fresh = dataclasses.replace(subject) if hasattr(subject, "record") else subject
        ours, theirs = timed(partial(call, fresh)).seconds, (baselines or {}).get(name)
        yield row(f"{name}, {size}", theirs, ours, "s", theirs and theirs / ours, "")


ROWS = {
    work.__name__: work
    for work in (irt_calls, study_calls, learning_calls, data_calls, simulation_calls, commands)
}
