"""Messages in the command line's terms: `--missing 9` where Python's say `missing=[9]`."""

import ast
import dataclasses
import re
import shlex
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import typer

from pyirt_bridge.core.errors import PyirtError
from pyirt_bridge.core.result import Study

_QUOTED = r"""'[^']*'|"[^"]*\""""
_VALUE = rf"\[(?:{_QUOTED}|[^\]])*\]|\{{[^}}]*\}}|{_QUOTED}|True|\d+(?:\.\d+)?"
# A quoted label is matched first, so that one which looks like an option stays as it is.
_MENTION = re.compile(rf"(?<![\w=])(?:{_QUOTED})|\b(?P<name>[a-z]\w*)=(?P<value>{_VALUE})?")


def reword(message: str, context: typer.Context, prefix: str = "") -> str:
    """`prefix` marks the options of one file, as in --weights-sheet."""

    def flag(mention: re.Match[str]) -> str:
        name = f"{prefix}{mention['name']}"
        if name not in context.params:
            return mention[0]
        return f"--{name.replace('_', '-')} {_as_typed(mention['value'])}".rstrip()

    return _MENTION.sub(flag, message)


@contextmanager
def in_flags(context: typer.Context, prefix: str = "") -> Iterator[None]:
    """Reword the errors and warnings of a block."""

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        typer.echo(f"Warning: {reword(str(message), context, prefix)}", err=True)

    with warnings.catch_warnings():
        warnings.showwarning = show
        try:
            yield
        except PyirtError as error:
            error.args = (reword(str(error), context, prefix),)
            raise


def with_flags[S: Study](study: S, context: typer.Context) -> S:
    """The study with its notes reworded."""
    notes = tuple(reword(note, context) for note in study.record.notes)
    return dataclasses.replace(study, record=dataclasses.replace(study.record, notes=notes))


def _as_typed(written: str | None) -> str:
    try:
        value = ast.literal_eval(written or "True")
    except (ValueError, SyntaxError):  # a sketch such as {form: [...]}
        return ""
    if value is True or isinstance(value, dict | set):
        return ""
    parts = value if isinstance(value, list) else [value]
    return shlex.quote(",".join(map(str, parts))) if ... not in parts else ""
