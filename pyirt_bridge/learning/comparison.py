"""Comparing learning models by WAIC and LOO."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import listing
from pyirt_bridge.engines.tasks import concurrently, run_r
from pyirt_bridge.learning import criteria
from pyirt_bridge.learning.design import labels
from pyirt_bridge.learning.fit import LearningFit, criteria_notes, warn


def compare_learning(fits: Mapping[Any, LearningFit], *, unit: str = "response") -> pd.DataFrame:
    """A row per fit, in the order given. `elpd_diff` is by LOO, from the best of them.

    One `unit` serves all fits, since leaving out a response and a person are different scales.
    """
    _require_same_responses(fits)
    pointwise = concurrently(partial(fit._pointwise, unit, with_loo=True) for fit in fits.values())
    table = pd.DataFrame([criteria.totals(one, criteria.WAIC + criteria.LOO) for one in pointwise])
    elpd = np.column_stack([one["elpd_loo"] for one in pointwise])
    differences = run_r("elpd_differences", pointwise=elpd)
    table.insert(0, "model", labels(fits).infer_objects())
    table.insert(1, "unit", unit)
    for name in ("elpd_diff", "se_diff"):
        table.insert(len(table.columns) - 2, name, differences[name])
    warn(comparison_notes(table))
    return table.assign(converged=[fit.converged for fit in fits.values()])


def comparison_notes(table: pd.DataFrame) -> list[str]:
    return [note for row in table.to_dict("records") for note in criteria_notes(row["model"], row)]


def _require_same_responses(fits: Mapping[Any, LearningFit]) -> None:
    if not fits:
        raise DataError("There are no fits to compare.")
    (first, reference), *others = ((name, fit.specification.design) for name, fit in fits.items())
    for name, design in others:
        if not (
            design.items == reference.items
            and design.people[design.kept].equals(reference.people[reference.kept])
            and np.array_equal(design.responses, reference.responses)
        ):
            raise DataError(
                f"{listing([first])} and {listing([name])} were fitted to different responses, or "
                "to people or items in a different order. Fit both to the same table."
            )
