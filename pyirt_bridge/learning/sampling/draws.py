"""Posterior draws, and their summaries."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.stan import Variables
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.terms import places

SAMPLER_COLUMNS = ("divergent__", "treedepth__", "energy__", "n_leapfrog__", "stepsize__")


@stored
class Draws:
    """Every array has a row per draw: all of the first chain, then all of the second."""

    chain: NDArray[np.int64]  # from 1
    effects: Floats  # of every term, side by side; `draws[name]` has one term's
    sizes: dict[str, int]  # of those terms, in order
    residual_sd: Floats  # zero in a model without item residuals
    root: Floats  # a square root of the covariance of the person parameters
    persons: NDArray[Any]  # x people x (ability, then each weight minus its mean); float32
    sampler: Floats  # x SAMPLER_COLUMNS

    def __getitem__(self, term: str) -> Floats:
        return self.effects[:, places(self.sizes)[term]]

    @property
    def n_chains(self) -> int:
        return int(self.chain[-1])

    @property
    def covariance(self) -> Floats:
        return np.asarray(self.root @ self.root.mT)

    @property
    def sds(self) -> Floats:
        """Of ability, then of each random weight."""
        return np.sqrt((self.root**2).sum(axis=2))

    def by_chain(self, values: Floats) -> Floats:
        """A row per draw, as chains x iterations x the rest."""
        return values.reshape(self.n_chains, -1, *values.shape[1:])


def effect_draws(model: Model, output: Variables) -> Floats:
    """From any of the Stan programs, in the order of `model.sizes`."""
    residuals = output["item_residual"][:, : model.n_residuals]
    return np.hstack([output["effect"], residuals], dtype=float)


def chain_draws(
    model: Model, output: Variables, chain: int, root: Floats, persons: NDArray[Any]
) -> Draws:
    tau = output["tau"][:, 0] if model.n_residuals else np.zeros(len(root))
    return Draws(
        chain=np.full(len(root), chain),
        effects=effect_draws(model, output),
        sizes=model.sizes,
        residual_sd=np.abs(tau, dtype=float),
        root=root,
        persons=persons,
        sampler=np.hstack([output[name] for name in SAMPLER_COLUMNS]).astype(float),
    )


def join_chains(chains: Sequence[Draws]) -> Draws:
    names = [name for name, value in vars(chains[0]).items() if isinstance(value, np.ndarray)]
    joined: dict[str, Any] = {n: np.concatenate([vars(one)[n] for one in chains]) for n in names}
    return replace(chains[0], **joined)


def describe(values: NDArray[Any]) -> dict[str, Floats]:
    """Mean, SD and central 95% interval of each column."""
    low, high = np.quantile(values, [0.025, 0.975], axis=0).astype(float)
    mean, sd = values.mean(axis=0, dtype=float), values.std(axis=0, ddof=1, dtype=float)
    return {"mean": mean, "sd": sd, "conf_low": low, "conf_high": high}
