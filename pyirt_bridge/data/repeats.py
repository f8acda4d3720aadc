"""Rows that were added to a table twice."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
lazy from scipy.special import pdtrc

from pyirt_bridge.core.errors import DataError, listing

_BY_CHANCE = 1e-6
_ALIKE = 5  # how many times as often people of one school or family may answer alike


def require_no_repeated_rows(data: pd.DataFrame, items: Sequence[Hashable]) -> None:
    """Refuse rows that repeat, index and all, more often than different people's would."""
    if not data.index.has_duplicates:
        return
    is_item = data.columns.isin(items)
    rows = pd.DataFrame(
        {
            "label": _hashes(data.loc[:, ~is_item], index=True),
            "answers": _hashes(data.loc[:, is_item], index=False),
        }
    )
    agreement = _pairs(rows[["answers"]]) / (len(rows) * (len(rows) - 1) / 2)
    same, allowed = _pairs(rows), _ALIKE * agreement * _pairs(rows[["label"]])
    all_repeat = rows["label"].nunique() > 1 and np.gcd.reduce(rows.value_counts()) > 1
    if all_repeat or (same and pdtrc(same - 1, allowed) < _BY_CHANCE):
        repeated = rows.duplicated()
        raise DataError(
            f"{repeated.sum():,} rows repeat an earlier one, index and all, first row "
            f"{listing([data.index[int(repeated.argmax())]])}. Counted twice, they would make "
            "every test too certain. Keep each person once. If they are different people, or a "
            "resample, pass data.reset_index(drop=True)."
        )


def _hashes(table: pd.DataFrame, *, index: bool) -> np.ndarray:
    # As text, since a cell may hold a list.
    text = table.astype(dict.fromkeys(table.columns[table.dtypes == "object"], str))
    return pd.util.hash_pandas_object(text, index=index).to_numpy()


def _pairs(rows: pd.DataFrame) -> float:
    """How many pairs of rows are equal."""
    sizes = rows.value_counts()
    return float((sizes * (sizes - 1)).sum() / 2)
