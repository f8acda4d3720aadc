"""The types of item: their parameters, their categories and their response functions."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints, Words, logistic
from pyirt_bridge.core.errors import listing, wrong
from pyirt_bridge.core.options import one_of
from pyirt_bridge.data.names import by_label

type ItemModel = str | Mapping[Hashable, str]

SLOPE, TESTLET_SLOPE, INTERCEPT = "slope", "testlet_slope", "intercept"
GUESSING, UPPER, SCORING, STEP, LOCATION = "guessing", "upper", "scoring", "step", "location"
SLOPES = (SLOPE, TESTLET_SLOPE)
POSITIONS = (INTERCEPT, LOCATION)
"""The kinds that place an item on the scale."""


class Kind(NamedTuple):
    mirt: str
    classical: tuple[str, str] | None  # our name and mirt's, as discrimination and difficulty
    priors: dict[str, str]  # mirt's name for each family
    on_logit: bool = False  # whether it is a probability, whose logit mirt estimates
    categories: slice | None = None  # those of an ordinal item that have one


_SLOPE_PRIORS = {"normal": "norm", "lognormal": "lnorm"}
KINDS = {
    SLOPE: Kind("a", ("discrimination", "a"), _SLOPE_PRIORS),
    TESTLET_SLOPE: Kind("a", None, _SLOPE_PRIORS),
    INTERCEPT: Kind("d", ("difficulty", "b"), {"normal": "norm"}, categories=slice(1, None)),
    GUESSING: Kind("g", (GUESSING, "g"), {"logit-normal": "norm", "beta": "expbeta"}, True),
    UPPER: Kind("u", (UPPER, "u"), {"logit-normal": "norm"}, True),
    SCORING: Kind("ak", None, {"normal": "norm"}, categories=slice(1, -1)),
    STEP: Kind("b", None, {"normal": "norm"}, categories=slice(1, None)),
    LOCATION: Kind("c", None, {"normal": "norm"}),
}
ON_LOGIT = [name for name, kind in KINDS.items() if kind.on_logit]
PARAMETER_SETS = {
    "all": tuple(KINDS),
    SLOPE: SLOPES,
    INTERCEPT: POSITIONS,
    GUESSING: (GUESSING,),
    UPPER: (UPPER,),
}
"""The kinds that users mean by each word."""


class Parameter(NamedTuple):
    kind: str
    name: str  # mirt's
    factor: int = -1
    category: int = 0  # the one that an ordinal item's intercept leads into
    other_factor: int = -1  # of a covariance


def our_name(kind: str, category: int) -> str:
    return f"{kind}_{category}" if category else kind


def _cumulative(
    logit: Floats, intercept: Floats, guessing: Any = 0.0, upper: Any = 1.0
) -> tuple[Floats, Floats]:
    above = logistic(logit + intercept[:, None])
    return (
        -np.diff(guessing + (upper - guessing) * above, axis=0, prepend=1, append=0),
        -np.diff((upper - guessing) * above * (1 - above), axis=0, prepend=0, append=0),
    )


def _adjacent(logit: Floats, intercept: Floats, scoring: Any = None) -> tuple[Floats, Floats]:
    steps = np.arange(len(intercept) + 1.0)[:, None]
    if scoring is not None:
        steps[1:-1, 0] = scoring
    logits = steps * logit + np.append(0, intercept)[:, None]
    probability = np.exp(logits - np.logaddexp.reduce(logits))
    return probability, probability * (steps - (steps * probability).sum(axis=0))


def _rating(logit: Floats, step: Floats, location: Floats) -> tuple[Floats, Floats]:
    return _adjacent(logit, np.cumsum(location - step))


@dataclass(frozen=True)
class ItemType:
    name: str
    response: Callable[..., tuple[Floats, Floats]]
    """From θ times the slopes, and the other parameters by kind: each category's probability, and
    its derivative in that product."""
    kinds: tuple[str, ...] = (INTERCEPT,)  # of the parameters that follow the slopes
    mirt: str = ""  # its name there, if that is another
    mirt_given_guessing: str = ""  # the same, where guessing is known and not estimated
    ordinal: bool = False  # whether its categories are the codes that occur, and not 0 and 1
    ordered: bool = True
    unit_slope: bool = False
    shared: tuple[str, ...] = ()  # the kinds that all items of this type have in common
    sums_steps: bool = False
    """Whether intercept k sums k difficulties. Otherwise an item's intercepts descend."""
    nests_in: tuple[str, ...] = ()

    def parameters(
        self, n_categories: int, slopes: Iterable[tuple[str, int]], guesses: bool = False
    ) -> list[Parameter]:
        """In mirt's order. `slopes` has each one's kind and factor."""
        found = [Parameter(kind, f"a{f + 1}", factor=f) for kind, f in slopes]
        for kind in dict.fromkeys([*self.kinds, *[GUESSING] * guesses]):
            some = KINDS[kind].categories
            for k in range(n_categories)[some] if some and self.ordinal else [0]:
                found.append(Parameter(kind, f"{KINDS[kind].mirt}{k or ''}", category=k))
        return found

    def wider(self) -> ItemType:
        return ITEM_TYPES[self.nests_in[0]]

    def with_own_slope(self) -> ItemType:
        return self.wider().with_own_slope() if self.unit_slope or self.shared else self

    def mirt_name(self, guesses: bool) -> str:
        return (guesses and self.mirt_given_guessing) or self.mirt or self.name

    def moves(self, kinds: Words, categories: Ints, values: Floats) -> Floats:
        """How far each of an item's parameters moves when its logit is 1 higher everywhere."""
        steps = np.where(self.sums_steps & (kinds == INTERCEPT), categories, 1.0)
        if SCORING in kinds:
            steps[np.flatnonzero(kinds == INTERCEPT)[:-1]] = values[kinds == SCORING]
        return np.asarray(steps * np.isin(kinds, POSITIONS))


