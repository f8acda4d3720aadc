"""The named blocks of a model's effects, and the one linear predictor that they make."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Self

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.storage import stored

INTERCEPT, PRACTICE, RESIDUAL, SLOPE = "intercept", "delta", "item_residual", "slope"


@stored
class Term:
    name: str
    by: str | None
    """An effect for each "component", or just one; or for each "item", with an estimated SD."""
    columns: Floats
    """Forms x items x effects: what each adds to the logit. A single form stands for all."""
    prior_sd: Floats
    """Of each effect. For a term by item, the scale of the half-normal prior on their SD."""
    random: Ints
    """The effects that vary by person."""

    @property
    def size(self) -> int:
        return int(self.columns.shape[2])

    def on(self, forms: Ints) -> Floats:
        return self.columns if len(self.columns) == 1 else self.columns[forms]


def make_terms(
    weights: Floats,
    practice: Floats | None,
    random: Ints,
    priors: Mapping[str, float],
    *,
    intercept: bool,
    item_residuals: bool,
) -> tuple[Term, ...]:
    """From W and, with practice, V. The last term by component has the random weights."""
    n_items, none = weights.shape[1], random[:0]

    def term(name: str, by: str | None, columns: Floats, varying: Ints = none) -> Term:
        prior_sd = np.full(
            columns.shape[2], priors["residual_scale" if by == "item" else "effect_sd"]
        )
        prior_sd[varying] = priors["mean_sd"]
        return Term(name=name, by=by, columns=columns, prior_sd=prior_sd, random=varying)

    terms = [term(INTERCEPT, None, -np.ones((1, n_items, 1)))] if intercept else []
    if practice is None:
        terms.append(term("eta", "component", -weights, random))
    else:
        terms.append(term("alpha", "component", -weights))
        terms.append(term(PRACTICE, "component", practice, random))
    if item_residuals:
        terms.append(term(RESIDUAL, "item", -np.eye(n_items)[None]))
    return tuple(terms)


def places(sizes: Mapping[str, int]) -> dict[str, slice]:
    """Where each block stands, when they follow one another."""
    ends = accumulate(sizes.values())
    return {name: slice(end - n, end) for (name, n), end in zip(sizes.items(), ends, strict=True)}


@stored
class Predictor:
    """logit P(correct) = each term's columns @ its effects + person_design @ person parameters.

    The person parameters are ability, then each random weight minus its mean.
    """

    terms: tuple[Term, ...]
    form: Ints  # of each person

    @property
    def sizes(self) -> dict[str, int]:
        """The blocks of a row of effects, in order."""
        return {term.name: term.size for term in self.terms}

    @property
    def n_forms(self) -> int:
        return max(len(term.columns) for term in self.terms)

    @property
    def n_random(self) -> int:
        return sum(len(term.random) for term in self.terms)

    @property
    def fixed_terms(self) -> list[Term]:
        """Those whose effects have priors of a known SD."""
        return [term for term in self.terms if term.by != "item"]

    @property
    def design(self) -> Floats:
        """Forms x items x the effects of the fixed terms."""
        return self._side_by_side([term.columns for term in self.fixed_terms])

    @property
    def person_design(self) -> Floats:
        """Forms x items x person parameters."""
        ones = np.ones((1, self.terms[0].columns.shape[1], 1))
        return self._side_by_side([ones, *(term.columns[..., term.random] for term in self.terms)])

    def _side_by_side(self, columns: list[Floats]) -> Floats:
        whole = [np.broadcast_to(part, (self.n_forms, *part.shape[1:])) for part in columns]
        return np.concatenate(whole, axis=2)

    def for_people(self, people: Ints | slice) -> Self:
        """The same for some of the people, with only the forms that they had."""
        forms, form = np.unique(self.form[people], return_inverse=True)
        terms = tuple(replace(term, columns=term.on(forms)) for term in self.terms)
        return replace(self, terms=terms, form=form)

    def easiness(self, effects: Floats) -> Floats:
        """Draws x forms x items: the logits of a person whose own parameters are all zero."""
        place, total = places(self.sizes), np.zeros((1, 1, 1))
        for term in self.terms:
            total = total + np.tensordot(effects[:, place[term.name]], term.columns, (1, 2))
        return total

    def logits(self, effects: Floats, persons: Floats) -> Floats:
        """Draws x people x items, from draws x effects and draws x people x person parameters."""
        easiness = self.easiness(effects)
        if self.n_forms == 1:
            return np.asarray(persons @ self.person_design[0].T + easiness)
        if not self.n_random:
            return np.asarray(persons + easiness[:, self.form])
        own = persons.swapaxes(0, 1) @ self.person_design[self.form].mT
        return np.asarray(easiness[:, self.form] + own.swapaxes(0, 1))
