"""From a sample, its item types and a `Structure` to the table of parameters."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pyirt_bridge.core.arrays import Bools
from pyirt_bridge.core.errors import listing, option, wrong
from pyirt_bridge.core.options import between, choice
from pyirt_bridge.irt.answers.sample import Sample
from pyirt_bridge.irt.items.item_types import (
    GUESSING,
    KINDS,
    LOCATION,
    ON_LOGIT,
    SLOPE,
    SLOPES,
    STEP,
    TESTLET_SLOPE,
    Parameter,
)
from pyirt_bridge.irt.items.parameters import COVARIANCE, MEAN, NO_ITEM, VARIANCE, ParameterTable
from pyirt_bridge.irt.items.priors import Prior, check_prior
from pyirt_bridge.irt.model.structure import Statement, Structure


def compile_table(
    sample: Sample, structure: Structure, priors: Mapping[str, Prior], origin: bool = True
) -> ParameterTable:
    """The configural model, but for what the syntax holds equal. An RSM needs an `origin`, unless
    some of its items are to be fixed."""
    table = _unconstrained(sample, structure, priors)
    for item_type in dict.fromkeys(sample.types):
        items = np.flatnonzero(np.equal(sample.item_types, item_type.name))
        table = _tied_by_name(table, table.where(item=items, kind=item_type.shared))
    # Two items show only the product of their slopes on a testlet.
    for f, pair in enumerate(structure.testlets.values(), len(structure.main)):
        rows = table.where(kind=TESTLET_SLOPE, factor=f)
        if len(pair) == 2 and table.free[rows].all():
            table = _tied_by_name(table, rows)
    table = identified(
        _with_an_origin(table) if origin else table, sample.reference, structure, anchored=False
    )
    for statement in sorted(structure.statements, key=lambda one: one.keyword != "START"):
        table = _apply(statement, table, sample)
    if (~table.free & (table.tie >= 0)).any():
        raise wrong("syntax", "holds a fixed parameter equal to another. Fix both, or neither.")
    return table


def _unconstrained(
    sample: Sample, structure: Structure, priors: Mapping[str, Prior]
) -> ParameterTable:
    factors = range(len(structure.labels))
    rows = [
        (j, *parameter)
        for j, (item, one) in enumerate(zip(sample.items, sample.types, strict=True))
        for parameter in one.parameters(
            sample.n_categories[j], structure.slopes(item), item in structure.guessing
        )
    ]
    moments = [Parameter(MEAN, f"MEAN_{f + 1}", f) for f in factors]
    moments += [Parameter(VARIANCE, f"COV_{f + 1}{f + 1}", f) for f in factors]
    moments += [
        Parameter(COVARIANCE, f"COV_{g + 1}{f + 1}", f, other_factor=g)
        for g, f in structure.covariances
        if f != g
    ]
    rows += [(NO_ITEM, *parameter) for parameter in moments]
    item, kind, name, factor, category, other_factor = (
        np.tile(column, len(sample.groups)) for column in zip(*rows, strict=True)
    )
    unit = np.isin(kind, SLOPES) & np.append(sample.unit_slopes, False)[item]
    guessing = np.array([structure.guessing.get(one, np.nan) for one in sample.items] + [np.nan])[
        item
    ]
    known = (kind == GUESSING) & ~np.isnan(guessing)
    own_priors = [priors.get(one, ("", np.nan, np.nan)) for one in kind.tolist()]
    return ParameterTable(
        group=np.repeat(range(len(sample.groups)), len(rows)),
        item=item,
        kind=kind,
        name=name,
        factor=factor,
        other_factor=other_factor,
        category=category,
        value=np.select([unit | (kind == VARIANCE), kind == MEAN, known], [1, 0, guessing], np.nan),
        free=~(unit | known),
        label=np.full(len(item), -1),
        tie=np.full(len(item), -1),
        prior=np.array([prior[0] for prior in own_priors], dtype="U12"),
        prior_values=np.array([prior[1:] for prior in own_priors], dtype=float),
    )


def _tied_by_name(table: ParameterTable, rows: Bools) -> ParameterTable:
    for group, name in dict.fromkeys(zip(table.group[rows], table.name[rows], strict=True)):
        table = table.tied(rows & table.where(group=group, name=name))
    return table


def _with_an_origin(table: ParameterTable) -> ParameterTable:
    """An RSM's steps and locations trade off. mirt fixes the first item's location, which across
    groups would make that item an anchor; there the first step is fixed."""
    steps, locations = table.kind == STEP, table.kind == LOCATION
    if not steps.any():
        return table
    if table.n_groups == 1:
        return table.fix(locations & (table.item == table.item[locations][0]), 0)
    spread = 4 * (table.category[steps] - 1) / max(int(table.category[steps].max()) - 1, 1)
    return table.start(spread, steps).start(2, locations).fix(steps & (table.category == 1), 0)


def identified(
    table: ParameterTable, reference: int, structure: Structure, anchored: bool
) -> ParameterTable:
    """With the means and variances free that the items determine. `anchored` says that the fixed
    items set the scale. As in mirt, a testlet has the same distribution in every group."""
    equal = np.isin(table.item, table.item[(table.label >= 0) & table.is_position])
    known = np.isin(table.item, table.fixed_items) & anchored
    slopes, focal = np.isin(table.kind, SLOPES), table.group != reference
    unit = not table.free[slopes].any() and not structure.says("FIXED")

    def of_factors(rows: Bools) -> Bools:
        return np.isin(table.factor, table.factor[rows & (table.kind == SLOPE)])

    spread = of_factors((table.label >= 0) | (equal & ~table.free))
    stated = np.isin(table.factor, [f for f, g in structure.covariances if f == g])
    # Beside fixed items, any testlet with a slope that is not estimated shows its variance.
    given = (table.kind == TESTLET_SLOPE) & ~table.free & known.any()
    stated |= np.isin(table.factor, table.factor[given])
    free = np.select(
        [table.kind == MEAN, table.kind == VARIANCE],
        [
            of_factors(known) | (focal & of_factors(equal)),
            of_factors(known) | (focal & spread) | stated | (unit and not table.fixed_items),
        ],
        table.free,
    )
    return replace(table, free=free)


def restated(table: ParameterTable, sample: Sample, structure: Structure) -> ParameterTable:
    """With the means and variances free or fixed as the syntax has them."""
    for statement in structure.statements:
        if statement.keyword in ("FREE", "FIXED") and statement.cells[0][0] is None:
            table = _apply(statement, table, sample)
    return table


def _apply(statement: Statement, table: ParameterTable, sample: Sample) -> ParameterTable:
    groups = [g for g, name in enumerate(sample.groups) if name in (statement.groups or [name])]
    chosen = table.where(group=groups)
    cells = [
        chosen & _cell(table, sample, item, name)
        for item, name in statement.cells
        if item is None or item in sample.items
    ]
    rows = np.any([*cells, np.zeros_like(chosen)], axis=0)
    match statement.keyword:
        case "CONSTRAIN":
            for g in groups:
                table = table.tied(rows & (table.group == g))
        case "CONSTRAINB":
            for cell in cells:
                table = table.tied(cell)
        case "START":
            for kind in set(table.kind[rows].tolist()) & {VARIANCE, *ON_LOGIT}:
                highest = np.inf if kind == VARIANCE else 1
                between(f"the START of a {kind} in syntax", statement.values[0], 0, highest)
            table = table.start(statement.values[0], rows)
        case "FREE":
            table = replace(table, free=table.free | rows, mirt_starts=False)
        case "FIXED" if np.isnan(table.value[rows]).any():
            raise wrong("syntax", "has a FIXED parameter without a value. Give it one in START.")
        case "FIXED":
            table = replace(table, free=table.free & ~rows, mirt_starts=False)
        case "PRIOR":
            table = _with_prior(table, rows, statement, sample)
    return table


def _cell(table: ParameterTable, sample: Sample, item: object, name: str) -> Bools:
    own = table.item == (NO_ITEM if item is None else sample.items.index(item))
    owner = "GROUP" if item is None else f"item {listing([item])}"
    choice(f"parameter of {owner}", name, dict.fromkeys(table.name[own].tolist()), "syntax")
    return np.asarray(own & (table.name == name))


def _with_prior(
    table: ParameterTable, rows: Bools, statement: Statement, sample: Sample
) -> ParameterTable:
    if not rows.any():
        return table
    if not table.free[rows].any():
        raise wrong("syntax", "has a PRIOR on a parameter that is not estimated. Remove it.")
    kind, (family, *values) = str(table.kind[rows][0]), statement.values
    if statement.groups or kind not in KINDS or family in ("beta", "expbeta"):
        raise wrong(
            "syntax",
            "takes a norm or lnorm PRIOR on items' parameters, for all groups. For a beta prior on "
            f"guessing, use {option('priors')}.",
        )
    ours = {theirs: name for name, theirs in KINDS[kind].priors.items()}
    family = ours[choice(f"prior for a {kind}", family, ours, "syntax")]
    checked = check_prior(kind, (family, *values), [sample.types[j] for j in table.item[rows]])
    return replace(
        table,
        prior=np.where(rows, family, table.prior),
        prior_values=np.where(rows[:, None], checked[1:], table.prior_values),
    )
