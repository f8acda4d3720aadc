"""A command's flags, which come from option groups, and its messages in their terms."""

import dataclasses
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, cast

import typer

from pyirt_bridge.cli.values import Texts
from pyirt_bridge.core.errors import flags


def with_flags_of[C: Callable[..., None]](*groups: Any) -> Callable[[C], C]:
    """Give a command the groups' `flagged` options, in place of its `**` parameter."""

    def extend(command: C) -> C:
        *own, _ = inspect.signature(command).parameters.values()
        more = [_flag(one) for group in groups for one in dataclasses.fields(group) if one.metadata]
        vars(command)["__signature__"] = inspect.Signature(own + more)
        return command

    return extend


def _flag(one: dataclasses.Field[Any]) -> inspect.Parameter:
    # A switch that is off by default needs no --no- form.
    names = [f"--{one.name.replace('_', '-')}"] * (one.default is False)
    shown: Any = one.metadata["metavar"] or ("LIST" if one.type == Texts else None)
    info = typer.Option(*names, **dict(one.metadata, metavar=shown))
    annotation = cast(Any, Annotated)[one.type, info]
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(one.name, kind, default=one.default, annotation=annotation)


def given(context: typer.Context, group: Any) -> dict[str, Any]:
    """The values of a group's flags."""
    return {one.name: context.params[one.name] for one in dataclasses.fields(group) if one.metadata}


@contextmanager
def in_flags(context: typer.Context, prefix: str = "") -> Iterator[None]:
    """Have the block's messages name flags. `prefix` marks one file's, as in --weights-sheet."""
    own = {name: f"--{name.replace('_', '-')}" for name in context.params}
    token = flags.set(
        own | {name.removeprefix(prefix): own[name] for name in own if prefix in name}
    )
    try:
        yield
    finally:
        flags.reset(token)
