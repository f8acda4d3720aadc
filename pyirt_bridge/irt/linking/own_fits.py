"""Each group's own estimates of the items, from which a link is found."""

from dataclasses import replace

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.items.item_types import TESTLET_SLOPE
from pyirt_bridge.irt.items.parameters import NO_ITEM, ParameterTable

_RIDGE = 0.01


class OwnFits:
    """A configural fit of `items`, which are positions in a wider model."""

    def __init__(self, fit: Solution, items: list[int]) -> None:
        self.items = items
        self._types = dict(zip(items, fit.model.sample.types, strict=True))
        self._groups = []
        for grid in map(fit.grid, range(len(fit.model.sample.groups))):
            spread, item = grid.estimates, grid.rows.item
            information = spread.T @ grid.information @ spread
            inverse = np.linalg.inv(information + _RIDGE * np.eye(len(information)))
            rows = replace(grid.rows, item=np.where(item == NO_ITEM, item, np.take(items, item)))
            self._groups.append((rows, spread @ inverse @ spread.T))

    def estimates(self, group: int, items: Ints) -> tuple[ParameterTable, Floats]:
        """Those that depend on the main factor's scale, and their covariance."""
        rows, covariance = self._groups[group]
        own = rows.where(item=items, free=True) & (rows.kind != TESTLET_SLOPE)
        return rows[own], covariance[np.ix_(own, own)]

    def moves(self, rows: ParameterTable) -> Floats:
        """How far each row moves when its item's logit is 1 higher."""
        items = ((self._types[j], rows[rows.item == j]) for j in np.unique(rows.item).tolist())
        return np.concatenate([one.moves(own.kind, own.category, own.value) for one, own in items])


def fit_apart(
    constrained: Solution, configural: Solution | None, items: list[int]
) -> OwnFits | None:
    """With parameters of each item's own. `configural` serves if it has them."""
    model, sample = constrained.model, constrained.model.sample
    types = [one.wider() if one.shared else one for one in (sample.types[j] for j in items)]
    # Beside others, a Rasch item's slope would depend on the group's SD like theirs.
    if not all(one.unit_slope for one in types):
        types = [one.wider() if one.unit_slope else one for one in types]
    if configural is None or tuple(types) != sample.types or model.structure.statements:
        part = replace(sample.take(columns=items), item_types=tuple(one.name for one in types))
        keying = dict(zip(sample.items, np.sign(constrained.slopes).tolist(), strict=True))
        priors = tuple(one for one in model.structure.statements if one.keyword == "PRIOR")
        free = replace(model, keying=keying, structure=replace(model.structure, statements=priors))
        try:
            configural = solve(free.on(part).with_fast(True), standard_errors=False)
        except DataError:  # Only the constraints identified it.
            return None
    # A slope that ran away has so large an error that it bears on nothing.
    return (
        OwnFits(configural, items) if configural.converged or len(configural.runaway.item) else None
    )