_BY_STEPS: dict[str, Any] = {"ordinal": True, "sums_steps": True}
ITEM_TYPES = {
    item_type.name: item_type
    for item_type in (
        ItemType("Rasch", _cumulative, unit_slope=True, nests_in=("2PL", "1PL", "3PL", "4PL")),
        ItemType("1PL", _cumulative, mirt="2PL", shared=(SLOPE,), nests_in=("2PL", "3PL", "4PL")),
        ItemType("2PL", _cumulative, nests_in=("3PL", "4PL")),
        ItemType(
            "3PL", _cumulative, (INTERCEPT, GUESSING), mirt_given_guessing="2PL", nests_in=("4PL",)
        ),
        ItemType("4PL", _cumulative, (INTERCEPT, GUESSING, UPPER), mirt_given_guessing="3PLu"),
        ItemType("graded", _cumulative, ordinal=True),
        ItemType(
            "RSM",
            _rating,
            (STEP, LOCATION),
            mirt="rsm",
            unit_slope=True,
            shared=(STEP,),
            nests_in=("PCM", "gpcm", "nominal"),
            **_BY_STEPS,
        ),
        ItemType(
            "PCM",
            _adjacent,
            mirt="Rasch",
            unit_slope=True,
            nests_in=("gpcm", "nominal"),
            **_BY_STEPS,
        ),
        ItemType("gpcm", _adjacent, nests_in=("nominal",), **_BY_STEPS),
        ItemType("nominal", _adjacent, (SCORING, INTERCEPT), ordered=False, **_BY_STEPS),
    )
}


def item_types(model: ItemModel, items: Sequence[Hashable]) -> tuple[str, ...]:
    """One type for all items, or a mapping with a type for each."""
    if not isinstance(model, Mapping):
        return (one_of("model", model, ITEM_TYPES),) * len(items)
    types = by_label("model", model, items)
    if untyped := [item for item in items if item not in types]:
        raise wrong("model", f"gives no type for {listing(untyped)}; give one for every item.")
    return tuple(one_of("model", types[item], ITEM_TYPES) for item in items)


class Curves:
    """An item at `theta`, which has a row a person and a column for each of the item's slopes.

    Its categories score 0, 1, ...
    """

    def __init__(self, item_type: ItemType, kinds: Words, values: Floats, theta: Floats) -> None:
        others = {kind: values[kinds == kind] for kind in set(kinds.tolist()).difference(SLOPES)}
        self._slopes = values[(kinds == SLOPE) | (kinds == TESTLET_SLOPE)]
        self.probability, self.rise = item_type.response(theta @ self._slopes, **others)
        """Categories × people, and the derivative of that in the logit."""
        self.expected: Floats = np.arange(len(self.probability)) @ self.probability

    def central_moment(self, order: int) -> Floats:
        deviations = np.arange(len(self.probability))[:, None] - self.expected
        return np.asarray((deviations**order * self.probability).sum(axis=0))

    @property
    def information(self) -> Floats:
        """People × slopes × slopes."""
        along_slopes = (self.rise**2 / np.maximum(self.probability, 1e-15)).sum(axis=0)
        return np.asarray(along_slopes[:, None, None] * np.outer(self._slopes, self._slopes))
