"""A rough normal posterior, found in a fraction of a second, that tells Stan where to look.

It sets the sampler's coordinates and starting points. No reported number depends on how good it
is: a poor one only makes sampling slow.
"""

from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Floats, logistic
from pyirt_bridge.core.storage import stored
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.sampling.quadratic import Columns, Normal

_MAX_ROUNDS = 60
_SETTLED = 0.003  # logits
_LARGEST_STEP = 1.0  # logits


@stored
class Approximation:
    normal: Normal
    effects: Floats
    sd: Floats  # of ability, then of each random weight
    sd_error: Floats
    residual_sd: float
    residual_sd_error: float
    persons: Floats  # people x person parameters
    level: Floats  # each person's mean logit
    misfit: Floats  # people x items: response - P(correct); zero where unanswered
    information: Floats  # P(correct) * P(wrong); likewise


def approximate(model: Model) -> Approximation:
    """Alternate a Newton step on effects and people together with an update of the SDs."""
    answered, correct, columns = model.answered, model.correct, Columns.of(model)
    own = columns.own
    column_size = np.sqrt((own**2).sum(axis=(0, 1), where=answered[..., None]) / answered.sum())
    sd = 0.3 / np.maximum(column_size, 1e-3)
    sd[0] = model.ability_sd or 1.0
    effects = np.zeros(sum(model.sizes.values()))
    deviations = np.zeros((len(own), own.shape[2]))  # from what the measures predict
    logits, spread = np.zeros(answered.shape), np.zeros(answered.shape)

    def with_predicted(effects: Floats, deviations: Floats) -> Floats:
        return np.asarray(deviations + model.measures @ model.slopes(effects[None])[0].T)

    for _ in range(_MAX_ROUNDS):
        # Averaging the logistic curve over a person's uncertainty flattens it by this factor.
        flatten = 1 / np.sqrt(1 + np.pi * spread / 8)
        p = logistic(flatten * logits)
        misfit, information = answered * (correct - p), answered * flatten * p * (1 - p)
        covariance, follow, precision = columns.information(information, np.diag(sd))
        person_score = own.mT @ misfit[..., None] - (deviations / sd**2)[..., None]
        score = columns.total(misfit) - np.tensordot(person_score[..., 0], follow, 2)
        normal = Normal.of(score + precision @ effects, precision, model.prior_sd)
        residual_sd = _residual_sd(normal, model.prior_residual_scale)
        step = normal.mean(residual_sd[0]) - effects
        person_step = (covariance @ person_score)[..., 0] - follow @ step
        change = model.logits(step[None], with_predicted(step, person_step)[None])[0]
        size = float(np.sqrt((change**2).mean(where=answered)))
        damping = _LARGEST_STEP / max(size, _LARGEST_STEP)
        effects, deviations = effects + damping * step, deviations + damping * person_step
        logits = logits + damping * change
        spread = ((own @ covariance) * own).sum(axis=2)
        sd, sd_error = _update_sds(sd, deviations, covariance, model)
        if size < _SETTLED:
            break

    return Approximation(
        normal=normal,
        effects=effects,
        sd=sd,
        sd_error=sd_error,
        residual_sd=residual_sd[0],
        residual_sd_error=residual_sd[1],
        persons=with_predicted(effects, deviations),
        level=logits.mean(axis=1),
        misfit=misfit,
        information=information,
    )


def coordinates(model: Model, approximation: Approximation) -> dict[str, Any]:
    """The sampler's coordinates for the effects and item residuals, in every Stan program."""
    normal = approximation.normal
    return {
        "effect_centre": normal.centre,
        "effect_root": normal.root,
        "effect_follow": normal.follow,
        "item_rotation": normal.rotation.reshape(model.responses.shape[1], model.n_residuals),
        "item_score": normal.score,
        "item_information": normal.information,
    }


def shared_data(model: Model, approximation: Approximation) -> dict[str, Any]:
    """The sizes, priors and coordinates that the Stan programs have in common."""
    return coordinates(model, approximation) | {
        "N": len(model.form),
        "J": model.responses.shape[1],
        "P": sum(term.size for term in model.fixed_terms),
        "E": model.n_residuals,
        "K": model.n_random,
        "X": model.n_measures,
        "fixed_ability_sd": model.ability_sd or 0.0,
        "prior_sd": model.prior_sd,
        "prior_sd_scale": model.prior_sd_scale,
        "prior_residual_scale": model.prior_residual_scale,
        "prior_lkj": model.prior_lkj,
        "scale_unit": approximation.sd_error[_estimated_sds(model)],
        "tau_unit": approximation.residual_sd_error,
    }


def starting_point(
    model: Model, approximation: Approximation, rng: np.random.Generator
) -> dict[str, Any]:
    """A start drawn from twice the posterior's width, so that R-hat can see chains disagree."""
    centre = (approximation.sd / approximation.sd_error)[_estimated_sds(model)]
    tau = approximation.residual_sd / approximation.residual_sd_error
    return {
        "effect_raw": rng.normal(0, 2, len(model.prior_sd)),
        "scale_raw": np.abs(rng.normal(centre, 2)),
        "item_raw": rng.normal(0, 2, model.n_residuals),
        "tau_raw": np.abs(rng.normal(tau, 2, min(model.n_residuals, 1))),
    }


def _estimated_sds(model: Model) -> list[int]:
    """In the programs' order: those of the random weights, then ability's if it is free."""
    return [*range(1, model.n_random + 1), *([] if model.ability_sd else [0])]


def _residual_sd(normal: Normal, prior_scale: float) -> tuple[float, float]:
    """Its posterior mean and SD."""
    values, log_weights = normal.residual_sds(prior_scale)
    weights = np.exp(log_weights)
    mean = float(np.average(values, weights=weights))
    return mean, max(float(np.average((values - mean) ** 2, weights=weights)) ** 0.5, mean / 50)


def _update_sds(
    sd: Floats, persons: Floats, covariance: Floats, model: Model
) -> tuple[Floats, Floats]:
    """MacKay's fixed-point step, which nears the maximum far sooner than EM's, and its error."""
    reliability = np.maximum(1 - np.diagonal(covariance, axis1=1, axis2=2) / sd**2, 1e-9)
    variance_error = sd**2 * np.sqrt(2 / (reliability**2).sum(axis=0))
    variance = (persons**2).sum(axis=0) / reliability.sum(axis=0)
    # An SD whose maximum is at zero still has a posterior about as wide as its error.
    variance = np.clip(np.maximum(variance, variance_error / 2), sd**2 / 4, sd**2 * 4)
    updated = np.minimum(np.sqrt(variance), 2 * model.prior_sd_scale)
    if model.ability_sd is not None:
        updated[0] = model.ability_sd
    error = np.minimum(np.sqrt(updated**2 + variance_error) - updated, updated)
    return updated, error
