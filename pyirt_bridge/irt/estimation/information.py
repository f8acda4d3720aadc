"""The covariance of the estimates from the observed information, where mirt's is wrong."""

from dataclasses import replace

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.irt.estimation.grid import GroupAnswers, GroupGrid
from pyirt_bridge.irt.items.item_types import ON_LOGIT
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.model.specification import Model

_STEP = 1e-5


def observed_covariance(model: Model, table: ParameterTable) -> Floats:
    """Of the distinct estimates, with guessing on the logit scale; NaN if this is no maximum."""
    spread = (table.unknown[:, None] == np.arange(table.n_parameters)).astype(float)
    spread *= np.where(table.where(kind=ON_LOGIT), table.value * (1 - table.value), 1)[:, None]
    information = np.zeros((table.n_parameters, table.n_parameters))
    for g in range(table.n_groups):
        data, own = GroupAnswers(model, g), table.group == g
        gradient = GroupGrid(data, table).gradient()[1]
        for k in np.flatnonzero(spread[own].any(axis=0)):
            moved = replace(table, value=table.value + _STEP * spread[:, k])
            information[k] += (
                (gradient - GroupGrid(data, moved).gradient()[1]) @ spread[own] / _STEP
            )
    information = (information + information.T) / 2
    if np.linalg.eigvalsh(information)[0] <= 0:
        return np.full(information.shape, np.nan)
    return np.asarray(np.linalg.inv(information), dtype=float)
