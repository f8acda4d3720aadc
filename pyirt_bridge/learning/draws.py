"""Posterior draws, and their summaries."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.stan import Variables
from pyirt_bridge.learning.model import Model

SAMPLER_COLUMNS = ("divergent__", "treedepth__", "energy__", "n_leapfrog__", "stepsize__")


@stored
class Draws:
    """Every array has a row per draw: all of the first chain, then all of the second."""

    chain: NDArray[np.int64]  # from 1
    effects: Floats  # the effects, then the slopes on each measure
    root: Floats  # a square root of the covariance of the person parameters
    persons: NDArray[Any]  # x people x (ability, then each weight minus its mean); float32
    sampler: Floats  # x SAMPLER_COLUMNS

    @property
    def n_chains(self) -> int:
        return int(self.chain[-1])

    @property
    def covariance(self) -> Floats:
        return self.root @ self.root.mT

    @property
    def sds(self) -> Floats:
        """Of ability, then of each random weight."""
        return np.sqrt((self.root**2).sum(axis=2))

    def by_chain(self, values: Floats) -> Floats:
        """A row per draw, as chains x iterations x the rest."""
        return values.reshape(self.n_chains, -1, *values.shape[1:])


def chain_draws(output: Variables, chain: int, root: Floats, persons: NDArray[Any]) -> Draws:
    return Draws(
        chain=np.full(len(root), chain),
        effects=output["effect"].astype(float),
        root=root,
        persons=persons,
        sampler=np.hstack([output[name] for name in SAMPLER_COLUMNS]).astype(float),
    )


def join_chains(chains: Sequence[Draws]) -> Draws:
    names = [field.name for field in fields(Draws)]
    return Draws(**{name: np.concatenate([vars(one)[name] for one in chains]) for name in names})


def slopes(model: Model, effects: Floats) -> Floats:
    """Draws x person parameters x measures."""
    shape = (len(effects), model.n_measures, len(model.random) + 1)
    return effects[:, model.n_effects :].reshape(shape).mT


def describe(values: NDArray[Any]) -> dict[str, Floats]:
    """Mean, SD and central 95% interval of each column."""
    low, high = np.quantile(values, [0.025, 0.975], axis=0).astype(float)
    mean, sd = values.mean(axis=0, dtype=float), values.std(axis=0, ddof=1, dtype=float)
    return {"mean": mean, "sd": sd, "conf_low": low, "conf_high": high}
