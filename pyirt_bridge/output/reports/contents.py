"""What a report says, whatever its file format."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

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


def joined(parts: Mapping[str, Contents], kind: str) -> Contents:
    """The parts' conclusions, tables, figures and references, each under the name of its part."""
    alike: dict[tuple[object, ...], Table] = {}
    for name, part in parts.items():
        for table in part.tables:
            key = table.name, *table.columns
            # Where the columns differ there are several tables, and each needs its own name.
            count = sum(other[0] == table.name for other in alike)
            empty = replace(
                table,
                name=f"{table.name}_{count + 1}" if count else table.name,
                columns=[kind, *table.columns],
                rows=[],
                n_labels=table.n_labels + 1,
            )
            so_far = alike.get(key, empty)
            alike[key] = replace(so_far, rows=[*so_far.rows, *([name, *row] for row in table.rows)])
    named = [(f"{kind} {name}: ", part) for name, part in parts.items()]
    return replace(
        named[0][1],
        conclusions=[prefix + text for prefix, part in named for text in part.conclusions],
        tables=sorted(alike.values(), key=lambda table: table.folded),
        figures=[(prefix + text, draw) for prefix, part in named for text, draw in part.figures],
        references=tuple(dict.fromkeys(one for _, part in named for one in part.references)),
    )


def in_words(labels: Iterable[object]) -> str:
    """ "a, b and c"."""
    *first, last = map(str, labels)
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def p_equals(value: float) -> str:
    shown = p_value(value)
    return f"p {shown.replace('<', '< ') if '<' in shown else f'= {shown}'}"
