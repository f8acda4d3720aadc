"""Simulated responses with the flaws of real ones. The items are drawn anew each time."""

import dataclasses

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Floats

GROUPS = ("reference", "focal")
FOCAL_MEAN = 0.3


@dataclasses.dataclass(frozen=True)
class Truth:
    n: int = 1000
    """People in each group."""
    items: int = 10
    categories: int = 2
    missing: float = 0
    design: str = ""
    correlation: float = 1
    """Of two factors, each with half the items."""
    shared: float = 0
    """The SD of a factor that only the first two items have."""
    testlet: int = 0
    """The items in each testlet, whose factors have slopes from 0.7 to 1.3."""
    guessing: float = 0
    skewed: bool = False
    miskeyed: bool = False
    bias: str = ""

    @property
    def model(self) -> str:
        return "2PL" if self.categories == 2 else "graded"


TRUTHS = {
    "complete": Truth(),
    "30% missing": Truth(missing=0.3),
    "booklets": Truth(items=16, design="booklets"),
    "150 a group": Truth(n=150),
    "150 a group, 30% missing": Truth(n=150, missing=0.3),
    "graded, 20% missing": Truth(categories=4, missing=0.2),
    "weaker people omit more": Truth(design="weaker"),
    "routing": Truth(items=15, design="routing"),
    "a stopping rule": Truth(items=15, design="stopping"),
    "two factors": Truth(correlation=0.2),
    "two factors, 30% missing": Truth(correlation=0.2, missing=0.3),
    "five items": Truth(items=5),
    "one miskeyed": Truth(miskeyed=True),
    "a dependent pair": Truth(shared=1.7),
    "a dependent pair among five": Truth(items=5, shared=1.7),
    "a dependent pair, one item miskeyed": Truth(shared=1.7, miskeyed=True),
    "a dependent pair, 30% missing": Truth(shared=1.7, missing=0.3),
    "2 of 8 items far harder": Truth(items=8, bias="gross"),
    "two factors, correlated .7": Truth(correlation=0.7),
    "guessing that the model lacks": Truth(guessing=0.2),
    "skewed ability": Truth(skewed=True),
    "guessing and skew, 10,000 a group": Truth(n=10_000, guessing=0.2, skewed=True),
    "40 items, 300 a group": Truth(n=300, items=40),
    "testlets": Truth(items=12, testlet=4),
    "testlets, bias one way": Truth(items=12, testlet=4, bias="one-way bias"),
    **{
        f"{bias}, {n:,} a group": Truth(n=n, items=20, bias=bias)
        for n in (1000, 5000)
        for bias in ("one-way bias", "balanced bias", "no bias")
    },
}


def simulate(rng: np.random.Generator, *, truth: str) -> pd.DataFrame:
    """The biased items' names begin with "b", and the others' with "q"."""
    true = TRUTHS[truth]
    focal = np.repeat([False, True], true.n)
    theta, other, pair = rng.normal(size=(3, 2 * true.n))
    if true.skewed:
        theta = (rng.gamma(4, size=len(theta)) - 4) / 2
    other = true.correlation * theta + np.sqrt(1 - true.correlation**2) * other
    ability = np.where(np.arange(true.items) % 2, other[:, None], theta[:, None])
    bias = _bias(rng, true)
    ability += focal[:, None] * (FOCAL_MEAN - bias)
    logits = rng.uniform(0.9, 1.8, true.items) * ability + rng.uniform(-1, 2, true.items)
    logits[:, :2] += true.shared * pair[:, None]
    if true.testlet:
        passages = rng.normal(size=(len(theta), true.items // true.testlet))
        logits += rng.uniform(0.7, 1.3, true.items) * passages.repeat(true.testlet, axis=1)
    cuts = np.linspace(-0.7, 0.7, true.categories - 1) * (true.categories - 2)
    answers = ((logits + rng.logistic(size=logits.shape))[..., None] > cuts).sum(axis=2)
    if true.guessing:
        answers |= rng.random(answers.shape) < true.guessing
    if true.miskeyed:
        answers[:, -1] = 1 - answers[:, -1]
    gaps = (rng.random(answers.shape) < true.missing) | _not_seen(rng, true.design, answers, theta)
    names = [f"{'b' if shift else 'q'}{j + 1}" for j, shift in enumerate(bias)]
    data = pd.DataFrame(np.where(gaps, np.nan, answers), columns=names)
    return data.assign(group=pd.Categorical.from_codes(focal.astype(int), pd.Index(GROUPS)))


def _bias(rng: np.random.Generator, true: Truth) -> Floats:
    """30% of the items are harder for the focal group by 0.15 to 0.7, or some of them easier."""
    if true.bias == "gross":
        return rng.permutation(np.arange(true.items) < 2).astype(float)
    signs = {"one-way bias": [1], "balanced bias": [1, -1, -1, 1]}.get(true.bias, [0])
    count, bias = round(0.3 * true.items), np.zeros(true.items)
    bias[:count] = np.linspace(0.15, 0.7, count) * np.resize(signs, count)
    return rng.permutation(bias)


def _not_seen(rng: np.random.Generator, design: str, answers: Floats, theta: Floats) -> Bools:
    people, items = answers.shape
    match design:
        case "booklets":  # Four blocks; each of three booklets has two that follow one another.
            block = np.arange(items) * 4 // items - rng.integers(3, size=(people, 1))
            return np.asarray((block < 0) | (block > 1))
        case "weaker":  # 5% at one SD above the mean, 27% at one below.
            return np.asarray(rng.logistic(size=answers.shape) > 2 + theta[:, None])
        case "routing":  # The first third's total decides which other third follows.
            stage = np.arange(items) * 3 // items
            high = answers[:, stage == 0].mean(axis=1, keepdims=True) > 0.6
            return np.asarray(stage == np.where(high, 1, 2))
        case "stopping":  # After the fifth error.
            return np.asarray((1 - answers).cumsum(axis=1) - (1 - answers) >= 5)
    return np.zeros(answers.shape, dtype=bool)
