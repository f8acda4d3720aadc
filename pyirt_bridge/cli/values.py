"""The values of options: lists, numbers and NAME=VALUE pairs."""

import csv
from collections.abc import Hashable, Iterable
from typing import Any

from pyirt_bridge.core.errors import wrong
from pyirt_bridge.data.cells import cell
from pyirt_bridge.data.names import select

Texts = list[str] | None
"""What a list option gives. typer cannot read a `type` statement."""


def split(entries: Texts) -> list[str] | None:
    """A list option: repeated, or with commas. Double quotes protect a comma in a name."""
    if not entries:
        return None
    return [part.strip() for entry in entries for part in next(csv.reader([entry])) or [""]]


def picked(kind: str, entries: Texts, known: Iterable[Hashable]) -> list[Hashable] | None:
    """The labels that a list of names and patterns stands for."""
    return select(kind, split(entries), known) if entries else None


def pairs(name: str, entries: Texts, example: str) -> dict[str, str]:
    """A repeated NAME=VALUE option."""
    found: dict[str, str] = {}
    for entry in entries or ():
        key, equals, value = entry.partition("=")
        if not equals or key in found:
            raise wrong(name, f"takes NAME=VALUE as in {example!r}, each name once.")
        found[key] = value
    return found


def number_or_word(written: str) -> Any:
    """The study checks the value, and knows best what to say about a wrong one."""
    return found if isinstance(found := cell(written), float) else written
