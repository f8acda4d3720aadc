"""Real responses in a made-up order, along which nobody can have learnt."""

import numpy as np
import pandas as pd

import pyirt_bridge as pb

TESTS = {
    "fraction subtraction in made-up orders": "fraction",
    "verbal aggression in made-up orders": "aggression",
}


def shuffled(rng: np.random.Generator, *, truth: str) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """The responses, the weights in one order for everyone, and a seed for the sampler."""
    weights = pb.load_dataset(f"{TESTS[truth]}_weights").sample(frac=1, random_state=rng)
    return pb.load_dataset(TESTS[truth])[weights.index], weights, int(rng.integers(2**31 - 1))
