"""The package's exceptions and warnings, and how their messages name labels and options."""

import shlex
import warnings
from collections.abc import Iterable
from contextvars import ContextVar
from pathlib import Path

import numpy as np

flags: ContextVar[dict[str, str] | None] = ContextVar("flags", default=None)
"""Under a command, the flag of each option that has one."""


class PyirtError(Exception):
    """Base of every error that this package raises on purpose."""


class DataError(PyirtError, ValueError):
    """The data or an option cannot be used as given."""

    def __init__(self, *args: object, option: str | None = None) -> None:
        super().__init__(*args)
        self.option = option


class SetupError(PyirtError):
    """R, an R package, CmdStan or the compiler is missing or too old."""


class RError(PyirtError):
    """R reported an error, or its process died."""


class StanError(PyirtError):
    """A Stan program failed to compile or to sample."""


class PyirtWarning(UserWarning):
    """A result needs a second look."""


class RWarning(PyirtWarning):
    """A warning raised in R."""


def warn(notes: Iterable[str], category: type[PyirtWarning] = PyirtWarning) -> None:
    """Each warning points at the caller's own line."""
    for note in notes:
        warnings.warn(note, category, skip_file_prefixes=(str(Path(__file__).parents[1]),))


def listing(labels: Iterable[object], limit: int = 8) -> str:
    """Quote labels for a message, cutting a long list short."""
    shown = [repr(label.item() if isinstance(label, np.generic) else label) for label in labels]
    rest = f" and {len(shown) - limit} more" if len(shown) > limit else ""
    return ", ".join(shown[:limit]) + rest


def option(name: str, value: object = None) -> str:
    """An option as the caller writes it: `missing=[9]`, or `--missing 9` under a command."""
    if not (flag := (flags.get() or {}).get(name)):
        written = f"[{listing(value)}]" if isinstance(value, list) else repr(value)
        return f"{name}={'' if value is None else written}"
    if isinstance(value, bool | dict | None):
        return flag
    parts = value if isinstance(value, list) else [value]
    words = (":".join(part) if isinstance(part, tuple) else str(part) for part in parts)
    return f"{flag} {shlex.quote(','.join(words))}"


def wrong(name: str, problem: str) -> DataError:
    """The error for an option that cannot be used as given."""
    return DataError(f"{option(name)} {problem}", option=name.partition("[")[0])
