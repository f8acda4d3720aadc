"""The order of a cohort's work.

Workers would idle during the free baseline, at the end of step 2 and during the partial model. So
the work that no step needs is held back for those times: the rest of step 1, then the constrained
model's standard errors, which queue behind step 2, and then each group's own fit.
"""

import dataclasses
from collections.abc import Callable
from functools import partial

from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.studies.invariance import procedure, tables
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.tables import Rows


def analyse(cohort: Cohort) -> Rows:
    """Run every step and return the cohort's rows."""
    rows = _steps(cohort)
    verdicts = [table["verdict"].iloc[0] for name, table in rows if name == "configural_fit"]
    return [*rows, *tables.outcome_rows(cohort, verdicts)]


def _steps(cohort: Cohort) -> Rows:
    cohort.attempt(cohort.choose_anchors)
    if not cohort.fits:
        return tables.screening_rows(cohort)
    rows = _together(cohort, _constrained, _after_anchors, tables.screening_rows)
    return rows if cohort.failure else rows + tables.information_rows(cohort.final)


def _constrained(cohort: Cohort) -> Rows:
    cohort.finish_step_one()
    # Standard errors take longer than the fit, so step 1 did not wait for them.
    model = procedure.constrained_model(cohort.model)
    cohort.fits["constrained"] = solve(model, standard_errors=True)
    return tables.model_rows(cohort, "constrained")


def _after_anchors(cohort: Cohort) -> Rows:
    cohort.attempt(cohort.test_other_items)
    groups = [partial(_group, group=g) for g in range(len(cohort.model.sample.groups))]
    return _together(cohort, _partial, *groups, partial(tables.model_rows, name="configural"))


def _partial(cohort: Cohort) -> Rows:
    if (model := cohort.partial_model()) is None:
        return []
    cohort.fits["partial"] = solve(model, standard_errors=True)
    return _together(cohort, tables.contrast_rows, partial(tables.model_rows, name="partial"))


def _group(cohort: Cohort, group: int) -> Rows:
    alone = dataclasses.replace(cohort.model, sample=cohort.model.sample.only_group(group))
    cohort.group_fits[group] = solve(alone, standard_errors=True)
    return tables.group_rows(cohort.group_fits[group])


def _together(cohort: Cohort, *jobs: Callable[[Cohort], Rows]) -> Rows:
    return [row for rows in concurrently(partial(job, cohort) for job in jobs) for row in rows]
