"""How mirt estimates: its controls, and the safeguard that widens its grid."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import wrong
from pyirt_bridge.core.options import as_list, between, flagged, option_group, whole_number
from pyirt_bridge.core.storage import stored

MIRT_CYCLES = 500
MOST_CYCLES = 5000
OFF_GRID_LIMIT = 0.001
# A steeper curve rises between two nodes of the usual grid.
STEEPEST = 10.0
_WIDEST_GRID = 30
_SDS_COVERED = 5


@stored
class Controls:
    """The defaults are mirt's."""

    nodes: int = 61
    theta_range: tuple[float, float] = (-6.0, 6.0)
    own_grid: bool = False
    """The user chose the grid, so no safeguard changes it."""
    tolerance: float = 1e-4
    max_cycles: int | None = None
    fast: bool = False

    @property
    def cycle_limits(self) -> list[int]:
        """Tried in turn."""
        return [self.max_cycles] if self.max_cycles else [MIRT_CYCLES, MOST_CYCLES]

    @property
    def theta(self) -> Floats:
        return np.linspace(*self.theta_range, self.nodes)

    def arguments(self) -> dict[str, Any]:
        """By mirt's names. A fit that ends within a lower limit takes the same path under this."""
        technical = {"NCYCLES": self.cycle_limits[-1], "theta_lim": self.theta_range}
        return {"quadpts": self.nodes, "TOL": self.tolerance, "technical": technical}

    def share_off_grid(self, distributions: Iterable[tuple[float, float]]) -> float:
        """The most that any (mean, variance) has outside the grid."""
        low, high = self.theta_range
        normals = [NormalDist(mean, math.sqrt(variance)) for mean, variance in distributions]
        return max(normal.cdf(low) + 1 - normal.cdf(high) for normal in normals)

    def widened(self, distributions: Sequence[tuple[float, float]]) -> Self | None:
        """A grid of the same spacing that holds the distributions; None to keep this one."""
        low, high = self.theta_range
        reach = max(abs(mean) + _SDS_COVERED * math.sqrt(var) for mean, var in distributions)
        limit = float(min(math.ceil(reach), _WIDEST_GRID))
        if self.own_grid or limit <= high or self.share_off_grid(distributions) <= OFF_GRID_LIMIT:
            return None
        nodes = round((self.nodes - 1) * 2 * limit / (high - low)) + 1
        return dataclasses.replace(self, nodes=nodes, theta_range=(-limit, limit))


@option_group
class ControlOptions:
    nodes: int | None = flagged(None, f"Quadrature nodes [default: {Controls.nodes}].", "N")
    theta_range: tuple[float, float] | None = flagged(
        None, "The nodes' range [default: {:g} {:g}].".format(*Controls.theta_range), "LOW HIGH"
    )
    tolerance: float = flagged(Controls.tolerance, "When mirt stops.", "X")
    max_cycles: int | None = flagged(None, "Most EM cycles in a fit.", "N")

    def controls(self) -> Controls:
        nodes, cycles = self.nodes, self.max_cycles
        limits = [between("theta_range", x, -math.inf, math.inf) for x in as_list(self.theta_range)]
        if self.theta_range is not None and not (len(limits) == 2 and limits[0] < 0 < limits[1]):
            raise wrong("theta_range", f"takes two limits around 0, as in (-8, 8), not {limits}.")
        return Controls(
            nodes=Controls.nodes if nodes is None else whole_number("nodes", nodes, 3),
            theta_range=(limits[0], limits[1]) if limits else Controls.theta_range,
            own_grid=nodes is not None or bool(limits),
            tolerance=between("tolerance", self.tolerance),
            max_cycles=None if cycles is None else whole_number("max_cycles", cycles),
        )
