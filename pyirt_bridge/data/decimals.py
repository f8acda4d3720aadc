"""Numbers written as text, with a decimal point or a decimal comma."""

import re
from functools import partial
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.options import one_of
from pyirt_bridge.data.cells import cell, is_na_word, recode, text

_GROUPING = {".": r"[,\s'’]", ",": r"[.\s'’]"}
_FORMS = {
    mark: re.compile(rf"[-+]?([1-9]\d?\d?({between}\d{{3}})+|\d*)([{mark}]\d*)?([eE][-+]?\d+)?")
    for mark, between in _GROUPING.items()
}


def as_numbers(cells: pd.DataFrame, decimal: str | None, name: str) -> pd.DataFrame:
    """Floats, NaN where blank. The cells that only one mark explains decide for the others."""
    mark = _decimal_mark(cells, name) if decimal is None else one_of("decimal", decimal, _FORMS)
    numbers = {}
    for label, column in cells.items():
        found = recode(column, partial(_number, mark))
        for row, value in found.items() if not pd.api.types.is_numeric_dtype(found) else ():
            if isinstance(value, str):
                raise DataError(
                    f"{name} holds {listing([value])} in column {listing([label])}, row "
                    f"{listing([row])}, which is not a number. Correct it, delete the row if it is "
                    f"a second header, or name the columns to use with {option('columns')}."
                )
        numbers[label] = found.astype(float)
    return pd.DataFrame(numbers, index=cells.index)


def _decimal_mark(cells: pd.DataFrame, name: str) -> str:
    words = {one for _, column in cells.items() for one in column.unique() if isinstance(one, str)}
    readings = {word: {mark: _number(mark, word) for mark in _FORMS} for word in words}
    for mark, other in (".,", ",."):
        if any(
            isinstance(one[mark], float) and isinstance(one[other], str)
            for one in readings.values()
        ):
            return mark
    for word in sorted(words):
        if "," in word and isinstance(readings[word]["."], float):
            raise DataError(
                f"In {name}, the comma of {listing([word])} may mark decimals or thousands. Say "
                f"which is the decimal mark: {option('decimal', ',')} or {option('decimal', '.')}."
            )
    return "."


def _number(mark: str, value: Any) -> float | str | None:
    written = text(value).replace("−", "-")
    if not written or is_na_word(written):
        return None
    if not isinstance(value, str) or written.isalpha():
        return cell(value)
    if not (_FORMS[mark].fullmatch(written) and re.match(r"[-+]?[.,]?\d", written)):
        return written
    return float(re.sub(_GROUPING[mark], "", written).replace(mark, "."))
