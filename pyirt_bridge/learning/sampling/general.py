"""One chain of `stan/general.stan`, which fits any model that no faster program covers."""

from typing import Any

import numpy as np

from pyirt_bridge.engines.stan import Sampler, sample_chain
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.sampling.approximation import Approximation, shared_data, starting_point
from pyirt_bridge.learning.sampling.draws import Draws, chain_draws

PROGRAM = "general"


def stan_data(model: Model, approximation: Approximation) -> dict[str, Any]:
    person, item = np.nonzero(model.answered)
    design = model.design
    return shared_data(model, approximation) | {
        "R": design.shape[0] * design.shape[1],
        "design": design.reshape(-1, design.shape[2]),
        "n_responses": len(person),
        "person": person + 1,
        "item": item + 1,
        "design_row": model.form[person] * design.shape[1] + item + 1,
        "correct": model.responses[person, item],
        "random": model.random + 1,
        "measures": model.measures.T,
        "keep_log_lik": 0,
    }


def run_chain(model: Model, approximation: Approximation, sampler: Sampler, chain: int) -> Draws:
    start = starting_point(model, approximation, np.random.default_rng([sampler.seed, chain]))
    start["sigma"] = approximation.sd[1:]
    output = sample_chain(PROGRAM, stan_data(model, approximation), start, sampler, chain)
    n_draws, size = len(output["effect"]), model.n_random + 1
    root = np.zeros((n_draws, size, size))
    root[:, 0, 0] = model.ability_sd or output["free_ability_sd"][:, 0]
    if size > 1:
        root[:, 1:, 1:] = output["sigma"][..., None] * output["L"].reshape(n_draws, size - 1, -1).mT
    return chain_draws(model, output, chain, root, output["own"].reshape(n_draws, -1, size))
