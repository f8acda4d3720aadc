"""The Monte Carlo error of the numbers in a table of MCMC or simulation results."""

import math
from collections.abc import Hashable
from statistics import NormalDist
from typing import Any

# The paper's own error is unknown, and is taken to be as large as ours. At four standard errors
# of the difference, a table of a hundred right cells fails less than once in a hundred times.
STANDARD_ERRORS = 4 * math.sqrt(2)

_Z = NormalDist().inv_cdf(0.975)
_QUANTILE_ERROR = math.sqrt(0.025 * 0.975) / NormalDist().pdf(_Z)
_SUMMARIES = {"mean": "sd", "or_replicated": "or_replicated_sd"}
# Each criterion's count of effective parameters, and its multiple of that count's error.
_CRITERIA = {
    **dict.fromkeys(("elpd_waic", "p_waic"), ("p_waic", 1.0)),
    **dict.fromkeys(("elpd_loo", "p_loo"), ("p_loo", 1.0)),
    "waic": ("p_waic", 2.0),
    "looic": ("p_loo", 2.0),
    "elpd_diff": ("p_loo", math.sqrt(2)),
}


def is_sampled(columns: Any) -> bool:
    names = set(columns)
    return {"mean", "sd"} <= names or bool(names & {"or_replicated", "p_waic", "p_loo"})


def standard_error(row: dict[Hashable, Any], column: Hashable, ess: float | None) -> float:
    """Of one cell; 0 where the number is exact, or nothing tells how exact it is."""
    if f"{column}_mcse" in row:
        error = row[f"{column}_mcse"]
    elif (bulk := row.get("ess_bulk", ess)) is not None:
        # Stan's draws alternate about the centre, which helps a mean and no measure of spread.
        effective = bulk if column == "mean" else min(bulk, row.get("ess_tail", bulk))
        error = _per_draw(row, column) / math.sqrt(effective)
    else:
        error = 0.0
    return float(error) if math.isfinite(error) else 0.0


def _per_draw(row: dict[Hashable, Any], column: Any) -> Any:
    if _SUMMARIES.get(column, "") in row:
        return row[_SUMMARIES[column]]
    if column in _SUMMARIES.values():
        return row[column] / math.sqrt(2)
    if column in ("conf_low", "conf_high") and "mean" in row:
        # Each side has its own scale, since the posterior of a variance is skewed.
        return _QUANTILE_ERROR * abs(row[column] - row["mean"]) / _Z
    if column in ("p_positive", "p_post"):
        return math.sqrt(row[column] * (1 - row[column]))
    if column in _CRITERIA and _CRITERIA[column][0] in row:
        # The count sums posterior variances, about one a person, each known to √(2 / ESS).
        count, multiple = _CRITERIA[column]
        return multiple * math.sqrt(2 * abs(row[count]))
    return 0.0
