"""`recovery`: how well a model's estimates find the values that its data were simulated from."""

import inspect
import math
import os
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, wrong
from pyirt_bridge.core.options import between, choice, flag, public, whole_number
from pyirt_bridge.core.result import Record, Section, Study
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.irt.fitting import fit_irt
from pyirt_bridge.irt.items.item_types import ITEM_TYPES
from pyirt_bridge.irt.simulation import simulate_irt
from pyirt_bridge.learning.fitting import fit_learning
from pyirt_bridge.learning.model.identification import spans_constant
from pyirt_bridge.learning.model.weights import checked_weights
from pyirt_bridge.learning.simulation import simulate_learning
from pyirt_bridge.studies.simulation.conditions import distinct
from pyirt_bridge.studies.simulation.monte_carlo import averages, count_outcomes, outcome_notes
from pyirt_bridge.studies.simulation.replications import replicate
from pyirt_bridge.studies.simulation.true_effects import true_effects
from pyirt_bridge.studies.simulation.true_items import is_constant, model_options, true_items

KEYS = ["parameter", "term"]
_COLUMNS = [*KEYS, "truth", "estimate", "conf_low", "conf_high", "converged"]
# These would change the model or the data, and so what the truth is.
_SET_BY_THE_STUDY = {
    *("data", "weights", "model", "items", "missing", "not_presented", "seed", "random"),
    *("group", "reference", "invariance", "fixed", "omitted", "standard_errors", "order", "form"),
    *(
        "as_published",
        "factors",
        "testlets",
        "rotate",
        "syntax",
        "guessing",
        "reverse",
        "categories",
    ),
}
_SHARED_WITH_SIMULATION = ("practice", "exponent", "interactions")

type Plan = tuple[Callable[..., Any], Callable[[Any], pd.DataFrame], dict[str, Any]]
"""How to simulate, how to estimate, and the settings to record."""


@stored
class Recovery(Study):
    """The tables `recovery`, `counts` and `replications`. docs/simulation.md describes them."""

    def _title(self) -> str:
        return f"Recovery of the {self.record.settings['model']} model, from simulated data"

    def _sections(self) -> Iterable[Section]:
        yield "Replications", self._tables["counts"]
        columns = ["n", *KEYS, "truth", "bias", "bias_mcse", "rmse", "coverage", "coverage_mcse"]
        yield "Parameters", self._tables["recovery"][columns]


@public
def recovery(
    truth: Any,
    *,
    weights: Any = None,
    n: int | Iterable[int],
    replications: int = 200,
    seed: int,
    ability_sd: float = 1,
    correlation: Any = None,
    intercept: float = 0,
    residual_sd: float = 0,
    shuffle: bool = False,
    as_published: bool = False,
    fit_options: Mapping[str, Any] | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
) -> Recovery:
    """Bias, RMSE and the coverage of 95% intervals, at each sample size in `n`.

    `truth` is a table of items as for `simulate_irt`; or, with `weights`, a table of effects as
    for `simulate_learning`. The model that it describes is fitted, with `fit_options` passed to
    `fit_irt` or `fit_learning`. `correlation` goes to the simulation, `intercept`, `residual_sd`
    and `shuffle` to `simulate_learning`, and `as_published` to the fit.
    """
    sizes = distinct("n", n, whole_number)
    ability_sd = between("ability_sd", ability_sd, 0, math.inf)
    options = _checked_options(fit_options, fit_irt if weights is None else fit_learning)
    given = {"correlation": correlation, "intercept": intercept, "residual_sd": residual_sd}
    given["shuffle"], published = shuffle, {"as_published": flag("as_published", as_published)}
    learning = {name: x for name, x in given.items() if (np.ndim(x) or x) and name != "correlation"}
    if weights is not None:
        plan = _learning_plan(
            truth, weights, given | published | {"ability_sd": ability_sd}, options
        )
    elif learning:
        raise wrong(min(learning), "applies only to a learning model, which needs weights=.")
    else:
        plan = _irt_plan(truth, ability_sd, correlation, options | published)
    simulate, analyse, settings = plan
    table = replicate(simulate, analyse, {"n": sizes}, replications, seed, checkpoint=checkpoint)
    counts = count_outcomes(table, ["n"])
    fitted = table[table["outcome"] == "ok"]
    used = fitted[fitted["converged"].astype(bool)]
    n_used = counts["n"].map(used.groupby("n")["replication"].nunique()).fillna(0).astype(int)
    n_fitted = counts["replications"] - counts["n_refused"] - counts["n_failed"]
    counts = counts.assign(n_not_converged=n_fitted - n_used, n_used=n_used)
    notes = outcome_notes(table, ["n"])
    if lost := counts["n_not_converged"].sum():
        notes.append(f"{lost} of {n_fitted.sum()} fits did not converge, and are left out.")
    shown = {name: "the caller's function" if callable(x) else x for name, x in options.items()}
    settings |= {"n": sizes, "replications": replications, "ability_sd": ability_sd}
    return Recovery(
        record=Record(
            settings=settings | published | {"fit_options": shown},
            versions=versions(),
            seed=seed,
            notes=tuple(notes),
        ),
        _tables={"recovery": _performance(used), "counts": counts, "replications": table},
    )


def _checked_options(options: Any, fit: Callable[..., Any]) -> dict[str, Any]:
    if not isinstance(options, Mapping | None):
        raise wrong("fit_options", f"must be a dict of {fit.__name__}'s options.")
    allowed = [name for name in inspect.signature(fit).parameters if name not in _SET_BY_THE_STUDY]
    return {choice("fit option", name, allowed): value for name, value in (options or {}).items()}


