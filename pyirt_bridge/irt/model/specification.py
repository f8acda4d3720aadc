"""A model before it is fitted."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.options import flag, flagged, option_group
from pyirt_bridge.core.storage import stored
from pyirt_bridge.irt.model.categories import merge_unused
from pyirt_bridge.irt.model.controls import Controls
from pyirt_bridge.irt.model.direction import Direction, find_direction
from pyirt_bridge.irt.model.item_types import SLOPE
from pyirt_bridge.irt.model.parameters import ParameterTable, Prior
from pyirt_bridge.irt.model.priors import Priors, check_priors
from pyirt_bridge.irt.model.sample import Sample

_FLAT_START = 0.25
_GAPS = (
    "With missing answers, M2, RMSEA, SRMSR, outfit z and the signed and unsigned "
    "differences are corrected, and so are not plain mirt's."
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

    def on(self, sample: Sample) -> Self:
        """The configural model of other people or items."""
        return replace(self, sample=sample, parameters=ParameterTable.of(sample, self.priors))

    def with_equal(self, items: Iterable[int]) -> Self:
        """With these items equal across the groups, and no others."""
        table = self.parameters.release(self.parameters.free)
        table = table.equate(table.where(item=items)).identified(self.sample.reference)
        return replace(self, parameters=table)

    def with_fixed(self, known: Mapping[int, Mapping[str, float]]) -> Self:
        """With values by item position and mirt's name."""
        table = self.parameters
        for item, values in known.items():
            rows = table.item == item
            table = table.fix(rows, [values[name] for name in table.name[rows]])
        return replace(self, parameters=table.identified(self.sample.reference))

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
    def known_slopes(self) -> Floats:
        """Each item's, or 0 where it is estimated."""
        table = self.parameters
        return np.where(table.free, 0, table.value)[table.where(group=0, kind=SLOPE)]

    @cached_property
    def direction(self) -> Direction:
        sample = self.sample
        family, centre, _ = self.priors.get(SLOPE, ("", 1.0, 1.0))
        as_keyed = Direction(np.ones(len(sample.items)), follows_total=True)
        if self.as_published or sample.unit_slopes.all():
            return as_keyed
        slopes = self.known_slopes
        if not slopes.any():
            slopes = np.array([self.keying.get(item, 0) for item in sample.items])
        found = find_direction(sample, slopes)
        if family == "lognormal":
            return replace(as_keyed, plainly_reversed=found.plainly_reversed)
        if centre >= _FLAT_START:
            return found
        # mirt starts at a normal prior's mean, and zero is a saddle.
        turned = centre < 0 and not slopes.any()
        return Direction(-found.signs if turned else found.signs, follows_total=False)

    def directed(self) -> ParameterTable:
        """The parameters, with starting values for the estimated slopes."""
        slopes = self.parameters.where(kind=SLOPE, free=True)
        return self.parameters.start(self.direction.signs[self.parameters.item[slopes]], slopes)

    @property
    def mended_priors(self) -> dict[str, tuple[float, float]]:
        """The priors that mirt treats wrongly, by family."""
        given = () if self.as_published else self.priors.values()
        return {prior[0]: prior[1:] for prior in given if prior[0] in _PRIOR_NOTES}

    @property
    def mends_gaps(self) -> bool:
        """Whether statistics that mirt gets wrong with missing answers are computed otherwise."""
        return self.sample.has_gaps and not self.as_published

    def corrections(self) -> list[str]:
        """Notes on the numbers that differ from plain mirt's because of the data or the priors."""
        priors = [note for family, note in _PRIOR_NOTES.items() if family in self.mended_priors]
        return [_GAPS] * self.mends_gaps + priors

    @property
    def lacks_categories(self) -> bool:
        """Whether a fixed item has a category that nobody chose, so mirt must be told of it."""
        return bool(self.parameters.fixed_items) and not self.sample.covered().all()

    def settings(self) -> dict[str, Any]:
        """What a fit and a study both record."""
        sample = self.sample
        return {
            "model": dict(zip(sample.items, sample.item_types, strict=True)),
            "group": sample.group_column,
            "reference": sample.groups[sample.reference],
            "omitted": sample.omitted,
            "missing": sample.missing,
            "not_presented": sample.not_presented,
            "priors": self.priors,
            **{name: value for name, value in vars(self.controls).items() if name != "own_grid"},
            "as_published": self.as_published,
        }


@option_group
class MethodOptions:
    priors: Priors | None = None
    fast: bool = flagged(False, "Start mirt at the maximum; its last digits may differ.")
    as_published: bool = flagged(False, "The paper's rules and plain mirt's numbers.")

    def specify(self, sample: Sample, controls: Controls) -> Model:
        """The configural model."""
        priors = check_priors(self.priors, sample)
        return Model(
            sample=sample,
            parameters=ParameterTable.of(sample, priors),
            controls=replace(controls, fast=flag("fast", self.fast)),
            priors=priors,
            as_published=flag("as_published", self.as_published),
        )
