"""What a model says beyond its item types. It goes by label, and so holds for any of the items."""

from collections.abc import Hashable, Sequence
from dataclasses import field, replace
from typing import Any, Self

from pyirt_bridge.core.storage import stored
from pyirt_bridge.irt.items.item_types import SLOPE, TESTLET_SLOPE

type Members = dict[Hashable, tuple[Hashable, ...]]
"""Factors with their items."""


@stored
class Statement:
    """One bracket of mirt's syntax, such as `CONSTRAIN = (q1-q5, a1)`."""

    keyword: str
    groups: tuple[Hashable, ...]
    """Empty for all."""
    cells: tuple[tuple[Hashable, str], ...]
    """Parameters, by item (None for the group's own) and mirt's name."""
    values: tuple[Any, ...] = ()


@stored
class Structure:
    factors: Members = field(default_factory=dict)
    """Empty for one factor that every item measures."""
    testlets: Members = field(default_factory=dict)
    covariances: tuple[tuple[int, int], ...] = ()
    """The pairs of factors whose covariance is estimated; a factor with itself for its variance."""
    rotate: str = ""
    """Only an exploratory model has one."""
    guessing: dict[Hashable, float] = field(default_factory=dict)
    statements: tuple[Statement, ...] = ()
    syntax: str = ""

    @property
    def main(self) -> list[Hashable]:
        """The labels of the factors that are no testlets."""
        return list(self.factors) or ["G" if self.testlets else "F1"]

    @property
    def labels(self) -> list[Hashable]:
        return [*self.main, *self.testlets]

    @property
    def dimensions(self) -> int:
        """Of the integral. Given the other factors, the testlets are taken one at a time."""
        return len(self.main) + bool(self.testlets)

    @property
    def is_simple(self) -> bool:
        """Whether each item measures one factor, beside any testlet."""
        members = [item for items in self.factors.values() for item in items]
        return len(members) == len(set(members))

    def slopes(self, item: Hashable) -> list[tuple[str, int]]:
        """The kind and the factor of each of an item's slopes."""
        members = [*(self.factors.values() or [(item,)]), *self.testlets.values()]
        kinds = [SLOPE] * len(self.main) + [TESTLET_SLOPE] * len(self.testlets)
        return [(kinds[f], f) for f, items in enumerate(members) if item in items]

    def items_of(self, factor: int, items: Sequence[Hashable]) -> list[int]:
        """The positions among `items` of those that measure a factor."""
        return [j for j, item in enumerate(items) if any(f == factor for _, f in self.slopes(item))]

    def on(self, items: Sequence[Hashable]) -> Self:
        """For some of the items. A testlet goes with its last pair, unless syntax numbers it."""
        factors, testlets = (
            {name: tuple(item for item in own if item in items) for name, own in members.items()}
            for members in (self.factors, self.testlets)
        )
        if not self.statements and all(f < len(self.main) for f, _ in self.covariances):
            testlets = {name: own for name, own in testlets.items() if len(own) > 1}
        return replace(self, factors=factors, testlets=testlets)

    def says(self, *keywords: str) -> bool:
        return any(statement.keyword in keywords for statement in self.statements)