def _irt_plan(items: Any, ability_sd: float, correlation: Any, options: dict[str, Any]) -> Plan:
    if isinstance(items, pd.DataFrame) and {"alpha", "eta"} & set(items):
        raise DataError("The effects of a learning model need weights= too.")
    truth = true_items(items, correlation)
    model = model_options(truth)
    kinds, factors = list(dict.fromkeys(model["model"].values())), list(model["factors"] or ())
    known = truth[~is_constant(truth)]
    values = {(name, item): x for item, _, name, x, _ in known.itertuples(index=False)}
    if all(ITEM_TYPES[name].unit_slope for name in kinds):
        values |= {("variance", name): ability_sd**2 for name in factors or ["ability"]}
    elif ability_sd != 1:
        raise DataError("Only Rasch items have ability_sd=; other items' slopes set the scale.")
    if (location := truth.query("parameter == 'location'")["estimate"].head(1)).any():
        raise DataError(
            f"The first RSM item's location is the origin: make it 0, not {location.item():g}."
        )
    for one, other in combinations(factors, 2):
        pair = correlation.loc[one, other] if np.ndim(correlation) else correlation
        values["correlation", f"{one}, {other}"] = pair
    return (
        partial(_simulate_irt, truth, ability_sd**2, correlation),
        partial(_estimate_irt, values, options | model),
        {"model": ", ".join(kinds), "truth": truth, "correlation": correlation},
    )


def _simulate_irt(
    truth: pd.DataFrame, variance: float, correlation: Any, rng: Any, *, n: int
) -> pd.DataFrame:
    return simulate_irt(truth, n, variance=variance, correlation=correlation, seed=rng)


def _estimate_irt(truth: dict[Any, float], options: dict[str, Any], data: Any) -> pd.DataFrame:
    fit = fit_irt(data, **options)
    items = fit.items().rename(columns={"item": "term"})
    expected = {key for key in truth if key[0] not in ("variance", "correlation")}
    if not expected <= set(zip(items["parameter"], items["term"], strict=True)):
        raise DataError("Nobody chose one of an item's categories, so it has fewer parameters.")
    factors = fit.factors().rename(columns={"statistic": "parameter"})
    factors["term"] = [
        f"{one}, {other}"
        if name == "correlation"
        else one
        if options["factors"] or one in (options["testlets"] or ())
        else "ability"
        for name, one, other in factors[["parameter", "factor", "other_factor"]].to_numpy()
    ]
    return _beside(truth, pd.concat([items.query("status != 'fixed'"), factors]))


def _learning_plan(
    effects: Any, weights: Any, given: dict[str, Any], options: dict[str, Any]
) -> Plan:
    as_published, interactions = given.pop("as_published"), options.get("interactions")
    shared = {name: options[name] for name in _SHARED_WITH_SIMULATION if name in options}
    simulate = partial(simulate_learning, weights, effects, **given, **shared)
    simulate(n_people=1, seed=0)  # It refuses weights and effects that do not go together.
    if given["intercept"] and spans_constant(checked_weights(weights, interactions).to_numpy()):
        raise DataError("These weights span a constant, so put intercept= into the effects.")
    model, random, truth = true_effects(weights, effects, given["correlation"], interactions)
    truth["ability_sd", "ability"] = given["ability_sd"]
    truth["intercept", "items"] = given["intercept"]
    if given["residual_sd"]:  # No interval of an SD covers zero.
        truth["residual_sd", "items"] = given["residual_sd"]
    if not given["shuffle"]:
        options = options | {"order": "weights"}
    if as_published:
        options = {"ability_sd": given["ability_sd"], **options}
    settings = {"model": model, "as_published": as_published}
    return (
        partial(_simulate_learning, simulate),
        partial(
            _estimate_learning, truth, weights, options | settings | {"random": random or None}
        ),
        settings | {"random": random, "truth": truth, "shuffle": given["shuffle"]},
    )


def _simulate_learning(simulate: Callable[..., Any], rng: Any, *, n: int) -> tuple[Any, int]:
    """The responses, and a seed for the sampler."""
    return simulate(n_people=n, seed=rng), int(rng.integers(2**31 - 1))


def _estimate_learning(
    truth: dict[Any, float], weights: Any, options: dict[str, Any], sample: tuple[Any, int]
) -> pd.DataFrame:
    summary = fit_learning(sample[0], weights, seed=sample[1], **options).summary()
    whole = {"ability_sd": "ability", "intercept": "items", "residual_sd": "items"}
    terms = [
        whole.get(kind, one if pd.isna(other) else f"{one}, {other}")
        for kind, one, other in summary[["parameter", "component", "other_component"]].to_numpy()
    ]
    return _beside(truth, summary.assign(term=terms, estimate=summary["mean"]))


def _beside(truth: dict[Any, float], estimates: pd.DataFrame) -> pd.DataFrame:
    values = [truth.get(key, np.nan) for key in estimates[KEYS].itertuples(index=False, name=None)]
    return estimates.assign(truth=values).dropna(subset="truth")[_COLUMNS].reset_index(drop=True)


def _performance(used: pd.DataFrame) -> pd.DataFrame:
    keys = ["n", *KEYS, "truth"]
    error = used["estimate"] - used["truth"]
    # An interval that could not be computed covers nothing.
    covered = used["truth"].between(used["conf_low"], used["conf_high"])
    table = averages(used[keys].assign(bias=error, rmse=error**2, coverage=covered), keys)
    table["rmse"] **= 0.5
    table["rmse_mcse"] /= 2 * table["rmse"]  # by the delta method, from that of the mean square
    return table
