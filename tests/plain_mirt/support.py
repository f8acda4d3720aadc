"""Real data, and results as flat numbers, the same in Python and in `support.R`."""

import functools

import numpy as np
import pandas as pd

import pyirt_bridge as pb
from tests.support.plain_r import plain_r

SHORT = {"BURNIN": 30, "SEMCYCLES": 4, "NCYCLES": 4, "MHRM_SE_draws": 20, "RANDSTART": 10}
FEW = {"NCYCLES": 6}


@functools.cache
def _pupils():
    return pb.load_dataset("fims").iloc[::12]


def maths():
    """Eight items, by an index that does not count from 0."""
    return _pupils().filter(like="M1").iloc[:, :8]


def pupils():
    rows = np.arange(len(_pupils()))
    return _pupils()[["country"]].assign(
        sex=_pupils()["sex"].map({1: "boy", 2: "girl"}),
        school=[f"s{row % 12}" for row in rows],
        wave=[f"w{row % 3}" for row in rows],
        age=rows % 7 / 4,
    )


def in_r(code):
    return plain_r(f'source(file.path(root, "tests/plain_mirt/support.R"), local = TRUE)\n{code}')


def numbers(value):
    match value:
        case pb.MirtPlot():
            return numbers(value.points()[["x", "y", "z"]].dropna(axis=1, how="all"))
        case pb.MirtObject() if "Class:" in repr(value).partition("\n")[0]:
            return numbers([pb.mirt.logLik(value), pb.mirt.mod2values(value)["value"]])
        case pd.DataFrame():
            return numbers([column for _, column in value.items()])
        case pd.Series() if pd.api.types.is_numeric_dtype(value):
            return value.to_numpy(dtype=float, na_value=np.nan).tolist()
        case dict() | list():
            parts = value.values() if isinstance(value, dict) else value
            return [number for part in parts for number in numbers(part)]
        case int() | float():
            return [value]
    return []
