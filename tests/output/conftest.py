"""Two small studies of simulated data. Every label in them is awkward, and both were loaded."""

import warnings

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.output.support import HOSTILE
from tests.support.simulated import NAMES, binary


def saved_and_loaded(study, folders):
    path = folders.mktemp("saved") / "study.pyirt"
    pb.save(study, path)
    return pb.load(path)


@pytest.fixture(scope="session")
def invariance(tmp_path_factory):
    """Cohorts with a biased second item, with none, and with one group only."""
    parts = [binary(n=300), binary(n=200, bias=0, seed=4), binary("A", 50)]
    data = pd.concat([part.assign(year=HOSTILE[k]) for k, part in enumerate(parts)])
    data["year"] = pd.Categorical(data["year"], HOSTILE[:3])
    data = data.rename(columns=dict(zip(NAMES, HOSTILE, strict=False)))
    data["group"] = data["group"].map({"A": HOSTILE[4], "B": HOSTILE[2]})
    data.index = [f"person-{k}" for k in range(len(data))]
    with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
        study = pb.invariance_study(data, group="group", reference=HOSTILE[4], by="year", fast=True)
    return saved_and_loaded(study, tmp_path_factory)


@pytest.fixture(scope="session")
def learning(tmp_path_factory):
    """The first component gets easier, and the first measure goes with ability."""
    rng = np.random.default_rng(1)
    weights = pd.DataFrame([[1, 0], [1, 1], [0, 1]] * 4, columns=HOSTILE[1:3])
    weights.index = [*HOSTILE, *"abcde"]
    effects = pd.DataFrame({"alpha": [1.2, 0], "delta": [0.35, 0]}, weights.columns)
    theta = rng.normal(size=80)
    data = pb.simulate_learning(
        weights, effects, n_people=80, persons=pd.DataFrame({"theta": theta}), seed=1
    )
    data.index = [f"person-{k}" for k in range(len(data))]
    measures = pd.DataFrame({HOSTILE[0]: theta + rng.normal(size=80) / 2}, data.index)
    with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
        study = pb.learning_study(
            data,
            weights,
            models=["LLTM"],
            random=HOSTILE[1],
            measures=measures,
            **{"chains": 2, "iter_warmup": 100, "iter_sampling": 100, "seed": 1},
        )
    return saved_and_loaded(study, tmp_path_factory)
