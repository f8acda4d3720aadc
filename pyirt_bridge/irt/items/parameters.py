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
from pyirt_bridge.irt.items.item_types import LOCATION, POSITIONS, SLOPE, STEP, Curves, ItemType

MEAN, VARIANCE, COVARIANCE = "mean", "variance", "covariance"
NO_ITEM = -1


@stored
class ParameterTable:
    """A row a parameter. Every group has the same rows: its items', then its factors'.

    A slope or a covariance without a row is zero.
    """

    group: Ints
    item: Ints
    kind: Words
    name: Words  # mirt's
    factor: Ints
    other_factor: Ints  # of a covariance
    category: Ints
    value: Floats  # of a free parameter, its start or its estimate; NaN to leave it to mirt
    free: Bools
    label: Ints
    """Rows with the same one are invariant; -1 for none. mirt's digits depend on their order."""
    tie: Ints
    """The same for equalities that belong to the model, and that no test of invariance lifts."""
    prior: Words  # the family, or ""
    prior_values: Floats
    mirt_starts: bool = True
    """No value has been set. mirt then gets none, since even its own would change its digits."""

    __getstate__ = without_caches

    def __getitem__(self, rows: Bools) -> Self:
        columns = without_caches(self).items()
        return replace(self, **{name: column[rows] for name, column in columns if np.ndim(column)})

    def where(self, **wanted: Any) -> Bools:
        """The rows whose columns hold the wanted values, or one of several."""
        found = np.ones(len(self.item), dtype=bool)
        for name, given in wanted.items():
            values = as_list(given)
            found &= bool(values) and np.equal.outer(getattr(self, name), values).any(axis=1)
        return found

    def values(self, kind: str) -> Floats:
        """Groups × the parameters of a kind."""
        return self.value[np.flatnonzero(self.kind == kind)].reshape(self.n_groups, -1)

    def moments(self, group: int) -> tuple[Floats, Floats]:
        """The means of a group's factors, and their covariance matrix."""
        own = self.group == group
        covariance, pairs = (
            np.diag(self.value[own & (self.kind == VARIANCE)]),
            self.other_factor >= 0,
        )
        at = self.factor[own & pairs], self.other_factor[own & pairs]
        covariance[at] = covariance[at[::-1]] = self.value[own & pairs]
        return self.value[own & (self.kind == MEAN)], covariance

    def slopes(self, group: int) -> Floats:
        """A group's, as items × factors."""
        rows = (self.group == group) & (self.item != NO_ITEM) & (self.factor >= 0)
        found = np.zeros((self.item.max() + 1, self.n_factors))
        found[self.item[rows], self.factor[rows]] = self.value[rows]
        return found

    def curves(self, rows: Any, item_type: ItemType, theta: Floats, shift: Any = 0) -> Curves:
        """Of the item in `rows`, at people × factors."""
        factors = self.factor[rows]
        values = self.value[rows] + shift
        return Curves(item_type, self.kind[rows], values, theta[:, factors[factors >= 0]])

    def equate(self, rows: Bools) -> Self:
        """Make the free ones of `rows` equal across the groups."""
        labels = self.label.max() + 1 + np.arange(len(rows)) % (len(rows) // self.n_groups)
        return replace(self, label=np.where(rows & self.free, labels, self.label))

    def release(self, rows: Bools) -> Self:
        return replace(self, label=np.where(rows, -1, self.label))

    def tied(self, rows: Bools) -> Self:
        """Make `rows` one parameter, with whatever they are tied to."""
        if rows.sum() < 2:
            return self
        earlier = self.tie[rows & (self.tie >= 0)]
        tie = earlier.min(initial=self.tie.max() + 1)
        return replace(self, tie=np.where(rows | np.isin(self.tie, earlier), tie, self.tie))

    def start(self, values: Any, rows: Any = slice(None)) -> Self:
        value = self.value.copy()
        value[rows] = values
        return replace(self, value=value, mirt_starts=False)

    def fix(self, rows: Bools, values: Any) -> Self:
        """Whatever is tied to `rows` takes their values too."""
        table, tied = self.start(values, rows), rows & (self.tie >= 0)
        for tie, value in zip(self.tie[tied], table.value[tied], strict=True):
            table.value[(self.tie == tie) & ~rows] = value
        rows = rows | np.isin(self.tie, self.tie[tied])
        return replace(
            table.release(rows), free=self.free & ~rows, tie=np.where(rows, -1, self.tie)
        )

    @cached_property
    def unknown(self) -> Ints:
        """Numbers the distinct estimates; -1 for a fixed parameter."""
        keys = np.where(self.label < 0, -1 - np.arange(len(self.label)), self.label)
        for tie in np.unique(self.tie[self.tie >= 0]):
            keys[np.isin(keys, keys[self.tie == tie])] = keys[self.tie == tie][0]
        return pd.factorize(np.where(self.free, keys, np.nan))[0]

    @cached_property
    def invariant(self) -> Bools:
        """The rows that are estimated, and the same in all of several groups."""
        unknown = self.unknown.reshape(self.n_groups, -1)
        same = (unknown == unknown[0]).all(axis=0) & (self.n_groups > 1)
        return np.asarray(np.tile(same, self.n_groups) & self.free)

    @property
    def is_position(self) -> Bools:
        return np.isin(self.kind, POSITIONS)

    @property
    def has_priors(self) -> bool:
        return bool((self.prior[self.free] != "").any())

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
        states = [~self.free, (self.label >= 0) | self.invariant, self.tie >= 0]
        return np.select(states, ["fixed", "equal", "shared"], "free")

    @cached_property
    def fixed_items(self) -> list[int]:
        return self._items_without(self.free)

    @cached_property
    def equal_items(self) -> list[int]:
        """Those that are estimated, and the same in all groups."""
        unshared = self.free & ~self.invariant
        return [j for j in self._items_without(unshared) if j not in self.fixed_items]

    def _items_without(self, rows: Bools) -> list[int]:
        return sorted(set(self.item.tolist()) - {NO_ITEM, *self.item[rows].tolist()})

    @property
    def linking_items(self) -> list[int]:
        """Those whose place on the scale is estimated, and the same in all groups."""
        return sorted(set(self.item[self.invariant & self.is_position].tolist()))

    @property
    def linked(self) -> bool:
        """Whether the groups share one scale."""
        return bool(self.fixed_items or self.linking_items)

    @property
    def has_equal_slopes(self) -> bool:
        return bool((self.invariant & (self.kind == SLOPE)).any())

    def restricts(self, other: Self, own_group: Mapping[int, int], moments: bool) -> bool:
        """Whether every item parameter that `other` fixes, equates or lacks is so here too. With
        `moments`, the means and variances count as well."""
        mine = dict(_states(self, self.group))
        theirs = list(_states(other, [own_group[g] for g in other.group]))
        # Only an RSM's parameters go by other names in a larger type of item.
        kept = zip(mine, ~self.where(kind=[STEP, LOCATION]), strict=True)
        if {key for key, needed in kept if needed} - dict(theirs).keys():
            return False

        def here(group: int, item: int, name: str) -> Any:
            """One that is absent here is constant, but an RSM item's intercepts follow the item."""
            apart = name.startswith("d") and item not in self.equal_items
            return mine.get((group, item, name), (apart * group, item, name))

        pairs = {(state, here(*key)) for key, state in theirs if moments or key[1] != NO_ITEM}
        # Each of its estimates is one thing here, and each of its fixed values the same.
        one_each = len(pairs) == len(dict(pairs))
        return one_each and all(free or (free, x) == own for (free, x), own in pairs)


def _states(table: ParameterTable, groups: Any) -> Iterable[tuple[Any, Any]]:
    """Each parameter, and whether it is free with which estimate it is, or else its value."""
    states = zip(table.free, np.where(table.free, table.unknown, table.value), strict=True)
    return zip(zip(groups, table.item, table.name, strict=True), states, strict=True)
