"""The table that says which parameters a model has, and which are free, equal or fixed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Floats, Ints, Words
from pyirt_bridge.core.options import as_list
from pyirt_bridge.core.storage import stored, without_caches
from pyirt_bridge.irt.model.item_types import SLOPE, Parameter
from pyirt_bridge.irt.model.sample import Sample

MEAN, VARIANCE = "mean", "variance"
NO_ITEM = -1
_MOMENTS = (Parameter(MEAN, "MEAN_1", factor=0), Parameter(VARIANCE, "COV_11", factor=0))

type Prior = tuple[str, float, float]


@stored
class ParameterTable:
    """A row a parameter. Every group has the same rows: its items', then its factor's."""

    group: Ints
    item: Ints
    kind: Words
    name: Words  # mirt's
    factor: Ints
    category: Ints
    value: Floats  # of a free parameter, its start or its estimate; NaN to leave it to mirt
    free: Bools
    label: Ints
    """Rows with the same one are equal; -1 for none. mirt's digits depend on their order."""
    prior: Words  # the family, or ""
    prior_values: Floats
    mirt_starts: bool = True
    """No value has been set. mirt then gets none, since even its own would change its digits."""

    __getstate__ = without_caches

    @classmethod
    def of(cls, sample: Sample, priors: Mapping[str, Prior]) -> Self:
        """With nothing equal or fixed that the item types leave free."""
        items = enumerate(zip(sample.types, sample.n_categories, strict=True))
        rows = [(j, *p) for j, (item_type, n) in items for p in item_type.parameters(n)]
        rows += [(NO_ITEM, *p) for p in _MOMENTS]
        item, kind, name, factor, category = (
            np.tile(column, len(sample.groups)) for column in zip(*rows, strict=True)
        )
        unit = (kind == SLOPE) & np.isin(item, np.flatnonzero(sample.unit_slopes))
        own_priors = [priors.get(one, ("", np.nan, np.nan)) for one in kind.tolist()]
        return cls(
            group=np.repeat(range(len(sample.groups)), len(rows)),
            item=item,
            kind=kind,
            name=name,
            factor=factor,
            category=category,
            value=np.select([unit | (kind == VARIANCE), kind == MEAN], [1.0, 0.0], np.nan),
            free=~unit,
            label=np.full(len(item), -1),
            prior=np.array([prior[0] for prior in own_priors]),
            prior_values=np.array([prior[1:] for prior in own_priors], dtype=float),
        ).identified(sample.reference)

    def __getitem__(self, rows: Bools) -> Self:
        columns = without_caches(self).items()
        return replace(self, **{name: column[rows] for name, column in columns if np.ndim(column)})

    def where(self, **wanted: Any) -> Bools:
        """The rows whose columns hold the wanted values, or one of several."""
        found = [np.equal.outer(getattr(self, name), as_list(x)) for name, x in wanted.items()]
        return np.asarray(np.all([matches.any(axis=1) for matches in found], axis=0))

    def values(self, kind: str) -> Floats:
        """Groups × the parameters of a kind."""
        return self.value[np.flatnonzero(self.kind == kind)].reshape(self.n_groups, -1)

    def equate(self, rows: Bools) -> Self:
        """Make the free ones of `rows` equal across the groups."""
        labels = self.label.max() + 1 + np.arange(len(rows)) % (len(rows) // self.n_groups)
        return replace(self, label=np.where(rows & self.free, labels, self.label))

    def release(self, rows: Bools) -> Self:
        return replace(self, label=np.where(rows, -1, self.label))

    def start(self, values: Any, rows: Any = slice(None)) -> Self:
        value = self.value.copy()
        value[rows] = values
        return replace(self, value=value, mirt_starts=False)

    def fix(self, rows: Bools, values: Any) -> Self:
        return replace(self.release(rows).start(values, rows), free=self.free & ~rows)

    def identified(self, reference: int) -> Self:
        """With the means and variances free that the items determine."""
        free = bool(self.fixed_items) | (self.linked & (self.group != reference))
        free |= (self.kind == VARIANCE) & ~self.free[self.kind == SLOPE].any()
        return replace(self, free=np.where(self.item == NO_ITEM, free, self.free))

    @cached_property
    def unknown(self) -> Ints:
        """Numbers the distinct estimates; -1 for a fixed parameter."""
        keys = np.where(self.label < 0, -1 - np.arange(len(self.label)), self.label)
        return pd.factorize(np.where(self.free, keys, np.nan))[0]

    @property
    def n_parameters(self) -> int:
        return int(self.unknown.max()) + 1

    @cached_property
    def n_groups(self) -> int:
        return len(set(self.group.tolist()))

    @property
    def n_factors(self) -> int:
        return int(self.factor.max()) + 1

    @property
    def status(self) -> Words:
        return np.select([~self.free, self.label >= 0], ["fixed", "equal"], "free")

    @cached_property
    def fixed_items(self) -> list[int]:
        return self._items_without(self.free)

    @cached_property
    def equal_items(self) -> list[int]:
        """Those that are estimated, and the same in all groups."""
        unshared = self.free & (self.label < 0)
        return [j for j in self._items_without(unshared) if j not in self.fixed_items]

    def _items_without(self, rows: Bools) -> list[int]:
        return sorted(set(self.item.tolist()) - {NO_ITEM, *self.item[rows].tolist()})

    @property
    def linked(self) -> bool:
        """Whether the groups share one scale."""
        return bool(self.fixed_items or (self.label >= 0).any())

    def restricts(self, other: Self, own_group: Mapping[int, int]) -> bool:
        """Whether every item parameter that `other` fixes or equates is so here too."""
        mine = dict(_states(self, self.group))
        theirs = _states(other, [own_group[g] for g in other.group])
        pairs = {(state, mine.get(key)) for key, state in theirs if key[1] != NO_ITEM}
        # Each of its estimates is one thing here, and each of its fixed values the same.
        one_each = len(pairs) == len(dict(pairs))
        return one_each and all(free or (free, x) == own for (free, x), own in pairs)


def _states(table: ParameterTable, groups: Any) -> Iterable[tuple[Any, Any]]:
    """Each parameter, and whether it is free with which estimate it is, or else its value."""
    states = zip(table.free, np.where(table.free, table.unknown, table.value), strict=True)
    return zip(zip(groups, table.item, table.name, strict=True), states, strict=True)
