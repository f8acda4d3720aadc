"""Which model is meant, with what terms and what priors."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import (
    between,
    choice,
    flag,
    flagged,
    one_of,
    option_group,
    positions,
)
from pyirt_bridge.core.storage import stored, without_caches
from pyirt_bridge.learning.model import identification
from pyirt_bridge.learning.model.design import Design
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.terms import PRACTICE, Predictor, Term, make_terms

MODELS = ("LLTM", "RWLLTM", "OSLM", "RWOSLM")
WITH_PRACTICE = ("OSLM", "RWOSLM")
CONSTRAINED = "_const"
PRIORS = {"effect_sd": 10.0, "mean_sd": 1.0, "sd_scale": 5.0, "lkj": 2.0, "residual_scale": 1.0}
_AS_PUBLISHED = (
    "The paper's models and rules, for checking its tables: no intercept, no item residuals, an "
    "ability SD of 1. They read what the components miss as practice."
)


@option_group
class ModelOptions:
    """An option that is None follows `as_published`."""

    as_published: bool = flagged(False, _AS_PUBLISHED)
    intercept: bool | None = flagged(None, "An intercept [default: on].")
    item_residuals: bool | None = flagged(
        None, "A residual difficulty for each item [default: on]."
    )
    ability_sd: float | str | None = None
    priors: Mapping[str, float] | None = None

    def has(self, term: str) -> bool:
        paper, given = flag("as_published", self.as_published), getattr(self, term)
        return not paper if given is None else flag(term, given)

    @property
    def fixed_sd(self) -> float | None:
        """None to estimate it."""
        if self.ability_sd is None:
            return 1.0 if flag("as_published", self.as_published) else None
        if isinstance(self.ability_sd, str) and one_of("ability_sd", self.ability_sd, ["free"]):
            return None
        return between("ability_sd", self.ability_sd, 0, np.inf)

    @property
    def changed_priors(self) -> dict[str, float]:
        if not isinstance(self.priors, Mapping | None):
            raise wrong("priors", f"must be a dict such as {PRIORS}.")
        given = {choice("prior", k, PRIORS, "priors"): x for k, x in (self.priors or {}).items()}
        return {name: between(f"priors[{name!r}]", x, 0, np.inf) for name, x in given.items()}


@stored
class Specification:
    design: Design
    kind: str  # one of MODELS
    random: Ints  # the components whose weight varies by person
    intercept: bool  # false too where the components already span a constant
    item_residuals: bool
    ability_sd: float | None  # None when it is estimated
    priors: dict[str, float]
    as_published: bool  # whether conclusions follow the paper's rules

    __getstate__ = without_caches

    @cached_property
    def terms(self) -> dict[str, Term]:
        practice = self.design.V if self.kind in WITH_PRACTICE else None
        extra = {"intercept": self.intercept, "item_residuals": self.item_residuals}
        terms = make_terms(self.design.W, practice, self.random, self.priors, **extra)
        return {term.name: term for term in terms}

    @property
    def predictor(self) -> Predictor:
        return Predictor(terms=tuple(self.terms.values()), form=self.design.form)

    @property
    def by_component(self) -> list[Term]:
        """The difficulties, then any practice effects."""
        return [term for term in self.terms.values() if term.by == "component"]

    @property
    def varying(self) -> Term:
        """The term whose weights may vary by person."""
        return self.by_component[-1]

    @property
    def has_practice(self) -> bool:
        return PRACTICE in self.terms

    @property
    def name(self) -> str:
        some = 0 < len(self.random) < len(_may_vary(self.design, self.kind, self.ability_sd))
        return self.kind + CONSTRAINED * some

    @property
    def random_components(self) -> list[Hashable]:
        return [self.design.components[m] for m in self.random]

    @property
    def person_parameters(self) -> list[tuple[str, Hashable]]:
        """(parameter, component) of ability and of each random weight."""
        return [("theta", None), *((self.varying.name, name) for name in self.random_components)]

    def model(self, measures: Floats | None = None) -> Model:
        """As arrays; with standardised `measures`, the person parameters are regressed on them."""
        measures = np.empty((len(self.design.form), 0)) if measures is None else measures
        model = Model(
            **vars(self.predictor),
            responses=self.design.responses,
            measures=measures,
            # The measures take their share of ability's variance, so the rest is never known.
            ability_sd=None if measures.shape[1] else self.ability_sd,
            prior_slope_sd=np.append(self.priors["effect_sd"], self.varying.prior_sd[self.random]),
            prior_sd_scale=self.priors["sd_scale"],
            prior_lkj=self.priors["lkj"],
        )
        if model.shares_forms or self.has_practice:
            return model
        # Without practice, forms differ only in which items they hold.
        held = self.design.position > 0
        _, first, same = np.unique(held, axis=0, return_index=True, return_inverse=True)
        return replace(model, form=first[same][model.form]).for_people(slice(None))

    def require_identified(self) -> None:
        if self.as_published and self.has_practice:
            identification.require_papers_rule(self.design)
        identification.require_full_rank(self.design, self.predictor.fixed_terms)

    @property
    def notes(self) -> tuple[str, ...]:
        """What the design leaves to the priors."""
        design, notes = self.design, []
        if self.item_residuals and identification.saturates(design, self.predictor.design):
            notes.append(
                f"The {self.name} has so many effects that no item is left to estimate the "
                "residual SD, so its intervals rest on the prior of that SD."
            )
        varying = design.weights[:, self.random]
        if self.kind == "RWLLTM" and not self.ability_sd and identification.spans_constant(varying):
            notes.append(
                f"The {self.name}'s random weights add up to a constant, so its SDs cannot be told "
                f"from ability's. Read them together, or fix {option('ability_sd')}."
            )
        return tuple(notes)


def _may_vary(design: Design, kind: str, ability_sd: float | None) -> list[int]:
    """The difficulty of a component that is the same in every item would be ability over again."""
    constant = (np.ptp(design.weights, axis=0) == 0) & (kind == "RWLLTM" and ability_sd is None)
    return np.flatnonzero(~constant).tolist()


def is_distinct(design: Design, kind: str, options: ModelOptions) -> bool:
    """False for random weights where none can vary."""
    return bool(_may_vary(design, kind, options.fixed_sd))


def specify(design: Design, kind: str, random: Any, options: ModelOptions) -> Specification:
    """Check the options of one model, and that the design identifies it."""
    varying: list[int] = []
    if kind.startswith("RW"):
        possible = _may_vary(design, kind, options.fixed_sd)
        varying = possible if random is None else positions("component", random, design.components)
        if constant := [design.components[m] for m in varying if m not in possible]:
            raise DataError(
                f"{listing(constant)} is the same in every item, so a difficulty that varies by "
                f"person is ability itself. Leave it out of {option('random')}."
            )
        if not varying:
            empty = f"{option('random')} is empty"
            cause = "No component differs between items" if random is None else empty
            raise DataError(f"{cause}. With no random weight the model is the {kind[2:]}.")
    elif random is not None:
        raise wrong("random", f"does not apply to the {kind}; use {option('model', 'RW' + kind)}.")
    mixed = (design.responses == 0).any(axis=1) & (design.responses == 1).any(axis=1)
    if options.fixed_sd is None and not mixed.any():
        raise DataError(
            "No person has both a right and a wrong answer, so the ability SD cannot be "
            f"estimated. Check the coding, or give {option('ability_sd')} a number."
        )
    specification = Specification(
        design=design,
        kind=kind,
        random=np.array(sorted(varying), dtype=np.int64),
        intercept=options.has("intercept")
        and not identification.spans_constant(design.W[design.seen]),
        item_residuals=options.has("item_residuals"),
        ability_sd=options.fixed_sd,
        priors=PRIORS | options.changed_priors,
        as_published=bool(options.as_published),
    )
    specification.require_identified()
    return specification


def require_priors_apply(options: ModelOptions, models: list[Specification]) -> None:
    """Refuse a prior on a parameter that none of the models has."""
    most_random = max(len(one.random) for one in models)
    applies = {
        "effect_sd": any(one.predictor.design.shape[2] > len(one.random) for one in models),
        "mean_sd": most_random > 0,
        "sd_scale": most_random > 0 or options.fixed_sd is None,
        "lkj": most_random > 1,
        "residual_scale": options.has("item_residuals"),
    }
    for name in options.changed_priors:
        if not applies[name]:
            names = " or ".join(one.name for one in models)
            raise DataError(f"No parameter of this {names} has the prior {name!r}; leave it out.")
