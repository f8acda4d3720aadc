"""A checkpoint is reused when, and only when, the user's code and values are the same."""

import importlib
import os
import subprocess
import sys
import threading
import uuid

import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines.user_code import pack


def stamped(factor):
    return lambda data: pd.DataFrame({"value": [factor * data], "run": [uuid.uuid4().hex]})


def test_only_the_same_work_is_reused(tmp_path):
    def runs(factor=1, x=1, replications=2, seed=1):
        arguments = (lambda rng, x: x, stamped(factor), {"x": x}, replications, seed)
        return list(pb.replicate(*arguments, checkpoint=tmp_path)["run"])

    first = runs()
    assert runs() == first
    assert runs(replications=3)[:2] == first
    for change in ({"factor": 2}, {"x": 2}, {"seed": 2}):
        assert not set(runs(**change)) & set(first)


def test_a_failure_is_tried_again(tmp_path):
    path = tmp_path / "needed.csv"
    arguments = (lambda rng: path, pd.read_csv, None, 1, 1)
    with pytest.warns(pb.PyirtWarning, match="FileNotFoundError"):
        pb.replicate(*arguments, checkpoint=tmp_path)
    path.write_text("value\n4\n")
    assert pb.replicate(*arguments, checkpoint=tmp_path)["value"].item() == 4


def test_warm_workers_follow_a_module_that_is_edited(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = tmp_path / "my_helpers.py"
    source.write_text("SIZE = 1\ndef make(): return SIZE\n")
    helpers = importlib.import_module("my_helpers")

    def value():
        table = pb.replicate(
            lambda rng: helpers.make(), stamped(1), None, 1, 1, checkpoint=tmp_path
        )
        return table["value"].item()

    assert value() == 1
    helpers.SIZE = 2
    assert value() == 2
    source.write_text("SIZE = 1\ndef make(): return SIZE + 10\n")
    importlib.reload(helpers)
    assert value() == 11


def test_a_lazy_import_that_is_still_pending_is_followed(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "my_sizes.py").write_text("SIZE = 4\n")
    (tmp_path / "my_lazy.py").write_text(
        "lazy import my_sizes\ndef make(rng): return my_sizes.SIZE\n"
    )
    make = importlib.import_module("my_lazy").make

    def value():
        return pb.replicate(make, stamped(1), None, 1, 1, checkpoint=tmp_path)["value"].item()

    assert value() == 4
    sys.modules["my_sizes"].SIZE = 5
    assert value() == 5


CELL = """
import dataclasses, functools
import numpy as np, pandas as pd
LIMIT, NAMES, UNUSED = 5, {"a", "b", "c"}, 0
TABLE = pd.DataFrame({"item": ["x", "y"], "slope": [1.5, 2.5]})
@dataclasses.dataclass
class Design:
    size: int = 30
    def scale(self): return 40
@functools.cache
def cached(): return 50
def factorial(k): return k * factorial(k - 1) if k else 60
def analyse(data, power=70):
    return [np.mean(x) < LIMIT for x in data], NAMES, TABLE, Design(), cached(), factorial(3)
"""


def digest_of(cell, file="cell"):
    names = {"__name__": "__main__"}
    exec(compile(cell, file, "exec"), names)
    return pack(names["analyse"], "analyse").digest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[(number, "99") for number in ("30", "40", "50", "60", "70")],
        *[("= 5,", "= 6,"), ('"c"', '"d"'), ("2.5", "2.6"), ("mean", "median"), (" < ", " > ")],
    ],
)
def test_the_digest_follows_whatever_the_function_reaches(old, new):
    assert digest_of(CELL.replace(old, new)) != digest_of(CELL)


def test_the_digest_ignores_where_the_code_stands():
    assert digest_of("\n# moved\n" + CELL.replace("}, 0", "}, 1"), "other") == digest_of(CELL)


def test_a_notebooks_classes_and_cached_functions_reach_the_worker():
    names = {"__name__": "__main__"}
    exec(CELL + "simulate = lambda rng: cached() + Design().scale() + factorial(2)", names)
    assert pb.replicate(names["simulate"], stamped(1), None, 1, 1)["value"].item() == 210


def test_the_digest_survives_a_restart():
    script = f"""
from pyirt_bridge.engines.user_code import pack
exec(compile({CELL!r}, "restarted", "exec"))
print(pack(analyse, "analyse").digest, pack(analyse, "analyse").digest)
"""
    environment = os.environ | {"PYTHONHASHSEED": "12"}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert printed.split() == [digest_of(CELL)] * 2


def test_a_module_imported_inside_the_function_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    cell, digests = "def analyse(data):\n import late_helper", set()
    for text in ("X = 1", "X = 2"):
        (tmp_path / "late_helper.py").write_text(text)
        importlib.invalidate_caches()
        digests.add(digest_of(cell))
    assert len(digests) == 2


def test_what_cannot_be_sent_is_refused():
    lock = threading.Lock()
    with pytest.raises(pb.DataError, match="cannot be sent to a worker"):
        pb.replicate(lambda rng: lock, stamped(1), None, 1, 1)
