"""Comparing learning models by WAIC and LOO."""

from collections.abc import Iterable, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, warn
from pyirt_bridge.engines.tasks import concurrently, run_r
from pyirt_bridge.learning.fit import LearningFit, criteria_notes, pointwise_of, specification_of
from pyirt_bridge.learning.model.design import labels
from pyirt_bridge.learning.model.specification import Specification
from pyirt_bridge.learning.tables import criteria

_SMALL_ELPD = 4


def compare_learning(fits: Mapping[Any, LearningFit], *, unit: str | None = None) -> pd.DataFrame:
    """A row per fit, in the order given. `elpd_diff` is by LOO, from the best of them.

    One `unit` serves all fits, since leaving out a response and a person are different scales.
    """
    _require_same_responses(fits)
    models = [specification_of(fit) for fit in fits.values()]
    unit = default_unit(models) if unit is None else unit
    pointwise = concurrently(partial(pointwise_of, fit, unit) for fit in fits.values())
    table = pd.DataFrame([criteria.totals(one, criteria.WAIC + criteria.LOO) for one in pointwise])
    elpd = np.column_stack([one["elpd_loo"] for one in pointwise])
    differences = run_r("elpd_differences", pointwise=elpd)
    table.insert(0, "model", labels(fits).infer_objects())
    table.insert(1, "unit", unit)
    for name in ("elpd_diff", "se_diff"):
        table.insert(len(table.columns) - 2, name, differences[name])
    warn(comparison_notes(table, models))
    return table.assign(converged=[fit.converged for fit in fits.values()])


def is_clear(lead: float, error: float) -> bool:
    """Whether a lead in elpd is beyond its standard error, and large enough to matter."""
    return bool(lead > max(2 * error, _SMALL_ELPD))


def default_unit(models: Iterable[Specification]) -> str:
    return "item" if any(one.item_residuals for one in models) else "response"


def tells_apart(unit: str, one: Specification, other: Specification) -> bool:
    """With one order, item residuals fit whatever practice would, unless the item is left out."""
    plain, practised = sorted((one, other), key=lambda model: model.has_practice)
    absorbed = plain.item_residuals and practised.has_practice and practised.design.one_order
    return unit == "item" or plain.has_practice or not absorbed


def comparison_notes(table: pd.DataFrame, models: list[Specification]) -> list[str]:
    unit = table["unit"].iloc[0]
    notes = [note for row in table.to_dict("records") for note in criteria_notes(row["model"], row)]
    if not all(tells_apart(unit, *pair) for pair in combinations(models, 2)):
        notes.append(
            f"Leaving out a {unit} cannot tell a model with practice from one without, since item "
            f"residuals fit every item in both. Use {option('unit', 'item')} for that."
        )
    return notes


def _require_same_responses(fits: Mapping[Any, LearningFit]) -> None:
    if not fits:
        raise DataError("There are no fits to compare.")
    designs = {name: specification_of(fit).design for name, fit in fits.items()}
    (first, reference), *others = designs.items()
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
