"""A fit's estimates as tables."""

from collections.abc import Callable
from dataclasses import replace
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats, logistic
from pyirt_bridge.core.errors import wrong
from pyirt_bridge.core.options import between
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.answers.categories import as_text
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.estimation.call import rows_in
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.item_types import KINDS, ON_LOGIT, our_name
from pyirt_bridge.irt.items.parameters import MEAN, NO_ITEM, VARIANCE, ParameterTable

_CONSTANT = 1e-9


def wald_interval(estimate: Any, std_error: Any, level: float) -> tuple[Any, Any]:
    margin = NormalDist().inv_cdf(0.5 + between("level", level) / 2) * std_error
    return estimate - margin, estimate + margin


def delta_method(function: Callable[[Floats], Floats], values: Floats, vcov: Floats) -> Floats:
    """Standard errors of a function's values, by central differences."""
    steps = 1e-5 * np.eye(len(values))
    slopes = np.array(
        [(function(values + step) - function(values - step)) / 2e-5 for step in steps]
    )
    errors: Floats = np.sqrt(np.maximum(np.vecdot(slopes.T @ vcov, slopes.T), 0))
    return errors


def derived(
    solution: Solution, group: int, function: Callable[[ParameterTable], Floats], level: float
) -> pd.DataFrame:
    """A function of one group's parameters, with errors and intervals where it is estimated."""
    rows, vcov = solution.rows(group), solution.covariance(solution.parameters.group == group)
    estimate = function(rows)
    error = delta_method(lambda values: function(replace(rows, value=values)), rows.value, vcov)
    error[error < _CONSTANT] = np.nan
    low, high = wald_interval(estimate, error, level)
    return pd.DataFrame(
        {"estimate": estimate, "std_error": error, "conf_low": low, "conf_high": high}
    )


def factor_labels(solution: Solution, factors: Any) -> Any:
    """None for -1."""
    return pd.Series([*solution.model.structure.labels, None], dtype=object).to_numpy()[factors]


def _errors(solution: Solution) -> Floats:
    free = solution.parameters.free
    errors = np.full(len(free), np.nan)
    errors[free] = np.sqrt(np.diag(solution.covariance(free)))
    return errors


def parameter_table(solution: Solution) -> pd.DataFrame:
    sample, table = solution.model.sample, solution.parameters
    steps = zip(table.item, table.category, strict=True)
    priors = zip(np.where(table.free, table.prior, ""), *table.prior_values.T, strict=True)
    return pd.DataFrame(
        {
            "group": labelled(sample.groups, table.group),
            "item": pd.Series([*sample.items, None], dtype=object).to_numpy()[table.item],
            "factor": factor_labels(solution, table.factor),
            "other_factor": factor_labels(solution, table.other_factor),
            "category": pd.array(
                [sample.categories_of(j)[k][0] if k else None for j, k in steps], "Int64"
            ),
            "kind": table.kind,
            "mirt_name": table.name,
            "estimate": table.value,
            "std_error": _errors(solution),
            "free": table.free,
            "label": pd.Series(table.unknown + 1, dtype="Int64").where(
                np.isin(table.status, ["equal", "shared"])
            ),
            "prior": [f"{family}({a:g}, {b:g})" if family else None for family, a, b in priors],
            "converged": solution.converged,
        }
    )


def item_table(solution: Solution, classical: bool = False, level: float = 0.95) -> pd.DataFrame:
    sample, of_items = solution.model.sample, solution.parameters.item != NO_ITEM
    status = solution.parameters.status[of_items]
    rows, error = solution.parameters[of_items], _errors(solution)[of_items]
    if classical:
        rows, error = _classical(solution, rows, error)
    low, high = wald_interval(rows.value, error, level)
    if not classical:
        # As in mirt, the interval is symmetric on the scale where the parameter is estimated.
        at = rows.where(kind=ON_LOGIT) & ~np.isnan(error)
        odds, spread = rows.value[at] / (1 - rows.value[at]), rows.value[at] * (1 - rows.value[at])
        low[at], high[at] = map(logistic, wald_interval(np.log(odds), error[at] / spread, level))
    return pd.DataFrame(
        {
            "group": labelled(sample.groups, rows.group),
            "item": labelled(sample.items, rows.item),
            "item_type": labelled(sample.item_types, rows.item),
            "parameter": list(map(our_name, rows.kind.tolist(), rows.category, strict=True)),
            "estimate": rows.value,
            "std_error": error,
            "conf_low": low,
            "conf_high": high,
            "status": status,
            "converged": solution.converged,
            "categories": [as_text(sample.categories_of(j)) for j in rows.item],
            "factor": factor_labels(solution, rows.factor),
        }
    )


def _classical(
    solution: Solution, rows: ParameterTable, errors: Floats
) -> tuple[ParameterTable, Floats]:
    """The same rows and errors as discrimination and difficulty."""
    sample, table = solution.model.sample, solution.parameters
    classical_names = [names for kind in rows.kind if (names := KINDS[kind].classical)]
    if len(classical_names) < len(rows.kind) or solution.model.n_factors > 1:
        raise wrong(
            "form",
            "has no difficulties for several factors, or RSM or nominal items. Use thresholds().",
        )
    kinds, names = np.transpose(classical_names)
    rows = replace(rows, kind=kinds, name=names + [str(k or "") for k in rows.category])
    [answer] = run([solution.task("classical_parameters")], label="Parameters")
    found = answer.iloc[rows_in(answer, sample, rows)]
    classical = np.where(np.isnan(errors), np.nan, found["se"])
    # mirt 1.46.1 gives a partial credit item's first difficulty the error of another quantity.
    for at in np.flatnonzero((rows.category == 1) & ~np.isnan(errors)):
        if sample.types[rows.item[at]].sums_steps:
            pair = table.where(group=rows.group[at], item=rows.item[at], category=(0, 1))
            vcov = solution.covariance(pair)
            [classical[at]] = delta_method(lambda v: -v[1:] / v[0], table.value[pair], vcov)
    return rows.start(found["value"]), classical


def group_table(solution: Solution, level: float = 0.95) -> pd.DataFrame:
    """A row for each group and main factor."""
    sample, rows, errors = solution.model.sample, solution.parameters, _errors(solution)
    main = solution.model.structure.main
    group, factor = np.indices((len(sample.groups), len(main))).reshape(2, -1)
    table = pd.DataFrame(
        {
            "group": labelled(sample.groups, group),
            "reference": group == sample.reference,
            "n": sample.sizes[group],
        }
    )
    for label in (MEAN, VARIANCE):
        own = rows.where(kind=label, factor=range(len(main)))
        value, error = rows.value[own], errors[own]
        table[label], table[f"{label}_std_error"] = value, error
        table[f"{label}_low"], table[f"{label}_high"] = wald_interval(value, error, level)
    return table.assign(converged=solution.converged, factor=labelled(main, factor))


def statistics_table(solution: Solution) -> pd.DataFrame:
    sample, statistics = solution.model.sample, solution.statistics
    row = {
        "n": int(sample.used.sum()),
        "n_left_out": int((~sample.used).sum()),
        "log_lik": statistics["log_lik"],
        "n_parameters": int(statistics["n_parameters"]),
        "aic": statistics["aic"],
        "bic": statistics["bic"],
        "converged": solution.converged,
        "cycles": int(statistics["cycles"]),
        "second_order": {1.0: "passed", 0.0: "failed"}.get(
            statistics["second_order"], "not tested"
        ),
    }
    return pd.DataFrame([row])
