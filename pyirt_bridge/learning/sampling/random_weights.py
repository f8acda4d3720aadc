"""One chain of `stan/random_weights.stan`, turned back into person parameters."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.stan import Sampler, sample_chain
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.sampling.approximation import Approximation, shared_data, starting_point
from pyirt_bridge.learning.sampling.draws import Draws, chain_draws, effect_draws
from pyirt_bridge.learning.sampling.person_sets import PersonSet, conditional_normal, person_sets

PROGRAM = "random_weights"


def covers(model: Model) -> bool:
    return model.has_only(None, "component", "item")


def stan_data(model: Model, approximation: Approximation, sets: list[PersonSet]) -> dict[str, Any]:
    order = np.concatenate([one.people for one in sets])
    in_order, first = model.for_people(order), np.cumsum([0, *(len(one.people) for one in sets)])
    if_by_form = slice(None if model.shares_forms else 0)
    forms = in_order.form[first[:-1]][if_by_form]
    return shared_data(model, approximation) | {
        "S": len(sets),
        "first_person": first + 1,
        "measures": in_order.measures.T,
        "by_form": int(model.shares_forms),
        "design": in_order.design[forms],
        "person_design": in_order.person_design[forms],
        "against": in_order.against[if_by_form].T,
        **_sparse_design(in_order),
        "precision": np.array([one.precision for one in sets]),
        "effect_cross": np.array([one.effect_cross for one in sets]),
        "item_cross": np.array([one.item_cross for one in sets]),
        "working_score": np.concatenate([one.working_score for one in sets]).T,
    }


def _sparse_design(model: Model) -> dict[str, Any]:
    """A row for each response, unless people share forms. Most items lack most components."""
    person, item = np.nonzero(model.answered & (not model.shares_forms))
    design, (n_people, n_items) = model.design, model.responses.shape
    rows, own = design[model.form[person], item], model.person_design[model.form[person], item]
    common = np.zeros(design.shape[1:])
    common[item] = rows
    common *= (rows == common[item]).all(axis=0)
    values = np.column_stack([np.ones(len(item)), rows - common[item], own])
    effects = np.broadcast_to(n_items + np.arange(rows.shape[1]), rows.shape)
    persons = n_items + rows.shape[1] + np.arange(n_people * own.shape[1]).reshape(n_people, -1)
    columns = np.column_stack([item, effects, persons[person]])
    # Rows of one length in a run spare the processor its wrong guesses at where each ends.
    order = np.argsort((values != 0).sum(axis=1), kind="stable")
    values, columns = (values * model.against[person, item, None])[order], columns[order]
    used = values != 0
    return {
        "common_design": common,
        "n_responses": len(item),
        "n_entries": int(used.sum()),
        "entry": values[used],
        "entry_column": columns[used] + 1,
        "first_entry": np.append(0, used.sum(axis=1).cumsum()) + 1,
    }


def run_chain(model: Model, approximation: Approximation, sampler: Sampler, chain: int) -> Draws:
    rng = np.random.default_rng([sampler.seed, chain])
    sets = person_sets(model, approximation, model.shares_forms)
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
    persons = person_parameters(model, sets, effect_draws(model, output), root, residuals)
    return chain_draws(model, output, chain, root, persons)


def person_parameters(
    model: Model, sets: list[PersonSet], effects: Floats, root: Floats, residuals: NDArray[Any]
) -> NDArray[Any]:
    """Undo the program's change of variables, and its sorting of people by set."""
    persons = np.empty(residuals.shape, dtype=residuals.dtype)
    first = 0
    for one in sets:
        centre, shrink = conditional_normal(model, one, effects, root)
        z = centre + residuals[:, first : first + len(one.people)] @ shrink
        predicted = model.measures[one.people] @ model.slopes(effects).mT
        persons[:, one.people] = z @ root.mT + predicted
        first += len(one.people)
    return persons
