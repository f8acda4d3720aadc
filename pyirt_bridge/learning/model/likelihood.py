"""A learning model as plain arrays: all that a worker needs, and none of the user's labels."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.core.storage import stored
from pyirt_bridge.learning.model.numerics import softplus
from pyirt_bridge.learning.model.terms import SLOPE, Predictor, places

UNANSWERED = -1
_FEW_FORMS, _PEOPLE_A_FORM = 4, 20


@stored
class Model(Predictor):
    responses: NDArray[np.int8]  # people x items: 1, 0 or UNANSWERED
    measures: Floats  # people x standardised external measures
    ability_sd: float | None  # None when it is estimated
    prior_slope_sd: Floats  # of each person parameter's slope on a measure
    prior_sd_scale: float
    prior_lkj: float

    @property
    def sizes(self) -> dict[str, int]:
        """The fixed terms, the slopes on the measures, and last the item residuals."""
        slopes = {SLOPE: self.n_measures * (self.n_random + 1)}
        return {term.name: term.size for term in self.fixed_terms} | slopes | super().sizes

    @property
    def prior_sd(self) -> Floats:
        """Of the fixed terms' effects, then of the slopes."""
        slopes = np.tile(self.prior_slope_sd, self.n_measures)
        return np.concatenate([*(term.prior_sd for term in self.fixed_terms), slopes])

    @property
    def random(self) -> Ints:
        """The columns of `design` whose weights vary by person."""
        place = places(self.sizes)
        return np.concatenate([place[term.name].start + term.random for term in self.terms])

    @property
    def n_residuals(self) -> int:
        return sum(term.size for term in self.terms if term.by == "item")

    @property
    def prior_residual_scale(self) -> float:
        return next((float(term.prior_sd[0]) for term in self.terms if term.by == "item"), 1.0)

    @property
    def n_measures(self) -> int:
        return int(self.measures.shape[1])

    @property
    def is_fixed(self) -> bool:
        """Whether ability, with one distribution for everyone, is the only person parameter."""
        return self.n_random == 0 and self.n_measures == 0

    @property
    def shares_forms(self) -> bool:
        """Whether so many people have each form that working form by form saves time."""
        return self.n_forms <= max(_FEW_FORMS, len(self.form) // _PEOPLE_A_FORM)

    @property
    def answered(self) -> Bools:
        return np.not_equal(self.responses, UNANSWERED)

    @property
    def correct(self) -> Bools:
        return np.equal(self.responses, 1)

    @property
    def against(self) -> Floats:
        """-1 if correct, 1 if wrong, 0 if not answered."""
        return np.asarray(self.answered - 2.0 * self.correct)

    def has_only(self, *kinds: str | None) -> bool:
        """Whether every term varies by one of these."""
        return all(term.by in kinds for term in self.terms)

    def for_people(self, people: Ints | slice) -> Self:
        own = super().for_people(people)
        return replace(own, responses=self.responses[people], measures=self.measures[people])

    def slopes(self, effects: Floats) -> Floats:
        """Draws x person parameters x measures."""
        shape = (len(effects), self.n_measures, self.n_random + 1)
        return effects[:, places(self.sizes)[SLOPE]].reshape(shape).mT

    def log_lik(self, effects: Floats, persons: Floats) -> Floats:
        """Draws x observed responses, person by person."""
        logits = self.logits(effects, persons).reshape(len(effects), -1)
        answered = self.answered
        return -softplus(self.against[answered] * logits.compress(answered.ravel(), axis=1))
