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
from pyirt_bridge.learning.model.numerics import BLOCK_VALUES, blocks
from pyirt_bridge.learning.sampling.draws import Draws
from pyirt_bridge.learning.sampling.quadratic import Columns, Normal

_TASK_VALUES = 25_000_000  # logits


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
        at_centre = alone[item] + (added * spread).sum()
        constant = at_centre - centre @ (added_linear - added @ centre / 2)
        found.append(constant + evidence - without.log_evidence(residual_sd))
    return np.column_stack(found)
