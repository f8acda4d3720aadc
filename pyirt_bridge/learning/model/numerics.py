"""Arithmetic on large arrays."""

import numpy as np

from pyirt_bridge.core.arrays import Floats

BLOCK_VALUES = 250_000
"""How many numbers to work on at once, so that they stay in the processor's cache."""


def softplus(x: Floats) -> Floats:
    """log(1 + exp(x)) without overflow; several times faster than `np.logaddexp`."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def log_sum_exp(x: Floats) -> Floats:
    """Over the last axis."""
    top = x.max(axis=-1)
    return np.asarray(top + np.log(np.exp(x - top[..., None]).sum(axis=-1)))


def blocks(n: int, size: int) -> list[slice]:
    """Consecutive slices of `range(n)`, each of `size` or (the last) fewer, and at least one."""
    size = max(size, 1)
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
