"""Which of the four models is meant, and with what priors."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import between, choice, positions
from pyirt_bridge.core.storage import stored
from pyirt_bridge.learning.design import Design
from pyirt_bridge.learning.identification import require_identified
from pyirt_bridge.learning.model import Model

MODELS = ("LLTM", "RWLLTM", "OSLM", "RWOSLM")
WITH_PRACTICE = ("OSLM", "RWOSLM")
CONSTRAINED = "_const"
PAPER_PRIORS = {"effect_sd": 10.0, "mean_sd": 1.0, "sd_scale": 5.0, "lkj": 2.0}


@stored
class Specification:
    design: Design
    kind: str  # one of MODELS
    random: Ints  # the components whose weight varies by person
    ability_sd: float | None  # None when it is estimated
    priors: dict[str, float]

    @property
    def has_practice(self) -> bool:
        return self.kind in WITH_PRACTICE

    @property
    def name(self) -> str:
        return self.kind + CONSTRAINED * (0 < len(self.random) < len(self.design.components))

    @property
    def random_components(self) -> list[Hashable]:
        return [self.design.components[m] for m in self.random]

    @property
    def person_parameters(self) -> list[tuple[str, Hashable]]:
        """(parameter, component) of ability and of each random weight."""
        weight = "delta" if self.has_practice else "eta"
        return [("theta", None), *((weight, name) for name in self.random_components)]

    @property
    def random_effects(self) -> Ints:
        """Where the means of the random weights stand among the effects."""
        return self.random + self.has_practice * len(self.design.components)

    def model(self, measures: Floats | None = None) -> Model:
        """As arrays; with standardised `measures`, the person parameters are regressed on them."""
        design = self.design
        columns = np.concatenate([-design.W, design.V][: 1 + self.has_practice], axis=2)
        prior_sd = np.full(columns.shape[2], self.priors["effect_sd"])
        prior_sd[self.random_effects] = self.priors["mean_sd"]
        measures = np.empty((len(design.form), 0)) if measures is None else measures
        slope_sd = [self.priors["effect_sd"], *prior_sd[self.random_effects]]
        return Model(
            responses=design.responses,
            form=design.form,
            design=columns,
            random=self.random_effects,
            predictors=np.column_stack([np.ones(len(measures)), measures]),
            # The measures take their share of ability's variance, so the rest is never known.
            ability_sd=None if measures.shape[1] else self.ability_sd,
            prior_sd=np.concatenate([prior_sd, np.tile(slope_sd, measures.shape[1])]),
            prior_sd_scale=self.priors["sd_scale"],
            prior_lkj=self.priors["lkj"],
        )


def specify(
    design: Design, kind: str, random: Any, ability_sd: float | str, priors: dict[str, float]
) -> Specification:
    """Check the options of one model, and that the design identifies it."""
    varying: list[int] = []
    if kind.startswith("RW"):
        everything = design.components
        varying = sorted(
            positions("component", everything if random is None else random, everything)
        )
        if not varying:
            raise DataError(f"random= is empty. With no random weight the model is the {kind[2:]}.")
    elif random is not None:
        raise DataError(f"random= does not apply to the {kind}; use model='RW{kind}'.")
    if isinstance(ability_sd, str):
        choice("ability_sd", ability_sd, ["free"])
        if not ((design.responses == 0).any(axis=1) & (design.responses == 1).any(axis=1)).any():
            raise DataError(
                "No person has both a right and a wrong answer, so the ability SD cannot be "
                "estimated. Check the coding, or give ability_sd= a number."
            )
    require_identified(design, kind in WITH_PRACTICE)
    return Specification(
        design=design,
        kind=kind,
        random=np.array(varying, dtype=np.int64),
        ability_sd=None if ability_sd == "free" else between("ability_sd", ability_sd, 0, np.inf),
        priors=priors,
    )


def checked_priors(priors: Mapping[str, float] | None) -> dict[str, float]:
    """The paper's priors, with the user's changes."""
    if not isinstance(priors, Mapping | None):
        raise DataError(f"priors= must be a dict such as {PAPER_PRIORS}.")
    return PAPER_PRIORS | {
        choice("prior", name, PAPER_PRIORS): between(name, value, 0, np.inf)
        for name, value in (priors or {}).items()
    }


def require_priors_apply(priors: Mapping[str, float] | None, models: list[Specification]) -> None:
    """Refuse a prior on a parameter that none of the models has."""
    most_random = max(len(one.random) for one in models)
    applies = {
        "effect_sd": any(one.name != "RWLLTM" for one in models),
        "mean_sd": most_random > 0,
        "sd_scale": most_random > 0 or models[0].ability_sd is None,
        "lkj": most_random > 1,
    }
    for name in priors or ():
        if not applies[name]:
            names = " or ".join(one.name for one in models)
            raise DataError(f"No parameter of this {names} has the prior {name!r}; leave it out.")
