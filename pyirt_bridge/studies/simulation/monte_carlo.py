"""Counting replications, and averaging over them with Monte Carlo standard errors."""

from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError


def count_outcomes(table: pd.DataFrame, conditions: list[str]) -> pd.DataFrame:
    """A row a condition, from the table of `replicate`. Refuses a study with nothing to report."""
    once = table.drop_duplicates([*conditions, "replication"])
    if not once["outcome"].eq("ok").any():
        raise DataError(f"No replication could be analysed. The first: {once['message'].iloc[0]}")
    counts = once[conditions].assign(
        replications=1,
        n_refused=once["outcome"].eq("refused"),
        n_failed=once["outcome"].eq("failed"),
    )
    return counts.groupby(conditions, sort=False).sum().reset_index()


def outcome_notes(table: pd.DataFrame, conditions: list[str]) -> list[str]:
    once = table.drop_duplicates([*conditions, "replication"])
    return [
        f"{len(lost)} of {len(once)} replications {words}, and the rates and means leave them "
        f"out. The first: {lost.iloc[0]}"
        for outcome, words in (("refused", "were refused"), ("failed", "failed"))
        if len(lost := once["message"][once["outcome"] == outcome])
    ]


def averages(values: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """Each other column's mean, then its standard error in `<column>_mcse`.

    Within the keys, a row must be one replication: only those are independent.
    """
    groups = values.groupby(keys, sort=False, dropna=False)
    means, errors = groups.mean(), groups.sem()
    columns: dict[str, Any] = {}
    for name in means.columns:
        columns |= {name: means[name], f"{name}_mcse": errors[name]}
    return pd.DataFrame(columns).astype(float).reset_index()
