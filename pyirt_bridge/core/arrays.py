"""Names for the array types in use, and the logistic function."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Bools = NDArray[np.bool_]
type Words = NDArray[np.str_]


def logistic(x: Floats) -> Floats:
    """Through tanh, which is quick and never overflows."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))
