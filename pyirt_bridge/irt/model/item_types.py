"""The kinds of item: their parameters, under our names and mirt's, and their response functions."""

import re
from collections.abc import Hashable, Mapping, Sequence

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, listing

BINARY_TYPES = ("Rasch", "2PL", "3PL")
ITEM_TYPES = (*BINARY_TYPES, "graded", "gpcm")

type ItemModel = str | Mapping[Hashable, str]

_OUR_NAMES = {"a1": "slope", "d": "intercept", "g": "guessing", "a": "discrimination"}


def item_types(model: ItemModel, items: Sequence[Hashable]) -> tuple[str, ...]:
    """One type for all items, or a mapping with a type for each."""
    if not isinstance(model, Mapping):
        return (choice("model", model, ITEM_TYPES),) * len(items)
    for item in model:
        choice("item", item, items)
    if untyped := [item for item in items if item not in model]:
        raise DataError(f"model= gives no type for {listing(untyped)}; give one for every item.")
    return tuple(choice("model", model[item], ITEM_TYPES) for item in items)


def parameter_names(item_type: str, n_categories: int) -> list[str]:
    """mirt's names, slope first. A Rasch slope is listed, though it stays at 1."""
    if item_type in BINARY_TYPES:
        return ["a1", "d", "g"] if item_type == "3PL" else ["a1", "d"]
    return ["a1", *(f"d{k}" for k in range(1, n_categories))]


def our_name(mirt_name: str) -> str:
    """ "a1" is "slope", "d2" is "intercept_2", "b" is "difficulty", and so on."""
    if step := re.fullmatch(r"([bd])(\d+)", mirt_name):
        return f"{our_name(step[1])}_{step[2]}"
    return _OUR_NAMES.get(mirt_name, "difficulty")


def kind(mirt_name: str) -> str:
    """ "slope", "intercept" or "guessing"."""
    return our_name(mirt_name).partition("_")[0]


def logistic(logit: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -logit))


def response_function(item_type: str, values: Floats, theta: Floats) -> tuple[Floats, Floats]:
    """Each category's probability and its derivative in θ, as categories × θ.

    `values` follows `parameter_names`.
    """
    slope, intercepts = values[0], values[1:2] if item_type == "3PL" else values[1:]
    if item_type == "gpcm":
        steps = np.arange(len(intercepts) + 1)[:, None]
        logits = steps * slope * theta + np.append(0, intercepts)[:, None]
        probability = np.exp(logits - np.logaddexp.reduce(logits))
        return probability, slope * probability * (steps - (steps * probability).sum(axis=0))
    above = logistic(slope * theta + intercepts[:, None])
    rise = slope * above * (1 - above)
    if item_type == "3PL":
        above, rise = values[2] + (1 - values[2]) * above, (1 - values[2]) * rise
    return (
        -np.diff(above, axis=0, prepend=1, append=0),
        -np.diff(rise, axis=0, prepend=0, append=0),
    )
