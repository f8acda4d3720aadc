"""`check_table` and its result."""

import math
import numbers
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from importlib import metadata
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, wrong
from pyirt_bridge.core.options import between, choice, one_of, public
from pyirt_bridge.core.result import Record, Result, Section
from pyirt_bridge.core.storage import stored
from pyirt_bridge.validation.cells import Cell
from pyirt_bridge.validation.conventions import explain
from pyirt_bridge.validation.headers import read_headers
from pyirt_bridge.validation.labels import Labels
from pyirt_bridge.validation.matching import Matcher
from pyirt_bridge.validation.sampling_error import is_sampled
from pyirt_bridge.validation.source import published_table, with_index_as_columns

_PLACE = dict.fromkeys(["row", "column", "printed"], str)
_CELLS = {
    **_PLACE,
    **dict.fromkeys(["our_column", "relation"], str),
    **dict.fromkeys(["published", "ours", "difference", "tolerance"], float),
    "agrees": bool,
}
_EXPLANATIONS = dict.fromkeys(["column", "our_column", "parameter", "convention", "detail"], str)


@stored
class TableCheck(Result):
    """Our table beside a published one. docs/checking.md describes every column."""

    _cells: pd.DataFrame
    _unmatched: pd.DataFrame
    _explanations: pd.DataFrame

    @property
    def agrees(self) -> bool:
        """There is a published number, and every one was matched and agrees."""
        return bool(len(self._cells) and self._cells["agrees"].all() and self._unmatched.empty)

    def __bool__(self) -> bool:
        """Or `assert check_table(...)` could never fail."""
        return self.agrees

    def cells(self) -> pd.DataFrame:
        """A row for each published number that was matched."""
        return self._cells.copy()

    def unmatched(self) -> pd.DataFrame:
        """The published cells that could not be compared, with the reason."""
        return self._unmatched.copy()

    def explanations(self) -> pd.DataFrame:
        """Columns that would agree under another convention. They still count as disagreeing."""
        return self._explanations.copy()

    def _title(self) -> str:
        return (
            f"{'Agrees' if self.agrees else 'Does NOT agree'}: {self._cells['agrees'].sum()} of "
            f"{len(self._cells)} numbers within tolerance, {len(self._unmatched)} cell(s) unmatched"
        )

    def _sections(self) -> Iterable[Section]:
        for found in self._explanations.itertuples():
            what = " ".join(map(str, filter(None, (found.parameter, found.our_column))))
            yield f"Column {found.column} ({what}): {found.convention}. {found.detail}"
        if len(wrong := self._cells[~self._cells["agrees"]]):
            shown = wrong[[*_PLACE, "our_column", "ours", "difference", "tolerance"]]
            digits = {name: shown[name].map("{:.6g}".format) for name in ["ours"]} | {
                name: shown[name].map("{:.2g}".format) for name in ["difference", "tolerance"]
            }
            yield "Disagreements", shown.assign(**digits)
        for reason, rows in self._unmatched.groupby("reason", sort=False):
            places = listing(rows["row"] + " / " + rows["column"], 3)
            yield f"Unmatched, {places}: {reason}"


