"""A folder of finished tasks, each filed under a digest of everything that it depends on."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pyirt_bridge.core import storage
from pyirt_bridge.core.errors import DataError


@dataclass(frozen=True)
class Checkpoint:
    folder: Path
    software: str
    """A digest of the versions and the code in use."""

    def key(self, function: Callable[..., Any], arguments: dict[str, Any]) -> str:
        name = f"{function.__module__}.{function.__qualname__}"
        return storage.fingerprint((self.software, name, arguments))

    def get(self, key: str) -> Any:
        """The saved outcome, or None where there is none or it is damaged."""
        try:
            return storage.read(self.folder / f"{key}.task")
        except FileNotFoundError, DataError:
            return None

    def put(self, key: str, outcome: object) -> None:
        storage.write(outcome, self.folder / f"{key}.task")
