"""Ability estimates, for the fitted people and for new ones."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Floats
from pyirt_bridge.core.options import one_of, whole_number
from pyirt_bridge.engines.r_session import call_r
from pyirt_bridge.engines.tasks import Task, r_task, run
from pyirt_bridge.irt.estimation.score_maximum import score_maxima
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.model.forms import find_forms, form_columns
from pyirt_bridge.irt.model.parameters import ParameterTable
from pyirt_bridge.irt.model.sample import Sample, distinct_patterns, for_mirt, labelled
from pyirt_bridge.irt.model.specification import Model

# Patterns a task. mirt optimises one at a time for all methods but EAP.
_BLOCK_SIZES = {"EAP": 2000, "MAP": 200, "WLE": 50, "ML": 300}
METHODS = tuple(_BLOCK_SIZES)


@dataclass(frozen=True)
class Scores:
    """People × factors; NaN without answers or a group."""

    estimate: Floats
    std_error: Floats
    converged: Bools

    @classmethod
    def of(cls, from_r: Floats) -> Self:
        estimate, std_error = np.hsplit(from_r[:, :-1], 2)
        return cls(estimate, std_error, from_r[:, -1] == 1)


def estimate_scores(
    solution: Solution, method: str = "EAP", sample: Sample | None = None
) -> Scores:
    size, fitted = _BLOCK_SIZES[one_of("method", method, METHODS)], solution.model.sample
    sample = sample or fitted
    steps = sample.scored - fitted.lowest
    members = [np.flatnonzero(sample.rows(g)) for g in range(len(sample.groups))]
    tasks, place, n_patterns = [], np.full(len(steps), -1), 0
    for g, model in enumerate(_scoring_models(solution)):
        patterns, positions = distinct_patterns(steps[members[g]])
        place[members[g]] = n_patterns + positions
        n_patterns += len(patterns)
        arguments: dict[str, Any] = {"model": model, "method": method}
        if method != "EAP" and solution.started_at_maximum:
            arguments["group"] = solution.parameters[solution.parameters.group == g]
        tasks += [
            Task(_score, arguments | {"patterns": patterns[start : start + size]})
            for start in range(0, len(patterns), size)
        ]
    nobody = np.full(2 * solution.parameters.n_factors + 1, np.nan)
    scores = Scores.of(np.vstack([*run(tasks, label="Scoring"), nobody])[place])
    if method == "ML":
        # mirt overlooks an extreme pattern whose last item is missing, and returns a large number.
        for extreme, value in ((0, -np.inf), (fitted.n_categories - 1, np.inf)):
            rows = np.flatnonzero(sample.used & (np.isnan(steps) | (steps == extreme)).all(axis=1))
            scores.estimate[rows], scores.std_error[rows] = value, np.nan
            scores.converged[rows] = True
    return scores


def _scoring_models(solution: Solution) -> list[bytes]:
    """Each group's model without its people. Sending those with every block would be quadratic."""
    numbers = solution.model.sample.mirt_numbers
    return run([solution.task("scoring_model", group=n) for n in numbers], label="Scoring")


def _score(
    model: bytes, patterns: Floats, method: str, group: ParameterTable | None = None
) -> Floats:
    """With the `group`'s estimates, mirt starts at each pattern's maximum where it can."""
    score = partial(call_r, "score_patterns", model=model, method=method)
    if group is None:
        return np.asarray(score(patterns=for_mirt(patterns)))
    scores, start = np.zeros((len(patterns), 3)), score_maxima(group, patterns, method)
    if (known := ~np.isnan(start)).any():
        scores[known] = score(patterns=for_mirt(patterns[known]), maxima=start[known])
    if (left := ~Scores.of(scores).converged).any():
        scores[left] = score(patterns=for_mirt(patterns[left]))
    return scores


def by_person(sample: Sample, values: Floats, columns: list[str]) -> pd.DataFrame:
    """A table on the user's index, beginning with each person's group."""
    table = pd.DataFrame(values, columns=columns)
    groups = pd.Series(labelled(sample.groups, range(len(sample.groups))))
    table.insert(0, "group", groups.reindex(sample.membership).array)
    return table.set_axis(sample.responses.people)


def score_table(solution: Solution, sample: Sample, scores: Scores) -> pd.DataFrame:
    values = np.hstack([scores.estimate, scores.std_error])
    table = by_person(sample, values, ["estimate", "std_error"])
    return table.assign(converged=scores.converged & solution.converged)


def plausible_value_table(
    solution: Solution, sample: Sample, draws: int, seed: int
) -> pd.DataFrame:
    fitted = solution.model.sample
    steps = for_mirt(sample.scored - fitted.lowest)
    members = [sample.rows(g) for g in fitted.mirt_order]
    task = solution.task(
        "plausible_values",
        patterns=[steps[rows] if rows.any() else None for rows in members],
        draws=whole_number("draws", draws),
        seed=whole_number("seed", seed, 0),
    )
    values = np.full((len(steps), draws), np.nan)
    for rows, found in zip(members, run([task], label="Plausible values")[0], strict=True):
        values[rows] = found
    return by_person(sample, values, [f"value_{k + 1}" for k in range(draws)])


def sum_score_table(solution: Solution) -> pd.DataFrame:
    """The EAP for each possible total on each form."""
    sample, forms = solution.model.sample, find_forms(solution.model)
    call = replace(solution.call(), people=None)
    models = [
        r_task("held_model", call=call.held([group], form.items).for_r())
        if len(form.items) < len(sample.items)
        else solution.task("scoring_model", group=group)
        for form in forms
        for group in [sample.mirt_numbers[form.group]]
    ]
    tasks = []
    for form, model in zip(forms, run(models, label="Scoring"), strict=True):
        top = sample.n_categories[form.items] - 1
        totals = np.arange(top.sum() + 1)
        # Any pattern with the right total will do.
        patterns = np.clip(totals[:, None] - (np.cumsum(top) - top), 0, top).astype(float)
        tasks.append(Task(_score, {"model": model, "patterns": patterns, "method": "EAPsum"}))
    scores = Scores.of(np.concatenate(run(tasks, label="Scoring")))
    return sum_score_counts(solution.model).assign(
        estimate=scores.estimate, std_error=scores.std_error
    )


def sum_score_counts(model: Model) -> pd.DataFrame:
    """How many people who answered all of a form have each total."""
    sample, forms, counts, scores = model.sample, find_forms(model), [], []
    for form in forms:
        n_totals = int((sample.n_categories[form.items] - 1).sum()) + 1
        totals = (sample.scored[form.rows] - sample.lowest)[:, form.items].sum(axis=1)
        counts.append(np.bincount(totals[~np.isnan(totals)].astype(int), minlength=n_totals))
        scores.append(np.arange(n_totals) + int(sample.lowest[form.items].sum()))
    table = form_columns(sample, forms, np.array([len(n) for n in counts]))
    return table.assign(sum_score=np.concatenate(scores), n=np.concatenate(counts))
