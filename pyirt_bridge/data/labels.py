"""Columns that divide people: groups, cohorts and forms."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Ints
from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.options import as_list
from pyirt_bridge.data.cells import NA_WORDS, Column, distinct, text
from pyirt_bridge.data.names import natural
from pyirt_bridge.data.remarks import remark, require_column

_DOUBTFUL = NA_WORDS | {"none"}


def code_labels(data: pd.DataFrame, column: Hashable) -> tuple[tuple[Hashable, ...], Ints]:
    """A column's labels in order, and each row's position among them, or -1 where it is blank.

    The order is a Categorical's own, else natural: "2" comes before "10".
    """
    values = data[require_column(data, column)]
    labels = [label for label in values.dropna().unique().tolist() if text(label)]
    _require_settled(data, column, labels)
    if isinstance(values.dtype, pd.CategoricalDtype):
        labels.sort(key=values.cat.categories.tolist().index)
    else:
        labels.sort(key=natural)
    spellings: dict[str, Hashable] = {}
    for label in labels:
        other = spellings.setdefault("".join(text(label).casefold().split()), label)
        if other is not label:
            raise DataError(
                f"Column {listing([column])} holds both {listing([other])} and {listing([label])}, "
                "which differ only in case or spaces. Spell them alike, or rename one."
            )
    places = {label: k for k, label in enumerate(labels)}
    codes, found = distinct(values)
    return tuple(labels), np.array([places.get(label, -1) for label in found], np.int64)[codes]


def doubtful_labels(values: Column, keep_labels: Any) -> list[str]:
    """The words in a file's column that may be names, or may stand for a blank."""
    if pd.api.types.is_numeric_dtype(values):
        return []
    kept = {text(label) for label in as_list(keep_labels)}
    words = {value for value in values.unique().tolist() if isinstance(value, str)} - kept
    return sorted(word for word in words if word.casefold() in _DOUBTFUL)


def _require_settled(data: pd.DataFrame, column: Hashable, labels: list[Any]) -> None:
    """Refuse a column that reading could not make sure of."""
    if words := [w for w in remark(data, "doubtful", column) or () if w in labels]:
        raise DataError(
            f"Column {listing([column])} holds {listing(words)}, which may be a missing value or a "
            f"name. If it is missing, read the file with {option('missing_labels', words)}; if it "
            f"is a name, with {option('keep_labels', words)}."
        )
    if codes := remark(data, "recoded", column):
        raise DataError(
            f"Column {listing([column])} was read as if it were an item, so {listing(codes)} in it "
            f"became no answer. Read the file with {option('not_items', [column])}, and put a code "
            f"for an unknown group in {option('missing_labels')}."
        )
