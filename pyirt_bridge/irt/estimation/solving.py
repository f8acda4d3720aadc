"""Having mirt fit a model, with the safeguards around that."""

import dataclasses
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import RError
from pyirt_bridge.core.options import listing
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.r_session import call_r
from pyirt_bridge.engines.tasks import Task, r_task, run
from pyirt_bridge.engines.versions import r_versions, require_mirt
from pyirt_bridge.irt.estimation.boundary import boundary_problems, runaway_slopes
from pyirt_bridge.irt.estimation.maximum import Likelihood
from pyirt_bridge.irt.model.controls import MIRT_CYCLES, MOST_CYCLES, OFF_GRID_LIMIT, Controls
from pyirt_bridge.irt.model.sample import for_mirt
from pyirt_bridge.irt.model.screening import require_estimable
from pyirt_bridge.irt.model.specification import MEAN, VARIANCE, Model


@stored
class Solution:
    """A model with mirt's estimates."""

    model: Model
    """With the controls that were used in the end."""
    mirt: bytes
    """The serialised R object."""
    parameters: pd.DataFrame
    """The model's layout with the estimates in `value`, and each one's `column` of `vcov`."""
    vcov: Floats
    """Guessing is on the logit scale here. All NaN without standard errors."""
    statistics: dict[str, float]
    started_at_maximum: bool

    @property
    def converged(self) -> bool:
        return bool(self.statistics["converged"])

    @property
    def distributions(self) -> list[tuple[float, float]]:
        """Each group's mean and variance."""
        return _distributions(self.parameters)

    def task(self, name: str, /, **arguments: Any) -> Task[Any]:
        """The task that calls an R function on this fit."""
        return r_task(name, mirt=self.mirt, **arguments)

    def safeguards(self) -> list[str]:
        """The settings that were changed from mirt's defaults on the user's behalf."""
        controls, changed = self.model.controls, []
        if not controls.own_grid and controls.theta_range != Controls().theta_range:
            changed.append(
                f"The quadrature grid was widened to ±{controls.theta_range[1]:g} with "
                f"{controls.nodes} nodes, since a group reaches beyond ±6."
            )
        if self.max_cycles != (controls.max_cycles or MIRT_CYCLES):
            changed.append(f"The limit of {MIRT_CYCLES} cycles was raised to {MOST_CYCLES}.")
        if controls.fast and not self.started_at_maximum:
            reason = "found no finite maximum" if self.model.fast_applies else _FAST_COVERS
            changed.append(f"mirt started as usual, since fast=True {reason}.")
        if not self.model.direction.follows_total:
            changed.append(
                "The slopes started in one direction for all groups, which mirt's own start leaves "
                "to chance here: that of any known slopes, else of most items, else of the first."
            )
        return changed

    @property
    def runaway(self) -> pd.DataFrame:
        return runaway_slopes(self.model, self.parameters)

    def problems(self) -> list[str]:
        """Reasons not to trust the estimates."""
        found = boundary_problems(self.model, self.parameters)
        if not self.converged and not found:
            found.append(
                f"The fit did NOT converge in {self.statistics['cycles']:.0f} cycles. Look for "
                "extreme estimates in items(), then set priors= or raise max_cycles=."
            )
        if self.statistics["second_order"] == 0:
            found.append(
                "The fit failed mirt's second-order test: it may not be at a maximum, and its "
                "standard errors are left out."
            )
        if (share := self.model.controls.share_off_grid(self.distributions)) > OFF_GRID_LIMIT:
            found.append(
                f"{share:.1%} of a group's distribution lies off the quadrature grid, which biases "
                "its mean and variance. Widen theta_range= and raise nodes=."
            )
        return found

    def suspect_keys(self) -> list[str]:
        item, name, value = (self.parameters[c].to_numpy() for c in ("item", "name", "value"))
        falling = np.unique(item[(name == "a1") & (value < 0)])
        names = listing(self.model.sample.items[j] for j in falling)
        return [f"The slope of {names} is negative: check the scoring key."] if names else []

    @property
    def max_cycles(self) -> int:
        ran_on = self.statistics["cycles"] >= MIRT_CYCLES
        return self.model.controls.max_cycles or (MOST_CYCLES if ran_on else MIRT_CYCLES)


_FAST_COVERS = "covers only Rasch and 2PL items without priors"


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
    limits = model.controls.cycle_limits
    while True:
        fields = _estimate_once(model, standard_errors, limits[0])
        if wider := model.controls.widened(_distributions(fields["parameters"])):
            model = dataclasses.replace(model, controls=wider)
        elif boundary_problems(model, fields["parameters"]):
            fields["statistics"]["converged"] = 0.0
            return model.controls, fields
        elif fields["statistics"]["converged"] or len(limits) == 1:
            return model.controls, fields
        else:
            limits = limits[1:]


def _estimate_once(model: Model, standard_errors: bool, cycles: int) -> dict[str, Any]:
    sample, layout = model.sample, model.layout
    start = None
    if model.controls.fast and model.fast_applies:
        start = Likelihood(model, model.directed_layout()).maximum(layout)
    given = start
    if start is None and not model.direction.follows_total:
        given = model.directed_layout().dropna(subset="value")
    elif start is None and model.fixed:
        given = layout.dropna(subset="value")
    answer = call_r(
        "fit_mirt",
        data=for_mirt(model.responses()),
        group=sample.mirt_numbers[sample.membership[sample.used]],
        itemtype=sample.item_types,
        controls=model.controls_for_r() | {"cycles": cycles},
        equal=np.array(model.equal, dtype=int) + 1,
        free_groups=model.frees_groups,
        priors=model.prior_rows(),
        overrides=None if given is None else model.overrides(given),
        at_maximum=start is not None,
        se=standard_errors,
    )
    statistics = {name: float(value[0]) for name, value in answer["statistics"].items()}
    require_parameter_count(statistics["n_parameters"], model.n_parameters)
    found = answer["parameters"]
    rows = model.rows_in(found, layout)
    trusted = statistics["second_order"] == 1
    return {
        "mirt": answer["mirt"],
        "parameters": layout.assign(
            # mirt's acceleration moves even a fixed value in its last digit.
            value=layout["value"].mask(layout["unknown"] >= 0, found["value"].to_numpy()[rows]),
            column=np.nan_to_num(found["column"].to_numpy()[rows], nan=1).astype(int) - 1,
        ),
        "vcov": answer["vcov"] if trusted else np.full(answer["vcov"].shape, np.nan),
        "statistics": statistics,
        "started_at_maximum": start is not None,
    }


def _distributions(parameters: pd.DataFrame) -> list[tuple[float, float]]:
    names, values = parameters["name"].to_numpy(), parameters["value"].to_numpy()
    means, variances = (values[names == name].tolist() for name in (MEAN, VARIANCE))
    return list(zip(means, variances, strict=True))
