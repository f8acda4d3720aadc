"""One published number beside ours."""

import dataclasses
import math
from collections.abc import Hashable
from typing import Any

from pyirt_bridge.validation.printed import Printed

_FLOAT_NOISE = 1e-12


@dataclasses.dataclass(frozen=True)
class Cell:
    place: dict[str, Any]
    """Its row, column and text in the published table."""
    number: Printed
    role: str
    row: dict[Hashable, Any]
    """Our whole row."""
    columns: dict[str, Hashable | None]
    """Our column for each role."""
    allowance: float
    """What is allowed beside the rounding."""

    @property
    def ours(self) -> float:
        return self.our(self.role)

    def our(self, role: str) -> float:
        return float(self.row.get(self.columns[role], math.nan))

    @property
    def tolerance(self) -> float:
        return self.number.rounding + self.allowance

    def accepts(self, value: float) -> bool:
        difference = value - self.number.value
        tolerance = self.tolerance + _FLOAT_NOISE * abs(self.number.value)
        excess = {"=": abs(difference), "<": difference, ">": -difference}[self.number.relation]
        return excess <= tolerance
