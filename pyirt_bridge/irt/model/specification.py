"""A model before it is fitted."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyirt_bridge.core.arrays import Bools, Floats
from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.options import flag, flagged, option_group
from pyirt_bridge.core.storage import stored
from pyirt_bridge.irt.answers.categories import merge_unused
from pyirt_bridge.irt.answers.direction import Direction, find_directions
from pyirt_bridge.irt.answers.sample import Sample
from pyirt_bridge.irt.items.item_types import SLOPE, SLOPES, STEP, TESTLET_SLOPE
from pyirt_bridge.irt.items.parameters import MEAN, NO_ITEM, ParameterTable
from pyirt_bridge.irt.items.priors import Prior, Priors, check_priors
from pyirt_bridge.irt.model.compiling import compile_table, identified, restated
from pyirt_bridge.irt.model.controls import MOST_GRID_DIMENSIONS, QMC, ControlOptions, Controls
from pyirt_bridge.irt.model.structure import Structure

_FLAT_START = 0.25
_GAPS = (
    "With missing answers, M2, RMSEA, SRMSR, outfit z and the signed and unsigned "
    "differences are corrected, and so are not plain mirt's."
)
_PAIRS = "The two items of testlet {} share one slope on it, since only their product shows."
_NODES = "The quasi-Monte Carlo nodes are centred on each group's means, which plain mirt misses."
_ERRORS = (
    "Under quasi-Monte Carlo, mirt's standard errors are wrong for this model. Any given here are "
    "from the observed information; with priors there are none."
)
_PRIOR_NOTES = {
    "beta": "The estimates are the mode under the beta prior, which plain mirt misses.",
    "lognormal": "Standard errors use the lognormal prior's true curvature, unlike plain mirt's.",
}


@stored
class Model:
    sample: Sample
    parameters: ParameterTable
    controls: Controls
    priors: dict[str, Prior]
    """As the user gave them, by kind."""
    as_published: bool
    """Plain mirt's numbers and the paper's rules, faults included."""
    keying: dict[Hashable, float] = field(default_factory=dict)
    """The signs of the items' slopes in a wider analysis, whose direction this fit keeps."""
    structure: Structure = field(default_factory=Structure)

    def on(self, sample: Sample) -> Self:
        """The configural model of other people or items."""
        structure = self.structure.on(sample.items)
        table = compile_table(sample, structure, self.priors)
        return replace(self, sample=sample, structure=structure, parameters=table)

    def with_equal(self, items: Iterable[int]) -> Self:
        """With these items equal across the groups, and no others."""
        return self.with_equal_rows(self.parameters.where(item=items))

    def with_equal_slopes(self) -> Self:
        """The metric model."""
        return self.with_equal_rows(self.parameters.where(kind=SLOPES))

    def with_equal_rows(self, rows: Bools) -> Self:
        return self._identified(self.parameters.release(self.parameters.free).equate(rows))

    def with_fixed(self, known: Mapping[int, Mapping[str, float]]) -> Self:
        """With values by item position and mirt's name."""
        table = self.parameters
        if table.where(item=list(known), kind=STEP).any():
            table = compile_table(self.sample, self.structure, self.priors, origin=False)
        for item, values in known.items():
            rows = table.item == item
            table = table.fix(rows, [values[name] for name in table.name[rows]])
        return self._identified(table)

    def _identified(self, table: ParameterTable) -> Self:
        sample, structure = self.sample, self.structure
        table = identified(table, sample.reference, structure, not structure.says("FIXED"))
        return replace(self, parameters=restated(table, sample, structure))

    def with_merged(self, items: Iterable[int]) -> Self:
        """With the categories of `items` merged that some group never uses."""
        merged = self.sample if self.as_published else merge_unused(self.sample, items)
        if merged is self.sample:
            return self
        stay = self.parameters.category < merged.n_categories[self.parameters.item]
        return replace(self, sample=merged, parameters=self.parameters[stay])

    def with_fast(self, fast: bool) -> Self:
        return replace(self, controls=replace(self.controls, fast=fast))

    @property
    def has_several_scales(self) -> bool:
        return len(self.sample.groups) > 1 and not self.parameters.linked

    @property
    def fixes_means(self) -> bool:
        """Whether a focal group's mean on some main factor is assumed, and not estimated."""
        table, main = self.parameters, range(len(self.structure.main))
        focal = table.where(kind=MEAN, factor=main) & (table.group != self.sample.reference)
        return not table.free[focal].all()

    @property
    def n_factors(self) -> int:
        return len(self.structure.labels)

    def of_factor(self, factor: int) -> str:
        """Words that name a main factor, if there are several."""
        main = self.structure.main
        return f" of factor {listing([main[factor]])}" * (len(main) > 1)

    def require_simple(self, what: str) -> None:
        if not self.structure.is_simple:
            raise DataError(
                f"{what} needs items that each measure one factor, beside any testlet. Name such "
                f"factors in {option('factors')}."
            )

    def first_of_each_factor(self, ranked: Iterable[int], count: int) -> list[int]:
        """So many of each main factor's items, in their order."""
        ranked = list(ranked)
        chosen = [[j for j in ranked if j in items][:count] for items in self.factor_items]
        return [j for j in ranked if any(j in own for own in chosen)]

    @cached_property
    def factor_items(self) -> list[list[int]]:
        """The positions of each main factor's items."""
        structure = self.structure
        return [structure.items_of(f, self.sample.items) for f in range(len(structure.main))]

    @property
    def known_slopes(self) -> Floats:
        """Each item's, or 0 where it is estimated."""
        table = self.parameters
        rows = table.where(group=0, kind=SLOPE, free=False)
        return np.bincount(table.item[rows], table.value[rows], len(self.sample.items))

    @cached_property
    def direction(self) -> Direction:
        sample, table = self.sample, self.parameters
        rows = table[table.where(kind=SLOPE, free=True)]
        as_keyed = Direction(np.ones(len(sample.items)), follows_total=True)
        own_slopes = (rows.tie < 0).any() and not self.structure.says("START")
        ordered = all(item_type.ordered for item_type in sample.types)
        if self.as_published or not (own_slopes and ordered and self.structure.is_simple):
            return as_keyed
        slopes = self.known_slopes
        if not slopes.any():
            slopes = np.array([self.keying.get(item, 0) for item in sample.items])
        found = find_directions(sample, slopes, self.factor_items)
        if (positive := rows.item[rows.prior == "lognormal"]).size:
            against = tuple(j for j in found.plainly_reversed if j in positive)
            return replace(as_keyed, plainly_reversed=against)
        centre = rows.prior_values[rows.prior != "", 0].min(initial=1)
        if centre >= _FLAT_START:
            return found
        # mirt starts at a normal prior's mean, and zero is a saddle.
        turned = centre < 0 and not slopes.any()
        return Direction(-found.signs if turned else found.signs, follows_total=False)

    def directed(self) -> ParameterTable:
        """The parameters, with starting values for the estimated slopes."""
        slopes = self.parameters.where(kind=SLOPES, free=True)
        return self.parameters.start(self.direction.signs[self.parameters.item[slopes]], slopes)

    @property
    def mended_priors(self) -> dict[str, tuple[float, float]]:
        """The priors that mirt treats wrongly, by family."""
        table = self.parameters
        rows = table.where(prior=[] if self.as_published else list(_PRIOR_NOTES))
        values = map(tuple, table.prior_values[rows].tolist())
        return dict(zip(table.prior[rows].tolist(), values, strict=True))

    @property
    def mends_gaps(self) -> bool:
        """Whether statistics that mirt gets wrong with missing answers are computed otherwise."""
        return self.sample.has_gaps and not self.as_published

    @property
    def mends_nodes(self) -> bool:
        """mirt multiplies the means by the root of the covariances when it places QMC nodes."""
        table = self.parameters
        moved = (table.free | (table.value != 0))[table.kind == MEAN].any()
        uses_qmc = self.controls.method == QMC or self.n_factors > MOST_GRID_DIMENSIONS
        return bool(moved and uses_qmc and not self.as_published)

    @property
    def mends_errors(self) -> bool:
        """Under QMC, mirt's information is wrong wherever a mean or a covariance is estimated."""
        moments = self.parameters.free[self.parameters.item == NO_ITEM].any()
        return bool(self.controls.method == QMC and moments and not self.as_published)

    def corrections(self) -> list[str]:
        """Notes on the numbers that differ from plain mirt's because of the data or the priors."""
        priors = [note for family, note in _PRIOR_NOTES.items() if family in self.mended_priors]
        pairs = [name for name, items in self.structure.testlets.items() if len(items) == 2]
        tied = bool(self.parameters.where(kind=TESTLET_SLOPE, free=True).any() and pairs)
        notes = {
            _GAPS: self.mends_gaps,
            _NODES: self.mends_nodes,
            _ERRORS: self.mends_errors,
            _PAIRS.format(listing(pairs)): tied,
        }
        return [note for note, applies in notes.items() if applies] + priors

    @property
    def lacks_categories(self) -> bool:
        """Whether a fixed item has a category that nobody chose, so mirt must be told of it."""
        return bool(self.parameters.fixed_items) and not self.sample.covered().all()

    def settings(self) -> dict[str, Any]:
        """What a fit and a study both record."""
        sample, structure = self.sample, self.structure
        return {
            "model": dict(zip(sample.items, sample.item_types, strict=True)),
            "group": sample.group_column,
            "reference": sample.groups[sample.reference],
            "omitted": sample.omitted,
            "missing": sample.missing,
            "not_presented": sample.not_presented,
            "reverse": list(sample.pivots),
            "categories": sample.words,
            "factors": structure.factors,
            "testlets": structure.testlets,
            "rotate": structure.rotate or None,
            "syntax": structure.syntax or None,
            "guessing": structure.guessing,
            "priors": self.priors,
            **{name: value for name, value in vars(self.controls).items() if name != "own_grid"},
            "as_published": self.as_published,
        }


@option_group
class MethodOptions:
    priors: Priors | None = None
    fast: bool = flagged(False, "Start mirt at the maximum; its last digits may differ.")
    as_published: bool = flagged(False, "The paper's rules and plain mirt's numbers.")

    def specify(self, sample: Sample, controls: ControlOptions, structure: Structure) -> Model:
        """The configural model."""
        usual = controls.controls(structure.dimensions, bool(structure.testlets))
        table = compile_table(sample, structure, {})
        priors = check_priors(self.priors, table.kind[table.free], sample.types)
        return Model(
            sample=sample,
            structure=structure,
            parameters=compile_table(sample, structure, priors) if priors else table,
            controls=replace(usual, fast=flag("fast", self.fast)),
            priors=priors,
            as_published=flag("as_published", self.as_published),
        )
