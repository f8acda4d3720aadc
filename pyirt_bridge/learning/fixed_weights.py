"""One chain of `stan/fixed_weights.stan`, with each person's ability drawn afterwards."""

from typing import Any

import numpy as np

from pyirt_bridge.core.errors import StanError
from pyirt_bridge.engines.stan import Sampler, Variables, sample_chain
from pyirt_bridge.learning.ability_grid import Cells, Grid, draw_nodes, integrate, log_joint
from pyirt_bridge.learning.approximation import (
    Approximation,
    approximate,
    coordinates,
    starting_point,
)
from pyirt_bridge.learning.draws import Draws, chain_draws
from pyirt_bridge.learning.model import BLOCK_VALUES, Model, blocks

PROGRAM = "fixed_weights"
_MOST_NODES = 1000  # a grid this large is not refined further
_TOLERATED_ERROR = 0.01  # in the log-likelihood of the whole sample, at any draw


def stan_data(model: Model, approximation: Approximation, grid: Grid) -> dict[str, Any]:
    cells = Cells.of(model)
    totals = np.zeros(model.design.shape[:2])
    np.add.at(totals, model.form, model.correct)
    return coordinates(model, approximation) | {
        "design_total": np.tensordot(totals, model.design, 2),
        "C": len(cells.score),
        "first_cell": cells.first_cell + 1,
        "answered": cells.answered,
        "score": cells.score,
        "n_people": cells.n_people,
        "Q": len(grid.nodes),
        "node": grid.nodes,
    }


def run_chain(model: Model, sampler: Sampler, chain: int) -> Draws:
    """Sample, and again on a finer grid if one shows that the integrals were not accurate."""
    rng = np.random.default_rng([sampler.seed, chain])
    approximation = approximate(model)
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
        "hardly limit it. Fix it with ability_sd=, or lower priors={'sd_scale': ...}."
    )


def _with_abilities(
    model: Model, grid: Grid, output: Variables, chain: int, rng: np.random.Generator
) -> tuple[Draws, float]:
    """The draws, and the largest error of the sampler's grid against the finer one used here."""
    effects = output["effect"].astype(float)
    sd = np.abs(output["scale"][:, 0]) if model.ability_sd is None else model.ability_sd
    sds = np.full(len(effects), sd, dtype=float)
    cells, fine = Cells.of(model), grid.refined()
    abilities = np.empty((len(effects), len(model.form), 1), dtype=np.float32)
    size = max(len(fine.nodes) * (len(cells.score) + model.design.shape[1]), len(model.form))
    error = 0.0
    for block in blocks(len(effects), BLOCK_VALUES // size):
        joint = log_joint(model, cells, fine.nodes, effects[block], sds[block])
        gap = integrate(joint, fine.nodes) - integrate(joint[..., grid.within(fine)], grid.nodes)
        error = max(error, np.abs(gap @ cells.n_people).max())
        standardised = draw_nodes(joint, fine.nodes, cells.of_person, rng)
        abilities[block, :, 0] = sds[block, None] * standardised
    return chain_draws(output, chain, sds[:, None, None], abilities), error
