"""What a report says, whatever its file format."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from pyirt_bridge.core.result import Record
from pyirt_bridge.output.plots.style import Figure
from pyirt_bridge.output.reports.table import Table, p_value

type Picture = tuple[str, Callable[[], Figure]]
"""A caption, and how to draw its figure. Only the web page draws them."""


@dataclass(frozen=True)
class Contents:
    title: str
    record: Record
    cautions: list[str]
    conclusions: list[str]
    tables: list[Table]
    figures: list[Picture]
    methods: str
    software: tuple[str, ...]
    references: tuple[str, ...]

    @property
    def versions(self) -> str:
        names = ("pyirt_bridge", *self.software)
        return ", ".join(f"{name} {self.record.versions[name]}" for name in names)


def in_words(labels: Iterable[object]) -> str:
    """ "a, b and c"."""
    *first, last = map(str, labels)
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_equals(value: float) -> str:
    shown = p_value(value)
    return f"p {shown.replace('<', '< ') if '<' in shown else f'= {shown}'}"
