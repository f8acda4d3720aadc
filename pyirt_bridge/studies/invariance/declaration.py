"""How the study's tables are declared and joined. Their columns never depend on what happened."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import listing
from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.irt.answers.sample import labelled

type Rows = list[tuple[str, pd.DataFrame]]
"""Pieces of tables, each under its table's name."""
type _Make = Callable[..., pd.DataFrame | None]

COLUMNS: dict[str, list[str]] = {}
_STAGES: dict[str, list[_Make]] = {
    "screened": [],  # of the cohort
    "group": [],  # of one group's own fit and its scores
    "model": [],  # of a fit of all groups and its name
    "flagged": [],  # of a cohort that has flags, and its final scores
    "final": [],  # of a cohort that has a final fit
    "end": [],  # of any cohort, once all its fits are done
}


def table[F: _Make](stage: str, columns: str) -> Callable[[F], F]:
    """Declare a table, named as the function that makes its rows at that stage, or returns None."""

    def declare(make: F) -> F:
        COLUMNS[make.__name__] = columns.split()
        _STAGES[stage].append(make)
        return make

    return declare


def rows_at(stage: str, *arguments: Any) -> Rows:
    found = zip(
        _STAGES[stage], concurrently(partial(f, *arguments) for f in _STAGES[stage]), strict=True
    )
    return [(make.__name__, rows) for make, rows in found if rows is not None]


def assemble(
    pieces: Mapping[Hashable, Rows], columns: Mapping[str, list[str]]
) -> dict[str, pd.DataFrame]:
    """Join the cohorts' rows."""
    found: dict[str, list[pd.DataFrame]] = {name: [] for name in columns}
    for label, rows in pieces.items():
        for name, piece in rows:
            if odd := set(piece) ^ set(columns[name]):
                raise KeyError(f"The rows of {name} and its declaration differ in {listing(odd)}.")
            if len(piece):
                cohort = labelled([label], [0] * len(piece))
                found[name].append(piece.assign(cohort=cohort)[["cohort", *columns[name]]])
    return {
        name: pd.concat(parts, ignore_index=True)
        if parts
        else pd.DataFrame(columns=["cohort", *columns[name]])
        for name, parts in found.items()
    }