@public
def check_table(
    result_table: pd.DataFrame,
    published: Any,
    *,
    on: Any = None,
    columns: Mapping[Any, Any] | None = None,
    labels: Mapping[Any, Any] | None = None,
    tolerance: float | Mapping[Any, float] = 0,
    ess: float | None = None,
    decimal: str = ".",
) -> TableCheck:
    """Compare one of our tables with a paper's: a DataFrame, a file, or pasted text.

    Rows are matched on the label columns that both have, or on those in `on`. `columns` and
    `labels` translate the paper's headers and row labels into ours. A number may differ by its
    rounding, by Monte Carlo error, and by `tolerance` more. `ess` is the effective sample size
    behind an MCMC table that does not hold one. docs/checking.md has the details.
    """
    if not isinstance(result_table, pd.DataFrame) or result_table.empty:
        raise DataError(
            "check_table takes one of our tables first, with rows in it, such as fit.items()."
        )
    ours = with_index_as_columns(result_table)
    if ours.columns.has_duplicates or ours.columns.nlevels > 1:
        raise DataError("Our table needs one row of distinct column names.")
    # A nullable column's NA would not compare as a float does.
    ours = ours.astype({name: float for name in ours.select_dtypes("number") if ours[name].hasnans})
    theirs, numeric = published_table(published)
    lookup = Labels(ours, labels)
    keys, targets = read_headers(ours, theirs, lookup, on, columns)
    needs_ess = is_sampled(ours.columns) and "ess_bulk" not in ours
    if ess is not None and not needs_ess:
        raise wrong("ess", "applies only to an MCMC table that has no ess_bulk; leave it out.")
    matcher = Matcher(
        ours=ours,
        labels=lookup,
        keys=keys,
        targets=targets,
        extra=_extra(tolerance, list(targets)),
        ess=None if ess is None else between("ess", ess, 1, math.inf),
        decimal=one_of("decimal", decimal, (".", ",")),
    )
    found = list(matcher.match(theirs))
    cells = [one for one in found if isinstance(one, Cell)]
    unmatched = _frame([one for one in found if isinstance(one, dict)], _PLACE | {"reason": str})
    notes = [] if found else ["The published table holds no numbers beside its labels."]
    if numeric := [name for name in numeric if name in map(str, targets)]:
        notes.append(
            f"{listing(numeric)} came as numbers, which lose their last zeros, so each is held to "
            "the most decimals in its column. Give them as text to use each cell's own digits."
        )
    if needs_ess and ess is None:
        notes.append(
            "No Monte Carlo error was allowed, since this table has no effective sample size. "
            "Pass ess=, the lower of min_ess_bulk and min_ess_tail in the fit's diagnostics."
        )
    settings = {"on": list(keys.values()), "tolerance": matcher.extra, "ess": ess}
    return TableCheck(
        record=Record(
            settings=settings,
            versions={"pyirt_bridge": metadata.version("pyirt-bridge")},
            notes=tuple(notes),
        ),
        _cells=_frame(map(_comparison, cells), _CELLS),
        _unmatched=unmatched.drop_duplicates(ignore_index=True),
        _explanations=_frame(_explanations(cells, ours), _EXPLANATIONS),
    )


def _extra(tolerance: Any, headers: list[Hashable]) -> dict[Hashable, float]:
    given = tolerance if isinstance(tolerance, Mapping) else dict.fromkeys(headers, tolerance)
    for value in given.values():
        if (
            isinstance(value, bool)
            or not isinstance(value, numbers.Real)
            or not 0 <= float(value) < math.inf
        ):
            raise wrong("tolerance", f"takes numbers of 0 or more, not {value!r}.")
    return {choice("published column", name, headers): float(x) for name, x in given.items()}


def _frame(rows: Iterable[dict[str, Any]], types: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(list(rows), columns=list(types)).astype(types)


def _comparison(cell: Cell) -> dict[str, Any]:
    return cell.place | {
        "our_column": cell.columns[cell.role],
        "relation": cell.number.relation,
        "published": cell.number.value,
        "ours": cell.ours,
        "difference": cell.ours - cell.number.value,
        "tolerance": cell.tolerance,
        "agrees": cell.accepts(cell.ours),
    }


def _explanations(cells: list[Cell], ours: pd.DataFrame) -> Iterable[dict[str, Any]]:
    """In a long table, each parameter's rows are a column of their own."""
    columns: dict[tuple[Any, ...], list[Cell]] = defaultdict(list)
    for cell in cells:
        columns[cell.place["column"], cell.columns[cell.role], cell.row.get("parameter", "")] += [
            cell
        ]
    for key, members in columns.items():
        for found in explain(members, ours):
            yield dict(zip(_EXPLANATIONS, (*key, *found), strict=True))
