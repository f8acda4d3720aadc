"""How the person parameters go with external measures: the paper's way, and inside the model."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.stats import pearsonr

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError, listing
from pyirt_bridge.core.storage import stored
from pyirt_bridge.data.number_tables import indexed_like
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.learning.model.design import Design, labels
from pyirt_bridge.learning.model.specification import Specification
from pyirt_bridge.learning.sampling.chains import Plan, sample
from pyirt_bridge.learning.sampling.draws import Draws
from pyirt_bridge.learning.sampling.parameters import Key, parameter_draws
from pyirt_bridge.learning.tables.persons import person_eaps

_SPARE_PEOPLE = 10  # beyond one for each measure
COLUMNS = (
    *("parameter", "component", "measure", "r", "n", "p_value", "estimate", "sd", "conf_low"),
    *("conf_high", "p_positive", "n_model", "rhat", "ess_bulk", "converged"),
)


@stored
class Measures:
    names: tuple[Hashable, ...]
    values: Floats  # the design's people x measures; NaN where unknown
    notes: tuple[str, ...]

    @property
    def complete(self) -> Any:
        return np.flatnonzero(~np.isnan(self.values).any(axis=1))


def match_measures(measures: Any, design: Design) -> Measures:
    """Check the measures, and line them up with the people by index."""
    if isinstance(measures, np.ndarray):
        raise DataError("measures are matched to people by index, so give a DataFrame or Series.")
    table = indexed_like(measures, design.people)
    for name, index in (("data", design.people), ("measures", table.index)):
        if index.has_duplicates:
            raise DataError(
                f"The index of {name} holds {listing(index[index.duplicated()][:1])} more than "
                "once, so measures cannot be matched to people. Give each person one row."
            )
    rows = table.index.to_flat_index().get_indexer(design.people.to_flat_index()[design.kept])
    if (rows < 0).all():
        raise DataError(
            f"measures match no one: their index starts {listing(table.index[:3])} and the data's "
            f"{listing(design.people[:3])}. Put the same IDs in both."
        )
    numbers = table.apply(pd.to_numeric, errors="coerce").astype(float).to_numpy()
    for row, column in np.argwhere(~np.isfinite(numbers) & table.notna().to_numpy())[:1].tolist():
        raise DataError(
            f"Measure {listing([table.columns[column]])} holds "
            f"{listing([table.iloc[row, column]])} for {listing([table.index[row]])}. Make it a "
            "number, or leave it blank."
        )
    values = np.where(rows[:, None] >= 0, numbers[rows], np.nan)
    matched = Measures(names=tuple(table.columns), values=values, notes=())
    _require_regressable(matched)
    notes = list(reading_notes(measures))
    if unused := len(table) - int((rows >= 0).sum()):
        notes.append(f"{unused} rows of the measures match no one with answers.")
    if lacking := len(values) - len(matched.complete):
        notes.append(f"{lacking} people lack a measure; the model-based estimates leave them out.")
    return replace(matched, notes=tuple(notes))


def _require_regressable(measures: Measures) -> None:
    values = measures.values[measures.complete]
    if len(values) < values.shape[1] + _SPARE_PEOPLE:
        raise DataError(
            f"Only {len(values)} people have every measure, and {values.shape[1] + _SPARE_PEOPLE} "
            "are needed. Check the IDs, or give fewer measures at a time."
        )
    centred = (values - values.mean(axis=0)) / np.maximum(np.abs(values).max(axis=0), 1e-300)
    for count, name in enumerate(measures.names, 1):
        if np.linalg.matrix_rank(centred[:, :count], tol=1e-8) < count:
            raise DataError(
                f"Measure {listing([name])} is constant, or a combination of those before it (a "
                "total, say). Leave it out, or give it on its own."
            )


def correlations(
    specification: Specification, draws: Draws, measures: Measures, plan: Plan
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row per person parameter and measure, and notes. This samples a second model."""
    rows = []
    for eaps in person_eaps(specification, draws).T:
        for values in measures.values.T:
            known = ~np.isnan(values)
            test = pearsonr(eaps[known], values[known])
            rows.append({"r": test.statistic, "n": int(known.sum()), "p_value": test.pvalue})
    table, notes = _model_based(specification, measures, plan)
    return pd.concat([table, pd.DataFrame(rows)], axis=1)[list(COLUMNS)], notes


def _model_based(
    specification: Specification, measures: Measures, plan: Plan
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """Regress the person parameters on all measures, and report the correlations implied."""
    design, people = specification.design, measures.complete
    subset = replace(design, responses=design.responses[people], form=design.form[people])
    values = measures.values[people]
    standardised = (values - values.mean(axis=0)) / values.std(axis=0)
    between_measures = standardised.T @ standardised / len(people)
    regression = replace(specification, design=subset, ability_sd=None)
    regression.require_identified()
    model = regression.model(standardised).for_people(slice(None))

    def implied(draws: Draws) -> Floats:
        slope = model.slopes(draws.effects)
        covariance = slope @ between_measures
        variance = (covariance * slope).sum(axis=2) + draws.sds**2
        return np.asarray(covariance / np.sqrt(variance)[..., None]).reshape(len(slope), -1)

    def named(draws: Draws) -> dict[Key, Floats]:
        own: dict[Key, Floats] = {("measure", k, None): x for k, x in enumerate(implied(draws).T)}
        return own | parameter_draws(regression, draws)

    label = f"{specification.name} regression on the measures"
    posterior = sample(model, plan, named, label)
    keys = [(*key, name) for key in specification.person_parameters for name in measures.names]
    parameter, component, measure = zip(*keys, strict=True)
    table = posterior.summary[: len(keys)].assign(
        parameter=parameter,
        component=labels(component),
        measure=labels(measure),
        n_model=len(people),
        converged=posterior.converged,
    )
    return table.rename(columns={"mean": "estimate"}), posterior.notes(label)
