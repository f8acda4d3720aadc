"""The practice effects, with intervals that hold for all components together."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.learning.model.design import labels
from pyirt_bridge.learning.model.specification import Specification
from pyirt_bridge.learning.model.terms import PRACTICE
from pyirt_bridge.learning.sampling.draws import Draws, describe

COLUMNS = (
    *("component", "mean", "sd", "conf_low", "conf_high"),
    *("supported", "detectable", "simultaneous"),
)
_LEVEL, _POWER = 0.95, 0.8


def practice_effects(specification: Specification, draws: Draws) -> pd.DataFrame:
    """The paper's rule, under `as_published`, looks at each 95% interval on its own."""
    if not specification.has_practice:
        raise DataError(f"The {specification.name} has no practice effects; fit the OSLM.")
    values = draws[PRACTICE]
    table = pd.DataFrame({"component": labels(specification.design.components), **describe(values)})
    mean, sd = table["mean"].to_numpy(), table["sd"].to_numpy()
    reach = NormalDist().inv_cdf((1 + _LEVEL) / 2)
    if not specification.as_published:
        reach = float(np.quantile(np.abs((values - mean) / sd).max(axis=1), _LEVEL))
        table = table.assign(conf_low=mean - reach * sd, conf_high=mean + reach * sd)
    return table.assign(
        supported=(table["conf_low"] > 0) | (table["conf_high"] < 0),
        detectable=(reach + NormalDist().inv_cdf(_POWER)) * sd,
        simultaneous=not specification.as_published,
    )
