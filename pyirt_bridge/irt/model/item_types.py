"""The types of item: their parameters, their categories and their response functions."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyirt_bridge.core.arrays import Floats, Words, logistic
from pyirt_bridge.core.errors import listing, wrong
from pyirt_bridge.core.options import choice, one_of

type ItemModel = str | Mapping[Hashable, str]

SLOPE, INTERCEPT, GUESSING = "slope", "intercept", "guessing"


class Kind(NamedTuple):
    mirt: str
    classical: tuple[str, str]  # our name and mirt's in the form of discrimination and difficulty
    priors: dict[str, str]  # mirt's name for each family
    on_logit: bool = False  # whether it is a probability, whose logit mirt estimates


KINDS = {
    SLOPE: Kind("a", ("discrimination", "a"), {"normal": "norm", "lognormal": "lnorm"}),
    INTERCEPT: Kind("d", ("difficulty", "b"), {"normal": "norm"}),
    GUESSING: Kind("g", (GUESSING, "g"), {"logit-normal": "norm", "beta": "expbeta"}, True),
}
ON_LOGIT = [name for name, kind in KINDS.items() if kind.on_logit]


class Parameter(NamedTuple):
    kind: str
    name: str  # mirt's
    factor: int = -1
    category: int = 0  # the one that an ordinal item's intercept leads into


def our_name(kind: str, category: int) -> str:
    return f"{kind}_{category}" if category else kind


def _cumulative(logit: Floats, intercept: Floats, guessing: Any = 0.0) -> tuple[Floats, Floats]:
    above = logistic(logit + intercept[:, None])
    return (
        -np.diff(guessing + (1 - guessing) * above, axis=0, prepend=1, append=0),
        -np.diff((1 - guessing) * above * (1 - above), axis=0, prepend=0, append=0),
    )


def _adjacent(logit: Floats, intercept: Floats) -> tuple[Floats, Floats]:
    steps = np.arange(len(intercept) + 1)[:, None]
    logits = steps * logit + np.append(0, intercept)[:, None]
    probability = np.exp(logits - np.logaddexp.reduce(logits))
    return probability, probability * (steps - (steps * probability).sum(axis=0))


@dataclass(frozen=True)
class ItemType:
    name: str  # ours and mirt's
    response: Callable[..., tuple[Floats, Floats]]
    """From θ times the slopes, and the other parameters by kind: each category's probability, and
    its derivative in that product."""
    further: tuple[str, ...] = ()  # the kinds of parameter that follow the slopes and intercepts
    ordinal: bool = False  # whether its categories are the codes that occur, and not 0 and 1
    unit_slope: bool = False
    sums_steps: bool = False
    """Whether intercept k sums k difficulties. Otherwise an item's intercepts descend."""
    nests_in: tuple[str, ...] = ()

    def parameters(self, n_categories: int, n_factors: int = 1) -> list[Parameter]:
        categories = range(1, n_categories) if self.ordinal else [0]
        return [
            *(Parameter(SLOPE, f"a{f + 1}", factor=f) for f in range(n_factors)),
            *(Parameter(INTERCEPT, f"d{k or ''}", category=k) for k in categories),
            *(Parameter(kind, KINDS[kind].mirt) for kind in self.further),
        ]

    def with_constants(self, values: dict[str, float]) -> dict[str, float]:
        return {SLOPE: 1.0} | values if self.unit_slope else values

    def named_parameters(self, n_categories: int) -> dict[str, Parameter]:
        """By the names of `fit.items()`."""
        return {our_name(p.kind, p.category): p for p in self.parameters(n_categories)}


ITEM_TYPES = {
    item_type.name: item_type
    for item_type in (
        ItemType("Rasch", _cumulative, unit_slope=True, nests_in=("2PL", "3PL")),
        ItemType("2PL", _cumulative, nests_in=("3PL",)),
        ItemType("3PL", _cumulative, further=(GUESSING,)),
        ItemType("graded", _cumulative, ordinal=True),
        ItemType("gpcm", _adjacent, ordinal=True, sums_steps=True),
    )
}


def item_types(model: ItemModel, items: Sequence[Hashable]) -> tuple[str, ...]:
    """One type for all items, or a mapping with a type for each."""
    if not isinstance(model, Mapping):
        return (one_of("model", model, ITEM_TYPES),) * len(items)
    for item in model:
        choice("item", item, items)
    if untyped := [item for item in items if item not in model]:
        raise wrong("model", f"gives no type for {listing(untyped)}; give one for every item.")
    return tuple(one_of("model", model[item], ITEM_TYPES) for item in items)


class Curves:
    """An item at `theta`, which is people × factors. Its categories score 0, 1, ..."""

    def __init__(self, item_type: ItemType, kinds: Words, values: Floats, theta: Floats) -> None:
        self._slopes = values[kinds == SLOPE]
        others = {kind: values[kinds == kind] for kind in (INTERCEPT, *item_type.further)}
        self.probability, self._rise = item_type.response(theta @ self._slopes, **others)
        """Categories × people."""
        self.expected: Floats = np.arange(len(self.probability)) @ self.probability

    def central_moment(self, order: int) -> Floats:
        deviations = np.arange(len(self.probability))[:, None] - self.expected
        return np.asarray((deviations**order * self.probability).sum(axis=0))

    @property
    def information(self) -> Floats:
        """People × factors × factors."""
        along_slopes = (self._rise**2 / np.maximum(self.probability, 1e-15)).sum(axis=0)
        return np.asarray(along_slopes[:, None, None] * np.outer(self._slopes, self._slopes))
