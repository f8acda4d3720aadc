"""A model before it is fitted: which parameters there are, and which are free, equal or fixed."""

from collections.abc import Hashable, Mapping
from dataclasses import field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import as_list, between, choice
from pyirt_bridge.core.storage import stored
from pyirt_bridge.irt.model.controls import STEEPEST, Controls
from pyirt_bridge.irt.model.direction import Direction, find_direction
from pyirt_bridge.irt.model.item_types import kind, parameter_names
from pyirt_bridge.irt.model.sample import Sample

GROUP_ITSELF = -1
"""In the `item` column of a layout: the row is a group's mean or variance."""
MEAN, VARIANCE = "MEAN_1", "COV_11"

type Priors = Mapping[str, tuple[str, float, float]]

_FLAT_START = 0.25
_GAPS = (
    "With missing answers, M2, RMSEA, SRMSR, outfit z and the signed and unsigned "
    "differences are corrected, and so are not plain mirt's."
)
_PRIOR_NOTES = {
    "beta": "The estimates are the mode under the beta prior, which plain mirt misses.",
    "lognormal": "Standard errors use the lognormal prior's true curvature, unlike plain mirt's.",
}
_DISTRIBUTIONS = {
    "slope": {"normal": "norm", "lognormal": "lnorm"},
    "intercept": {"normal": "norm"},
    "guessing": {"logit-normal": "norm", "beta": "expbeta"},
}


@stored
class Model:
    sample: Sample
    controls: Controls
    equal: tuple[int, ...] = ()
    """Positions of the items that are estimated, and the same in all groups."""
    fixed: dict[int, dict[str, float]] = field(default_factory=dict)
    """Known values, by item position and mirt's parameter name."""
    priors: dict[str, tuple[str, float, float]] = field(default_factory=dict)
    as_published: bool = False
    """Plain mirt's numbers and the paper's rules, faults included."""
    keying: dict[Hashable, float] = field(default_factory=dict)
    """The signs of the items' slopes in a wider analysis, whose direction this fit keeps."""

    @property
    def linked(self) -> bool:
        """Whether the groups share one scale."""
        return bool(self.equal or self.fixed)

    @property
    def has_several_scales(self) -> bool:
        return len(self.sample.groups) > 1 and not self.linked

    @property
    def frees_groups(self) -> bool:
        """Whether mirt's free_means and free_var describe the groups."""
        return bool(self.equal) and not self.fixed

    @cached_property
    def layout(self) -> pd.DataFrame:
        """A row for each parameter of each group: group, item, name, value, status and unknown.

        `unknown` numbers the distinct estimated values, and is -1 for a fixed one.
        """
        sample, rows = self.sample, []
        all_rasch = set(sample.item_types) == {"Rasch"}
        for g in range(len(sample.groups)):
            for j, item_type in enumerate(sample.item_types):
                known = {"a1": 1.0} if item_type == "Rasch" else {}
                known |= self.fixed.get(j, {})
                for name in parameter_names(item_type, sample.n_categories[j]):
                    status = "fixed" if name in known else "equal" if j in self.equal else "free"
                    rows.append((g, j, name, known.get(name, np.nan), status))
            free = bool(self.fixed) or (self.linked and g != sample.reference)
            rows.append((g, GROUP_ITSELF, MEAN, 0.0, "free" if free else "fixed"))
            rows.append((g, GROUP_ITSELF, VARIANCE, 1.0, "free" if free or all_rasch else "fixed"))
        return number_unknowns(
            pd.DataFrame(rows, columns=["group", "item", "name", "value", "status"])
        )

    @property
    def n_parameters(self) -> int:
        return int(self.layout["unknown"].max()) + 1

    @property
    def fast_applies(self) -> bool:
        return set(self.sample.item_types) <= {"Rasch", "2PL"} and not self.priors

    @property
    def known_slopes(self) -> Floats:
        """Each item's, or 0 where it is estimated."""
        types = enumerate(self.sample.item_types)
        return np.array([self.fixed.get(j, {}).get("a1", t == "Rasch") for j, t in types], float)

    @cached_property
    def direction(self) -> Direction:
        sample = self.sample
        family, centre, _ = self.priors.get("slope", ("", 1.0, 1.0))
        as_keyed = Direction(np.ones(len(sample.items)), follows_total=True)
        if self.as_published or set(sample.item_types) == {"Rasch"}:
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

    def directed_layout(self) -> pd.DataFrame:
        """The layout, with starting values for the estimated slopes."""
        layout = self.layout
        slopes = (layout["name"] == "a1") & (layout["unknown"] >= 0)
        return layout.assign(
            value=layout["value"].mask(slopes, self.direction.signs[layout["item"]])
        )

    @property
    def mended_priors(self) -> dict[str, Any] | None:
        """What `fit_with_priors` in R needs; None where mirt's own treatment serves."""
        families = {prior[0]: prior[1:] for prior in self.priors.values()}
        if self.as_published or not {"beta", "lognormal"} & set(families):
            return None
        return {"beta": families.get("beta")}

    @property
    def mends_gaps(self) -> bool:
        """Whether statistics that mirt gets wrong with missing answers are computed otherwise."""
        return self.sample.has_gaps and not self.as_published

    def corrections(self) -> list[str]:
        """Notes on the numbers that differ from plain mirt's because of the data or the priors."""
        families = {prior[0] for prior in self.priors.values()} if self.mended_priors else ()
        return [
            *[_GAPS] * self.mends_gaps,
            *(note for family, note in _PRIOR_NOTES.items() if family in families),
        ]

    @property
    def lacks_categories(self) -> bool:
        """Whether a fixed item has a category that nobody chose, so mirt must be told of it."""
        if not self.fixed:
            return False
        used = (self.sample.category_counts.sum(axis=0) > 0).sum(axis=1)
        return bool((used < self.sample.n_categories).any())

    def responses(self) -> Floats:
        """The responses that mirt gets. Where it is told the categories, they count from 0."""
        sample = self.sample
        return sample.scored[sample.used] - sample.lowest * self.lacks_categories

    def controls_for_r(self) -> dict[str, Any]:
        """For a fit or a refit."""
        return self.controls.for_r() | {
            "categories": self.sample.n_categories if self.lacks_categories else None,
            "steepest": np.inf if self.as_published else STEEPEST,
            "priors": self.mended_priors,
        }

    def prior_rows(self) -> pd.DataFrame | None:
        """A row for each estimated item parameter that has a prior, as the R scripts take them."""
        if not self.priors:
            return None
        layout = self.layout.query("group == 0 and item >= 0 and unknown >= 0")
        rows = [
            (item + 1, name, _DISTRIBUTIONS[kind(name)][prior[0]], *prior[1:])
            for item, name in zip(layout["item"], layout["name"], strict=True)
            if (prior := self.priors.get(kind(name)))
        ]
        columns = ["item", "name", "type", "first", "second"]
        return pd.DataFrame(rows, columns=columns) if rows else None

    def overrides(self, layout: pd.DataFrame) -> pd.DataFrame:
        """Rows of a layout, as the R scripts take them."""
        return pd.DataFrame(
            self._mirt_keys(layout)
            | {"value": layout["value"].to_numpy(), "est": layout["unknown"].to_numpy() >= 0}
        )

    def rows_in(self, from_r: pd.DataFrame, layout: pd.DataFrame) -> list[int]:
        """Where each row of a layout stands in a table of parameters from the R scripts."""
        wanted = self._mirt_keys(layout)
        found = zip(*(from_r[key].tolist() for key in wanted), strict=True)
        row_of = {key: row for row, key in enumerate(found)}
        return [row_of[key] for key in zip(*wanted.values(), strict=True)]

    def _mirt_keys(self, layout: pd.DataFrame) -> dict[str, Any]:
        return {
            "group": self.sample.mirt_numbers[layout["group"].to_numpy()],
            "item": layout["item"].to_numpy() + 1,
            "name": layout["name"].tolist(),
        }


