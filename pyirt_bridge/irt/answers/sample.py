"""The people and items that a model is fitted to."""

import dataclasses
from collections.abc import Hashable, Sequence
from dataclasses import field
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.core.errors import listing
from pyirt_bridge.core.storage import stored, without_caches
from pyirt_bridge.data.responses import Responses
from pyirt_bridge.irt.items.item_types import ITEM_TYPES, ItemType

EVERYONE = "all"
"""The label of the only group, or the only cohort."""
FEWEST_ANSWERS = 20
"""To an item or a pair of items in one group, for any statistic to rest on them."""

type Categories = tuple[tuple[int, ...], ...]
"""For each of an item's categories, the consecutive codes that count as it."""


@stored
class Sample:
    responses: Responses
    item_types: tuple[str, ...]
    group_column: Hashable | None
    groups: tuple[Hashable, ...]
    """In the user's order."""
    reference: int
    membership: Ints
    """Each row's position in `groups`, or -1."""
    omitted: str
    missing: list[Any]
    not_presented: list[Any]
    categories: dict[Hashable, Categories] = field(default_factory=dict)
    """Of the items whose categories are not simply the codes that occur: fixed or merged ones."""
    words: dict[Hashable, tuple[Any, ...]] = field(default_factory=dict)
    """The answers of the items in `categories=`, from the lowest to the highest."""
    pivots: dict[Hashable, int] = field(default_factory=dict)
    """A reversed item's code is this less the answer."""

    __getstate__ = without_caches

    @property
    def items(self) -> tuple[Hashable, ...]:
        return self.responses.items

    @cached_property
    def types(self) -> tuple[ItemType, ...]:
        return tuple(ITEM_TYPES[name] for name in self.item_types)

    @property
    def unit_slopes(self) -> Bools:
        return np.array([item_type.unit_slope for item_type in self.types], dtype=bool)

    @cached_property
    def used(self) -> Bools:
        """Rows with a group and at least one answer."""
        return (self.membership >= 0) & self.responses.answered.any(axis=1)

    def rows(self, group: int) -> Bools:
        return self.used & np.equal(self.membership, group)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.membership[self.used], minlength=len(self.groups))

    @cached_property
    def given(self) -> Bools:
        """Groups × items. An item that nobody in a group answered counts as not given to it."""
        answered = self.responses.answered
        return np.array([answered[self.rows(g)].any(axis=0) for g in range(len(self.groups))])

    @cached_property
    def presented(self) -> Bools:
        return self._presented_like(self)

    def _presented_like(self, fitted: Sample) -> Bools:
        return self.responses.presented & fitted.given[self.membership] & self.used[:, None]

    @cached_property
    def scored(self) -> Floats:
        """The responses that the model sees."""
        return self.scored_like(self)

    def scored_like(self, fitted: Sample) -> Floats:
        """The responses, with omitted answers treated as they are in `fitted`."""
        values = np.where(self.used[:, None], self.responses.values, np.nan)
        if fitted.omitted == "wrong":
            omitted = np.isnan(values) & self._presented_like(fitted)
            values = np.where(omitted, fitted.lowest, values)
        for j, categories in fitted.set_categories.items():
            later_codes = [code for codes in categories for code in codes[1:]]
            values[:, j] -= np.searchsorted(later_codes, values[:, j], side="right")
        return values

    @cached_property
    def has_gaps(self) -> bool:
        return bool(np.isnan(self.scored[self.used]).any())

    @cached_property
    def answered_together(self) -> Floats:
        """Groups × items × items: how many people answered both."""
        answered = (~np.isnan(self.scored)).astype(np.float32)
        by_group = (answered[self.rows(g)] for g in range(len(self.groups)))
        return np.array([rows.T @ rows for rows in by_group], dtype=float)

    def centred(self, group: int) -> Floats:
        """A group's responses less its items' means; 0 where there is no answer."""
        values = self.scored[self.rows(group)]
        means = np.nansum(values, axis=0) / np.maximum((~np.isnan(values)).sum(axis=0), 1)
        return np.asarray(np.nan_to_num(values - means))

    @property
    def set_categories(self) -> dict[int, Categories]:
        items = enumerate(self.items)
        return {j: self.categories[item] for j, item in items if item in self.categories}

    @cached_property
    def lowest(self) -> Floats:
        """The code of each item's first category."""
        seen = np.fmin.reduce(self.responses.values[self.used], axis=0, initial=np.nan)
        lowest = np.where([item_type.ordinal for item_type in self.types], np.nan_to_num(seen), 0)
        for j, categories in self.set_categories.items():
            lowest[j] = categories[0][0]
        return lowest

    @cached_property
    def n_categories(self) -> Ints:
        highest = np.nan_to_num(np.fmax.reduce(self.scored, axis=0, initial=np.nan))
        counts = np.asarray(np.maximum(highest - self.lowest + 1, 2), dtype=np.int64)
        for j, categories in self.set_categories.items():
            counts[j] = len(categories)
        return counts

    def categories_of(self, item: int) -> Categories:
        each = tuple((int(self.lowest[item]) + k,) for k in range(self.n_categories[item]))
        return self.categories.get(self.items[item], each)

    def codes_of(self, item: int) -> list[int]:
        return [code for codes in self.categories_of(item) for code in codes]

    @cached_property
    def category_counts(self) -> Ints:
        """Groups × items × categories."""
        steps = np.arange(self.n_categories.max(initial=2))
        by_group = [self.scored[self.rows(g)] - self.lowest for g in range(len(self.groups))]
        return np.array([[(x == k).sum(axis=0) for k in steps] for x in by_group]).swapaxes(1, 2)

    def covered(self, groups: Any = slice(None)) -> Bools:
        """The items whose every category someone in these groups chose."""
        used = (self.category_counts[groups].sum(axis=0) > 0).sum(axis=1)
        return np.asarray(used == self.n_categories)

    @property
    def mirt_order(self) -> list[int]:
        """Positions in `groups` as mirt numbers them: the reference first."""
        return sorted(range(len(self.groups)), key=lambda g: g != self.reference)

    @property
    def mirt_numbers(self) -> Ints:
        """Each group's number in R."""
        return np.argsort(self.mirt_order) + 1

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> Self:
        """Some people and items. Groups that are left empty go, except the reference."""
        membership = self.membership[rows]
        kept = sorted({*np.unique(membership[membership >= 0]).tolist(), self.reference})
        return dataclasses.replace(
            self,
            responses=self.responses.take(rows, columns),
            item_types=tuple(np.array(self.item_types)[columns].tolist()),
            groups=tuple(self.groups[g] for g in kept),
            reference=kept.index(self.reference),
            membership=np.where(membership < 0, -1, np.searchsorted(kept, membership)),
        )

    def only_group(self, group: int) -> Self:
        alone = dataclasses.replace(self, reference=group)
        return alone.take(self.membership == group)

    def notes(self) -> list[str]:
        no_group = int((self.membership < 0).sum())
        no_answer = int((~self.used).sum()) - no_group
        left_out = {f"no {self.group_column}": no_group, "no answers": no_answer}
        notes = [f"{n} row(s) with {reason} were left out." for reason, n in left_out.items() if n]
        for pivot in dict.fromkeys(self.pivots.values()):
            if items := [item for item in self.items if self.pivots.get(item) == pivot]:
                notes.append(f"Reversed, as {pivot} less the answer: {listing(items, len(items))}.")
        for j, categories in self.set_categories.items():
            if merged := [" and ".join(map(str, codes)) for codes in categories if len(codes) > 1]:
                notes.append(
                    f"Categories {', and '.join(merged)} of item {listing([self.items[j]])} are "
                    "merged for all groups, since a group never used one of them. The item then "
                    f"scores from {categories[0][0]} to {categories[0][0] + len(categories) - 1}."
                )
        return notes


def labelled(labels: Sequence[Hashable], positions: Any) -> pd.Index[Any]:
    """The user's labels at the given positions."""
    return pd.Index(list(labels), tupleize_cols=False).take(np.asarray(positions, dtype=int))


def distinct_patterns(steps: Floats) -> tuple[Floats, Ints]:
    """The distinct rows of categories counted from 0, and each row's position among them."""
    coded = np.ascontiguousarray(for_mirt(steps), dtype=np.int8)
    rows = coded.view(f"V{coded.shape[1]}").ravel()
    _, first, positions = np.unique(rows, return_index=True, return_inverse=True)
    return steps[first], positions


def for_mirt(values: Floats) -> np.ndarray[Any, np.dtype[np.int16]]:
    """Responses as the R scripts take them."""
    return np.where(np.isnan(values), -1, values).astype(np.int16)
