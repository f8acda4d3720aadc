"""Keeping results in files."""

import os
from pathlib import Path
from typing import Any

from pyirt_bridge.core import storage
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.result import Result


def save(result: Result, path: str | os.PathLike[str]) -> None:
    """Write a fit or a study to one file, replacing it only once the new one is whole."""
    if not isinstance(result, Result):
        raise DataError(
            f"save() takes a fit or a study first, not a {type(result).__name__}. A table has its "
            "own to_csv()."
        )
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    storage.write(result, Path(path))


def load(path: str | os.PathLike[str]) -> Any:
    """Read what `save` wrote. That runs no Python from the file, and starts no R."""
    result = storage.read(Path(path))
    if not isinstance(result, Result):
        raise DataError(f"{path} is part of a checkpoint, not a saved result.")
    return result