def number_unknowns(layout: pd.DataFrame) -> pd.DataFrame:
    """Fill `unknown` from `status`."""
    owner = layout["group"].where(layout["status"] == "free", -1).tolist()
    numbers: dict[tuple[Any, ...], int] = {}
    keys = zip(owner, layout["item"].tolist(), layout["name"].tolist(), strict=True)
    return layout.assign(
        unknown=[
            -1 if status == "fixed" else numbers.setdefault(key, len(numbers))
            for key, status in zip(keys, layout["status"].tolist(), strict=True)
        ]
    )


def check_priors(priors: Priors | None, sample: Sample) -> dict[str, tuple[str, float, float]]:
    """`{"guessing": ("beta", 5, 17)}` and the like."""
    if priors is not None and not isinstance(priors, Mapping):
        raise DataError('priors= takes a dict, as in {"slope": ("lognormal", 0, 0.5)}.')
    types = set(sample.item_types)
    estimated = {"slope": types != {"Rasch"}, "intercept": True, "guessing": "3PL" in types}
    checked = {}
    for name, prior in (priors or {}).items():
        if not estimated[choice("parameter in priors=", name, estimated)]:
            raise DataError(f"No item here estimates a {name}, so remove it from priors=.")
        if len(as_list(prior)) != 3:
            raise DataError(f'The {name} prior takes three parts, as in ("normal", 0, 2).')
        if name == "intercept" and "graded" in types:
            raise DataError(
                "mirt starts all of a graded item's intercepts at the prior's mean, where they are "
                "not ordered. Remove the intercept from priors=."
            )
        family = choice(f"prior for a {name}", prior[0], _DISTRIBUTIONS[name])
        # mirt starts at a beta prior's mode, which needs both shapes above 1.
        lowest = (1, 1) if family == "beta" else (-np.inf, 0)
        first, second = (
            between(f"priors[{name!r}]", x, low, np.inf)
            for x, low in zip(prior[1:], lowest, strict=True)
        )
        checked[name] = (family, first, second)
    return checked
