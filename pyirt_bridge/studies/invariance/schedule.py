"""The order of a cohort's work, arranged so that no worker idles while the steps wait on a fit."""

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.irt.estimation import solve
from pyirt_bridge.studies.invariance import procedure, tables
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.tables import Rows


def analyse(cohort: Cohort, *, may_fail: bool) -> Rows:
    """Run every step and return the cohort's rows. With `may_fail`, a refusal is recorded."""
    model_fits: dict[str, pd.DataFrame] = {}

    def attempt[T](step: Callable[[], T]) -> T | None:
        try:
            return step()
        except DataError as error:
            if not may_fail:
                raise
            cohort.failure = str(error)
            return None

    def describe_constrained() -> None:
        # Standard errors take longer than the fit, so the steps use a second fit without them.
        fit = solve(procedure.constrained_model(cohort.model), standard_errors=True)
        cohort.fits["constrained"], model_fits["constrained"] = fit, tables.model_fit(fit)

    def describe_model(name: str) -> Rows:
        model_fits[name] = tables.model_fit(cohort.fits[name])
        return []

    def describe_group(group: int) -> Rows:
        alone = dataclasses.replace(cohort.model, sample=cohort.model.sample.only_group(group))
        cohort.group_fits[group] = solve(alone, standard_errors=True)
        return tables.group_rows(cohort.group_fits[group])

    def describe_final() -> Rows:
        if final_model is None:
            return []
        final, jobs = cohort.fits["constrained"], []
        if len(final_model.equal) < len(final.model.equal):
            final = cohort.fits["partial"] = solve(final_model, standard_errors=True)
            jobs = [partial(tables.contrast_rows, final, cohort.flagged)]
            jobs.append(partial(describe_model, "partial"))
        return _joined([*jobs, partial(tables.information_rows, final)])

    rows: Rows = []
    attempt(cohort.require_fittable)
    if not cohort.failure:
        first: list[Callable[[], Any]] = [
            partial(attempt, cohort.select_items),
            describe_constrained,
            partial(tables.screening_rows, cohort),
        ]
        final_model, _, rows = concurrently(first)
        groups = [partial(describe_group, g) for g in range(len(cohort.model.sample.groups))]
        rows += _joined([describe_final, *groups, partial(describe_model, "configural")])
    else:
        rows = tables.screening_rows(cohort)
    rows += [("models", model_fits[n].assign(model=n)) for n in tables.MODELS if n in model_fits]
    verdicts = [table["verdict"].iloc[0] for name, table in rows if name == "configural_fit"]
    return [*rows, *tables.outcome_rows(cohort, verdicts)]


def _joined(jobs: list[Callable[[], Rows]]) -> Rows:
    return [row for rows in concurrently(jobs) for row in rows]
