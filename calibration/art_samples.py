"""Samples on the ART design, with the flaws of real data. No code of the package simulates them."""

import json
from dataclasses import dataclass

import numpy as np
import pandas as pd

import pyirt_bridge as pb

WEIGHTS, EFFECTS = pb.load_dataset("art_weights"), pb.load_dataset("art_effects")
_W = WEIGHTS.to_numpy(float)
_ALPHA, _DELTA, _SIGMA = EFFECTS[["alpha", "delta", "sigma"]].to_numpy().T
# Without learning: as near as the components alone come to Table 2's item difficulties.
_EXPLAINED = _W @ np.linalg.lstsq(_W, _W @ _ALPHA - (_W * (_W.cumsum(0) - _W)) @ _DELTA)[0]


@dataclass(frozen=True)
class Truth:
    learning: bool = False  # Table 2's effects, with its differences between people
    tau: float = 0
    easier: float = 0
    ability_sd: float = 1
    log_slope_sd: float = 0
    guessing: float = 0
    stopping: float = 0
    difficulty_sd: float = 0  # between people, in every component
    second_factor: float = 0  # the SD of its loadings, which are unrelated to the order
    own_orders: bool = False
    n: int = 765


def _tau(r_squared: float) -> float:
    return float(_EXPLAINED.std() * np.sqrt(1 / r_squared - 1))


NO_LEARNING = {
    "exact components": Truth(),
    "R² = .9": Truth(tau=_tau(0.9)),
    "R² = .7": Truth(tau=_tau(0.7)),
    "R² = .4": Truth(tau=_tau(0.4)),
    "all items 1.5 logits easier": Truth(easier=1.5),
    "ability SD 2": Truth(ability_sd=2),
    "slopes lognormal(0, 0.3)": Truth(log_slope_sd=0.3),
    "guessing 1/8": Truth(guessing=1 / 8),
    "30% stop early": Truth(stopping=0.3),
}
TRUTHS = NO_LEARNING | {
    "difficulties that vary by person, SD 0.3": Truth(difficulty_sd=0.3),
    "a second factor, loadings N(0, 0.5²)": Truth(second_factor=0.5),
    "unequal slopes, 200 people": Truth(log_slope_sd=0.3, n=200),
    "unequal slopes and guessing, 3,000 people": Truth(log_slope_sd=0.3, guessing=1 / 8, n=3000),
    "Table 2, τ = 0": Truth(learning=True),
    "Table 2, τ = 0.25": Truth(learning=True, tau=0.25),
    "Table 2, τ = 0.5, an order each": Truth(learning=True, tau=0.5, own_orders=True),
}


def simulate(rng: np.random.Generator, *, truth: str) -> tuple[pd.DataFrame, int]:
    """The responses, and a seed for the sampler."""
    true = TRUTHS[truth]
    n, (n_items, n_components) = true.n, _W.shape
    order = np.tile(np.arange(n_items), (n, 1))
    if true.own_orders:
        order = rng.permuted(order, axis=1)
    difficulty = (_W @ _ALPHA if true.learning else _EXPLAINED) + rng.normal(0, true.tau, n_items)
    logits = np.outer(
        rng.normal(0, true.ability_sd, n), rng.lognormal(0, true.log_slope_sd, n_items)
    )
    logits += true.easier - difficulty + rng.normal(0, true.difficulty_sd, (n, n_components)) @ _W.T
    if true.second_factor:
        logits += np.outer(rng.normal(size=n), rng.normal(0, true.second_factor, n_items))
    if true.learning:
        given, delta = _W[order], rng.normal(_DELTA, _SIGMA, (n, n_components))
        gain = (given * (given.cumsum(axis=1) - given) * delta[:, None]).sum(axis=2)
        logits[np.arange(n)[:, None], order] += gain
    correct = (rng.logistic(size=logits.shape) < logits) | (
        rng.random(logits.shape) < true.guessing
    )
    last = np.where(rng.random(n) < true.stopping, rng.integers(n_items // 2, n_items, n), n_items)
    data = pd.DataFrame(correct, columns=list(WEIGHTS.index), dtype=float)
    data = data.mask(np.arange(n_items) >= last[:, None])
    if true.own_orders:
        data["item_sequence"] = [json.dumps(list(WEIGHTS.index[own])) for own in order]
    return data, int(rng.integers(2**31 - 1))
