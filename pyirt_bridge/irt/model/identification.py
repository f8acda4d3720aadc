"""Whether data could tell a model's parameters apart.

They can if the items' thresholds and correlations, in the normal ogive model that resembles it,
change in every direction in which the parameters can. That is tried at arbitrary values.
"""

from dataclasses import replace

import numpy as np

from pyirt_bridge.core.arrays import Bools, Floats
from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.irt.items.parameters import COVARIANCE, NO_ITEM, ParameterTable
from pyirt_bridge.irt.model.specification import Model

_STEP = 1e-6


def require_identified(model: Model) -> None:
    table, sample = model.parameters, model.sample
    rng = np.random.default_rng(0)
    start = np.where(
        table.free, rng.uniform(0.6, 1.4, table.n_parameters)[table.unknown], table.value
    )
    start[table.free & (table.kind == COVARIANCE)] /= 2 * model.n_factors
    together = np.triu(sample.answered_together > 0, 1)
    information = np.zeros((table.n_parameters, table.n_parameters))
    for g in range(len(sample.groups)):
        own = table.group == g
        rows, unknown = replace(table, value=start)[own], table.unknown[own]
        moved = np.unique(unknown[unknown >= 0])
        steps = _STEP * (unknown == moved[:, None])
        rise = np.array(
            [_shown(rows, s, together[g]) - _shown(rows, -s, together[g]) for s in steps]
        )
        information[np.ix_(moved, moved)] += rise @ rise.T / (2 * _STEP) ** 2
    # A prior settles what the data leave open.
    with_prior = table.unknown[table.free & (table.prior != "")]
    information[with_prior, with_prior] += 1
    sizes, directions = np.linalg.eigh(information)
    loose = np.flatnonzero((directions[:, sizes < 1e-11] ** 2).sum(axis=1) > 1e-6)
    if len(loose):
        rows = table[np.isin(table.unknown, loose) & (table.factor >= 0)]
        factors = listing(model.structure.labels[f] for f in np.unique(rows.factor))
        raise DataError(
            f"The model is not identified: no data could tell apart the {_kinds(rows)} of "
            f"{factors}. A factor needs three items of its own, or two if it is correlated with "
            "another, and a testlet must leave out some of its factor's items. A mean or variance "
            "is free only beside equal or fixed items. Use fewer factors, add items, or hold "
            f"parameters equal with {option('syntax')}."
        )


def _kinds(rows: ParameterTable) -> str:
    return ", ".join(f"{kind.replace('_', ' ')}s" for kind in dict.fromkeys(rows.kind.tolist()))


def _shown(rows: ParameterTable, shift: Floats, together: Bools) -> Floats:
    """What one group's answers show of its parameters."""
    rows = replace(rows, value=rows.value + shift)
    slopes, (mean, covariance) = rows.slopes(rows.group[0]), rows.moments(rows.group[0])
    common = slopes @ covariance @ slopes.T
    spread = np.sqrt(1 + np.diag(common))
    places = (rows.value + (slopes @ mean)[rows.item]) / spread[rows.item]
    own = np.where(rows.is_position, places, rows.value)[(rows.item != NO_ITEM) & (rows.factor < 0)]
    return np.append(own, (common / np.outer(spread, spread))[together])
