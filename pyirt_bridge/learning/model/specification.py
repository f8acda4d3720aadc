"""Which model is meant, with what terms and what priors."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import between, choice, flag, listing, positions
from pyirt_bridge.core.storage import stored, without_caches
from pyirt_bridge.learning.model import identification
from pyirt_bridge.learning.model.design import Design
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.terms import PRACTICE, Predictor, Term, make_terms

MODELS = ("LLTM", "RWLLTM", "OSLM", "RWOSLM")
WITH_PRACTICE = ("OSLM", "RWOSLM")
CONSTRAINED = "_const"
PRIORS = {"effect_sd": 10.0, "mean_sd": 1.0, "sd_scale": 5.0, "lkj": 2.0, "residual_scale": 1.0}


@dataclass(frozen=True)
class Options:
    """The checked options that all four models share."""

    as_published: bool
    intercept: bool
    item_residuals: bool
    ability_sd: float | None  # None to estimate it
    changed_priors: dict[str, float]

    @classmethod
    def of(
        cls,
        as_published: bool,
        intercept: bool | None,
        item_residuals: bool | None,
        ability_sd: float | str | None,
        priors: Mapping[str, float] | None,
    ) -> "Options":
        """An option that is None follows `as_published`."""
        paper = flag("as_published", as_published)
        if ability_sd is None:
            ability_sd = 1 if paper else "free"
        if isinstance(ability_sd, str):
            choice("ability_sd", ability_sd, ["free"])
        if not isinstance(priors, Mapping | None):
            raise DataError(f"priors= must be a dict such as {PRIORS}.")
        return cls(
            paper,
            not paper if intercept is None else flag("intercept", intercept),
            not paper if item_residuals is None else flag("item_residuals", item_residuals),
            None if ability_sd == "free" else between("ability_sd", ability_sd, 0, np.inf),
            {
                choice("prior", name, PRIORS): between(name, value, 0, np.inf)
                for name, value in (priors or {}).items()
            },
        )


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
                "from ability's. Read them together, or fix ability_sd=."
            )
        return tuple(notes)


def _may_vary(design: Design, kind: str, ability_sd: float | None) -> list[int]:
    """The difficulty of a component that is the same in every item would be ability over again."""
    constant = (np.ptp(design.weights, axis=0) == 0) & (kind == "RWLLTM" and ability_sd is None)
    return np.flatnonzero(~constant).tolist()


def is_distinct(design: Design, kind: str, options: Options) -> bool:
    """False for random weights where none can vary."""
    return bool(_may_vary(design, kind, options.ability_sd))


def specify(design: Design, kind: str, random: Any, options: Options) -> Specification:
    """Check the options of one model, and that the design identifies it."""
    varying: list[int] = []
    if kind.startswith("RW"):
        possible = _may_vary(design, kind, options.ability_sd)
        varying = possible if random is None else positions("component", random, design.components)
        if constant := [design.components[m] for m in varying if m not in possible]:
            raise DataError(
                f"{listing(constant)} is the same in every item, so a difficulty that varies by "
                "person is ability itself. Leave it out of random=."
            )
        if not varying:
            cause = "No component differs between items" if random is None else "random= is empty"
            raise DataError(f"{cause}. With no random weight the model is the {kind[2:]}.")
    elif random is not None:
        raise DataError(f"random= does not apply to the {kind}; use model='RW{kind}'.")
    mixed = (design.responses == 0).any(axis=1) & (design.responses == 1).any(axis=1)
    if options.ability_sd is None and not mixed.any():
        raise DataError(
            "No person has both a right and a wrong answer, so the ability SD cannot be "
            "estimated. Check the coding, or give ability_sd= a number."
        )
    specification = Specification(
        design=design,
        kind=kind,
        random=np.array(sorted(varying), dtype=np.int64),
        intercept=options.intercept and not identification.spans_constant(design.W[design.seen]),
        item_residuals=options.item_residuals,
        ability_sd=options.ability_sd,
        priors=PRIORS | options.changed_priors,
        as_published=options.as_published,
    )
    specification.require_identified()
    return specification


def require_priors_apply(options: Options, models: list[Specification]) -> None:
    """Refuse a prior on a parameter that none of the models has."""
    most_random = max(len(one.random) for one in models)
    applies = {
        "effect_sd": any(one.predictor.design.shape[2] > len(one.random) for one in models),
        "mean_sd": most_random > 0,
        "sd_scale": most_random > 0 or options.ability_sd is None,
        "lkj": most_random > 1,
        "residual_scale": options.item_residuals,
    }
    for name in options.changed_priors:
        if not applies[name]:
            names = " or ".join(one.name for one in models)
            raise DataError(f"No parameter of this {names} has the prior {name!r}; leave it out.")
