"""How mirt estimates: its controls, and the safeguard that widens its grid."""

import dataclasses
import math
from collections.abc import Iterable, Sequence
from statistics import NormalDist
from typing import Any, Self

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError, option, wrong
from pyirt_bridge.core.options import as_list, between, flagged, one_of, option_group, whole_number
from pyirt_bridge.core.storage import stored

MIRT_CYCLES = 500
MOST_CYCLES = 5000
OFF_GRID_LIMIT = 0.001
# A steeper curve rises between two nodes of the usual grid.
STEEPEST = 10.0
_WIDEST_GRID = 30
_SDS_COVERED = 5
EM, QMC = "EM", "QMCEM"
# mirt's own choice of nodes a dimension. Past three it advises quasi-Monte Carlo.
_NODES = {1: 61, 2: 31, 3: 15, 4: 9, 5: 7}
_FEWEST_NODES, _QMC_NODES, MOST_GRID_DIMENSIONS = 3, 5000, 3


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
    method: str = EM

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
        found = {"quadpts": self.nodes, "TOL": self.tolerance, "technical": technical}
        return found if self.method == EM else found | {"method": self.method}

    def size(self, dimensions: int) -> int:
        """The number of nodes in all."""
        return int(self.nodes**dimensions) if self.method == EM else self.nodes

    def share_off_grid(self, distributions: Iterable[tuple[float, float]]) -> float:
        """The most that any (mean, variance) has outside the grid. QMC nodes follow each group."""
        if self.method == QMC:
            return 0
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

    @property
    def spacing(self) -> float:
        return float(np.diff(self.theta[:2]).item()) if self.method == EM else 0

    def is_refined(self, dimensions: int) -> bool:
        usual = Controls(nodes=_NODES.get(dimensions, _FEWEST_NODES))
        return not self.own_grid and 0 < self.spacing < 0.75 * usual.spacing

    def refined(self, dimensions: int) -> Self | None:
        """The grid at half its spacing, which is done once; None to keep this one."""
        if self.own_grid or self.method == QMC or self.is_refined(dimensions):
            return None
        return dataclasses.replace(self, nodes=2 * self.nodes - 1)


@option_group
class ControlOptions:
    nodes: int | None = flagged(None, "Nodes a dimension [default: 61, 31, 15].", "N")
    theta_range: tuple[float, float] | None = flagged(
        None, "The nodes' range [default: {:g} {:g}].".format(*Controls.theta_range), "LOW HIGH"
    )
    tolerance: float = flagged(Controls.tolerance, "When mirt stops.", "X")
    max_cycles: int | None = flagged(None, "Most EM cycles in a fit.", "N")
    method: str | None = flagged(None, "[default: EM up to three dimensions]", f"{EM}|{QMC}")

    def controls(self, dimensions: int = 1, testlets: bool = False) -> Controls:
        nodes, cycles = self.nodes, self.max_cycles
        on_grid = testlets or dimensions <= MOST_GRID_DIMENSIONS
        method = one_of("method", self.method or (EM if on_grid else QMC), (EM, QMC))
        if method == QMC and (testlets or self.theta_range is not None):
            barred = option("testlets" if testlets else "theta_range")
            raise DataError(f"{barred} needs a grid, and so {option('method', EM)}.")
        if method == QMC and dimensions == 1:
            raise wrong("method", f"can be {QMC} only with several factors. Leave it out.")
        usual = _NODES.get(dimensions, _FEWEST_NODES) if method == EM else _QMC_NODES
        limits = [between("theta_range", x, -math.inf, math.inf) for x in as_list(self.theta_range)]
        if self.theta_range is not None and not (len(limits) == 2 and limits[0] < 0 < limits[1]):
            raise wrong("theta_range", f"takes two limits around 0, as in (-8, 8), not {limits}.")
        return Controls(
            nodes=usual if nodes is None else whole_number("nodes", nodes, _FEWEST_NODES),
            theta_range=(limits[0], limits[1]) if limits else Controls.theta_range,
            own_grid=nodes is not None or bool(limits),
            tolerance=between("tolerance", self.tolerance),
            max_cycles=None if cycles is None else whole_number("max_cycles", cycles),
            method=method,
        )
