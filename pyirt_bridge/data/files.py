"""Reading tables from files."""

import os

import pandas as pd


def read_responses(path: str | os.PathLike[str]) -> pd.DataFrame:
    """Read a CSV file with a row for each person."""
    return pd.read_csv(path)
