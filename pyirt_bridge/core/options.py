"""Checks of options, with errors that name the option and the nearest valid value."""

import dataclasses
import difflib
import functools
import inspect
import numbers
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field
from typing import Any, cast, dataclass_transform

import numpy as np

from pyirt_bridge.core.errors import DataError, listing, wrong
from pyirt_bridge.core.result import Result


def unknown(kind: str, value: object, known: Iterable[object], of: str | None = None) -> DataError:
    """The error for a name that is not among `known`. `of` names the option that gave it."""
    known = list(known)
    by_text = {str(label).casefold(): label for label in known}
    nearest = difflib.get_close_matches(str(value).casefold(), by_text, n=1)
    hint = f" Did you mean {listing([by_text[nearest[0]]])}?" if nearest else ""
    message = f"Unknown {kind} {listing([value])}.{hint} Choose from {listing(known, 20)}."
    return DataError(message, option=of)


def choice[T](kind: str, value: T, known: Iterable[T], of: str | None = None) -> T:
    """Return `value` if it is among `known`."""
    if not isinstance(value, str | tuple) and isinstance(value, Iterable):
        raise DataError(f"Give one {kind}, not a {type(value).__name__}.", option=of)
    if value not in (known := list(known)):
        raise unknown(kind, value, known, of)
    return value


def one_of[T](name: str, value: T, known: Iterable[T]) -> T:
    """Return an option that is among `known`."""
    return choice(name, value, known, name)


def as_list(value: Any) -> list[Any]:
    """One label, several, or None, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def positions(kind: str, labels: Any, known: Iterable[object]) -> list[int]:
    """Where one label or several stand in `known`, in the order given."""
    known = list(known)
    found = [known.index(choice(kind, label, known)) for label in as_list(labels)]
    if repeated := {known[i] for i in found if found.count(i) > 1}:
        raise DataError(f"The {kind} {listing(repeated)} is named twice; name it once.")
    return found


def whole_number(name: str, value: Any, minimum: int = 1) -> int:
    """Return an integer option of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise wrong(name, f"must be a whole number of at least {minimum}, not {value!r}.")
    return int(value)


def between(name: str, value: Any, low: float = 0, high: float = 1) -> float:
    """Return a numeric option that lies strictly between two bounds."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise wrong(name, f"must be a number, not {value!r}.")
    if not low < float(value) < high:
        raise wrong(name, f"must lie between {low:g} and {high:g}, not {value!r}.")
    return float(value)


def flag(name: str, value: object) -> bool:
    """Return a yes-or-no option. Text is refused, since "no" would count as true."""
    if not isinstance(value, bool | np.bool_):
        raise wrong(name, f"must be True or False, not {value!r}.")
    return bool(value)


def require(result: object, *kinds: type) -> None:
    if not isinstance(result, kinds):
        wanted, found = " or ".join(kind.__name__ for kind in kinds), type(result).__name__
        raise DataError(f"The first argument must be of type {wanted}, not {found}.")


def public[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Mark an entry point: a misspelt option gets a suggestion, and a result records the call."""
    return _entry(function, inspect.signature(function), function)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def option_group[T](cls: type[T]) -> type[T]:
    """Options with their defaults, and methods that check them. Groups combine by inheritance."""
    return dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)


def flagged[T](default: T, help: str, metavar: str | None = None, **limits: int) -> T:
    """An option that has this flag in any command with its group."""
    return field(default=default, metadata={"help": help, "metavar": metavar} | limits)


def takes[**P, G, R](group: Callable[P, G]) -> Callable[[Callable[[G], R]], Callable[P, R]]:
    """As `public`, for a function of one option group. Callers see the options one by one."""

    def flat(function: Callable[[G], R]) -> Callable[P, R]:
        returns = inspect.signature(function).return_annotation
        signature = inspect.signature(group).replace(return_annotation=returns)
        return _entry(function, signature, lambda *args, **kwargs: function(group(*args, **kwargs)))

    return flat


def _entry[R](
    function: Callable[..., R], signature: inspect.Signature, run: Callable[..., R]
) -> Callable[..., R]:
    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> R:
        for name in kwargs:
            choice("option", name, [known for known in signature.parameters if known != "self"])
        try:
            signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{function.__name__}(): {error}") from None
        result = run(*args, **kwargs)
        if not isinstance(result, Result):
            return result
        record = dataclasses.replace(result.record, call=call_text(function.__name__, args, kwargs))
        return cast(R, dataclasses.replace(result, record=record))

    vars(checked)["__signature__"] = signature
    hints = {p.name: p.annotation for p in signature.parameters.values() if p.name != "self"}
    checked.__annotations__ = hints | {"return": signature.return_annotation}
    return checked


def call_text(name: str, args: Iterable[object], kwargs: Mapping[str, object]) -> str:
    written = [*map(_brief, args), *(f"{key}={_brief(value)}" for key, value in kwargs.items())]
    return f"{name}({', '.join(written)})"


def _brief(value: object) -> str:
    if shape := getattr(value, "shape", None):
        return f"<{type(value).__name__} {' x '.join(map(str, shape))}>"
    if isinstance(value, Result) or callable(value):
        return f"<{getattr(value, '__name__', type(value).__name__)}>"
    return reprlib.Repr(maxlist=200, maxtuple=200, maxdict=200, maxstring=200).repr(value)
