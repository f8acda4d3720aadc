"""`replicate`: streams, executors, failures and the shape of its table."""

import multiprocessing
import os
import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb


def draw(rng, n=3, shift=0):
    return rng.normal(shift, 1, n)


def mean(data):
    return pd.DataFrame({"estimate": [data.mean()]})


def by_hand(seed, condition, replication, **values):
    stream = np.random.SeedSequence(seed, spawn_key=(condition, replication))
    return draw(np.random.default_rng(stream), **values).mean()


def test_conditions_are_crossed_and_each_replication_has_its_stream():
    table = pb.replicate(draw, mean, {"n": [5, 10], "shift": [0, 9]}, 2, 7)
    assert list(table) == ["n", "shift", "replication", "estimate", "outcome", "message"]
    expected = [
        [n, shift, r, by_hand(7, c, r, n=n, shift=shift), "ok", ""]
        for c, (n, shift) in enumerate([(5, 0), (5, 9), (10, 0), (10, 9)])
        for r in (1, 2)
    ]
    assert table.to_numpy().tolist() == expected


@pytest.mark.parametrize("rows", [[{"n": 4}, {"n": 6}], pd.DataFrame({"n": [4, 6]})])
def test_conditions_row_by_row(rows):
    table = pb.replicate(draw, mean, rows, 1, 1)
    assert list(table["estimate"]) == [by_hand(1, 0, 1, n=4), by_hand(1, 1, 1, n=6)]


def with_memory():
    """An analysis whose result would depend on which worker had run what."""
    calls = []
    return lambda data: calls.append(1) or mean(data).assign(calls=len(calls))


def assert_as_by_hand(table):
    assert list(table["estimate"]) == [by_hand(3, 0, r) for r in range(1, 7)]
    assert set(table["calls"]) == {1}


@pytest.mark.parametrize("count", [1, 2])
def test_the_number_of_workers_does_not_matter(count):
    with pb.workers(count):
        assert_as_by_hand(pb.replicate(draw, with_memory(), None, 6, 3))


def test_a_plain_process_pool_takes_lambdas():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool, pb.workers(pool):
        assert_as_by_hand(pb.replicate(draw, with_memory(), None, 6, 3))


def test_dask():
    from distributed import Client

    options = {"n_workers": 1, "threads_per_worker": 2, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client, pb.workers(client.get_executor()):
        assert_as_by_hand(pb.replicate(draw, with_memory(), None, 6, 3))


def test_fits_run_inside_their_replication():
    def analyse(data):
        import psutil

        fit = pb.fit_irt(data, standard_errors=False)
        names = [child.name() for child in psutil.Process().children()]
        return fit.items().assign(
            pid=os.getpid(), python_children=sum("python" in x for x in names)
        )

    items = pd.DataFrame({"slope": 1.0, "intercept": [-1, 0, 0.5, 1]})
    table = pb.replicate(lambda rng: pb.simulate_irt(items, 300, seed=rng), analyse, None, 2, 1)
    assert len(table) == 16
    assert os.getpid() not in set(table["pid"])
    assert set(table["python_children"]) == {0}


class Unpicklable(Exception):
    def __init__(self, needs, two):
        super().__init__(needs + two)


def behave(kind):
    if kind == "refuse":
        raise pb.DataError("no anchors")
    if kind == "fail":
        raise Unpicklable("bro", "ken")
    if kind == "crash":
        os._exit(1)
    if kind == "warn":
        warnings.warn("look again", stacklevel=1)
    return pd.DataFrame({"flagged": [] if kind == "nothing" else [True, False]})


def test_what_goes_wrong_is_recorded_and_counted():
    kinds = ["refuse", "fail", "nothing", "warn", "crash"]
    with pytest.warns(pb.PyirtWarning, match="3 of 5 replications.*no anchors"):
        table = pb.replicate(lambda rng, kind: kind, behave, {"kind": kinds}, 1, 1)
    assert list(table["kind"]) == ["refuse", "fail", "nothing", "warn", "warn", "crash"]
    assert list(table["outcome"]) == ["refused", "failed", "ok", "ok", "ok", "failed"]
    assert list(table["message"][:4]) == ["no anchors", "Unpicklable: broken", "", "look again"]
    assert "died" in table["message"][5]
    assert table["flagged"].mean() == 0.5


def test_a_broken_installation_stops_the_run():
    def analyse(data):
        raise pb.SetupError("mirt is missing")

    with pytest.raises(pb.SetupError, match="mirt is missing"):
        pb.replicate(draw, analyse, None, 3, 1)


def test_labels_in_the_index_and_clashing_names_are_kept():
    def analyse(data):
        return pd.DataFrame({"n": len(data) + 1}, index=pd.Index(["a", "b"], name="item"))

    table = pb.replicate(draw, analyse, {"n": 4}, 1, 1)
    assert table[["n", "item", "n_result"]].to_numpy().tolist() == [[4, "a", 5], [4, "b", 5]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"conditions": {"size": [1]}}, "unexpected keyword argument 'size'"),
        ({"conditions": {"n": []}}, "at least one condition"),
        ({"conditions": [{"n": 1}, {"shift": 1}]}, "Condition 2"),
        ({"conditions": {"outcome": [1]}}, "cannot be named 'outcome'"),
        ({"analyse": "mean"}, "analyse must be a function"),
        ({"analyse": np.mean}, "must return a DataFrame"),
        ({"replications": 0}, "replications="),
        ({"seed": None}, "seed="),
    ],
)
def test_bad_input(changes, message):
    arguments = {
        "simulate": draw,
        "analyse": mean,
        "conditions": None,
        "replications": 2,
        "seed": 1,
    }
    with pytest.raises(pb.DataError, match=message):
        pb.replicate(**arguments | changes)
