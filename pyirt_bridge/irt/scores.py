"""Ability estimates, for the fitted people and for new ones."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, listing, positions, whole_number
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.responses import as_frame, code_responses, require_categories
from pyirt_bridge.engines.tasks import run
from pyirt_bridge.irt.estimates import labelled
from pyirt_bridge.irt.estimation import Solution
from pyirt_bridge.irt.sample import Sample, for_mirt

# Patterns a task: mirt optimises one at a time for all methods but EAP.
_BLOCK_SIZES = {"EAP": 20_000, "MAP": 1500, "WLE": 500, "ML": 1500}


def estimate_scores(
    solution: Solution, method: str = "EAP", sample: Sample | None = None
) -> Floats:
    """Every row's estimate, standard error and convergence; NaN without answers or a group."""
    size = _BLOCK_SIZES[choice("method", method, _BLOCK_SIZES)]
    fitted = solution.model.sample
    sample = sample or fitted
    steps = sample.scored - fitted.lowest
    blocks = []
    for g in range(len(sample.groups)):
        rows = np.flatnonzero(sample.rows(g))
        # Sorted by score, so that a block holds all copies of most patterns and scores them once.
        rows = rows[np.argsort(np.nansum(steps[rows], axis=1), kind="stable")]
        blocks += [(g, rows[start : start + size]) for start in range(0, len(rows), size)]
    tasks = [_scoring(solution, g, steps[rows], method) for g, rows in blocks]
    scores = np.full((len(steps), 3), np.nan)
    for (_, rows), found in zip(blocks, run(tasks, label="Scoring"), strict=True):
        scores[rows] = found
    if method == "ML":
        # mirt overlooks an extreme pattern whose last item is missing, and returns a large number.
        for extreme, value in ((0, -np.inf), (fitted.n_categories - 1, np.inf)):
            rows = np.flatnonzero(sample.used & (np.isnan(steps) | (steps == extreme)).all(axis=1))
            scores[rows] = value, np.nan, True
    return scores


def _scoring(solution: Solution, group: int, steps: Floats, method: str) -> Any:
    return solution.task(
        "score_patterns",
        group=solution.model.sample.mirt_numbers[group],
        patterns=for_mirt(steps),
        method=method,
        controls=solution.model.controls.for_r(),
    )


def by_person(sample: Sample, values: Floats, columns: list[str]) -> pd.DataFrame:
    """A table on the user's index, beginning with each person's group."""
    table = pd.DataFrame(values, columns=columns)
    groups = pd.Series(labelled(sample.groups, range(len(sample.groups))))
    table.insert(0, "group", groups.reindex(sample.membership).array)
    return table.set_axis(sample.responses.people)


def score_table(solution: Solution, data: Any, method: str) -> pd.DataFrame:
    sample = _respondents(solution.model.sample, data)
    scores = estimate_scores(solution, method, sample)
    table = by_person(sample, scores[:, :2], ["estimate", "std_error"])
    return table.assign(converged=(scores[:, 2] == 1) & solution.converged)


def plausible_value_table(solution: Solution, data: Any, draws: int, seed: int) -> pd.DataFrame:
    fitted = solution.model.sample
    sample = _respondents(fitted, data)
    steps = for_mirt(sample.scored - fitted.lowest)
    members = [sample.rows(g) for g in fitted.mirt_order]
    task = solution.task(
        "plausible_values",
        patterns=[steps[rows] if rows.any() else None for rows in members],
        draws=whole_number("draws", draws),
        seed=whole_number("seed", seed, 0),
        controls=solution.model.controls.for_r(),
    )
    values = np.full((len(steps), draws), np.nan)
    for rows, found in zip(members, run([task], label="Plausible values")[0], strict=True):
        values[rows] = found
    return by_person(sample, values, [f"value_{k + 1}" for k in range(draws)])


def sum_score_table(solution: Solution) -> pd.DataFrame:
    """The EAP for each possible total on the whole test."""
    sample = solution.model.sample
    top = sample.n_categories - 1
    totals = np.arange(top.sum() + 1)
    # Any pattern with the right total will do.
    patterns = np.clip(totals[:, None] - (np.cumsum(top) - top), 0, top).astype(float)
    tasks = [_scoring(solution, g, patterns, "EAPsum") for g in range(len(sample.groups))]
    scores = np.concatenate(run(tasks, label="Scoring"))
    return sum_score_counts(sample).assign(estimate=scores[:, 0], std_error=scores[:, 1])


def sum_score_counts(sample: Sample) -> pd.DataFrame:
    """How many people with complete answers have each total."""
    n_totals = int((sample.n_categories - 1).sum()) + 1
    totals = (sample.scored - sample.lowest).sum(axis=1)
    groups = range(len(sample.groups))
    complete = [totals[sample.rows(g) & ~np.isnan(totals)].astype(int) for g in groups]
    return pd.DataFrame(
        {
            "group": labelled(sample.groups, np.repeat(groups, n_totals)),
            "sum_score": np.tile(np.arange(n_totals) + int(sample.lowest.sum()), len(groups)),
            "n": np.concatenate([np.bincount(x, minlength=n_totals) for x in complete]),
        }
    )


def _respondents(fitted: Sample, data: Any) -> Sample:
    """New people, coded as the fitted ones were; those themselves where `data` is None."""
    if data is None:
        return fitted
    data = as_frame(data)
    if absent := [item for item in fitted.items if item not in data.columns]:
        raise DataError(
            f"The new data lack the item(s) {listing(absent)}. Add them, as empty columns if they "
            "were not given."
        )
    responses = code_responses(
        data, items=fitted.items, missing=fitted.missing, not_presented=fitted.not_presented
    )
    require_categories(responses, fitted.lowest, fitted.lowest + fitted.n_categories - 1)
    membership = np.zeros(len(data), dtype=np.int64)
    if len(fitted.groups) > 1:
        labels, codes = code_labels(data, fitted.group_column)
        membership = np.array([*positions("group", labels, fitted.groups), -1])[codes]
    if fitted.omitted == "wrong":
        # Settled here, so that one person's score does not depend on who else is in the table.
        given = np.array(
            [fitted.presented[fitted.rows(g)].any(0) for g in range(len(fitted.groups))]
        )
        wrong = ~responses.answered & responses.presented & given[membership]
        wrong &= responses.answered.any(axis=1, keepdims=True)
        responses = dataclasses.replace(
            responses, values=np.where(wrong, fitted.lowest, responses.values)
        )
    return dataclasses.replace(fitted, responses=responses, membership=membership, omitted="ignore")
