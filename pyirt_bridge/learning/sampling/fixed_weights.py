"""One chain of `stan/fixed_weights.stan`, with each person's ability drawn afterwards."""

from typing import Any

import numpy as np

from pyirt_bridge.core.errors import StanError, option
from pyirt_bridge.engines.stan import Sampler, Variables, sample_chain
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.numerics import BLOCK_VALUES, blocks
from pyirt_bridge.learning.sampling.ability_grid import (
    Cells,
    Grid,
    draw_nodes,
    integrate,
    log_joint,
)
from pyirt_bridge.learning.sampling.approximation import Approximation, shared_data, starting_point
from pyirt_bridge.learning.sampling.draws import Draws, chain_draws, effect_draws

PROGRAM = "fixed_weights"
_MOST_NODES = 1000  # a grid this large is not refined further
_TOLERATED_ERROR = 0.01  # in the log-likelihood of the whole sample, at any draw


def covers(model: Model) -> bool:
    return model.is_fixed and model.shares_forms and model.has_only(None, "component", "item")


def stan_data(model: Model, approximation: Approximation, grid: Grid) -> dict[str, Any]:
    cells = Cells.of(model)
    totals = np.zeros(model.design.shape[:2])
    np.add.at(totals, model.form, model.correct)
    return shared_data(model, approximation) | {
        "F": model.n_forms,
        "design": model.design,
        "item_total": totals.sum(axis=0),
        "design_total": np.tensordot(totals, model.design, 2),
        "C": len(cells.score),
        "first_cell": cells.first_cell + 1,
        "answered": cells.answered,
        "score": cells.score,
        "n_people": cells.n_people,
        "Q": len(grid.nodes),
        "node": grid.nodes,
    }


def run_chain(model: Model, approximation: Approximation, sampler: Sampler, chain: int) -> Draws:
    """Sample, and again on a finer grid if one shows that the integrals were not accurate."""
    rng = np.random.default_rng([sampler.seed, chain])
    grid = Grid.fitting(model, approximation)
    while True:
        data = stan_data(model, approximation, grid)
        start = starting_point(model, approximation, rng)
        output = sample_chain(PROGRAM, data, start, sampler, chain)
        draws, error = _with_abilities(model, grid, output, chain, rng)
        if error < _TOLERATED_ERROR:
            return draws
        if len(grid.nodes) > _MOST_NODES:
            break
        grid = grid.refined()
    raise StanError(
        f"The ability SD reaches {draws.sds.max():.0f}, too far to integrate over: these responses "
        f"hardly limit it. Fix it with {option('ability_sd')}, or lower the sd_scale of "
        f"{option('priors')}."
    )


def _with_abilities(
    model: Model, grid: Grid, output: Variables, chain: int, rng: np.random.Generator
) -> tuple[Draws, float]:
    """The draws, and the largest error of the sampler's grid against the finer one used here."""
    effects = effect_draws(model, output)
    sd = np.abs(output["scale"][:, 0]) if model.ability_sd is None else model.ability_sd
    sds = np.full(len(effects), sd, dtype=float)
    cells, fine = Cells.of(model), grid.refined()
    abilities = np.empty((len(effects), len(model.form), 1), dtype=np.float32)
    size = max(len(fine.nodes) * (len(cells.score) + model.responses.shape[1]), len(model.form))
    error = 0.0
    for block in blocks(len(effects), BLOCK_VALUES // size):
        joint = log_joint(model, cells, fine.nodes, effects[block], sds[block])
        gap = integrate(joint, fine.nodes) - integrate(joint[..., grid.within(fine)], grid.nodes)
        error = max(error, np.abs(gap @ cells.n_people).max())
        standardised = draw_nodes(joint, fine.nodes, cells.of_person, rng)
        abilities[block, :, 0] = sds[block, None] * standardised
    return chain_draws(model, output, chain, sds[:, None, None], abilities), error
