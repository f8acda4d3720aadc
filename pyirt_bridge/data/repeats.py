"""Rows that were added to a table twice."""

import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import listing

_BY_CHANCE = 1e-6


def require_no_repeated_rows(data: pd.DataFrame) -> None:
    """Refuse rows that repeat, index and all, more often than different people's would."""
    if not data.index.has_duplicates:
        return
    from scipy.special import pdtrc

    rows = pd.DataFrame(
        {
            "label": pd.util.hash_pandas_object(data.index, categorize=False).to_numpy(),
            "cells": pd.util.hash_pandas_object(data, index=False, categorize=False).to_numpy(),
        }
    )
    repeated, same = rows.duplicated(), _pairs(rows)
    # Two rows of one label may agree in every cell as often as two rows of different labels do.
    other_labels = len(rows) * (len(rows) - 1) / 2 - _pairs(rows[["label"]])
    agreement = (_pairs(rows[["cells"]]) - same + 1) / (other_labels + 1)
    expected = agreement * _pairs(rows[["label"]])
    # People of one school or family are more alike than others.
    beyond_chance = same > 2 * expected and pdtrc(same - 1, 2 * expected) < _BY_CHANCE
    if beyond_chance or (other_labels and (rows.value_counts() % 2 == 0).all()):
        raise DataError(
            f"{repeated.sum():,} rows repeat an earlier one, index and all, first row "
            f"{listing([data.index[int(repeated.argmax())]])}. Counted twice, they would make "
            "every test too certain. Keep each person once. If they are different people, or a "
            "resample, pass data.reset_index(drop=True)."
        )


def _pairs(rows: pd.DataFrame) -> float:
    """How many pairs of rows are equal."""
    sizes = rows.value_counts()
    return float((sizes * (sizes - 1)).sum() / 2)
