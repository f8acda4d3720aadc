"""`fit_learning`."""

import functools
from typing import Any

from pyirt_bridge.core.errors import warn, wrong
from pyirt_bridge.core.options import flagged, one_of, option_group, takes
from pyirt_bridge.core.result import Record
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.learning.fit import LearningFit
from pyirt_bridge.learning.model.design import DesignOptions, build_design
from pyirt_bridge.learning.model.practice import Curve, practice_curve
from pyirt_bridge.learning.model.specification import (
    MODELS,
    WITH_PRACTICE,
    ModelOptions,
    Specification,
    require_priors_apply,
    specify,
)
from pyirt_bridge.learning.sampling.chains import Plan, SamplerOptions, sample
from pyirt_bridge.learning.sampling.parameters import parameter_draws


@option_group
class LearningOptions(SamplerOptions, ModelOptions, DesignOptions):
    """Those that a fit and a study share."""

    random: Any = None
    practice: str | Curve = "linear"
    exponent: float | None = flagged(None, "The exponent of --practice power.", "X")


@option_group
class _Options(LearningOptions):
    model: str = "OSLM"


@takes(_Options)
def fit_learning(options: _Options) -> LearningFit:
    """Fit the LLTM, RWLLTM, OSLM or RWOSLM to binary responses with Stan.

    `weights` has a row per item and a column per component. `random` names the components whose
    weight varies by person (all by default). `practice` is "linear", "log", "power" (with
    `exponent`) or a function of practice so far. `order` says how the items were given: "data",
    "weights", a list, or with `form` a dict of lists.

    By default the model has an `intercept`, `item_residuals` and a "free" `ability_sd`, so that
    what the components miss is not read as practice. `as_published=True` gives the paper's model,
    with neither term and an SD of 1; each of the three options overrides it.

    With no sampler option set, a fit that falls short of convergence is sampled again, for up to
    four times as long. docs/learning.md has the details.
    """
    kind, sampling = one_of("model", options.model, MODELS), options.plan()
    curve, curve_settings = curve_for([kind], options.practice, options.exponent)
    design = build_design(options, curve, needs_order=curve is not None)
    specification = specify(design, kind, options.random, options)
    require_priors_apply(options, [specification])
    return fit_specified(specification, sampling, curve_settings)


def curve_for(
    kinds: list[str], practice: str | Curve, exponent: float | None
) -> tuple[Curve | None, dict[str, Any]]:
    """The practice curve, if any of these models has one, and how to record it."""
    curve = practice_curve(practice, exponent)
    if set(kinds) & set(WITH_PRACTICE):
        name = practice if isinstance(practice, str) else "the caller's function"
        return curve, {"practice": name, "exponent": exponent}
    if practice != "linear":
        raise wrong("practice", f"applies only to the OSLM and RWOSLM, not to the {kinds[0]}.")
    return None, {}


def fit_specified(
    specification: Specification, sampling: Plan, curve_settings: dict[str, Any]
) -> LearningFit:
    """Sample a model whose options have been checked."""
    found = versions()
    named = functools.partial(parameter_draws, specification)
    posterior = sample(specification.model(), sampling, named, specification.name)
    notes = posterior.notes(specification.name)
    if not posterior.converged:
        warn(notes[:1])
    settings = {
        "model": specification.kind,
        "random": specification.random_components,
        "as_published": specification.as_published,
        "intercept": specification.intercept,
        "item_residuals": specification.item_residuals,
        "ability_sd": specification.ability_sd or "free",
        **(curve_settings if specification.has_practice else {}),
        "priors": dict(specification.priors),
        **vars(posterior.sampler),
    }
    record = Record(
        seed=settings.pop("seed"),
        settings=settings,
        versions=found,
        notes=(*notes, *specification.notes, *specification.design.notes),
    )
    return LearningFit(
        record=record, _specification=specification, _plan=sampling, _posterior=posterior
    )
