"""`fit_learning`."""

import functools
from collections.abc import Hashable, Mapping
from typing import Any

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, public
from pyirt_bridge.core.result import Record
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.learning.fit import LearningFit, warn
from pyirt_bridge.learning.model.design import build_design
from pyirt_bridge.learning.model.practice import Curve, practice_curve
from pyirt_bridge.learning.model.specification import (
    MODELS,
    WITH_PRACTICE,
    Options,
    Specification,
    require_priors_apply,
    specify,
)
from pyirt_bridge.learning.sampling.chains import Plan, plan, sample
from pyirt_bridge.learning.sampling.parameters import parameter_draws


@public
def fit_learning(
    data: Any,
    weights: Any,
    *,
    model: str = "OSLM",
    random: Any = None,
    as_published: bool = False,
    intercept: bool | None = None,
    item_residuals: bool | None = None,
    ability_sd: float | str | None = None,
    practice: str | Curve = "linear",
    exponent: float | None = None,
    interactions: Any = None,
    priors: Mapping[str, float] | None = None,
    items: Any = None,
    order: Any = None,
    form: Hashable | None = None,
    missing: Any = None,
    not_presented: Any = None,
    chains: int | None = None,
    iter_warmup: int | None = None,
    iter_sampling: int | None = None,
    thin: int | None = None,
    adapt_delta: float | None = None,
    max_treedepth: int | None = None,
    seed: int | None = None,
) -> LearningFit:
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
    kind = choice("model", model, MODELS)
    options = Options.of(as_published, intercept, item_residuals, ability_sd, priors)
    sampling = plan(seed, chains, iter_warmup, iter_sampling, thin, adapt_delta, max_treedepth)
    curve, curve_settings = curve_for([kind], practice, exponent)
    design = build_design(
        data,
        weights,
        curve=curve,
        needs_order=curve is not None,
        items=items,
        order=order,
        form=form,
        missing=missing,
        not_presented=not_presented,
        interactions=interactions,
    )
    specification = specify(design, kind, random, options)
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
        raise DataError(f"practice= applies only to the OSLM and RWOSLM, not to the {kinds[0]}.")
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
        record=record, specification=specification, plan=sampling, posterior=posterior
    )
