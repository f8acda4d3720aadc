"""What one cell means: a number, text, or no answer."""

import datetime
import re
import unicodedata
from collections.abc import Callable, Collection, Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.options import as_list

type Cell = float | str | None
type Column = pd.Series[Any]

NOT_PRESENTED = "not presented"
"""In any table of responses, this text marks an item that the person never saw."""
NA_WORDS = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "#null!", "."})
"""What R, SPSS, Stata, spreadsheets and databases write for an empty cell."""

_TRUTH_VALUES = {"true": 1.0, "false": 0.0}
_NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|\d*,\d\d?)", re.IGNORECASE)
# With a leading zero, or more digits than a float holds, it is a label.
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.0+)?")
_FRACTION = re.compile(r"-?(0|[1-9][0-9]{0,14})?(\.[0-9]+)?([eE][-+][0-9]+)?(?<=[0-9])")


def text(value: Any) -> str:
    """A cell or a label as one would type it: "" where it is blank, and "1" for 1.0."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value.strip("\0").strip())
    if isinstance(value, bytes):
        return text(value.decode(errors="replace"))
    if pd.isna(value) is True:
        return ""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).removesuffix(" 00:00:00" if isinstance(value, datetime.datetime) else "")


def cell(value: Any) -> Cell:
    """A response as a number, as text that is no number, or None where it is blank."""
    written = text(value)
    if _NUMBER.fullmatch(written):
        return float(written.replace(",", "."))
    return _TRUTH_VALUES.get(written.casefold(), written or None)


class NoAnswers:
    """The codes for an omitted answer, and those for an item that was not presented."""

    def __init__(self, missing: Any, not_presented: Any) -> None:
        self._omitted = {cell(code) for code in as_list(missing)}
        self._unseen = {cell(code) for code in as_list(not_presented)}
        if shared := self._omitted & self._unseen:
            raise DataError(
                f"{listing(map(text, shared))} is in both {option('missing')} and "
                f"{option('not_presented')}; keep it in one."
            )

    def names(self, found: Cell) -> bool:
        """Whether this is a code that the user gave, other than the blank."""
        return found is not None and (found in self._omitted or found in self._unseen)

    def resolve(self, found: Cell) -> Cell:
        """None for an omitted answer, NOT_PRESENTED, or else the answer itself."""
        if found in self._unseen:
            return NOT_PRESENTED
        if found in self._omitted:
            return None
        return self.resolve(None) if is_na_word(found) else found


def is_na_word(value: object) -> bool:
    return isinstance(value, str) and value.casefold() in NA_WORDS


def remark_columns(cells: pd.DataFrame) -> list[Hashable]:
    """Columns of nothing but words among a majority of others, such as a name or a comment."""

    def is_word(found: Cell) -> bool:
        return isinstance(found, str) and found != NOT_PRESENTED and found[0].isalpha()

    def all_words(column: Column) -> bool:
        filled = [
            one for one in map(cell, column.unique()) if one is not None and not is_na_word(one)
        ]
        return bool(filled) and all(map(is_word, filled))

    found = [name for name, column in cells.items() if all_words(column)]
    return found if 2 * len(found) <= cells.shape[1] else []


def distinct(column: Column) -> tuple[Any, list[Any]]:
    """Each row's position among the distinct values, and those. Blanks count as a value."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, values.tolist()


def blanked(column: Column, codes: Collection[Cell]) -> Column:
    if not codes:
        return column
    return column.mask(column.isin([value for value in column.unique() if cell(value) in codes]))


def recode(column: Column, change: Callable[[Any], Any]) -> Column:
    """Apply `change` once per distinct value. Its None is a blank."""
    codes, values = distinct(column)
    return _spread([change(value) for value in values], codes, column)


def typed(column: Column) -> Column:
    """Cells from a file as numbers, unless that would change a label such as "007" or "1.10"."""
    if pd.api.types.is_integer_dtype(column):
        return column
    codes, values = distinct(column)
    words = [text(value) for value in values]
    filled = {word for word in words if word and word.casefold() not in NA_WORDS}
    # A column of nothing but "NA" has no numbers to show that it is not a name.
    if (filled or not any(words)) and (
        all(map(_WHOLE.fullmatch, filled))
        or (all(map(_FRACTION.fullmatch, filled)) and len({*map(float, filled)}) == len(filled))
    ):
        return _spread([float(word) if word in filled else None for word in words], codes, column)
    if filled and all(word.casefold() in _TRUTH_VALUES for word in filled):
        truths = pd.array([_TRUTH_VALUES.get(word.casefold()) for word in words], dtype="boolean")
        return pd.Series(truths.take(codes), index=column.index)
    return _spread([word or None for word in words], codes, column)


def _spread(values: list[Any], codes: Any, like: Column) -> Column:
    """A column from its distinct values, in the plainest dtype that holds them."""
    found = pd.Series([np.nan if value is None else value for value in values])
    if found.dtype == float and (known := found.dropna()).size and known.abs().max() < 2**53:
        whole: Any = "Int64" if found.hasnans else "int64"
        found = found.astype(whole if (known % 1 == 0).all() else float)
    return pd.Series(found.array.take(codes), index=like.index, dtype=found.dtype)
