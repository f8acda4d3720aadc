"""How well a model predicts each item's responses from the other items.

An item's responses say so much about its residual that importance sampling cannot undo them. So the
effects, the residuals and their SD are integrated out, with the likelihood taken as normal.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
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


def item_criteria(model: Model, draws: Draws) -> pd.DataFrame:
    """loo's pointwise columns for each answered item. WAIC would only approximate the same."""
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
    }
    [(elpd, within)] = run([Task(_integrated, arguments)], label="Leaving items out")
    return pd.DataFrame(
        {"elpd_waic": elpd, "p_waic": within - elpd, "waic": -2 * elpd}
        | {"elpd_loo": elpd, "mcse_elpd_loo": np.nan, "p_loo": within - elpd, "looic": -2 * elpd}
        | {"pareto_k": np.nan, "high_pareto_k": False, "r_eff": np.nan, "integration_error": np.nan}
    )


def _totals(model: Model, effects: Floats, persons: NDArray[Any]) -> Floats:
    """Over the draws: the odds against each response, its chance, and that chance squared."""
    totals, against = np.zeros((3, *model.responses.shape)), model.against
    for block in blocks(len(effects), BLOCK_VALUES // against.size):
        odds = np.exp(against * model.logits(effects[block], persons[block]))
        chance = 1 / (1 + odds)
        totals += [odds.sum(axis=0), chance.sum(axis=0), (chance**2).sum(axis=0)]
    return totals


def _integrated(model: Model, means: Floats, effects: Floats, root: Floats) -> Floats:
    """Each item's log predictive density: from the other items, and from all."""
    odds, chance, square = means
    answered, against, columns = model.answered, model.against, Columns.of(model)
    misfit, weights = -against * (1 - chance), answered * (chance - square)
    centre, spread = effects.mean(axis=0), np.atleast_2d(np.cov(effects.T))
    covariance, follow, information = columns.information(weights, root)
    linear = columns.total(misfit) + information @ centre
    found = []
    for j in np.flatnonzero(answered.any(axis=0)).tolist():
        # What this item adds, once a person's other responses have spoken about that person.
        own, seen = columns.own[:, j, None], answered[:, j]
        free = 1 - weights[:, j] * (own @ covariance @ own.mT)[:, 0, 0]
        rows = columns.of_item(j) - (own @ follow)[:, 0]
        added = (rows.T * weights[:, j] / free) @ rows
        added_linear = (misfit[:, j] / free) @ rows + added @ centre
        # Each response given all others is importance sampling's harmonic mean.
        at_centre = -np.log1p(odds[seen, j]).sum() + (added * spread).sum()
        direction = columns.of_item(j)[seen].mean(axis=0)
        moved = log_sum_exp(np.outer([-1, 1], effects @ direction)) - np.log(len(effects))
        item = _Item(
            constant=at_centre - centre @ (added_linear - added @ centre / 2),
            linear=added_linear,
            information=added,
            direction=direction,
            against=against[seen, j],
            log_odds=np.log(odds[seen, j]) - moved[(against[seen, j] > 0).astype(int)],
        )
        left_out = item.predicted(model, linear - added_linear, information - added)
        found.append([left_out, item.predicted(model, linear, information)])
    return np.array(found).T


@dataclass(frozen=True)
class _Item:
    """Its log-likelihood at the effects x is about constant + linear'x - x' information x / 2."""

    constant: float
    linear: Floats
    information: Floats
    direction: Floats  # from the effects to its easiness
    against: Floats
    log_odds: Floats  # against each response, at an easiness of zero

    def predicted(self, model: Model, linear: Floats, information: Floats) -> float:
        """The log of its mean likelihood, under the posterior from another such quadratic."""
        before = Normal.of(linear, information, model.prior_sd)
        sds, log_weights = before.residual_sds(model.prior_residual_scale)
        if min((self.against > 0).sum(), (self.against < 0).sum()) < _FEW:
            given_sd = self._by_quadrature(*before.along(self.direction, sds))
        else:
            after = Normal.of(linear + self.linear, information + self.information, model.prior_sd)
            given_sd = self.constant + after.log_evidence(sds) - before.log_evidence(sds)
        return float(log_sum_exp(given_sd + log_weights))

    def _by_quadrature(self, mean: Floats, variance: Floats) -> Floats:
        """Over its easiness alone."""
        nodes = mean[:, None] + np.sqrt(variance)[:, None] * _SHIFTS
        grid = np.linspace(nodes.min(), nodes.max(), 4000)
        log_lik = [-softplus(self.log_odds + self.against * value).sum() for value in grid]
        log_weight = -(_SHIFTS**2) / 2 - log_sum_exp(-(_SHIFTS**2) / 2)
        return log_sum_exp(np.interp(nodes, grid, log_lik) + log_weight)
