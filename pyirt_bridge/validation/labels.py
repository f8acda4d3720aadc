"""Finding a paper's row labels among ours."""

import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools
from pyirt_bridge.core.errors import wrong
from pyirt_bridge.validation.printed import read_cell


class Labels:
    def __init__(self, ours: pd.DataFrame, renamed: Any) -> None:
        if not isinstance(renamed, Mapping | None):
            raise wrong("labels", 'takes a dict from the paper\'s labels to ours: {"Male": "M"}.')
        self._ours = ours
        self._renamed = {_exact(theirs): our for theirs, our in (renamed or {}).items()}
        self._known: dict[Hashable, tuple[Any, list[str], list[object]]] = {}

    def rows(self, column: Hashable, label: object) -> Bools:
        """Where our column has the label: as it is written, or else but for case and spacing."""
        if column not in self._known:
            codes, values = pd.factorize(self._ours[column], use_na_sentinel=False)
            texts = [_exact(value) for value in values]
            self._known[column] = codes, texts, [_loose(text) for text in texts]
        codes, texts, loose = self._known[column]
        renamed = self._renamed.get(_exact(label), label)
        for text in (_exact(renamed), _exact(label)):
            if text in texts:
                return np.isin(codes, [k for k, ours in enumerate(texts) if ours == text])
            if loose.count(key := _loose(text)) == 1:
                return np.isin(codes, loose.index(key))
        return np.zeros(len(codes), dtype=bool)


def _exact(label: Any) -> str:
    return "" if pd.api.types.is_scalar(label) and pd.isna(label) else str(label)


def _loose(text: str) -> object:
    """ "Item 1" is "Item.1", "A/S" is "AS", and "−2" is -2.0; but "1.2" is not "12"."""
    if (numbers := read_cell(text)) and set(numbers) == {"value"}:
        return round(numbers["value"].value, 9), numbers["value"].relation
    return re.sub(r"(?<!\d)[\s._/]+|[\s._/]+(?!\d)", "", text).casefold()
