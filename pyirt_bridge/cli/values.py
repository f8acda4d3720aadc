"""The values of options: lists, numbers and NAME=VALUE pairs."""

import csv
from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import typer

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.data.cells import cell
from pyirt_bridge.data.names import select

type Entries = Sequence[str] | None


def option(metavar: str, help: str) -> Any:
    return typer.Option(help=help, metavar=metavar)


def split(entries: Entries) -> list[str] | None:
    """A list option: repeated, or with commas. Double quotes protect a comma in a name."""
    if not entries:
        return None
    return [part.strip() for entry in entries for part in next(csv.reader([entry])) or [""]]


def picked(kind: str, entries: Entries, known: Iterable[Hashable]) -> list[Hashable] | None:
    """The labels that a list of names and patterns stands for."""
    return select(kind, split(entries), known) if entries else None


def pairs(name: str, entries: Entries, example: str) -> dict[str, str]:
    """A repeated NAME=VALUE option."""
    found: dict[str, str] = {}
    for entry in entries or ():
        key, equals, value = entry.partition("=")
        if not equals or key in found:
            raise DataError(f"{name}= takes NAME=VALUE as in {example!r}, each name once.")
        found[key] = value
    return found


def number_or_word(written: str) -> Any:
    """The study checks the value, and knows best what to say about a wrong one."""
    return found if isinstance(found := cell(written), float) else written


def given(context: typer.Context, *names: str) -> dict[str, Any]:
    """Options that pass to Python unchanged. One that was not given keeps Python's default."""
    return {name: context.params[name] for name in names if context.params[name] is not None}
