"""A fit's estimates as tables."""

from collections.abc import Callable, Hashable, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.options import between
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.estimation.solving import Solution
from pyirt_bridge.irt.model.categories import as_text
from pyirt_bridge.irt.model.item_types import logistic, our_name
from pyirt_bridge.irt.model.specification import MEAN, VARIANCE


def labelled(labels: Sequence[Hashable], positions: Any) -> "pd.Index[Any]":
    """The user's labels at the given positions."""
    return pd.Index(list(labels), tupleize_cols=False).take(np.asarray(positions, dtype=int))


def wald_interval(estimate: Any, std_error: Any, level: float) -> tuple[Any, Any]:
    margin = NormalDist().inv_cdf(0.5 + between("level", level) / 2) * std_error
    return estimate - margin, estimate + margin


def covariance(solution: Solution, rows: pd.DataFrame) -> Floats:
    """The covariance of some rows of `solution.parameters`; zero for those that are fixed."""
    columns, free = rows["column"].to_numpy(), rows["unknown"].to_numpy() >= 0
    found = np.where(np.outer(free, free), solution.vcov[np.ix_(columns, columns)], 0)
    guessing = rows["value"].where(rows["name"] == "g").to_numpy()
    from_logit = np.nan_to_num(guessing * (1 - guessing), nan=1)
    scaled: Floats = found * np.outer(from_logit, from_logit)
    return scaled


def delta_method(function: Callable[[Floats], Floats], values: Floats, vcov: Floats) -> Floats:
    """Standard errors of a function's values, by central differences."""
    steps = 1e-5 * np.eye(len(values))
    slopes = np.array(
        [(function(values + step) - function(values - step)) / 2e-5 for step in steps]
    )
    errors: Floats = np.sqrt(np.einsum("ik,ij,jk->k", slopes, vcov, slopes))
    return errors


def _with_errors(solution: Solution) -> pd.DataFrame:
    rows = solution.parameters
    errors = np.sqrt(np.diag(covariance(solution, rows)))
    return rows.assign(std_error=np.where(rows["unknown"] >= 0, errors, np.nan))


def item_table(solution: Solution, classical: bool, level: float) -> pd.DataFrame:
    sample, rows = solution.model.sample, _with_errors(solution).query("item >= 0")
    if classical:
        rows = _classical(solution, rows)
    value, error = rows["value"].to_numpy(), rows["std_error"].to_numpy()
    low, high = wald_interval(value, error, level)
    if not classical:
        # As in mirt, the interval is symmetric on the logit scale, where guessing is estimated.
        at = (rows["name"] == "g").to_numpy() & ~np.isnan(error)
        odds, spread = value[at] / (1 - value[at]), value[at] * (1 - value[at])
        low[at], high[at] = map(logistic, wald_interval(np.log(odds), error[at] / spread, level))
    return pd.DataFrame(
        {
            "group": labelled(sample.groups, rows["group"]),
            "item": labelled(sample.items, rows["item"]),
            "item_type": labelled(sample.item_types, rows["item"]),
            "parameter": [our_name(name) for name in rows["name"]],
            "estimate": value,
            "std_error": error,
            "conf_low": low,
            "conf_high": high,
            "status": rows["status"].to_numpy(),
            "converged": solution.converged,
            "categories": [as_text(sample.categories_of(j)) for j in rows["item"]],
        }
    )


def _classical(solution: Solution, rows: pd.DataFrame) -> pd.DataFrame:
    """The same rows as discrimination and difficulty."""
    model = solution.model
    renamed = rows.assign(name=rows["name"].replace("a1", "a").str.replace("d", "b"))
    answer = run([solution.task("classical_parameters")], label="Parameters")[0]
    found = answer.iloc[model.rows_in(answer, renamed)].set_axis(rows.index)
    errors = found["se"].where(rows["std_error"].notna())
    # mirt 1.46.1 gives a partial credit item's first difficulty the error of another quantity.
    for at in rows.index[rows["name"].eq("d1") & rows["std_error"].notna()]:
        pair = rows.loc[at - 1 : at]
        if model.sample.item_types[pair["item"].iloc[0]] == "gpcm":
            values, vcov = pair["value"].to_numpy(), covariance(solution, pair)
            errors[at] = delta_method(lambda v: -v[1:] / v[0], values, vcov)[0]
    return renamed.assign(value=found["value"], std_error=errors)


def group_table(solution: Solution, level: float) -> pd.DataFrame:
    sample, rows = solution.model.sample, _with_errors(solution)
    table = pd.DataFrame(
        {
            "group": labelled(sample.groups, range(len(sample.groups))),
            "reference": np.arange(len(sample.groups)) == sample.reference,
            "n": sample.sizes,
        }
    )
    for label, name in (("mean", MEAN), ("variance", VARIANCE)):
        value, error = rows.loc[rows["name"] == name, ["value", "std_error"]].to_numpy().T
        table[label], table[f"{label}_std_error"] = value, error
        table[f"{label}_low"], table[f"{label}_high"] = wald_interval(value, error, level)
    return table.assign(converged=solution.converged)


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
