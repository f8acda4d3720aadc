"""The one description of a call to mirt, which fits, refits, effect sizes and exports all use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Ints, Words
from pyirt_bridge.irt.model.controls import STEEPEST
from pyirt_bridge.irt.model.item_types import KINDS
from pyirt_bridge.irt.model.parameters import MEAN, NO_ITEM, ParameterTable
from pyirt_bridge.irt.model.sample import Sample, for_mirt
from pyirt_bridge.irt.model.specification import Model


@dataclass(frozen=True)
class MirtCall:
    """`r_scripts/mirt_call.R` runs it. Its groups count from the reference."""

    model: Model
    table: ParameterTable
    people: dict[str, Any] | None  # mirt's arguments with a row a person; None for stand-in rows
    items: Ints  # the model's that take part
    at_maximum: bool = False

    @classmethod
    def of(cls, model: Model, table: ParameterTable | None = None) -> Self:
        """By default from mirt's own start, unless that leaves the direction to chance."""
        sample, numbers = model.sample, model.sample.mirt_numbers
        if table is None:
            table = model.parameters if model.direction.follows_total else model.directed()
        # Where mirt is told the categories, they count from 0.
        data = for_mirt(sample.scored[sample.used] - sample.lowest * model.lacks_categories)
        people = {"data": data, "group": numbers[sample.membership[sample.used]]}
        return cls(
            model, replace(table, group=numbers[table.group] - 1), people, np.arange(data.shape[1])
        )

    def held(self, groups: Sequence[int], items: Ints) -> Self:
        """Some groups, by their numbers in R, and some items, all fixed at the table's values."""
        table = self.table[self.table.where(group=np.subtract(groups, 1), item=[*items, NO_ITEM])]
        table = replace(
            table.fix(table.free, table.value[table.free]),
            group=np.searchsorted(groups, table.group + 1),
            item=np.where(table.item == NO_ITEM, NO_ITEM, np.searchsorted(items, table.item)),
        )
        if people := self.people:
            people = {name: x[np.isin(people["group"], groups)] for name, x in people.items()}
            people["data"] = people["data"][:, items]
            people["group"] = np.searchsorted(groups, people["group"]) + 1
        return replace(self, people=people, table=table, items=items)

    @property
    def arguments(self) -> dict[str, Any]:
        """mirt's own, by its names."""
        table, sample, found = self.table, self.model.sample, self.model.controls.arguments()
        types, counts = [sample.item_types[j] for j in self.items], sample.n_categories[self.items]
        if self.model.lacks_categories:
            found["technical"] |= {"customK": counts, "mins": 0 * counts}
        if table.n_groups > 1:
            words = [f"I{j + 1}" for j in table.equal_items if self._is_plain]
            if set(table.group[table.where(kind=MEAN, free=False)]) == {0}:
                words += ["free_means", "free_var"]
            found = {"invariance": words or ""} | found
        itemtype = types[0] if len(set(types)) == 1 else types
        return {"model": self._syntax, "itemtype": itemtype} | found

    @property
    def _syntax(self) -> int | str:
        """One factor, with any priors."""
        table, items = self.table, dict[str, list[str]]()
        for row in np.flatnonzero((table.group == 0) & (self._families != "none")):
            prior = [table.name[row], self._families[row], *table.prior_values[row].tolist()]
            items.setdefault(", ".join(map(str, prior)), []).append(str(table.item[row] + 1))
        terms = ", ".join(f"({', '.join(numbers)}, {prior})" for prior, numbers in items.items())
        return f"F1 = 1-{len(self.items)}\nPRIOR = {terms}" if terms else 1

    @cached_property
    def _families(self) -> Words:
        """Each row's prior, by mirt's name."""
        rows = zip(self.table.kind, np.where(self.table.free, self.table.prior, ""), strict=True)
        return np.array([KINDS[kind].priors[prior] if prior else "none" for kind, prior in rows])

    @cached_property
    def _is_plain(self) -> bool:
        """Whether `arguments` say it all: mirt starts, and only whole items are equal, in order."""
        rows = self.table[(self.table.label >= 0) & (self.table.group == 0)]
        in_order = bool((np.diff(rows.label) > 0).all())
        return rows.mirt_starts and in_order and set(rows.item) <= set(self.table.equal_items)

    def rows(self) -> dict[str, Any] | None:
        """The table in mirt's terms, where it is needed."""
        if self._is_plain:
            return None
        table = self.table
        return {
            "group": table.group + 1,
            "item": np.where(table.item == NO_ITEM, "GROUP", "I" + (table.item + 1).astype(str)),
            "name": table.name,
            "value": np.where(table.mirt_starts, np.nan, table.value),
            "est": table.free,
            "label": np.where(table.label < 0, np.nan, table.label),
            "prior.type": self._families,
            "prior_1": table.prior_values[:, 0],
            "prior_2": table.prior_values[:, 1],
        }

    def for_r(self) -> dict[str, Any]:
        return {
            "people": self.people,
            "arguments": self.arguments,
            "table": self.rows(),
            "categories": self.model.sample.n_categories[self.items],
            "cycles": self.model.controls.cycle_limits,
            "at_maximum": self.at_maximum,
            "steepest": np.inf if self.model.as_published else STEEPEST,
            **self.model.mended_priors,
        }


def rows_in(from_r: pd.DataFrame, sample: Sample, table: ParameterTable) -> list[int]:
    """Where each parameter stands in a table of them from the R scripts."""
    found = zip(*(from_r[key].tolist() for key in ("group", "item", "name")), strict=True)
    row_of = {key: row for row, key in enumerate(found)}
    wanted = zip(sample.mirt_numbers[table.group], table.item + 1, table.name, strict=True)
    return [row_of[key] for key in wanted]
