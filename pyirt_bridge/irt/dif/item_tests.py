"""One test of equality across groups for each item."""

import dataclasses
import math
from collections.abc import Sequence
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, listing
from pyirt_bridge.engines.processes import usable_cores
from pyirt_bridge.engines.r_session import call_r
from pyirt_bridge.engines.tasks import Task, run, run_r
from pyirt_bridge.irt.estimation.maximum import Likelihood
from pyirt_bridge.irt.estimation.solving import Solution, require_parameter_count
from pyirt_bridge.irt.model.item_types import kind
from pyirt_bridge.irt.model.screening import first_gap, require_link
from pyirt_bridge.irt.model.specification import number_unknowns
from pyirt_bridge.irt.tables.estimates import labelled

CORRECTIONS = ("none", "bonferroni", "holm", "hochberg", "hommel", "BH", "BY")
PARAMETERS = ("all", "slope", "intercept")
# A refit from the maximum is so quick that sending it the baseline would dominate.
_FAST_BATCH = 15


def item_tests(
    solution: Solution,
    items: Sequence[int],
    *,
    alpha: float,
    correction: str,
    parameters: str = "all",
    test: str = "lr",
    family: int | None = None,
) -> pd.DataFrame:
    """Release each of `items` that the fit holds equal, and constrain each that it leaves free.

    The correction is for `family` tests, if that is more than these.
    """
    model, sample = solution.model, solution.model.sample
    choice("correction", correction, CORRECTIONS)
    choice("value of parameters=", parameters, PARAMETERS)
    require_converged(solution)
    tests = [_plan(solution, j, parameters) for j in items]
    df = np.array([len(t["names"]) * (len(sample.groups) - 1) for t in tests], dtype=int)
    release = np.array([t["release"] for t in tests], dtype=bool)
    if not tests:
        found = pd.DataFrame(columns=["statistic", "signed", "unsigned", "converged"], dtype=float)
    elif choice("test", test, ("lr", "wald")) == "wald":
        found = _wald(solution, tests)
    else:
        found = _refits(solution, tests)
        direction = np.where(release, 1, -1)
        for count, change in zip(found["n_parameters"], direction * df, strict=True):
            require_parameter_count(count, model.n_parameters + change)
        found["statistic"] = 2 * direction * (found["log_lik"] - solution.statistics["log_lik"])
    converged = found["converged"].to_numpy(dtype=bool)
    statistic = np.where(converged, found["statistic"], np.nan)
    p = run_r("chi_square_p", statistic=statistic, df=df, adjust=correction, n=family or len(df))
    comparable = converged & model.linked
    return pd.DataFrame(
        {
            "item": labelled(sample.items, items),
            "scheme": np.where(release, "drop", "add"),
            "statistic": statistic,
            "df": df,
            "p_value": p["p_value"],
            "p_adjusted": p["p_adjusted"],
            "flagged": p["p_adjusted"] < alpha,
            "signed_difference": np.where(comparable, found["signed"], np.nan),
            "unsigned_difference": np.where(comparable, found["unsigned"], np.nan),
            "converged": converged,
        }
    )


def require_converged(solution: Solution, name: str = "this fit") -> None:
    if not solution.converged:
        raise DataError(f"No test can rest on {name}. {solution.problems()[0]}")


def testable_names(solution: Solution, item: int, parameters: str) -> list[str]:
    """mirt's names of the item's estimated parameters of the given kind."""
    rows = solution.parameters
    names = rows["name"][(rows["group"] == 0) & (rows["item"] == item) & (rows["unknown"] >= 0)]
    return [name for name in names if parameters in ("all", kind(name))]


def require_testable(solution: Solution, item: int, parameters: str = "all") -> None:
    model, label = solution.model, listing([solution.model.sample.items[item]])
    names = testable_names(solution, item, parameters)
    reason = "" if names else f"it has no estimated {parameters.replace('all', 'parameter')}"
    if reason := reason or first_gap(model.sample, item):
        raise DataError(f"Item {label} cannot be tested: {reason}. Name the others in items=.")
    if item in model.equal:
        require_link(model, set(model.equal) - {item})


def _plan(solution: Solution, item: int, parameters: str) -> dict[str, Any]:
    require_testable(solution, item, parameters)
    names = testable_names(solution, item, parameters)
    return {"item": item + 1, "names": names, "release": item in solution.model.equal}


def _wald(solution: Solution, tests: list[dict[str, Any]]) -> pd.DataFrame:
    if any(test["release"] for test in tests):
        raise DataError(
            "A Wald test compares an item's estimates across groups, so it cannot test an item "
            'that is held equal. Pass anchors=, or use test="lr".'
        )
    if np.isnan(solution.vcov).any():
        raise DataError('A Wald test needs standard errors, and this fit has none. Use test="lr".')
    task = solution.task("wald_items", tests=tests, by_people=solution.model.mends_gaps)
    found: pd.DataFrame = run([task], label="Wald tests")[0]
    return found.assign(converged=True)


def _refits(solution: Solution, tests: list[dict[str, Any]]) -> pd.DataFrame:
    model = solution.model
    beta_prior = (model.mended_priors or {}).get("beta")
    settings = {
        "controls": model.controls_for_r(),
        "free_groups": model.frees_groups,
        "from_scratch": not model.fixed and model.direction.follows_total and not beta_prior,
        "by_people": model.mends_gaps,
    }
    if model.controls.fast and model.fast_applies:
        size = min(_FAST_BATCH, math.ceil(len(tests) / usable_cores()))
        shared = {"solution": solution, "settings": settings}
        tasks = [Task(_from_maxima, shared | {"tests": batch}) for batch in batched(tests, size)]
    else:
        tasks = [solution.task("refit_items", tests=[test], **settings) for test in tests]
    found: list[pd.DataFrame] = run(tasks, label="Testing items")
    return pd.concat(found, ignore_index=True)


def _from_maxima(
    solution: Solution, tests: Sequence[dict[str, Any]], settings: dict[str, Any]
) -> Any:
    likelihood = Likelihood(solution.model, solution.parameters)
    started = [test | {"start": _start(solution, likelihood, test)} for test in tests]
    return call_r("refit_items", mirt=solution.mirt, tests=started, **settings)


def _start(solution: Solution, likelihood: Likelihood, test: dict[str, Any]) -> Any:
    layout = solution.parameters
    tested = (layout["item"] == test["item"] - 1) & layout["name"].isin(test["names"])
    status = layout["status"].mask(tested, "free" if test["release"] else "equal")
    found = likelihood.maximum(number_unknowns(layout.assign(status=status)))
    return None if found is None else solution.model.overrides(found)


def with_fast(solution: Solution, fast: bool) -> Solution:
    """The same fit, whose refits do or do not start at the maximum."""
    controls = dataclasses.replace(solution.model.controls, fast=fast)
    return dataclasses.replace(
        solution, model=dataclasses.replace(solution.model, controls=controls)
    )
