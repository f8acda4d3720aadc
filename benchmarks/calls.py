"""Seconds for every other public call, on a small and a large input. These have no baseline."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pyirt_bridge as pb
from benchmarks.measuring import Row, measure, row

type Calls = dict[str, Callable[[], Any]]


def irt_calls() -> list[Row]:
    rows = []
    large = pb.simulate_matrices(cohorts=2015, seed=3).drop(columns="cohort")
    for data in (large.sample(1000, random_state=1).iloc[:, 12:].join(large["sex"]), large):
        items = data.columns.drop("sex")
        fit = pb.fit_irt(data, group="sex", invariance=items[:-3], fast=True)
        fit.scores()
        calls = _methods(fit, "items m2 reliability curves scores sum_scores item_fit person_fit")
        calls |= _methods(fit, "local_dependence effect_sizes")
        calls |= {f"scores({m})": partial(fit.scores, method=m) for m in ("MAP", "WLE", "ML")}
        calls["plausible_values"] = partial(fit.plausible_values, seed=1)
        calls["dif(wald)"] = partial(pb.dif, fit, test="wald")
        rows += _timed(calls, fit, f"{len(data):,} x {len(items)}")
    return rows


def learning_calls() -> list[Row]:
    rows = []
    weights, effects = pb.load_dataset("art_weights"), pb.load_dataset("art_effects")
    for people in (150, 1500):
        data = pb.simulate_learning(weights, effects, n_people=people, seed=3)
        fit = pb.fit_learning(data, weights, seed=1)
        calls = _methods(fit, "summary persons curves ppc waic loo draws log_lik to_arviz")
        calls["fit_learning"] = partial(pb.fit_learning, data, weights, seed=1)
        calls["loo(person)"] = partial(fit.loo, unit="person")
        calls["explain_difficulty"] = partial(pb.explain_difficulty, data, weights)
        rows += _timed(calls, fit, f"OSLM, {people:,} x {len(weights)}")
    return rows


def _methods(result: Any, names: str) -> Calls:
    return {name: getattr(result, name) for name in names.split()}


def _timed(calls: Calls, result: Any, size: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "saved")
        calls["save"], calls["load"] = partial(pb.save, result, file), partial(pb.load, file)
        calls["export_r"] = partial(pb.export_r, result, Path(folder, "r"))
        return [
            row(f"{name}, {size}", None, measure(call).seconds, "s", None, "")
            for name, call in calls.items()
        ]


ROWS = {work.__name__: work for work in (irt_calls, learning_calls)}
