"""Finding what mirt would estimate wrongly without a word."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.memory import require_memory
from pyirt_bridge.irt.answers.direction import find_directions
from pyirt_bridge.irt.answers.sample import Sample, distinct_patterns
from pyirt_bridge.irt.items.item_types import SLOPE, STEP
from pyirt_bridge.irt.model.controls import QMC
from pyirt_bridge.irt.model.identification import require_identified
from pyirt_bridge.irt.model.specification import Model

SMALLEST_GROUP = 20
_MOST_PARTS = 8
_SMALL_GRID = 1000
_COPIES = 6


def require_enough_people(sample: Sample) -> None:
    for label, n in zip(sample.groups, sample.sizes, strict=True):
        if n < SMALLEST_GROUP:
            raise DataError(
                f"Group {listing([label])} has {n} people with answers, and a fit needs at least "
                f"{SMALLEST_GROUP}. Merge it with another group, or leave its rows out."
            )


def gap(sample: Sample, item: int, group: int | None = None) -> str:
    """Why an item cannot be estimated from one group alone, or from everyone; "" if it can."""
    counts = sample.category_counts[:, item, : sample.n_categories[item]]
    counts = counts.sum(axis=0) if group is None else counts[group]
    where = "" if group is None else f" in group {listing([sample.groups[group]])}"
    if counts.all():
        return ""
    if not counts.any():
        return f"nobody{where} answered it"
    if len(counts) == 2 and sample.lowest[item] == 0:
        return f"{'everyone' if counts[1] else 'nobody'}{where} passed it"
    return f"nobody{where} is in category {int(sample.lowest[item] + counts.argmin())}"


def first_gap(sample: Sample, item: int) -> str:
    """Why an item cannot have its own parameters in every group; "" if it can."""
    return next((reason for g in range(len(sample.groups)) if (reason := gap(sample, item, g))), "")


def require_estimable(model: Model) -> None:
    """Refuse a model whose estimates would be starting values, infinite, or on no common scale."""
    sample, table = model.sample, model.parameters
    require_enough_people(sample)
    for j, item in enumerate(sample.items):
        if j in table.fixed_items and sample.given[:, j].any():
            continue
        reason, remedy = gap(sample, j), f"Leave it out with {option('items')}"
        if not reason and j not in table.equal_items:
            reason = first_gap(sample, j)
            remedy += f", or hold it equal with {option('invariance')}"
        if reason:
            raise DataError(f"Item {listing([item])} cannot be estimated: {reason}. {remedy}.")
    cells = len(sample.groups) * (np.prod(sample.n_categories, dtype=float) - 1)
    if cells <= table.n_parameters:
        raise DataError(
            f"{len(sample.items)} items are too few for a model with {table.n_parameters} "
            f"parameters. Add items, or use a simpler model such as {option('model', 'Rasch')}."
        )
    _require_one_rating_scale(sample)
    if model.n_factors > 1 or model.structure.statements or model.structure.covariances:
        require_identified(model)
    elif not (model.as_published or SLOPE in model.priors or (table.tie >= 0).any()):
        _require_three_items(model)
    if "lognormal" in table.prior[table.kind == SLOPE]:
        _require_rising_items(model)
    if table.fixed_items and not model.as_published:
        _require_fixed_keys(model)
    if (table.label >= 0).any() or (table.fixed_items and not model.structure.statements):
        require_link(model, table.linking_items if table.linked else table.item[table.invariant])
    require_room(model)


def require_room(model: Model) -> None:
    """mirt holds each pattern's likelihood, and each category's probability, at every node."""
    sample, dimensions = model.sample, model.structure.dimensions
    nodes, categories = model.controls.size(dimensions), sample.n_categories.sum()
    rows = _COPIES * len(sample.groups) * (categories + model.n_factors)
    # Up to here the count of patterns, which takes a sort, cannot matter.
    if nodes > _SMALL_GRID:
        rows += 2 * len(distinct_patterns(sample.scored[sample.used] - sample.lowest)[0])
        other = "" if model.structure.testlets else f", or use {option('method', QMC)}"
        remedy = f"Lower {option('nodes')}{other * (model.controls.method != QMC)}."
        require_memory(8.0 * nodes * rows, f"A grid of {nodes:,} nodes", remedy)


def _require_one_rating_scale(sample: Sample) -> None:
    rated = [j for j, item_type in enumerate(sample.types) if STEP in item_type.shared]
    if odd := [j for j in rated if sample.codes_of(j) != sample.codes_of(rated[0])]:
        raise DataError(
            f"RSM items share their categories, but {listing([sample.items[odd[0]]])} shows others "
            f"than {listing([sample.items[rated[0]]])}. Use {option('model', 'PCM')}."
        )


def _require_rising_items(model: Model) -> None:
    falling = [j for j in model.direction.plainly_reversed if j not in model.parameters.fixed_items]
    if names := listing(model.sample.items[j] for j in falling):
        raise DataError(
            f"A lognormal prior holds every slope above zero, but {names} point the other way. "
            "Check the scoring key and reverse them, or give the slopes a normal prior."
        )


def _require_fixed_keys(model: Model) -> None:
    """A fixed slope cannot turn round to show that its item is scored the other way here."""
    sample, slopes = model.sample, model.known_slopes
    if not (model.structure.is_simple and all(one.ordered for one in sample.types)):
        return
    turned = [
        sample.items[j]
        for sign in (1, -1)
        for j in find_directions(sample, sign * slopes, model.factor_items).plainly_reversed
        if j in model.parameters.fixed_items and sign * slopes[j] > 0
    ]
    if turned:
        raise DataError(
            f"The answers to {listing(turned)} point against the fixed slope(s). Use the same key "
            f"and {option('reverse')} as in their calibration, or leave them out of "
            f"{option('fixed')}."
        )


def _require_three_items(model: Model) -> None:
    """Two items show only the product of their slopes, however many categories they have."""
    sample = model.sample
    if len(sample.items) > 2 and not sample.has_gaps:
        return
    together = sample.answered_together.any(axis=0)
    unknown = model.known_slopes == 0
    for linked in together @ together:
        if linked.sum() < 3 and unknown[linked].all():
            raise DataError(
                f"The slopes of {listing(sample.items[j] for j in np.flatnonzero(linked))} are "
                "not identified: that takes three items which the same people answered. Add "
                f"items, or set the slopes with {option('fixed')} or {option('priors')}."
            )


def require_link(model: Model, equal: Iterable[int]) -> None:
    """On each factor, every group must reach the reference, or the fixed items, through items that
    it answered."""
    sample, equal, fixed = model.sample, set(equal), model.parameters.fixed_items
    for factor, items in enumerate(model.factor_items):
        shared = sample.given[:, [j for j in items if j in equal]]
        reached = np.arange(len(sample.groups)) == sample.reference
        if fixed:
            reached = sample.given[:, [j for j in items if j in fixed]].any(axis=1)
        for _ in sample.groups:
            reached = reached | shared[:, shared[reached].any(axis=0)].any(axis=1)
        if not reached.all():
            raise DataError(
                f"No equal or fixed item puts group {listing([sample.groups[reached.argmin()]])} "
                f"on the common scale{model.of_factor(factor)}. Hold more items equal, among those "
                "that it answered."
            )


def require_no_derived_item(sample: Sample) -> None:
    """Refuse an item that others determine: its slope is huge, which the anchor rule rewards."""
    values = sample.scored[sample.used] - sample.lowest
    if not values.size:
        return
    centred = np.nan_to_num(values - np.nanmean(values, axis=0))
    precision = np.linalg.inv(centred.T @ centred + 1e-6 * np.eye(len(sample.items)))
    closeness = np.abs(precision) / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))
    # From the end, since a total usually follows its parts and should be the one named.
    for j in reversed(range(len(sample.items))):
        nearest = [k for k in np.argsort(-closeness[j]) if k != j][:_MOST_PARTS]
        source = "the total of the other items" if _cut_from_total(values, j) else ""
        for count in range(1, len(nearest) + 1):
            if not source and _is_function(values[:, j], values[:, nearest[:count]]):
                source = listing(sample.items[k] for k in sorted(nearest[:count]))
        if source:
            raise DataError(
                f"Item {listing([sample.items[j]])} is determined by {source}, as a copy or a "
                f"total would be, which breaks the model. Leave it out with {option('items')}."
            )


def _is_function(item: Floats, parts: Floats) -> bool:
    cell = parts @ 16.0 ** np.arange(parts.shape[1])
    seen = ~np.isnan(cell + item)
    n_cells = len(np.unique(cell[seen]))
    return len(np.unique(cell[seen] * 16 + item[seen])) == n_cells and _no_accident(
        item[seen], n_cells
    )


def _cut_from_total(values: Floats, j: int) -> bool:
    item = values[:, j]
    rest = np.nansum(values, axis=1) - item
    levels = [rest[item == level] for level in np.unique(item[~np.isnan(item)])]
    apart = all(low.max() < high.min() for low, high in pairwise(levels))
    return apart and _no_accident(item[~np.isnan(item)], len(levels))


def _no_accident(item: Floats, n_cells: int) -> bool:
    """Whether the item holds far more information than so many cells could match by chance."""
    counts = np.unique(item, return_counts=True)[1]
    return bool(-(counts * np.log(counts / max(len(item), 1))).sum() > 40 + 3 * n_cells)
