"""Checking a table of responses and coding it as numbers."""

import dataclasses
from collections.abc import Collection, Hashable, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Floats
from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.options import as_list
from pyirt_bridge.core.storage import stored
from pyirt_bridge.data import sequences
from pyirt_bridge.data.cells import NOT_PRESENTED, NoAnswers, cell, distinct
from pyirt_bridge.data.names import item_positions
from pyirt_bridge.data.remarks import require_column

_MOST_CATEGORIES = 15


@stored
class Responses:
    """Every row of the user's table, in its order."""

    values: Floats
    """People × items; NaN where there is no answer."""
    presented: Bools
    """False where the person was not shown the item. An omitted item was presented."""
    items: tuple[Hashable, ...]
    people: pd.Index[Any]

    @property
    def answered(self) -> Bools:
        return ~np.isnan(self.values)

    def take(self, rows: Any = slice(None), columns: Any = slice(None)) -> Self:
        """Some people and items, by mask or by position."""
        kept = np.arange(len(self.items))[columns]
        return dataclasses.replace(
            self,
            values=self.values[rows][:, kept],
            presented=self.presented[rows][:, kept],
            items=tuple(self.items[j] for j in kept),
            people=self.people[rows],
        )


def as_frame(data: Any, name: str = "data") -> pd.DataFrame:
    """A DataFrame from a pandas, polars or Arrow table, or a NumPy array."""
    if isinstance(data, np.ndarray) and data.ndim == (1 if data.dtype.names else 2):
        data = pd.DataFrame(data)
    elif hasattr(type(data), "to_pandas"):
        data = data.to_pandas()
    if not isinstance(data, pd.DataFrame):
        raise DataError(
            f"{name} must be a DataFrame or a two-dimensional array, not {type(data).__name__}. "
            "To read a file, use pb.read_responses(path)."
        )
    if data.columns.has_duplicates:
        twice = data.columns[data.columns.duplicated()].unique()
        raise DataError(f"{name} has more than one column named {listing(twice)}; rename them.")
    if data.empty:
        raise DataError(f"{name} has no {'rows' if len(data.columns) else 'columns'}.")
    return data


def item_columns(
    data: pd.DataFrame, items: Any = None, other_columns: Sequence[Hashable | None] = ()
) -> list[Hashable]:
    """`items`, or else all but `other_columns`, which a wildcard skips too. None is no column."""
    others = [require_column(data, name) for name in other_columns if name is not None]
    others.append(sequences.COLUMN)
    if both := [name for name in as_list(items) if name in others]:
        raise DataError(
            f"{listing(both)} cannot also be an item; leave it out of {option('items')}."
        )
    names: list[Hashable] = [name for name in data.columns if name not in others]
    if items is not None:
        names = [names[j] for j in item_positions(items, names)]
    if len(names) < 2:
        raise DataError(f"At least two item columns are needed, and there are {len(names)}.")
    return names


def code_responses(
    data: pd.DataFrame,
    *,
    items: Any = None,
    other_columns: Sequence[Hashable | None] = (),
    missing: Any = None,
    not_presented: Any = None,
    coded: Collection[Hashable] = (),
) -> Responses:
    """Code the `item_columns`.

    Blank cells and the `missing` codes are omitted answers. The `not_presented` codes, which may
    include NaN for blank cells, are items that the person never saw. The `coded` items hold neither
    any more. Follow this with `require_binary` or `require_ordinal`.
    """
    names, no_answers = item_columns(data, items, other_columns), NoAnswers(missing, not_presented)
    values = np.empty((len(data), len(names)), order="F")
    presented = np.empty(values.shape, dtype=bool, order="F")
    for j, name in enumerate(names):
        codes, found = distinct(data[name])
        cells = [cell(v) if name in coded else no_answers.resolve(cell(v)) for v in found]
        for code, one in enumerate(cells):
            if isinstance(one, str) and one != NOT_PRESENTED:
                row = data.index[int(np.argmax(codes == code))]
                remedy = (
                    f"To score raw choices, read the file with {option('key')}; for ordered words, "
                    f"list them in {option('categories')}."
                )
                raise _bad_value(name, one, row, "which is not a number", remedy)
        values[:, j] = np.array([c if isinstance(c, float) else np.nan for c in cells])[codes]
        presented[:, j] = np.array([one != NOT_PRESENTED for one in cells])[codes]
    return Responses(values=values, presented=presented, items=tuple(names), people=data.index)


def require_binary(responses: Responses, remedy: str = "") -> None:
    """Refuse any answer but 0 and 1."""
    wrong = responses.answered & (responses.values != 0) & (responses.values != 1)
    _refuse_first(responses, wrong, "but a binary item takes only 0 and 1", remedy)


def require_ordinal(responses: Responses) -> None:
    """Refuse an item whose categories are not consecutive whole numbers, from 0 or above."""
    values = responses.values
    wrong = responses.answered & ((values != np.round(values)) | (values < 0) | np.isinf(values))
    _refuse_first(responses, wrong, "but categories are whole numbers from 0 up")
    for j, column in enumerate(values.T):
        seen = np.unique(column[~np.isnan(column)])
        if gaps := np.flatnonzero(np.diff(seen) > 1).tolist():
            wrong[:, j] = column > seen[gaps[0]]
        elif len(seen) > _MOST_CATEGORIES:
            wrong[:, j] = column >= seen[_MOST_CATEGORIES]
    _refuse_first(
        responses,
        wrong,
        f"but an item's categories must follow one another without a gap, {_MOST_CATEGORIES} "
        "at most",
        f"If nobody chose a category, renumber the others or list all in {option('categories')}.",
    )
    # Ages of 14 to 17 have no gap, but they lie wholly above the scale of the items.
    lowest, highest = (f.reduce(values, axis=0, initial=np.nan) for f in (np.fmin, np.fmax))
    if not np.isnan(highest).all():
        apart = lowest > np.nanquantile(highest, 0.5, method="lower")
        _refuse_first(
            responses,
            responses.answered & apart,
            "and all its values lie above the other items' categories",
            "If it is an item, renumber its categories.",
        )


def require_categories(responses: Responses, lowest: Floats, highest: Floats) -> None:
    """Refuse any answer outside each item's known categories."""
    values = responses.values
    wrong = responses.answered & (values != np.clip(np.round(values), lowest, highest))
    _refuse_first(responses, wrong, "which is none of the categories that it was fitted with")


def _refuse_first(responses: Responses, wrong: Bools, reason: str, remedy: str = "") -> None:
    if wrong.any():
        j, i = np.argwhere(wrong.T)[0].tolist()
        value = responses.values[i, j]
        shown = int(value) if value.is_integer() else value
        raise _bad_value(responses.items[j], shown, responses.people[i], reason, remedy)


def _bad_value(
    item: object, value: object, row: object, reason: str, remedy: str = ""
) -> DataError:
    return DataError(
        f"Item {listing([item])} holds {listing([value])} in row {listing([row])}, {reason}. If "
        f"that code means no answer, pass {option('missing', [value])}. If the column is not an "
        f"item (an ID or an age, say), name the items with {option('items')}, or read the file "
        f"with {option('id')} or {option('not_items')}. {remedy}".rstrip()
    )
