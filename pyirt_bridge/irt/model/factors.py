"""From `factors=`, `testlets=`, `syntax=` and `guessing=` to a checked `Structure`."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import between, one_of, option_group, whole_number
from pyirt_bridge.data.names import by_label, named_sets
from pyirt_bridge.irt.answers.sample import Sample
from pyirt_bridge.irt.items.item_types import GUESSING
from pyirt_bridge.irt.model.structure import Members, Structure
from pyirt_bridge.irt.model.syntax import parse_syntax

ROTATIONS = (
    *("oblimin", "quartimin", "promax", "geominQ", "bentlerQ", "infomaxQ", "bifactorQ"),
    *("varimax", "quartimax", "geominT", "bentlerT", "infomaxT", "bifactorT", "none"),
)


@option_group
class FactorOptions:
    factors: int | Mapping[Any, Any] | None = None
    testlets: Mapping[Any, Any] | None = None
    syntax: str | None = None
    guessing: float | Mapping[Any, float] | None = None

    def structure(self, sample: Sample, rotate: str | None = None) -> Structure:
        items, testlets = sample.items, named_sets("testlets", self.testlets, sample.items)
        if self.syntax is not None and self.factors is not None:
            raise wrong("syntax", f"names the factors itself, so leave out {option('factors')}.")
        if self.syntax is not None:
            found = parse_syntax(self.syntax, sample, testlets)
        elif self.factors is None or isinstance(self.factors, Mapping):
            factors = named_sets("factors", self.factors, items)
            pairs = tuple((g, f) for f, g in combinations(range(len(factors)), 2))
            found = Structure(factors=factors, testlets=testlets, covariances=pairs)
        else:
            found = _exploratory(whole_number("factors", self.factors), sample, testlets)
        if rotate is not None and not found.rotate:
            raise wrong("rotate", f"needs an exploratory model, such as {option('factors', 2)}.")
        if rotate is not None:
            found = replace(found, rotate=one_of("rotate", rotate, ROTATIONS))
        _require_sound(found, sample)
        return replace(found, guessing=_known_guessing(self.guessing, sample))


def _exploratory(count: int, sample: Sample, testlets: Members) -> Structure:
    if count == 1:
        return Structure(testlets=testlets)
    own_slopes = not any(one.unit_slope or one.shared for one in sample.types)
    if testlets or len(sample.groups) > 1 or not own_slopes:
        raise DataError(
            f"An exploratory model takes one group, no {option('testlets')}, and items with slopes "
            f"of their own. Otherwise name each factor's items in {option('factors')}."
        )
    # mirt identifies it by leaving the last items off the later factors.
    factors: Members = {f"F{f + 1}": sample.items[: len(sample.items) - f] for f in range(count)}
    return Structure(factors=factors, rotate=ROTATIONS[0])


def _require_sound(structure: Structure, sample: Sample) -> None:
    measured = {item for items in structure.factors.values() for item in items}
    if structure.factors and (loose := [item for item in sample.items if item not in measured]):
        raise DataError(
            f"{listing(loose)} belong(s) to no factor. Add each to one, or name the items to "
            f"analyse with {option('items')}."
        )
    if len(set(structure.labels)) < len(structure.labels):
        raise wrong("testlets", f"needs names other than the factors' ({listing(structure.main)}).")
    if twice := _in_two(structure.testlets, sample.items):
        raise wrong("testlets", f"has {listing(twice)} in two testlets; keep each item in one.")
    if alone := [name for name, items in structure.testlets.items() if len(items) < 2]:
        raise wrong("testlets", f"gives {listing(alone)} one item. Leave such a testlet out.")
    if len(structure.labels) > 1 and "RSM" in sample.item_types:
        raise DataError(f"mirt's RSM has one factor. With several, use {option('model', 'PCM')}.")


def _in_two(members: Members, items: Sequence[Hashable]) -> list[Hashable]:
    return [item for item in items if sum(item in own for own in members.values()) > 1]


def _known_guessing(given: Any, sample: Sample) -> dict[Hashable, float]:
    if given is None:
        return {}
    binary = [item for item, one in zip(sample.items, sample.types, strict=True) if not one.ordinal]
    known = dict.fromkeys(binary or sample.items, given)
    if isinstance(given, Mapping):
        known = by_label("guessing", given, sample.items)
    if ordinal := [item for item in known if item not in binary]:
        raise wrong("guessing", f"applies to items scored 0 and 1, unlike {listing(ordinal)}.")
    # Zero is the usual value, and says something only of an item that would estimate its own.
    estimating = [
        item for item, one in zip(sample.items, sample.types, strict=True) if GUESSING in one.kinds
    ]
    return {
        item: 0.0 if value == 0 else between("guessing", value)
        for item, value in known.items()
        if value != 0 or item in estimating
    }
