"""One test of equality across groups for each item."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import batched
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools
from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.engines.processes import usable_cores
from pyirt_bridge.engines.r_session import call_r
from pyirt_bridge.engines.tasks import Task, run, run_r
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.estimation import maximum
from pyirt_bridge.irt.estimation.call import MirtCall, rows_in
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.estimation.solving import require_parameter_count
from pyirt_bridge.irt.items.item_types import INTERCEPT, PARAMETER_SETS, SLOPE
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.model.screening import first_gap, require_link
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.tables.effect_sizes import GroupPair, mirt_has_sizes

CORRECTIONS = ("none", "bonferroni", "holm", "hochberg", "hommel", "BH", "BY")
PARAMETERS = ("all", SLOPE, INTERCEPT)
# A refit from the maximum is so quick that sending it the baseline would dominate.
_FAST_BATCH = 15
_SIZES = ["signed", "unsigned"]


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
    table, sample = solution.parameters, solution.model.sample
    solution.require_converged()
    tests = [plan_test(solution, j, parameters) for j in items]
    df = np.array([t["df"] for t in tests], dtype=int)
    release = np.array([t["release"] for t in tests], dtype=bool)
    if not tests:
        found = pd.DataFrame(columns=["statistic", "signed", "unsigned", "converged"], dtype=float)
    elif test == "wald":
        found = _wald(solution, tests)
    else:
        found = _refits(solution, tests)
        direction = np.where(release, 1, -1)
        for count, change in zip(found["n_parameters"], direction * df, strict=True):
            require_parameter_count(count, table.n_parameters + change)
        found["statistic"] = 2 * direction * (found["log_lik"] - solution.statistics["log_lik"])
    converged = found["converged"].to_numpy(dtype=bool)
    statistic = np.where(converged, found["statistic"], np.nan)
    p = run_r("chi_square_p", statistic=statistic, df=df, adjust=correction, n=family or len(df))
    comparable = converged & table.linked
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


def testable_rows(table: ParameterTable, item: int, parameters: str) -> Bools:
    """The item's own estimates of that kind; of equal and free ones together, the free ones."""
    rows = table.where(item=item, free=True, kind=PARAMETER_SETS[parameters])
    for tie in np.unique(table.tie[rows & (table.tie >= 0)]):
        tied = table.tie == tie
        if len(set(table.item[tied])) > 1 or len(set(table.group[tied])) > 1:
            rows &= ~table.where(name=table.name[tied & rows])
    return apart if (apart := rows & ~table.invariant).any() else rows


def plan_test(solution: Solution, item: int, parameters: str = "all") -> dict[str, Any]:
    """Refuses an item that cannot be tested."""
    model, table = solution.model, solution.parameters
    rows, label = testable_rows(table, item, parameters), listing([model.sample.items[item]])
    kind = parameters.replace("all", "parameter")
    if reason := first_gap(model.sample, item) if rows.any() else f"it has no estimated {kind}":
        raise DataError(
            f"Item {label} cannot be tested: {reason}. Name the others in {option('items')}."
        )
    if release := bool(table.invariant[rows].all()):
        equal = table.linking_items if table.linked else table.item[table.invariant]
        require_link(model, set(equal) - {item})
    first = rows & (table.group == 0)
    distinct = table.name[first][np.sort(np.unique(table.unknown[first], return_index=True)[1])]
    return {
        "item": item + 1,
        "names": table.name[first].tolist(),
        "distinct": distinct.tolist(),
        "release": release,
        "df": len(distinct) * (table.n_groups - 1),
    }


def _wald(solution: Solution, tests: list[dict[str, Any]]) -> pd.DataFrame:
    if any(test["release"] for test in tests):
        raise DataError(
            "A Wald test compares an item's estimates across groups, so it cannot test an item "
            f'that is held equal. Pass {option("anchors")}, or use test="lr".'
        )
    if np.isnan(solution.vcov).any() or solution.model.mends_errors:
        raise DataError('A Wald test needs standard errors from mirt. Use test="lr" for this fit.')
    task = solution.task("wald_items", tests=tests, by_people=_by_people(solution.model))
    found: pd.DataFrame = run([task], label="Wald tests")[0]
    if not mirt_has_sizes(solution.model):
        found[_SIZES] = [_sizes(solution.model, solution.parameters, test) for test in tests]
    return found.assign(converged=True)


def _by_people(model: Model) -> bool | None:
    return model.mends_gaps if mirt_has_sizes(model) else None


def _sizes(model: Model, table: ParameterTable, test: dict[str, Any]) -> tuple[float, float]:
    """For the focal group that differs most."""
    if not model.structure.is_simple:
        return np.nan, np.nan
    pairs = (GroupPair(model, table, g) for g in model.sample.mirt_order[1:])
    return max(
        (pair.differences(np.array([test["item"] - 1])) for pair in pairs), key=lambda x: x[1]
    )


def _refits(solution: Solution, tests: list[dict[str, Any]]) -> pd.DataFrame:
    model = solution.model
    # Where its start is sound, mirt::DIF() constrains an item from scratch.
    afresh = model.direction.follows_total and "beta" not in model.mended_priors
    start = model.parameters if afresh and model.parameters.mirt_starts else solution.parameters
    if model.controls.fast and maximum.covers(model):
        size = min(_FAST_BATCH, math.ceil(len(tests) / usable_cores()))
        shared = {"solution": solution, "start": start}
        tasks = [
            Task(_from_maxima, shared | {"tests": batch})
            for batch in batched(tests, size, strict=False)
        ]
    else:
        call = solution.call()
        task = partial(solution.task, "refit_items", by_people=_by_people(model))
        tasks = [task(tests=[one | {"call": _changed(call, start, one).for_r()}]) for one in tests]
    refits = [refit for batch in run(tasks, label="Testing items") for refit in batch]
    found: pd.DataFrame = pd.concat([refit["row"] for refit in refits], ignore_index=True)
    if not mirt_has_sizes(model):
        at = rows_in(refits[0]["parameters"], model.sample, start)
        tables = (start.start(refit["parameters"]["value"].iloc[at]) for refit in refits)
        found[_SIZES] = [_sizes(model, *pair) for pair in zip(tables, tests, strict=True)]
    return found


def _changed(call: MirtCall, start: ParameterTable, test: dict[str, Any]) -> MirtCall:
    """A release starts from the fit's estimates, and a constraint from `start`."""
    rows = call.table.where(item=test["item"] - 1, name=test["names"])
    if test["release"]:
        return replace(call, table=call.table.release(rows))
    return replace(call, table=replace(start, group=call.table.group).equate(rows))


def _from_maxima(solution: Solution, start: ParameterTable, tests: Sequence[dict[str, Any]]) -> Any:
    likelihood, fitted = maximum.Likelihood(solution.model, solution.parameters), solution.call()
    refits = []
    for test in tests:
        call = _changed(fitted, start, test)
        if (found := likelihood.maximum(call.table)) is not None:
            call = replace(call, table=found, people=None, at_maximum=True)
        refits.append(test | {"call": call.for_r()})
    by_people = _by_people(solution.model)
    return call_r("refit_items", mirt=solution.mirt, tests=refits, by_people=by_people)
