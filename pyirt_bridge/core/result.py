"""What every result shares: its record, and a summary for the console and for notebooks."""

import html
import textwrap
from collections.abc import Callable, Hashable, Iterable
from dataclasses import field
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd

from pyirt_bridge.core.storage import migration, stored

type Section = str | tuple[str, pd.DataFrame]
"""A paragraph, or a table under its heading."""

# Slow tables are worked out once a result. They are no part of it, so they are not saved with it.
_COMPUTED: WeakKeyDictionary[Result, dict[Hashable, Any]] = WeakKeyDictionary()


@stored
class Record:
    """How a result came about."""

    settings: dict[str, Any]
    """The settings actually used, after any safeguard."""
    versions: dict[str, str]
    seed: int | None = None
    notes: tuple[str, ...] = ()
    """What a reader must know: rows left out, settings changed, no convergence."""
    call: str = ""

    def __repr__(self) -> str:
        return "\n".join(f"{name}: {value}" for name, value in vars(self).items())


@migration("core.Record", to_format=3)
def _as_published(fields: dict[str, Any]) -> dict[str, Any]:
    """What was saved without this setting has the papers' own models and rules."""
    published = fields["settings"].get("as_published", True)
    return fields | {"settings": fields["settings"] | {"as_published": published}}


@stored
class Result:
    """An immutable result. Its methods return tables that the caller may change freely."""

    record: Record

    def _title(self) -> str:
        raise NotImplementedError

    def _sections(self) -> Iterable[Section]:
        raise NotImplementedError

    @property
    def _computed(self) -> dict[Hashable, Any]:
        return _COMPUTED.setdefault(self, {})

    def _once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._computed:
            self._computed[key] = compute()
        found: T = self._computed[key]
        return found

    def _summary(self) -> list[Section]:
        return [*(f"Note: {note}" for note in self.record.notes), *self._sections()]

    def __repr__(self) -> str:
        parts = [
            textwrap.fill(section, 100)
            if isinstance(section, str)
            else f"{section[0]}\n{section[1].to_string(**_TABLE_STYLE)}"
            for section in self._summary()
        ]
        return "\n\n".join([self._title(), *parts])

    def _repr_html_(self) -> str:
        parts = [
            f"<p>{html.escape(section)}</p>"
            if isinstance(section, str)
            else f"<p><b>{html.escape(section[0])}</b></p>{section[1].to_html(**_TABLE_STYLE)}"
            for section in self._summary()
        ]
        # The classes keep a notebook from typesetting labels that hold dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<h4>{html.escape(self._title())}</h4>{''.join(parts)}</div>"
        )


def title_of(result: Result) -> str:
    return result._title()


@stored
class Study(Result):
    """A result that consists of named tables."""

    _tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of the study, by name."""
        return {name: table.copy() for name, table in self._tables.items()}


_TABLE_STYLE: dict[str, Any] = {"index": False, "max_rows": 60, "float_format": "{:.3f}".format}
