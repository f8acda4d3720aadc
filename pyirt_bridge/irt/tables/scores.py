"""Ability estimates, for the fitted people and for new ones."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Floats
from pyirt_bridge.core.errors import DataError, wrong
from pyirt_bridge.core.options import one_of, whole_number
from pyirt_bridge.engines.r_session import call_r
from pyirt_bridge.engines.tasks import Task, r_task, run
from pyirt_bridge.irt.answers.sample import Sample, distinct_patterns, for_mirt, labelled
from pyirt_bridge.irt.estimation.maximum import is_logistic
from pyirt_bridge.irt.estimation.score_maximum import score_maxima
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.parameters import ParameterTable
from pyirt_bridge.irt.model.forms import find_forms, form_columns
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
    solution: Solution, method: str = "EAP", sample: Sample | None = None, rotated: bool = True
) -> Scores:
    size, fitted = _BLOCK_SIZES[one_of("method", method, METHODS)], solution.model.sample
    if solution.model.n_factors > 1 and method in ("WLE", "ML"):
        raise wrong("method", 'must be "EAP" or "MAP" with several factors, which need the prior.')
    sample, (models, rotation) = sample or fitted, _scoring_models(solution, rotated)
    steps = sample.scored - fitted.lowest
    members = [np.flatnonzero(sample.rows(g)) for g in range(len(sample.groups))]
    tasks, place, n_patterns = [], np.full(len(steps), -1), 0
    for g, model in enumerate(models):
        patterns, positions = distinct_patterns(steps[members[g]])
        place[members[g]] = n_patterns + positions
        n_patterns += len(patterns)
        arguments: dict[str, Any] = {"model": model, "method": method, **rotation}
        if method != "EAP" and solution.started_at_maximum and is_logistic(solution.model):
            arguments["group"] = solution.rows(g)
        tasks += [
            Task(_score, arguments | {"patterns": patterns[start : start + size]})
            for start in range(0, len(patterns), size)
        ]
    nobody = np.full(2 * solution.parameters.n_factors + 1, np.nan)
    scores = Scores.of(np.vstack([*run(tasks, label="Scoring"), nobody])[place])
    if method == "ML" and all(item_type.ordered for item_type in fitted.types):
        # mirt overlooks an extreme pattern whose last item is missing, and returns a large number.
        for extreme, value in ((0, -np.inf), (fitted.n_categories - 1, np.inf)):
            rows = np.flatnonzero(sample.used & (np.isnan(steps) | (steps == extreme)).all(axis=1))
            scores.estimate[rows], scores.std_error[rows] = value, np.nan
            scores.converged[rows] = True
    return scores


def _scoring_models(solution: Solution, rotated: bool = True) -> tuple[list[bytes], dict[str, str]]:
    """Each group's model without its people, since sending those with every block would be
    quadratic; and what else fscores() must be told."""
    model, rotation, rotate = solution.model, solution.rotation, {}
    if rotation is not None and not rotated:
        rotation = np.eye(len(rotation))
    elif rotation is not None and model.as_published:
        rotation, rotate = None, {"rotate": model.structure.rotate}
    task = partial(solution.task, "scoring_model", rotation=rotation)
    return run([task(group=n) for n in model.sample.mirt_numbers], label="Scoring"), rotate


def _score(
    patterns: Floats, method: str, group: ParameterTable | None = None, **arguments: Any
) -> Floats:
    """With the `group`'s estimates, mirt starts at each pattern's maximum where it can."""
    score = partial(call_r, "score_patterns", method=method, **arguments)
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
    """All people's rows for one factor after another."""
    labels, values = solution.model.structure.labels, np.stack([scores.estimate, scores.std_error])
    return pd.concat(
        by_person(sample, values[..., f].T, ["estimate", "std_error"]).assign(
            converged=scores.converged & solution.converged,
            factor=labelled(labels, [f] * len(scores.converged)),
        )
        for f in range(len(labels))
    )


def plausible_value_table(
    solution: Solution, sample: Sample, draws: int, seed: int
) -> pd.DataFrame:
    fitted, draws = solution.model.sample, whole_number("draws", draws)
    seed, (models, rotation) = whole_number("seed", seed, 0), _scoring_models(solution)
    steps = for_mirt(sample.scored - fitted.lowest)
    members = [sample.rows(g) for g in fitted.mirt_order]
    task = r_task(
        "plausible_values",
        models={f"G{fitted.mirt_numbers[g]}": models[g] for g in fitted.mirt_order},
        patterns=[steps[rows] if rows.any() else None for rows in members],
        draws=draws,
        seed=seed,
        **rotation,
    )
    values = np.full((len(steps), draws * solution.model.n_factors), np.nan)
    for rows, found in zip(members, run([task], label="Plausible values")[0], strict=True):
        values[rows] = found
    # A person's draws are joint, so the factors share a row.
    labels = solution.model.structure.labels
    prefixes = [f"{label}_" for label in labels] if len(labels) > 1 else [""]
    return by_person(sample, values, [f"{p}value_{k + 1}" for k in range(draws) for p in prefixes])


def sum_score_table(solution: Solution) -> pd.DataFrame:
    """The EAP for each possible total on each form."""
    if solution.model.n_factors > 1:
        raise DataError(
            "A total gives an ability only in a model of one factor. Use scores(), or fit the "
            "factor's items alone."
        )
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
    table = form_columns(model, forms, np.array([len(n) for n in counts]))
    return table.assign(sum_score=np.concatenate(scores), n=np.concatenate(counts))
