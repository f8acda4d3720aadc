"""A model with its estimates, and what must be said about them."""

from functools import cached_property
from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.storage import stored, without_caches
from pyirt_bridge.engines.tasks import Task, r_task
from pyirt_bridge.irt.estimation import maximum
from pyirt_bridge.irt.estimation.boundary import boundary_problems, runaway_slopes
from pyirt_bridge.irt.estimation.call import MirtCall
from pyirt_bridge.irt.estimation.grid import GroupAnswers, GroupGrid
from pyirt_bridge.irt.items.item_types import ON_LOGIT, SLOPE
from pyirt_bridge.irt.items.parameters import MEAN, VARIANCE, ParameterTable
from pyirt_bridge.irt.model.controls import MIRT_CYCLES, MOST_CYCLES, OFF_GRID_LIMIT, Controls
from pyirt_bridge.irt.model.specification import Model


@stored
class Solution:
    model: Model
    """With the controls that were used in the end."""
    mirt: bytes
    """The serialised R object."""
    estimates: Floats
    columns: Ints
    """Each parameter's in `vcov`."""
    vcov: Floats
    """Guessing is on the logit scale here. All NaN without standard errors."""
    statistics: dict[str, float]
    started_at_maximum: bool
    rotation: Floats | None = None
    """An exploratory fit's slopes times this are the rotated ones."""

    __getstate__ = without_caches

    @cached_property
    def parameters(self) -> ParameterTable:
        return self.model.parameters.start(self.estimates)

    @property
    def converged(self) -> bool:
        return bool(self.statistics["converged"])

    @property
    def distributions(self) -> list[tuple[float, float]]:
        """The mean and the variance of each group's every factor."""
        means, variances = (self.parameters.values(kind).ravel() for kind in (MEAN, VARIANCE))
        return list(zip(means.tolist(), variances.tolist(), strict=True))

    def distribution(self, group: int, factor: int) -> tuple[float, float]:
        return self.distributions[group * self.model.n_factors + factor]

    @property
    def slopes(self) -> Floats:
        """Each item's on its main factor, in the first group."""
        return np.asarray(self.parameters.slopes(0)[:, : len(self.model.factor_items)].sum(axis=1))

    def covariance(self, rows: Bools) -> Floats:
        """Of some parameters, on their own scales; zero for those that are fixed."""
        table, columns = self.parameters[rows], self.columns[rows]
        found = np.where(np.outer(table.free, table.free), self.vcov[np.ix_(columns, columns)], 0)
        from_logit = np.where(table.where(kind=ON_LOGIT), table.value * (1 - table.value), 1)
        return np.asarray(found * np.outer(from_logit, from_logit))

    def rows(self, group: int) -> ParameterTable:
        return self.parameters[self.parameters.group == group]

    def grid(self, group: int) -> GroupGrid:
        return GroupGrid(GroupAnswers(self.model, group), self.parameters)

    def call(self) -> MirtCall:
        """The call that starts from the estimates."""
        return MirtCall.of(self.model, self.parameters)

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
        if controls.is_refined(self.model.structure.dimensions):
            changed.append(
                f"The grid was refined to {controls.nodes} nodes a dimension, since mirt's own "
                "cannot resolve factors that correlate so highly."
            )
        if self.max_cycles != (controls.max_cycles or MIRT_CYCLES):
            changed.append(f"The limit of {MIRT_CYCLES} cycles was raised to {MOST_CYCLES}.")
        if controls.fast and not self.started_at_maximum:
            reason = "found no finite maximum" if maximum.covers(self.model) else maximum.COVERS
            changed.append(f"mirt started as usual, since {option('fast', True)} {reason}.")
        if not self.model.direction.follows_total:
            changed.append(
                "The slopes started in one direction for all groups, which mirt's own start leaves "
                "to chance here: that of any known slopes, else of most items, else of the first."
            )
        return changed

    @property
    def runaway(self) -> ParameterTable:
        return runaway_slopes(self.model, self.parameters)

    def problems(self) -> list[str]:
        """Reasons not to trust the estimates."""
        found = boundary_problems(self.model, self.parameters)
        if not self.converged and not found:
            found.append(
                f"The fit did NOT converge in {self.statistics['cycles']:.0f} cycles. Look for "
                f"extreme estimates in items(), then set {option('priors')} or raise "
                f"{option('max_cycles')}."
            )
        if self.statistics["second_order"] == 0:
            found.append(
                "The fit failed mirt's second-order test: it may not be at a maximum, and its "
                "standard errors are left out."
            )
        if (share := self.model.controls.share_off_grid(self.distributions)) > OFF_GRID_LIMIT:
            found.append(
                f"{share:.1%} of a group's distribution lies off the quadrature grid, which biases "
                f"its mean and variance. Widen {option('theta_range')} and raise {option('nodes')}."
            )
        return found

    def require_converged(self, name: str = "this fit") -> None:
        if not self.converged:
            raise DataError(f"No test can rest on {name}. {self.problems()[0]}")

    def suspect_keys(self) -> list[str]:
        table, sample = self.parameters, self.model.sample
        keyed = [j for j, item_type in enumerate(sample.types) if item_type.ordered]
        below = table.where(kind=SLOPE, item=keyed) & (table.value < 0)
        falling = np.unique(table.item[below & self.model.structure.is_simple])
        names = listing(sample.items[j] for j in falling)
        return [f"The slope of {names} is negative: check the scoring key."] if names else []

    @property
    def max_cycles(self) -> int:
        ran_on = self.statistics["cycles"] >= MIRT_CYCLES
        return self.model.controls.max_cycles or (MOST_CYCLES if ran_on else MIRT_CYCLES)
