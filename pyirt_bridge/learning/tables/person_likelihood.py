"""Each person's log-likelihood, with that person's own parameters integrated out."""

from dataclasses import replace

import numpy as np
lazy from scipy.special import ndtri
lazy from scipy.stats import qmc

from pyirt_bridge.core.arrays import Floats, logistic
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.numerics import BLOCK_VALUES, blocks, log_sum_exp, softplus
from pyirt_bridge.learning.sampling.ability_grid import Cells, Grid, integrate, log_joint
from pyirt_bridge.learning.sampling.approximation import approximate
from pyirt_bridge.learning.sampling.draws import Draws
from pyirt_bridge.learning.sampling.person_sets import PersonSet, conditional_normal, person_sets

_NODE_COUNTS = (64, 128, 256, 512, 1024, 2048)
_TARGET_VARIANCE = 5e-4  # of a person's log-likelihood at one draw
_PILOT_DRAWS = 40
_WIDE_SHARE, _WIDE_SCALE = 0.25, 2.0


def person_log_lik(model: Model, draws: Draws, seed: int) -> tuple[Floats, Floats]:
    """Draws x people, and for each person how far integration error can move the elpd."""
    approximation = approximate(model)
    sets = person_sets(model, approximation, by_form=True)
    grid = Grid.fitting(model, approximation, widest=draws.sds[:, 0].max())
    tasks = []
    for number, one in enumerate(sets):
        shared = {
            "model": model.for_people(one.people),
            "effects": draws.effects,
            "root": draws.root,
        }
        alone = replace(one, people=np.arange(len(one.people)))
        tasks.append(
            Task(_by_quadrature, shared | {"grid": grid})
            if model.is_fixed
            else Task(_by_sampling, shared | {"one": alone, "seed": (seed, number)})
        )
    values, errors = zip(*run(tasks, label="Integrating people out"), strict=True)
    order = np.argsort(np.concatenate([one.people for one in sets]))
    return np.hstack(values)[:, order], np.concatenate(errors)[order]


def _by_quadrature(
    model: Model, effects: Floats, root: Floats, grid: Grid
) -> tuple[Floats, Floats]:
    cells, fine = Cells.of(model), grid.refined()
    values, coarse = np.empty((2, len(effects), len(cells.score)))
    for block in blocks(
        len(effects), BLOCK_VALUES // (len(fine.nodes) * sum(cells.answered.shape))
    ):
        joint = log_joint(model, cells, fine.nodes, effects[block], root[block, 0, 0])
        values[block] = integrate(joint, fine.nodes)
        coarse[block] = integrate(joint[..., grid.within(fine)], grid.nodes)
    easiness = model.easiness(effects)[:, 0] @ model.correct.T
    error = np.abs(values - coarse).mean(axis=0)
    return values[:, cells.of_person] + easiness, error[cells.of_person]


def _by_sampling(
    model: Model, effects: Floats, root: Floats, one: PersonSet, seed: tuple[int, int]
) -> tuple[Floats, Floats]:
    """Importance sampling, twice over, with as many nodes as make the two runs agree.

    Every draw gets new nodes, so their error is noise, which lowers the elpd by about its variance.
    """
    rng = np.random.default_rng(seed)
    points = qmc.Sobol(root.shape[1], seed=rng).random(_NODE_COUNTS[-1] // 4)

    def estimate(chosen: slice, n_nodes: int) -> tuple[Floats, Floats]:
        own_effects, own_root = effects[chosen], root[chosen]
        runs = np.empty((2, len(own_root), len(one.people)))
        size = max(len(one.people), 32) * n_nodes
        for block in blocks(len(own_root), BLOCK_VALUES // size):
            nodes = _nodes(points[: n_nodes // 4], len(own_root[block]), rng)
            runs[:, block] = _importance(model, one, own_effects[block], own_root[block], nodes)
        return np.logaddexp(*runs) - np.log(2), ((runs[0] - runs[1]) ** 2).mean(axis=0) / 4

    pilot = slice(None, None, max(len(effects) // _PILOT_DRAWS, 1))
    enough = (n for n in _NODE_COUNTS if estimate(pilot, n)[1].mean() < _TARGET_VARIANCE)
    return estimate(slice(None), next(enough, _NODE_COUNTS[-1]))


def _nodes(points: Floats, n_draws: int, rng: np.random.Generator) -> Floats:
    """Draws x nodes x dimensions: two independent runs of mirrored normal points, some widened."""
    shifted = (points + rng.random((n_draws, 2, 1, points.shape[1]))) % 1
    nodes = ndtri(np.clip(shifted, 1e-12, 1 - 1e-12))
    nodes[:, :, : int(len(points) * _WIDE_SHARE)] *= _WIDE_SCALE
    return np.concatenate([nodes, -nodes], axis=2).reshape(n_draws, -1, points.shape[1])


def _importance(
    model: Model, one: PersonSet, effects: Floats, root: Floats, nodes: Floats
) -> Floats:
    """Two runs x draws x people."""
    centre, shrink = conditional_normal(model, one, effects, root)
    loading = model.person_design[0] @ root
    logits = model.logits(effects, centre @ root.mT)
    at_centre = (model.correct * logits - model.answered * softplus(logits)).sum(axis=2)
    at_centre += np.linalg.slogdet(shrink)[1][:, None] - (centre**2).sum(axis=2) / 2

    steps, length = nodes @ shrink, (nodes**2).sum(axis=2)
    # The standard normal's density over that of the mixture from which the nodes came.
    wide = length * (1 - _WIDE_SCALE**-2) / 2 - nodes.shape[2] * np.log(_WIDE_SCALE)
    log_weight = -np.logaddexp(np.log(1 - _WIDE_SHARE), np.log(_WIDE_SHARE) + wide)
    terms = (model.correct @ loading - centre) @ steps.mT
    terms += (log_weight + (length - (steps**2).sum(axis=2)) / 2)[:, None]
    terms -= _log_normaliser(model.answered * logistic(logits), loading @ steps.mT)
    runs = log_sum_exp(terms.reshape(*terms.shape[:2], 2, -1))
    runs -= log_sum_exp(log_weight.reshape(len(nodes), 1, 2, -1))
    return np.asarray(np.moveaxis(runs + at_centre[..., None], 2, 0))


def _log_normaliser(p: Floats, shift: Floats) -> Floats:
    """Draws x people x nodes: the sum over items of log(1 - p + p * exp(shift)).

    Multiplied out, four items' product is one matrix product over their 16 response patterns,
    which is far quicker than a logarithm for every person, item and node.
    """
    factor = np.exp(np.clip(shift, -40, 40))
    total = np.zeros((*p.shape[:2], shift.shape[2]))
    for stretch in blocks(p.shape[2], 16):  # short enough not to overflow
        product = np.ones_like(total)
        for four in blocks(stretch.stop - stretch.start, 4):
            chance, gain = np.ones_like(p[..., :1]), np.ones_like(factor[:, :1])
            for j in range(stretch.start + four.start, stretch.start + four.stop):
                chance = np.concatenate([chance * (1 - p[..., [j]]), chance * p[..., [j]]], axis=2)
                gain = np.concatenate([gain, gain * factor[:, [j]]], axis=1)
            product *= chance @ gain
        total += np.log(product)
    return total
