"""Each item's log-likelihood given the other items, for leaving out an item.

An item's responses say so much about its residual that importance sampling cannot undo them. So
all but the residual SD is integrated out, with the likelihood of the effects taken as normal, and
only that SD is left for loo to reweight.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.numerics import BLOCK_VALUES, blocks, log_sum_exp, softplus
from pyirt_bridge.learning.sampling.draws import Draws
from pyirt_bridge.learning.sampling.quadratic import Columns, Normal

_TASK_VALUES = 25_000_000  # logits
_FEW = 10  # right or wrong answers, below which an item's likelihood is far from normal
_SHIFTS = np.linspace(-6, 6, 241)  # in SDs


def item_log_lik(model: Model, draws: Draws) -> Floats:
    """Draws x the items that someone answered."""
    n_draws = len(draws.chain)
    tasks = [
        Task(_totals, {"model": model, "effects": draws.effects[i], "persons": draws.persons[i]})
        for i in blocks(n_draws, _TASK_VALUES // model.responses.size)
    ]
    arguments = {
        "model": model,
        "means": np.sum(run(tasks, label="Leaving items out"), axis=0) / n_draws,
        "effects": draws.effects,
        "root": np.linalg.cholesky(draws.covariance.mean(axis=0)),
        "residual_sd": draws.residual_sd,
    }
    return run([Task(_integrated, arguments)], label="Leaving items out")[0]


def _totals(model: Model, effects: Floats, persons: NDArray[Any]) -> Floats:
    """Over the draws: the odds against each response, its chance, and that chance squared."""
    totals, against = np.zeros((3, *model.responses.shape)), model.against
    for block in blocks(len(effects), BLOCK_VALUES // against.size):
        odds = np.exp(against * model.logits(effects[block], persons[block]))
        chance = 1 / (1 + odds)
        totals += [odds.sum(axis=0), chance.sum(axis=0), (chance**2).sum(axis=0)]
    return totals


def _integrated(
    model: Model, means: Floats, effects: Floats, root: Floats, residual_sd: Floats
) -> Floats:
    odds, chance, square = means
    answered, columns = model.answered, Columns.of(model)
    misfit, weights = -model.against * (1 - chance), answered * (chance - square)
    # Each response given all others, which is importance sampling's harmonic mean.
    alone = -np.log1p(odds).sum(axis=0, where=answered)

    centre, spread = effects.mean(axis=0), np.atleast_2d(np.cov(effects.T))
    covariance, follow, information = columns.information(weights, root)
    linear = columns.total(misfit) + information @ centre
    evidence = Normal.of(linear, information, model.prior_sd).log_evidence(residual_sd)
    found = []
    for item in np.flatnonzero(answered.any(axis=0)).tolist():
        # What this item adds, once a person's other responses have spoken about that person.
        own = columns.own[:, item, None]
        free = 1 - weights[:, item] * (own @ covariance @ own.mT)[:, 0, 0]
        rows = columns.of_item(item) - (own @ follow)[:, 0]
        added = (rows.T * weights[:, item] / free) @ rows
        added_linear = (misfit[:, item] / free) @ rows + added @ centre
        without = Normal.of(linear - added_linear, information - added, model.prior_sd)
        own_against = model.against[seen := answered[:, item], item]
        if min((own_against > 0).sum(), (own_against < 0).sum()) < _FEW:
            direction = columns.of_item(item)[seen].mean(axis=0)
            prior = without.along(direction, residual_sd)
            found.append(_by_quadrature(own_against, odds[seen, item], effects @ direction, *prior))
            continue
        at_centre = alone[item] + (added * spread).sum()
        constant = at_centre - centre @ (added_linear - added @ centre / 2)
        found.append(constant + evidence - without.log_evidence(residual_sd))
    return np.column_stack(found)


def _by_quadrature(
    against: Floats, odds: Floats, easiness: Floats, mean: Floats, variance: Floats
) -> Floats:
    """Over one item's easiness, whose draws are given, from what the other items predict of it."""
    moved = log_sum_exp(np.outer([-1, 1], easiness)) - np.log(len(easiness))
    log_odds = np.log(odds) - moved[(against > 0).astype(int)]  # at an easiness of zero
    nodes = mean[:, None] + np.sqrt(variance)[:, None] * _SHIFTS
    grid = np.linspace(nodes.min(), nodes.max(), 2000)
    log_lik = [-softplus(log_odds + against * value).sum() for value in grid]
    log_weight = -(_SHIFTS**2) / 2
    return np.asarray(
        log_sum_exp(np.interp(nodes, grid, log_lik) + log_weight) - log_sum_exp(log_weight)
    )
