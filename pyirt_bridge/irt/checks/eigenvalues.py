"""Whether one factor is enough: the eigenvalues of the items' correlations, against those that
the fitted one-factor model gives by chance (after Drasgow and Lissak, 1983).

Communalities stand on the diagonal: with ones there, a weak item's noise would hide a factor.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.memory import TooLargeError
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.checks.m2 import choose_statistic
from pyirt_bridge.irt.checks.moments import Moments
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.model.controls import Controls
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.model.structure import Structure

_DRAWS = 1000
_LEVEL = 0.05
_NOTABLE = 0.05  # an eigenvalue's excess, as a share of the first
_FEWEST_ITEMS = 4


def one_free_factor(model: Model) -> Model:
    """One factor, on which each item has its own slope: unequal slopes are no second factor.

    Priors and estimated asymptotes go, since the draws take every parameter to fit freely.
    """
    sample, structure = model.sample, model.structure
    types = tuple(one.with_own_slope().name if one.ordinal else "2PL" for one in sample.types)
    plain = model.n_factors == 1 and not (structure.statements or structure.covariances)
    if plain and types == sample.item_types and not model.priors:
        return model
    controls = model.controls if plain else Controls(fast=model.controls.fast)
    alone = replace(
        model, structure=Structure(guessing=structure.guessing), controls=controls, priors={}
    )
    return alone.on(replace(sample, item_types=types))


def eigenvalue_tables(fit: Solution) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For a one-factor fit of one group: the eigenvalues, and a row with the verdict."""
    sample = fit.model.sample
    values, ratio, reason = _eigenvalues(fit)
    table = pd.DataFrame(values.T, columns=["eigenvalue", "expected", "limit"])
    table.insert(0, "group", labelled(sample.groups, [0] * len(table)))
    table.insert(1, "number", table.index + 1)
    observed, expected, limit = values
    beyond = (observed > limit)[1:]
    further = int(np.cumprod(beyond & (observed - expected > _NOTABLE * observed[0])[1:]).sum())
    verdict = "several" if further else "essentially one" if beyond[0] else "one"
    summary = {
        "group": table["group"][:1],
        "n": sample.sizes,
        "first_eigenvalue": observed[0],
        "second_eigenvalue": observed[1],
        "second_limit": limit[1],
        "ratio": ratio,
        "n_factors": np.nan if reason else 1.0 + further,
        "verdict": "unknown" if reason else verdict,
        "reason": reason,
    }
    return table, pd.DataFrame(summary)


def _eigenvalues(fit: Solution) -> tuple[Floats, float, str]:
    """The observed ones, and the model's mean and upper limit; the ratio of the first two with
    ones on the diagonal; or why there are none."""
    model = fit.model
    nothing = np.full((3, len(model.sample.items)), np.nan)
    if len(model.sample.items) < _FEWEST_ITEMS:
        return nothing, np.nan, f"Fewer than {_FEWEST_ITEMS} items cannot show a second factor."
    if not fit.converged:
        return nothing, np.nan, fit.problems()[0]
    try:
        # Without the categories' shares, the thresholds would seem to absorb the pairs' noise.
        statistic, reason = choose_statistic(model, "C2")
        if reason:
            return nothing, np.nan, reason
        moments = Moments(fit.grid(0), statistic, fit.parameters.n_parameters)
        if moments.is_routed:
            return (
                nothing,
                np.nan,
                "Who answers an item depends on the other answers, as under routing.",
            )
        chance = moments.chance_residuals(_DRAWS, np.random.default_rng(0))
    except (TooLargeError, np.linalg.LinAlgError) as error:
        return nothing, np.nan, f"The model's own eigenvalues could not be found. {error}"
    residuals = np.vstack([moments.residuals, chance])[:, moments.pairs] / moments.pair_sds
    # A pair that too few people answered keeps the model's correlation.
    matrices = np.tile(moments.implied_correlations(), (len(residuals), 1, 1))
    matrices[:, moments.second, moments.first] += residuals
    observed, *drawn = np.linalg.eigvalsh(matrices, "L")[:, ::-1]
    *_, second, first = np.linalg.eigvalsh(np.where(np.eye(len(observed)), 1, matrices[0]), "L")
    values = np.array([observed, np.mean(drawn, 0), np.quantile(drawn, 1 - _LEVEL, 0)])
    return values, first / second, ""
