"""Checking `priors=`."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pyirt_bridge.core.errors import DataError, option, wrong
from pyirt_bridge.core.options import as_list, between, choice
from pyirt_bridge.irt.items.item_types import INTERCEPT, KINDS, ItemType

type Prior = tuple[str, float, float]
type Priors = Mapping[str, Prior]


def check_priors(
    priors: Priors | None, estimated: Iterable[str], types: Iterable[ItemType]
) -> dict[str, Prior]:
    """`{"guessing": ("beta", 5, 17)}` and the like. `estimated` are the model's free kinds."""
    if priors is not None and not isinstance(priors, Mapping):
        raise wrong("priors", 'takes a dict, as in {"slope": ("lognormal", 0, 0.5)}.')
    for name in priors or {}:
        if choice(f"parameter in {option('priors')}", name, KINDS, "priors") not in estimated:
            message = f"No item here estimates a {name}, so remove it from {option('priors')}."
            raise DataError(message, option="priors")
    return {name: check_prior(name, prior, types) for name, prior in (priors or {}).items()}


def check_prior(name: str, prior: Any, types: Iterable[ItemType]) -> Prior:
    if len(as_list(prior)) != 3:
        raise DataError(f'The {name} prior takes three parts, as in ("normal", 0, 2).')
    descending = [t.name for t in types if t.ordinal and not t.sums_steps]
    if name == INTERCEPT and descending:
        raise DataError(
            f"mirt starts all of a {descending[0]} item's intercepts at the prior's mean, "
            f"where they are not ordered. Remove the intercept from {option('priors')}."
        )
    family = choice(f"prior for a {name}", prior[0], KINDS[name].priors, "priors")
    # mirt starts at a beta prior's mode, which needs both shapes above 1.
    lowest = (1, 1) if family == "beta" else (-np.inf, 0)
    first, second = (
        between(f"priors[{name!r}]", x, low, np.inf)
        for x, low in zip(prior[1:], lowest, strict=True)
    )
    return family, first, second
