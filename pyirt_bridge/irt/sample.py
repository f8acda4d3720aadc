"""The people and items that a model is fitted to."""

import dataclasses
from collections.abc import Hashable
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import as_list, choice, listing
from pyirt_bridge.core.storage import stored, without_caches
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.responses import Responses, code_responses, require_binary, require_ordinal
from pyirt_bridge.irt.item_types import BINARY_TYPES, ItemModel, item_types

EVERYONE = "all"
"""The label of the only group, or the only cohort."""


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

    __getstate__ = without_caches

    @property
    def items(self) -> tuple[Hashable, ...]:
        return self.responses.items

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

    def _presented_like(self, fitted: "Sample") -> Bools:
        return self.responses.presented & fitted.given[self.membership] & self.used[:, None]

    @cached_property
    def scored(self) -> Floats:
        """The responses that the model sees."""
        return self.scored_like(self)

    def scored_like(self, fitted: "Sample") -> Floats:
        """The responses, with omitted answers treated as they are in `fitted`."""
        values = np.where(self.used[:, None], self.responses.values, np.nan)
        if fitted.omitted == "wrong":
            return np.where(np.isnan(values) & self._presented_like(fitted), fitted.lowest, values)
        return values

    @cached_property
    def lowest(self) -> Floats:
        """The code of each item's first category."""
        seen = np.fmin.reduce(self.responses.values[self.used], axis=0, initial=np.nan)
        return np.where(np.isin(self.item_types, BINARY_TYPES), 0, np.nan_to_num(seen))

    @cached_property
    def n_categories(self) -> Ints:
        highest = np.nan_to_num(np.fmax.reduce(self.scored, axis=0, initial=np.nan))
        return np.asarray(np.maximum(highest - self.lowest + 1, 2), dtype=np.int64)

    @cached_property
    def category_counts(self) -> Ints:
        """Groups × items × categories."""
        steps = np.arange(self.n_categories.max(initial=2))
        by_group = [self.scored[self.rows(g)] - self.lowest for g in range(len(self.groups))]
        return np.array([[(x == k).sum(axis=0) for k in steps] for x in by_group]).swapaxes(1, 2)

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
        return [f"{n} row(s) with {reason} were left out." for reason, n in left_out.items() if n]


def make_sample(
    data: pd.DataFrame,
    *,
    model: ItemModel,
    items: Any,
    group: Hashable | None,
    reference: Hashable | None,
    omitted: str,
    missing: Any,
    not_presented: Any,
    by: Hashable | None = None,
) -> Sample:
    """Check and code the user's table."""
    responses = code_responses(
        data, items=items, other_columns=[group, by], missing=missing, not_presented=not_presented
    )
    types = item_types(model, responses.items)
    binary = np.isin(types, BINARY_TYPES)
    require_binary(responses.take(columns=binary), 'For ordered categories, use model="graded".')
    require_ordinal(responses.take(columns=~binary))
    groups: tuple[Hashable, ...] = (EVERYONE,)
    membership = np.zeros(len(data), dtype=np.int64)
    if group is None and reference is not None:
        raise DataError("reference= names one of the groups, so it needs group=.")
    if group is not None:
        groups, membership = code_labels(data, group)
        if len(groups) < 2:
            raise DataError(
                f"Column {listing([group])} holds fewer than two groups ({listing(groups)})"
                "; name another column, or leave out group=."
            )
    first = 0 if reference is None else groups.index(choice("group", reference, groups))
    return Sample(
        responses=responses,
        item_types=types,
        group_column=group,
        groups=groups,
        reference=first,
        membership=membership,
        omitted=choice("value of omitted=", omitted, ("ignore", "wrong")),
        missing=as_list(missing),
        not_presented=as_list(not_presented),
    )


def distinct_patterns(steps: Floats) -> tuple[Floats, Ints]:
    """The distinct rows of categories counted from 0, and each row's position among them."""
    coded = np.ascontiguousarray(for_mirt(steps), dtype=np.int8)
    rows = coded.view(f"V{coded.shape[1]}").ravel()
    _, first, positions = np.unique(rows, return_index=True, return_inverse=True)
    return steps[first], positions


def for_mirt(values: Floats) -> np.ndarray[Any, np.dtype[np.int16]]:
    """Responses as the R scripts take them."""
    return np.where(np.isnan(values), -1, values).astype(np.int16)
