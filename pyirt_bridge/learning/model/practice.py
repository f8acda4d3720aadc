"""Practice so far, and the curve along which it pays off."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.errors import DataError, option, wrong
from pyirt_bridge.core.options import between, choice

type Curve = Callable[[Floats], Any]


def practice_curve(practice: str | Curve, exponent: float | None) -> Curve:
    """The function of practice so far that `practice=` and `exponent=` name."""
    if not callable(practice):
        choice("practice curve", practice, ("linear", "log", "power"), "practice")
    if (practice == "power") != (exponent is not None):
        both = f"{option('practice', 'power')} and {option('exponent')}"
        raise DataError(f"{both} go together: give both or neither.")
    if callable(practice):
        return practice
    if practice == "log":
        return np.log1p
    power = between("exponent", exponent, 0, np.inf) if practice == "power" else 1.0
    return lambda so_far: so_far**power


def practice_so_far(weights: Floats, position: Ints) -> Floats:
    """Forms x items x components: the weights of the earlier items, summed.

    `position` is forms x items, from 1, with 0 for an item that is not on the form.
    """
    order = np.argsort(position, axis=1)
    given = weights[order] * (np.take_along_axis(position, order, axis=1) > 0)[..., None]
    before = np.concatenate([np.zeros_like(given[:, :1]), given[:, :-1].cumsum(axis=1)], axis=1)
    return np.take_along_axis(before, np.argsort(order, axis=1)[..., None], axis=1)


def apply_curve(curve: Curve, so_far: Floats) -> Floats:
    """The curve at each amount of practice. It gets one number at a time."""
    if (so_far < 0).any():
        raise DataError(
            "Negative weights make practice so far negative. A model with practice needs weights "
            "that count how often an item uses a component."
        )
    amounts, where = np.unique(np.append(so_far, 0.0), return_inverse=True)
    try:
        values = np.array([float(curve(amount)) for amount in amounts])
    except (ArithmeticError, TypeError, ValueError) as error:
        raise wrong(
            "practice",
            f"failed ({error}). It must turn any amount of practice, from 0 up, into one number.",
        ) from error
    if values[0] != 0 or not np.isfinite(values).all():
        raise wrong(
            "practice",
            "must be 0 at no practice, so that alpha stays the initial difficulty, and finite up "
            f"to {amounts[-1]:g}. It gives {values[0]:g} at 0 and {values[-1]:g} there.",
        )
    return np.asarray(values[where[:-1]].reshape(so_far.shape))
