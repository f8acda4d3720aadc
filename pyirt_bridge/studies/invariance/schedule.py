"""The order of a cohort's work.

Workers would idle during the free baseline, at the end of step 2 and during the partial model. So
the work that no step needs is held back for those times: the rest of step 1, then the constrained
model's standard errors, which queue behind step 2, and then each group's own fit and the
metric model.
"""

from collections.abc import Callable
from functools import partial

from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.tables.scores import estimate_scores
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.declaration import Rows, rows_at


def analyse(cohort: Cohort) -> Rows:
    """Run every step and return the cohort's rows."""
    rows = _steps(cohort)
    cohort.verdicts = [table["verdict"].iloc[0] for name, table in rows if name == "configural_fit"]
    return rows + rows_at("end", cohort)


def _steps(cohort: Cohort) -> Rows:
    cohort.attempt(cohort.choose_anchors)
    if not cohort.fits:
        return rows_at("screened", cohort)
    rows = _together(cohort, _constrained, _after_anchors, partial(rows_at, "screened"))
    return rows if cohort.failure else rows + rows_at("final", cohort)


def _constrained(cohort: Cohort) -> Rows:
    cohort.finish_step_one()
    # Standard errors take longer than the fit, so step 1 did not wait for them.
    model = cohort.model.with_equal(range(len(cohort.model.sample.items)))
    cohort.fits["constrained"] = solve(model, standard_errors=True)
    return _model(cohort, "constrained")


def _after_anchors(cohort: Cohort) -> Rows:
    cohort.attempt(cohort.test_other_items)
    groups = [partial(_group, group=g) for g in range(len(cohort.model.sample.groups))]
    return _together(cohort, _partial, *groups, _metric, partial(_model, name="configural"))


def _partial(cohort: Cohort) -> Rows:
    if (model := cohort.partial_model()) is None:
        return []
    cohort.fits["partial"] = solve(model, standard_errors=True)
    return _together(cohort, _contrasts, partial(_model, name="partial"))


def _metric(cohort: Cohort) -> Rows:
    cohort.fit_metric()
    return []


def _model(cohort: Cohort, name: str) -> Rows:
    return rows_at("model", cohort.fits[name], name)


def _contrasts(cohort: Cohort) -> Rows:
    return rows_at("flagged", cohort, estimate_scores(cohort.final)) if cohort.flagged else []


def _group(cohort: Cohort, group: int) -> Rows:
    alone = cohort.model.on(cohort.model.sample.only_group(group))
    fit = cohort.group_fits[group] = solve(alone, standard_errors=True)
    return rows_at("group", fit, estimate_scores(fit))


def _together(cohort: Cohort, *jobs: Callable[[Cohort], Rows]) -> Rows:
    return [row for rows in concurrently(partial(job, cohort) for job in jobs) for row in rows]
