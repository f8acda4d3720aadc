"""A learning model as plain arrays: all that a worker needs, and none of the user's labels."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.core.storage import stored

UNANSWERED = -1
BLOCK_VALUES = 250_000
"""How many numbers to work on at once, so that they stay in the processor's cache."""


@stored
class Model:
    """logit P(correct) = design @ effects + person_design @ (ability, weight deviations)."""

    responses: NDArray[np.int8]  # people x items: 1, 0 or UNANSWERED
    form: Ints  # each person's position in `design`
    design: Floats  # forms x items x effects: -W, then V in a model with practice
    random: Ints  # the effects that vary by person
    predictors: Floats  # people x (a one, then the standardised external measures)
    ability_sd: float | None  # None when it is estimated
    prior_sd: Floats  # of the effects, then of the slopes on each measure
    prior_sd_scale: float
    prior_lkj: float

    @property
    def n_effects(self) -> int:
        return int(self.design.shape[2])

    @property
    def n_measures(self) -> int:
        return int(self.predictors.shape[1]) - 1

    @property
    def is_fixed(self) -> bool:
        """Whether ability, with one distribution for everyone, is the only person parameter."""
        return len(self.random) == 0 and self.n_measures == 0

    @property
    def answered(self) -> Bools:
        return np.not_equal(self.responses, UNANSWERED)

    @property
    def correct(self) -> Bools:
        return np.equal(self.responses, 1)

    @property
    def person_design(self) -> Floats:
        ones = np.ones((*self.design.shape[:2], 1))
        return np.concatenate([ones, self.design[:, :, self.random]], axis=2)

    def for_people(self, people: Ints | slice) -> "Model":
        """The same model for some of the people, with only the forms that they had."""
        forms, form = np.unique(self.form[people], return_inverse=True)
        return replace(
            self,
            responses=self.responses[people],
            predictors=self.predictors[people],
            design=self.design[forms],
            form=form,
        )

    def logits(self, effects: Floats, persons: Floats) -> Floats:
        """Draws x people x items, from draws x effects and draws x people x person parameters."""
        logits = np.empty((*persons.shape[:2], self.responses.shape[1]))
        for form, person_design in enumerate(self.person_design):
            people = slice(None) if len(self.design) == 1 else self.form == form
            easiness = effects[:, : self.n_effects] @ self.design[form].T
            logits[:, people] = persons[:, people] @ person_design.T + easiness[:, None]
        return logits

    def log_lik(self, effects: Floats, persons: Floats) -> Floats:
        """Draws x observed responses, person by person."""
        against = np.where(self.correct, -1.0, 1.0)[self.answered]
        logits = self.logits(effects, persons).reshape(len(effects), -1)
        return -softplus(against * logits.compress(self.answered.ravel(), axis=1))


def softplus(x: Floats) -> Floats:
    """log(1 + exp(x)) without overflow; several times faster than `np.logaddexp`."""
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))


def logistic(x: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * x))


def log_sum_exp(x: Floats) -> Floats:
    """Over the last axis."""
    top = x.max(axis=-1)
    return np.asarray(top + np.log(np.exp(x - top[..., None]).sum(axis=-1)))


def blocks(n: int, size: int) -> list[slice]:
    """Consecutive slices of `range(n)`, each of `size` or (the last) fewer, and at least one."""
    size = max(size, 1)
    return [slice(start, min(start + size, n)) for start in range(0, n, size)]
