"""Picking the fits that a figure shows out of a fit or a study."""

from collections.abc import Hashable
from typing import Any

from pyirt_bridge.core.errors import wrong
from pyirt_bridge.core.options import one_of, positions, require
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.fit import IrtFit, solution_of
from pyirt_bridge.learning.fit import LearningFit
from pyirt_bridge.output.plots.style import text
from pyirt_bridge.studies.invariance.result import InvarianceStudy, cohort_fits
from pyirt_bridge.studies.learning import LearningStudy, ranked

UNCONVERGED = "NOT CONVERGED"
OWN_SCALES = "Each cohort has its own scale: differences between cohorts are no trend in ability."


def solutions(result: IrtFit | InvarianceStudy, cohort: Any = None) -> dict[str, Solution]:
    """The fit itself, or each cohort's final fit, under its panel's title."""
    require(result, IrtFit, InvarianceStudy)
    if isinstance(result, IrtFit):
        if cohort is not None:
            raise wrong("cohort", "applies only to a study; leave it out.")
        return {titled("", solution_of(result).converged): solution_of(result)}
    finished = [label for label, kept in cohort_fits(result).items() if kept.final]
    chosen = [finished[k] for k in positions("finished cohort", cohort, finished)] or finished
    fits = {label: solution_of(result.fit(cohort=label)) for label in chosen}
    return {titled(cohort_name(result, label), fit.converged): fit for label, fit in fits.items()}


def cohort_name(study: InvarianceStudy, label: Hashable) -> str:
    return "" if study.record.settings["by"] is None else str(label)


def all_groups(result: IrtFit | InvarianceStudy) -> list[Hashable]:
    """Of every cohort, so that a group keeps its colour where another is absent."""
    if isinstance(result, IrtFit):
        return list(solution_of(result).model.sample.groups)
    return list(dict.fromkeys(result.tables["sample"]["group"]))


def titled(name: object, converged: bool, width: int = 24) -> str:
    return "\n".join(filter(None, [text(name, width), "" if converged else UNCONVERGED]))


def learning_fit(result: LearningFit | LearningStudy, model: str | None) -> LearningFit:
    require(result, LearningFit, LearningStudy)
    if isinstance(result, LearningStudy):
        return result.fits[one_of("model", model or ranked(result)[0].model, result.fits)]
    if model is not None:
        raise wrong("model", "picks one of a study's fits; leave it out for a single fit.")
    return result
