"""Columns that divide people: groups, cohorts and forms."""

import re
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Ints
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, listing


def code_labels(data: pd.DataFrame, column: Hashable) -> tuple[tuple[Hashable, ...], Ints]:
    """A column's labels in order, and each row's position among them, or -1 where it is blank.

    The order is a Categorical's own, else natural: "2" comes before "10".
    """
    values = data[choice("column", column, data.columns)]
    labels = [label for label in values.dropna().unique().tolist() if str(label).strip()]
    if isinstance(values.dtype, pd.CategoricalDtype):
        labels.sort(key=values.cat.categories.tolist().index)
    else:
        labels.sort(key=_natural)
    spellings: dict[str, Hashable] = {}
    for label in labels:
        other = spellings.setdefault("".join(str(label).casefold().split()), label)
        if other is not label:
            raise DataError(
                f"Column {listing([column])} holds both {listing([other])} and {listing([label])}, "
                "which differ only in case or spaces. Spell them alike, or rename one."
            )
    codes = pd.Index(labels, dtype=object, tupleize_cols=False).get_indexer(pd.Index(values))
    return tuple(labels), codes.astype(np.int64)


def _natural(label: object) -> list[Any]:
    if isinstance(label, int | float):
        return ["", label]
    parts = re.split(r"(\d+)", str(label).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)]
