"""`pyirt-bridge validate`."""

import textwrap
from collections import Counter
from itertools import zip_longest
from typing import Annotated, Any

import typer

from pyirt_bridge.cli.flags import with_flags_of
from pyirt_bridge.cli.running import WorkerFlags, running
from pyirt_bridge.core.options import choice
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.validation.checks import KINDS, verdicts
from pyirt_bridge.validation.checks.verdicts import FAIL, FINDING, PASS

_WIDTHS = (7, 47, 42)

Only = Annotated[
    str | None, typer.Option(help=f"Run one kind of check: {', '.join(KINDS)}.", metavar="KIND")
]


@with_flags_of(WorkerFlags)
def validate(only: Only = None, **flags: Any) -> None:
    """Check this installation against published numbers. Exits with 1 if a check fails."""
    kinds = list(KINDS) if only is None else [choice("kind of check", only, KINDS)]
    counts: Counter[str] = Counter()
    with running(**flags):
        typer.echo(", ".join(f"{tool} {found or 'MISSING'}" for tool, found in versions().items()))
        for kind in kinds:
            typer.echo(f"\n{KINDS[kind][0]}\n{_row(*('-' * width for width in _WIDTHS))}")
            for verdict in verdicts(kind):
                typer.echo(_row(verdict.outcome, verdict.check, verdict.detail))
                counts[verdict.outcome] += 1
    typer.echo(f"\n{counts[PASS]} passed, {counts[FAIL]} failed.")
    if counts[FINDING]:
        typer.echo(f"{counts[FINDING]} findings: places where a paper disagrees with itself.")
    raise typer.Exit(1 if counts[FAIL] else 0)


def _row(*cells: str) -> str:
    columns = map(textwrap.wrap, cells, _WIDTHS, strict=False)
    lines = zip_longest(*columns, fillvalue="")
    return "\n".join(
        "  ".join(map(str.ljust, line, _WIDTHS, strict=False)).rstrip() for line in lines
    )
