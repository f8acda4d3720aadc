"""The files that repeat a learning fit or a learning study with rstan and loo."""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.engines.tools import source_folder
from pyirt_bridge.learning.fit import LearningFit, specification_of
from pyirt_bridge.learning.model.likelihood import UNANSWERED
from pyirt_bridge.learning.model.practice import practice_so_far
from pyirt_bridge.learning.sampling.approximation import approximate, coordinates
from pyirt_bridge.output.scripts.r_code import literal, numbered, script
from pyirt_bridge.studies.learning import LearningStudy


def not_repeated(result: LearningFit | LearningStudy) -> list[str]:
    """The parts of a study that the plain Stan program cannot give."""
    settings, gaps = result.record.settings, []
    if settings.get("measures"):
        gaps.append(
            "the associations with external measures. A study does not keep the measures, so "
            "the script cannot regress on them."
        )
    if (unit := settings.get("unit", "response")) != "response":
        gaps.append(
            f"WAIC and LOO that leave out one {unit}. The script leaves out a response, so compare "
            "it with pb.compare(study.fits, unit='response')."
        )
    return gaps


def learning_files(result: LearningFit | LearningStudy) -> dict[str, str]:
    fits = result.fits if isinstance(result, LearningStudy) else {result.model: result}
    # A study's models share their design and priors, but only some record the practice curve.
    fit = max(fits.values(), key=lambda one: specification_of(one).has_practice)
    specification, design = specification_of(fit), specification_of(fit).design
    items, components = numbered("I", design.items), numbered("C", design.components)
    responses = pd.DataFrame(design.responses, columns=list(items), dtype="Int64")
    responses = responses.mask(responses == UNANSWERED)
    responses.insert(0, "form", design.form + 1)
    tables = {
        "responses.csv": responses,
        "weights.csv": pd.DataFrame(design.weights, columns=list(components)),
        "positions.csv": pd.DataFrame(design.position, columns=list(items)),
    }
    if not (curve := _curve(fit.record.settings)):
        amounts, first = np.unique(
            practice_so_far(design.weights, design.position), return_index=True
        )
        values = design.practice.ravel()[first]
        tables["practice.csv"] = pd.DataFrame({"so_far": amounts, "value": values})
    files = {name: table.to_csv(index=False, lineterminator="\n") for name, table in tables.items()}
    files["model.stan"] = (source_folder("stan") / "general.stan").read_text(encoding="utf-8")
    rough = {name: _coordinates(one) for name, one in fits.items()}
    files["coordinates.R"] = f"coordinates <- {literal(rough)}\n"
    files["analysis.R"] = script(
        "learning.R",
        result.record.versions,
        ("cmdstan", "R", "loo"),
        gaps=not_repeated(result),
        item_labels=items,
        component_labels=components,
        curve=curve,
        ability_sd=specification.ability_sd or 0,
        simultaneous=not specification.as_published,
        priors=specification.priors,
        models={name: _model(one) for name, one in fits.items()},
    )
    return files


def _curve(settings: dict[str, Any]) -> str:
    """The body of the R function; "" where the user gave a Python one."""
    name = settings.get("practice", "linear")
    if name == "power":
        return f"so_far^{literal(float(settings['exponent']))}"
    return {"linear": "so_far", "log": "log1p(so_far)"}.get(name, "")


def _coordinates(fit: LearningFit) -> dict[str, Any]:
    model = specification_of(fit).model()
    found = coordinates(model, approximate(model))
    return {name: values.ravel(order="F") for name, values in found.items()}


def _model(fit: LearningFit) -> dict[str, Any]:
    specification, settings = specification_of(fit), fit.record.settings
    return {
        "intercept": specification.intercept,
        "has_practice": specification.has_practice,
        "item_residuals": specification.item_residuals,
        "random": specification.random + 1,
        "chains": settings["chains"],
        "warmup": settings["iter_warmup"],
        "iter": settings["iter_warmup"] + settings["iter_sampling"],
        "thin": settings["thin"],
        "seed": fit.record.seed,
        **{name: settings[name] for name in ("adapt_delta", "max_treedepth")},
    }
