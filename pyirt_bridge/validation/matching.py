"""Pairing each published number with the one in our table."""

import dataclasses
from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools
from pyirt_bridge.core.errors import listing
from pyirt_bridge.core.options import unknown
from pyirt_bridge.validation import sampling_error
from pyirt_bridge.validation.cells import Cell
from pyirt_bridge.validation.headers import Target, companion, label_columns
from pyirt_bridge.validation.labels import Labels
from pyirt_bridge.validation.printed import ROLES, Printed, read_cell


@dataclasses.dataclass(frozen=True)
class Matcher:
    ours: pd.DataFrame
    labels: Labels
    keys: dict[Hashable, Hashable]
    targets: dict[Hashable, Target | str]
    extra: dict[Hashable, float]
    """The user's addition to the tolerance, by published column."""
    ess: float | None
    decimal: str

    def match(self, published: pd.DataFrame) -> Iterator[Cell | dict[str, Any]]:
        """A `Cell` for each number, or else its place and the reason that it has no match."""
        above: dict[Hashable, str] = {}
        for number, row in enumerate(published.to_dict("records"), 1):
            above = self._row_labels(row, above)
            name = ", ".join(filter(None, above.values())) or f"row {number}"
            for header, target in self.targets.items():
                place = {"row": name, "column": str(header), "printed": row[header]}
                numbers = read_cell(row[header], self.decimal)
                if numbers is None:
                    reason = target if isinstance(target, str) else _UNREADABLE
                    yield place | {"reason": reason}
                for role, printed in (numbers or {}).items():
                    found = self._cell(place, header, above, role, printed)
                    yield found if isinstance(found, Cell) else place | {"reason": found}

    def _row_labels(self, row: dict[Any, str], above: dict[Hashable, str]) -> dict[Hashable, str]:
        """Journals print a label once, and leave it blank in the rows below."""
        own = {header: row[header] for header in self.keys}
        if self._rows([(self.keys[header], label) for header, label in own.items()]).any():
            return own
        return {header: label or above.get(header, "") for header, label in own.items()}

    def _rows(self, wanted: list[tuple[Hashable, Any]]) -> Bools:
        found = np.ones(len(self.ours), dtype=bool)
        for column, label in wanted:
            found &= self.labels.rows(column, label)
        return found

    def _cell(
        self,
        place: dict[str, Any],
        header: Hashable,
        labels: dict[Hashable, str],
        role: str,
        number: Printed,
    ) -> Cell | str:
        target = self.targets[header]
        if isinstance(target, str):
            return target
        role = target.role if role == "value" else role
        columns = {one: companion(self.ours, target.column, one) for one in ROLES}
        if (column := columns[role]) is None:
            what = "standard error" if role == "spread" else "interval"
            return f"Our table has no {what} for {listing([target.column])}."
        wanted = [*((self.keys[name], label) for name, label in labels.items()), *target.within]
        rows = self.ours[self._rows(wanted)]
        if rows.empty:
            return self._absent(wanted)
        if rows[column].nunique(dropna=False) > 1:
            apart = [name for name in label_columns(rows) if rows[name].nunique(dropna=False) > 1]
            return (
                f"It matches {len(rows)} of our rows. Select ours first, or add a column that "
                f"tells them apart{f', such as {listing(apart[:2])}' if apart else ''}."
            )
        row = rows.iloc[:1].to_dict("records")[0]
        if row.get("converged") is False:
            return "Our fit did not converge, so its number is no evidence either way."
        error = sampling_error.standard_error(row, column, self.ess)
        allowance = sampling_error.STANDARD_ERRORS * error + self.extra.get(header, 0.0)
        return Cell(place, number, role, row, columns, allowance)

    def _absent(self, wanted: list[tuple[Hashable, Any]]) -> str:
        for column, label in wanted:
            if not self.labels.rows(column, label).any():
                known = self.ours[column].dropna().unique()
                return f"{unknown(str(column), label, known)} labels= can translate it."
        return "None of our rows has these labels together."


_UNREADABLE = "It cannot be read as a number. Correct it, or pass decimal=',' for a decimal comma."
