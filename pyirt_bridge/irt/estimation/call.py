"""The one description of a call to mirt, which fits, refits, effect sizes and exports all use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Ints, Words
from pyirt_bridge.irt.answers.sample import Sample, for_mirt
from pyirt_bridge.irt.items.item_types import KINDS, SLOPE, STEP, TESTLET_SLOPE
from pyirt_bridge.irt.items.parameters import MEAN, NO_ITEM, VARIANCE, ParameterTable
from pyirt_bridge.irt.model.controls import STEEPEST
from pyirt_bridge.irt.model.specification import Model

_MIRT_MOST_NODES = 20_000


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
        table, model, found = self.table, self.model, self.model.controls.arguments()
        sample, structure = model.sample, model.structure
        if model.lacks_categories:
            counts = sample.n_categories[self.items]
            found["technical"] |= {"customK": counts, "mins": 0 * counts}
        if (size := model.controls.size(structure.dimensions)) > _MIRT_MOST_NODES:
            found["technical"] |= {"MAXQUAD": size}
        # mirt would give an RSM's items common steps in one group only, and even fixed ones.
        if STEP in table.kind and (table.n_groups > 1 or not table.free[table.kind == STEP].all()):
            found["technical"] |= {"internal_constraints": False}
        if table.n_groups > 1:
            words = [f"I{j + 1}" for j in table.equal_items if self._is_plain]
            words += [word for word, rows in self._focal.items() if table.free[rows].all()]
            found = {"invariance": words or ""} | found
        known = [sample.items[j] in structure.guessing for j in self.items]
        types = [sample.types[j].mirt_name(one) for j, one in zip(self.items, known, strict=True)]
        guessing = [structure.guessing.get(sample.items[j], 0) for j in self.items]
        found = {"itemtype": types[0] if len(set(types)) == 1 else types} | found
        return self._factors | found | ({"guess": guessing} if any(guessing) else {})

    @cached_property
    def _focal(self) -> dict[str, Bools]:
        """The rows that each of mirt's words frees, where the words apply."""
        table = self.table
        if table.free[table.where(kind=MEAN, group=0)].any():
            return {}
        rows = table.where(factor=range(len(self.model.structure.main))) & (table.group > 0)
        found = {"free_means": rows & (table.kind == MEAN)}
        if table.free[found["free_means"]].any() or (table.label >= 0).any():
            found["free_var"] = rows & (table.kind == VARIANCE)
        return found

    @property
    def _factors(self) -> dict[str, Any]:
        """The factors, with any priors. With testlets, these are the arguments of bfactor()."""
        structure, rows = self.model.structure, self.table[self.table.group == 0]
        n_main, priors = len(structure.main), self._priors
        if not (priors or structure.testlets or structure.covariances) and (
            n_main == 1 or structure.rotate
        ):
            return {"model": n_main}
        lines = [
            f"F{f + 1} = {_numbers(rows.item[rows.where(kind=SLOPE, factor=f)])}"
            for f in range(n_main)
        ]
        names = [f"F{f + 1}" for f in range(n_main)]
        names += [f"S{t + 1}" for t in range(len(structure.testlets))]
        if pairs := ", ".join(f"{names[f]}*{names[g]}" for g, f in structure.covariances):
            lines.append(f"COV = {pairs}")
        if structure.rotate:
            lines = [f"NEXPLORE = {n_main}"]
        syntax = "\n".join(lines + [f"PRIOR = {priors}"] * bool(priors))
        if not structure.testlets:
            return {"model": syntax}
        specific, own = np.full(len(self.items), np.nan), rows.kind == TESTLET_SLOPE
        specific[rows.item[own]] = rows.factor[own] - n_main + 1
        return {"model": specific, "model2": syntax}

    @property
    def _priors(self) -> str:
        table, sample, items = self.table, self.model.sample, dict[str, list[int]]()
        for row in np.flatnonzero((table.group == 0) & (self._families != "none")):
            j, name = self.items[table.item[row]], str(table.name[row])
            if name == "d1" and sample.types[j].mirt == "Rasch" and sample.n_categories[j] == 2:
                name = "d"
            prior = [name, self._families[row], *table.prior_values[row].tolist()]
            items.setdefault(", ".join(map(str, prior)), []).append(table.item[row])
        return ", ".join(f"({_numbers(own)}, {prior})" for prior, own in items.items())

    @cached_property
    def _families(self) -> Words:
        """Each row's prior, by mirt's name."""
        rows = zip(self.table.kind, np.where(self.table.free, self.table.prior, ""), strict=True)
        return np.array([KINDS[kind].priors[prior] if prior else "none" for kind, prior in rows])

    @cached_property
    def _mirt_starts(self) -> bool:
        """Freeing only some factors' means or variances takes a table, and that takes values."""
        partly = any(len(set(self.table.free[rows])) > 1 for rows in self._focal.values())
        return self.table.mirt_starts and not partly

    @cached_property
    def _ties(self) -> Ints:
        """mirt itself ties an RSM's steps, where there is one group."""
        table = self.table
        return np.where((table.kind == STEP) & (table.n_groups == 1), -1, table.tie)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether `arguments` say it all: mirt starts, and only whole items are equal, in order."""
        rows = self.table[(self.table.label >= 0) & (self.table.group == 0)]
        in_order = bool((np.diff(rows.label) > 0).all() and (self._ties < 0).all())
        return self._mirt_starts and in_order and set(rows.item) <= set(self.table.equal_items)

    def rows(self) -> dict[str, Any] | None:
        """The table in mirt's terms, where it is needed."""
        if self._is_plain:
            return None
        table = self.table
        return {
            "group": table.group + 1,
            "item": np.where(table.item == NO_ITEM, "GROUP", "I" + (table.item + 1).astype(str)),
            "name": table.name,
            "value": np.where(self._mirt_starts, np.nan, table.value),
            "est": table.free,
            "label": np.where(table.label < 0, np.nan, table.label),
            "tie": np.where(self._ties < 0, np.nan, self._ties),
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
            "mends_nodes": self.model.mends_nodes,
            **self.model.mended_priors,
        }


def _numbers(items: Any) -> str:
    """Items' positions as mirt's syntax counts them."""
    numbers = [int(j) + 1 for j in items]
    if len(numbers) > 1 and numbers == list(range(numbers[0], numbers[-1] + 1)):
        return f"{numbers[0]}-{numbers[-1]}"
    return ", ".join(map(str, numbers))


def rows_in(from_r: pd.DataFrame, sample: Sample, table: ParameterTable) -> list[int]:
    """Where each parameter stands in a table of them from the R scripts."""
    found = zip(*(from_r[key].tolist() for key in ("group", "item", "name")), strict=True)
    row_of = {key: row for row, key in enumerate(found)}
    # mirt does not number the one step of a partial credit item with two categories.
    row_of = {(g, j, f"{name}1"): row for (g, j, name), row in row_of.items()} | row_of
    wanted = zip(sample.mirt_numbers[table.group], table.item + 1, table.name, strict=True)
    return [row_of[key] for key in wanted]
