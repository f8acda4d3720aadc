"""Sets of people whose own parameters have about the same normal posterior, but for its centre."""

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.storage import stored
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.terms import RESIDUAL, places
from pyirt_bridge.learning.sampling.approximation import Approximation

_SET_SIZE = 130


@stored
class PersonSet:
    """The log-likelihood of a member's parameters b, at the effects x, is taken as

    working_score'b - b' (cross x + precision b / 2).
    """

    people: Ints
    precision: Floats
    effect_cross: Floats  # person parameters x the effects of the fixed terms
    item_cross: Floats  # person parameters x items, for their residuals
    working_score: Floats  # people x person parameters

    def pull(self, model: Model, effects: Floats) -> Floats:
        """Draws x person parameters: cross x."""
        pull = effects[:, : self.effect_cross.shape[1]] @ self.effect_cross.T
        if model.n_residuals:
            pull += effects[:, places(model.sizes)[RESIDUAL]] @ self.item_cross.T
        return np.asarray(pull)


def person_sets(model: Model, approximation: Approximation, by_form: bool) -> list[PersonSet]:
    """Split the people, or each form's, by ability."""
    sets, design, person_design = [], model.design, model.person_design
    group = model.form * by_form
    for number in np.unique(group):
        members = np.flatnonzero(group == number)
        members = members[np.argsort(approximation.level[members], kind="stable")]
        for people in np.array_split(members, -(-len(members) // _SET_SIZE)):
            own = person_design[model.form[people]]
            weighted = own.mT * approximation.information[people].mean(axis=0)
            one = PersonSet(
                people=people,
                precision=(weighted @ own).mean(axis=0),
                effect_cross=(weighted @ design[model.form[people]]).mean(axis=0),
                item_cross=-weighted.mean(axis=0),
                working_score=(approximation.misfit[people, None] @ own)[:, 0],
            )
            one.working_score[:] += approximation.persons[people] @ one.precision
            one.working_score[:] += one.pull(model, approximation.effects[None])
            sets.append(one)
    return sets


def conditional_normal(
    model: Model, one: PersonSet, effects: Floats, root: Floats
) -> tuple[Floats, Floats]:
    """For each draw, a set's standardised parameters are about centre + normal rows @ shrink."""
    inner = root.mT @ one.precision @ root + np.eye(len(one.precision))
    shrink = np.linalg.inv(np.linalg.cholesky(inner))
    predicted = model.measures[one.people] @ (one.precision @ model.slopes(effects)).mT
    score = one.working_score - one.pull(model, effects)[:, None] - predicted
    return score @ (root @ shrink.mT @ shrink), shrink
