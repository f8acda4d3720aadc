"""Having mirt fit a model, with the safeguards around that."""

import dataclasses
import re
from typing import Any

import numpy as np

from pyirt_bridge.core.errors import DataError, RError, listing, option, wrong
from pyirt_bridge.core.storage import without_caches
from pyirt_bridge.engines.r_session import call_r
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.engines.versions import r_versions, require_mirt
from pyirt_bridge.irt.estimation import maximum
from pyirt_bridge.irt.estimation.boundary import boundary_problems, merging_factors, runaway_slopes
from pyirt_bridge.irt.estimation.call import MirtCall, rows_in
from pyirt_bridge.irt.estimation.information import observed_covariance
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.item_types import ON_LOGIT
from pyirt_bridge.irt.items.parameters import NO_ITEM
from pyirt_bridge.irt.model.controls import Controls
from pyirt_bridge.irt.model.screening import require_estimable, require_room
from pyirt_bridge.irt.model.specification import Model

# On more, EM from mirt's own start would take hours.
_MOST_NODES_FOR_EM = 5000


def solve(model: Model, *, standard_errors: bool) -> Solution:
    """Fit a model in a worker."""
    require_estimable(model)
    require_mirt(r_versions()["mirt"])
    task = Task(_estimate, {"model": model, "standard_errors": standard_errors})
    controls, fields = run([task], label="Fitting")[0]
    if controls.nodes != model.controls.nodes:
        model = dataclasses.replace(model, controls=controls)
    return Solution(model=model, **fields)


def require_parameter_count(found: float, expected: int) -> None:
    """mirt ignores a constraint that it does not understand; the count gives that away."""
    if found != expected:
        raise RError(
            f"mirt estimated {found:.0f} parameters where the model has {expected}, so the result "
            "was discarded. Please report this, with the output of `pyirt-bridge doctor`."
        )


def _estimate(model: Model, standard_errors: bool) -> tuple[Controls, dict[str, Any]]:
    """Settle the grid first: running on is slow, and in vain on a grid that is too narrow."""
    limits, free = model.controls.cycle_limits, model.parameters[model.parameters.free]
    # Asymptotes often need the higher limit, and without estimated moments the grid is settled.
    if free.where(kind=ON_LOGIT).any() and NO_ITEM not in free.item and model.n_factors == 1:
        limits = limits[-1:]
    while True:
        found = _estimate_once(model, standard_errors, limits[0])
        if controls := _better_grid(model, found):
            model = dataclasses.replace(model, controls=controls)
            require_room(model)
            continue
        if found is None:
            raise DataError(
                "mirt stopped, since the factors' covariance matrix became singular: some of "
                f"{listing(model.structure.main)} are as good as one, at least on "
                f"{model.controls.nodes} nodes. Join those, or raise {option('nodes')}."
            )
        if boundary_problems(model, found.parameters):
            found.statistics["converged"] = 0.0
        elif not found.converged and (limits := limits[1:]):
            if _would_run_away(model, found):
                model = model.with_fast(True)
            continue
        if standard_errors and model.mends_errors and not model.parameters.has_priors:
            found = _with_observed_errors(found)
        # The caller has the data already.
        return model.controls, {k: x for k, x in without_caches(found).items() if k != "model"}


def _better_grid(model: Model, found: Solution | None) -> Controls | None:
    if found and (wider := model.controls.widened(found.distributions)):
        return wider
    coarse = found is None or any(merging_factors(model, found.parameters))
    finer = model.controls.refined(model.structure.dimensions)
    if not (finer and coarse) or model.as_published:
        return None
    fine = dataclasses.replace(model, controls=finer)
    require_room(fine)
    if maximum.covers(fine):
        end = maximum.Likelihood(fine, fine.directed()).maximum(fine.parameters)
        resolved = end is not None and not any(merging_factors(fine, end))
        return dataclasses.replace(finer, fast=True) if resolved else None
    return finer if finer.size(model.structure.dimensions) <= _MOST_NODES_FOR_EM else None


def _would_run_away(model: Model, so_far: Solution) -> bool:
    if not maximum.stops_runaways(model):
        return False
    end = maximum.Likelihood(model, so_far.parameters).maximum(model.parameters)
    return end is not None and len(runaway_slopes(model, end).item) > 0


def _with_observed_errors(fit: Solution) -> Solution:
    vcov = observed_covariance(fit.model, fit.parameters)
    statistics = fit.statistics | {"second_order": float(not np.isnan(vcov).any())}
    columns = np.maximum(fit.parameters.unknown, 0)
    return dataclasses.replace(fit, vcov=vcov, columns=columns, statistics=statistics)


def _estimate_once(model: Model, standard_errors: bool, cycles: int) -> Solution | None:
    """None where the factors' covariance matrix became singular."""
    table, start = model.parameters, None
    if model.controls.fast and maximum.covers(model):
        start = maximum.Likelihood(model, model.directed()).maximum(table)
    call = dataclasses.replace(MirtCall.of(model, start), at_maximum=start is not None)
    try:
        answer = call_r(
            "fit_mirt",
            call=call.for_r() | {"cycles": cycles},
            se=standard_errors and not model.mends_errors,
        )
    except RError as error:
        if model.structure.covariances and re.search(
            "singular|positive|negative eigen", str(error)
        ):
            return None
        if model.structure.says("START"):
            problem = f"has START values that mirt could not start from ({error}). Change them."
            raise wrong("syntax", problem) from error
        raise
    statistics = {name: float(value[0]) for name, value in answer["statistics"].items()}
    require_parameter_count(statistics["n_parameters"], table.n_parameters)
    found = answer["parameters"].iloc[rows_in(answer["parameters"], model.sample, table)]
    # Of parameters that are equal by two constraints, mirt may name only some.
    columns = found["column"].groupby(table.unknown).transform("max")
    trusted = statistics["second_order"] == 1
    rotate = model.structure.rotate
    return Solution(
        model=model,
        mirt=answer["mirt"],
        # mirt's acceleration moves even a fixed value in its last digit.
        estimates=np.where(table.free, found["value"], table.value),
        columns=np.nan_to_num(columns, nan=1).astype(int) - 1,
        vcov=answer["vcov"] if trusted else np.full(answer["vcov"].shape, np.nan),
        statistics=statistics,
        started_at_maximum=call.at_maximum,
        rotation=call_r("rotation_matrix", mirt=answer["mirt"], rotate=rotate) if rotate else None,
    )
