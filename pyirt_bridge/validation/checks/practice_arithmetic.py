"""Whether the practice-effects paper's tables follow from each other, by the formulas we use."""

import math
import operator
from collections.abc import Iterator

import numpy as np

from pyirt_bridge.data.art import art_effects, art_weights
from pyirt_bridge.learning.model.practice import practice_so_far
from pyirt_bridge.validation.checks.rounding import carry, consistent, rows, span
from pyirt_bridge.validation.checks.verdicts import Verdict, finding, judge
from pyirt_bridge.validation.published import practice as paper

_CRITERIA = {"waic": "elpd_waic", "looic": "elpd_loo"}
_TAIL = 0.025


def practice_paper() -> Iterator[Verdict]:
    table_1 = rows(paper.TABLE_1)
    yield consistent(
        "Practice, Table 1: WAIC and LOOIC from elpd",
        {
            f"{row['model']} {name}": (carry(lambda x: -2 * x, span(row[elpd])), span(row[name]))
            for row in table_1
            for name, elpd in _CRITERIA.items()
        },
    )
    yield consistent(
        "Practice, Table 1: elpd + p is the same for WAIC and LOO",
        {
            row["model"]: (
                carry(operator.add, span(row["elpd_waic"]), span(row["p_waic"])),
                carry(operator.add, span(row["elpd_loo"]), span(row["p_loo"])),
            )
            for row in table_1
        },
    )
    yield _ranks()
    lowest = {min((float(row[name]), row["model"]) for row in table_1)[1] for name in _CRITERIA}
    yield finding(
        "Practice, text: the constrained RWOSLM is said to have the lowest WAIC and LOOIC",
        lowest == {"RWOSLM"},
        f"In Table 1 the {' and '.join(sorted(lowest))} has the lowest",
    )
    yield _variances_against_intervals()


def _ranks() -> Verdict:
    weights = art_weights().to_numpy(dtype=float)
    n_items, n_components = weights.shape
    practice = weights * practice_so_far(weights, np.arange(1, n_items + 1)[None])[0]
    with_ones = np.column_stack([practice, np.ones(n_items)])
    matrices = {"W": weights, "(V, 1)": with_ones, "(W, V, 1)": np.hstack([weights, with_ones])}
    ranks = {name: (np.linalg.matrix_rank(x), x.shape[1]) for name, x in matrices.items()}
    return judge(
        "Practice, Appendix A: the ART design's rank conditions",
        all(rank == full for rank, full in ranks.values()) and 2 * n_components + 1 <= n_items,
        "; ".join(f"{name} {rank} of {full}" for name, (rank, full) in ranks.items())
        + f"; 2M + 1 = {2 * n_components + 1}, J = {n_items}",
    )


def _variances_against_intervals() -> Verdict:
    """With 2.5% of a posterior beyond its upper limit, that tail alone needs a certain SD."""
    impossible = {}
    for row in (row for row in rows(paper.TABLE_2) if row["parameter"] == "variance"):
        mean = span(f"{art_effects()['sigma'][row['component']] ** 2:.3f}")
        least = math.sqrt(_TAIL) * (span(row["conf_high"])[0] - mean[1])
        if least > span(row["sd"])[1]:
            impossible[row["component"]] = (
                f"{row['component']}'s SD is {row['sd']}, and an upper limit of "
                f"{row['conf_high']} needs at least {least:.3f}"
            )
    return finding(
        "Practice, Table 2: a variance's posterior SD against its interval",
        list(impossible) == ["Distortion"],
        "; ".join(impossible.values()),
    )
