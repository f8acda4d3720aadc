"""Comparing fits of the same responses."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, wrong
from pyirt_bridge.core.options import public
from pyirt_bridge.irt.comparison import compare_irt
from pyirt_bridge.irt.fit import IrtFit, solution_of
from pyirt_bridge.learning.comparison import compare_learning
from pyirt_bridge.learning.fit import LearningFit


@public
def compare(fits: Mapping[str, Any], *, unit: str | None = None) -> pd.DataFrame:
    """A row for each named fit, in the order given.

    IRT fits get AIC, BIC and a likelihood-ratio test against the largest fit nested in them.
    Learning fits get WAIC and LOO, leaving out one "item", "response" or "person". The default is
    an item if any of them has item residuals, and else a response.
    """
    if not isinstance(fits, Mapping) or len(fits) < 2:
        raise DataError('compare() takes two or more named fits: {"full": one, "partial": other}.')
    if all(isinstance(fit, LearningFit) for fit in fits.values()):
        return compare_learning(fits, unit=unit)
    if not all(isinstance(fit, IrtFit) for fit in fits.values()):
        raise DataError("compare() takes results of fit_irt() or of fit_learning(), of one kind.")
    if unit is not None:
        raise wrong("unit", "applies only to learning fits; leave it out.")
    return compare_irt({name: solution_of(fit) for name, fit in fits.items()})
