"""What mirt returns that is not a table: its objects and its plots."""

import html
import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.result import Result
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.r_session import unserialize_in_user_session
from pyirt_bridge.plain_mirt.expressions import Earlier


@stored
class Held:
    """An R object, with what Python must remember about it."""

    r_class: str
    serialized: bytes
    origin: Earlier
    labels: dict[str, Hashable]
    """By their stand-ins."""
    items: list[Hashable]
    people: pd.Index[Any] | None


@stored
class MirtObject(Result):
    """A model, an item or a model's syntax from `pb.mirt`. Print it, save it, or pass it on."""

    _held: Held
    _printed: str

    def to_r(self) -> Any:
        """The object, in this process's own rpy2 session."""
        return unserialize_in_user_session(self._held.serialized)

    def _title(self) -> str:
        return f"mirt {self._held.r_class}: {self.record.call}"

    def __repr__(self) -> str:
        notes = (f"Note: {note}" for note in self.record.notes)
        return "\n\n".join([self._title(), *notes, self._printed])

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def held_by(handle: MirtObject) -> Held:
    return handle._held


@stored
class MirtPlot:
    """A figure as mirt drew it. A notebook shows it."""

    _png: bytes
    _points: pd.DataFrame

    def points(self) -> pd.DataFrame:
        """What is drawn, a row a point: `panel`, `curve`, `x`, `y` and, on a surface, `z`."""
        return self._points.copy()

    def savefig(self, path: str | os.PathLike[str]) -> None:
        """Write the figure as a PNG file."""
        if Path(path).suffix.lower() != ".png":
            raise DataError("mirt's figures are PNG: end the name in .png, or draw points().")
        Path(path).write_bytes(self._png)

    def _repr_png_(self) -> bytes:
        return self._png

    def __repr__(self) -> str:
        return "<MirtPlot: savefig(path) writes it, and points() gives what is drawn>"
