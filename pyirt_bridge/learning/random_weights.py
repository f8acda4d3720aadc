"""One chain of `stan/random_weights.stan`, turned back into person parameters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.stan import Sampler, sample_chain
from pyirt_bridge.learning.approximation import (
    Approximation,
    PersonSet,
    approximate,
    coordinates,
    person_sets,
    starting_point,
)
from pyirt_bridge.learning.draws import Draws, chain_draws, slopes
from pyirt_bridge.learning.model import Model

PROGRAM = "random_weights"


def stan_data(model: Model, approximation: Approximation, sets: list[PersonSet]) -> dict[str, Any]:
    order = np.concatenate([one.people for one in sets])
    return coordinates(model, approximation) | {
        "N": len(order),
        "K": len(model.random),
        "X": model.n_measures,
        "person_design": model.person_design,
        "S": len(sets),
        "form": [one.form + 1 for one in sets],
        "first_person": np.cumsum([1, *(len(one.people) for one in sets)]),
        "against": (model.answered - 2 * model.correct)[order].T,
        "measures": model.predictors[order, 1:].T,
        "prior_lkj": model.prior_lkj,
        "information": np.array([one.information for one in sets]),
        "working_score": np.concatenate([one.working_score for one in sets]).T,
    }


def run_chain(model: Model, sampler: Sampler, chain: int) -> Draws:
    rng = np.random.default_rng([sampler.seed, chain])
    approximation = approximate(model)
    sets = person_sets(model, approximation)
    n_people, size = approximation.persons.shape
    start = starting_point(model, approximation, rng)
    start["residual"] = rng.normal(size=(size, n_people))
    if size > 1:
        start["L"] = np.linalg.cholesky(
            np.atleast_2d(np.corrcoef(rng.normal(size=(size - 1, 30 + size))))
        )
    output = sample_chain(PROGRAM, stan_data(model, approximation, sets), start, sampler, chain)
    root = output["root"].astype(float).reshape(-1, size, size).mT
    residuals = output["residual"].reshape(-1, n_people, size)
    persons = person_parameters(model, sets, output["effect"].astype(float), root, residuals)
    return chain_draws(output, chain, root, persons)


def person_parameters(
    model: Model, sets: list[PersonSet], effects: Floats, root: Floats, residuals: NDArray[Any]
) -> NDArray[Any]:
    """Undo the program's change of variables, and its sorting of people by set."""
    persons = np.empty(residuals.shape, dtype=residuals.dtype)
    first = 0
    for one in sets:
        centre, shrink = conditional_normal(model, one, effects, root)
        z = centre + residuals[:, first : first + len(one.people)] @ shrink
        predicted = model.predictors[one.people, 1:] @ slopes(model, effects).mT
        persons[:, one.people] = z @ root.mT + predicted
        first += len(one.people)
    return persons


def conditional_normal(
    model: Model, one: PersonSet, effects: Floats, root: Floats
) -> tuple[Floats, Floats]:
    """For each draw, a set's standardised parameters are about centre + normal rows @ shrink."""
    person_design = model.person_design[one.form]
    weighted = person_design.T * one.information
    precision = weighted @ person_design
    shrink = np.linalg.inv(np.linalg.cholesky(root.mT @ precision @ root + np.eye(len(precision))))
    easiness = effects[:, : model.n_effects] @ model.design[one.form].T
    predicted = model.predictors[one.people, 1:] @ (precision @ slopes(model, effects)).mT
    score = one.working_score - (easiness @ weighted.T)[:, None] - predicted
    return score @ (root @ shrink.mT @ shrink), shrink
