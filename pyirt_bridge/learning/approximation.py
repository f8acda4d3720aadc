"""A rough normal posterior, found in a fraction of a second, that tells Stan where to look.

It sets the sampler's coordinates and starting points. No reported number depends on how good it
is: a poor one only makes sampling slow.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.storage import stored
from pyirt_bridge.learning.model import Model, logistic

_SET_SIZE = 130
_MAX_ROUNDS = 60
_SETTLED = 0.003  # logits
_LARGEST_STEP = 1.0  # logits


@dataclass(frozen=True)
class Approximation:
    effect_centre: Floats  # the effects, then the slopes on each measure
    effect_root: Floats  # a square root of their covariance
    sd: Floats  # of ability, then of each random weight
    sd_error: Floats
    persons: Floats  # people x person parameters
    logits: Floats  # people x items
    residuals: Floats  # response - P(correct); zero where unanswered
    information: Floats  # P(correct) * P(wrong); likewise


def approximate(model: Model) -> Approximation:
    """Alternate a Newton step on effects and people together with an update of the SDs."""
    answered, correct = model.answered, model.correct
    own = model.person_design[model.form]  # people x items x person parameters
    shared = _shared_design(model, own)
    flat = shared.reshape(-1, shared.shape[2])
    column_size = np.sqrt((own**2).sum(axis=(0, 1), where=answered[..., None]) / answered.sum())
    sd = 0.3 / np.maximum(column_size, 1e-3)
    sd[0] = model.ability_sd or 1.0
    effects, persons = np.zeros(flat.shape[1]), np.zeros((len(own), own.shape[2]))
    logits, spread = np.zeros(answered.shape), np.zeros(answered.shape)

    for _ in range(_MAX_ROUNDS):
        # Averaging the logistic curve over a person's uncertainty flattens it by this factor.
        flatten = 1 / np.sqrt(1 + np.pi * spread / 8)
        p = logistic(flatten * logits)
        residuals, information = answered * (correct - p), answered * flatten * p * (1 - p)
        weighted = (own * information[..., None]).mT
        covariance = np.linalg.inv(weighted @ own + np.diag(sd**-2.0))
        cross = weighted @ shared
        person_step = covariance @ (own.mT @ residuals[..., None] - (persons / sd**2)[..., None])
        follow = covariance @ cross  # how each person's parameters give way to the effects
        precision = (
            flat.T @ (flat * information.reshape(-1, 1))
            - np.tensordot(cross, follow, axes=([0, 1], [0, 1]))
            + np.diag(model.prior_sd**-2.0)
        )
        score = flat.T @ residuals.ravel() - effects / model.prior_sd**2
        step = np.linalg.solve(precision, score - np.tensordot(person_step[..., 0], cross, 2))
        person_step = person_step[..., 0] - follow @ step
        change = shared @ step + (own @ person_step[..., None])[..., 0]
        size = float(np.sqrt((change**2).mean(where=answered)))
        damping = _LARGEST_STEP / max(size, _LARGEST_STEP)
        effects, persons = effects + damping * step, persons + damping * person_step
        logits = logits + damping * change
        spread = ((own @ covariance) * own).sum(axis=2)
        sd, sd_error = _update_sds(sd, persons, covariance, model)
        if size < _SETTLED:
            break

    root = np.linalg.inv(np.linalg.cholesky(precision)).T
    return Approximation(effects, root, sd, sd_error, persons, logits, residuals, information)


def coordinates(model: Model, approximation: Approximation) -> dict[str, Any]:
    """The data that both Stan programs share: priors, and the sampler's coordinates."""
    return {
        "P": model.n_effects,
        "J": model.responses.shape[1],
        "F": len(model.design),
        "design": model.design,
        "fixed_ability_sd": model.ability_sd or 0.0,
        "prior_sd": model.prior_sd,
        "prior_sd_scale": model.prior_sd_scale,
        "effect_centre": approximation.effect_centre,
        "effect_root": approximation.effect_root,
        "scale_unit": approximation.sd_error[_estimated_sds(model)],
    }


def starting_point(
    model: Model, approximation: Approximation, rng: np.random.Generator
) -> dict[str, Any]:
    """A start drawn from twice the posterior's width, so that R-hat can see chains disagree."""
    centre = (approximation.sd / approximation.sd_error)[_estimated_sds(model)]
    return {
        "effect_raw": rng.normal(0, 2, len(approximation.effect_centre)),
        "scale_raw": np.abs(rng.normal(centre, 2)),
    }


def _estimated_sds(model: Model) -> list[int]:
    """In the programs' order: those of the random weights, then ability's if it is free."""
    return [*range(1, len(model.random) + 1), *([] if model.ability_sd else [0])]


def _shared_design(model: Model, own: Floats) -> Floats:
    """People x items x (effects, then each measure's slope for each person parameter)."""
    slopes = [own * measure[:, None, None] for measure in model.predictors.T[1:]]
    return np.concatenate([model.design[model.form], *slopes], axis=2)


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


@stored
class PersonSet:
    """People with one form, whose responses carry about the same information."""

    people: Ints
    form: int
    information: Floats  # of each item, averaged over them
    working_score: Floats  # people x person parameters


def person_sets(model: Model, approximation: Approximation) -> list[PersonSet]:
    """Split each form's people, by ability, into sets.

    Within a set, the log-likelihood of a person's parameters b, at item easinesses e, is taken as
    working_score'b - b'Z' diag(information) (e + Zb/2), with Z the form's person design.
    """
    sets = []
    level = approximation.logits.mean(axis=1)
    for form, person_design in enumerate(model.person_design):
        members = np.flatnonzero(model.form == form)
        members = members[np.argsort(level[members], kind="stable")]
        for people in np.array_split(members, -(-len(members) // _SET_SIZE)):
            information = approximation.information[people].mean(axis=0)
            own_logits = approximation.logits[people]
            working = approximation.residuals[people] + information * own_logits
            sets.append(
                PersonSet(
                    people=people,
                    form=form,
                    information=information,
                    working_score=working @ person_design,
                )
            )
    return sets
