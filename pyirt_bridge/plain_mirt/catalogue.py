"""What the installed mirt offers, asked of R once."""

import functools
from dataclasses import dataclass
from typing import Any

from pyirt_bridge.engines.tasks import run_r, scope
from pyirt_bridge.engines.versions import r_versions, require_mirt

ANY_CLASS = "ANY"
DOTS = "..."


@dataclass(frozen=True)
class Method:
    """A function, or a generic's method for one class. All names are R's."""

    defaults: dict[str, str]
    """Its own arguments in order, each with its default as R code, or ""."""
    accepted: list[str]
    """The arguments that it acts on, those that its dots reach included."""
    technical: dict[str, float]
    """The default of `technical`."""

    @property
    def positional(self) -> list[str]:
        names = list(self.defaults)
        return names[: names.index(DOTS)] if DOTS in names else names


@dataclass(frozen=True)
class Entry:
    name: str
    methods: dict[str, Method]
    technical: list[str]
    help: str


def python_name(name: str) -> str:
    return name.replace(".", "_")


@functools.cache
def exports() -> dict[str, str]:
    """R's name of each function, by Python's."""
    require_mirt(r_versions()["mirt"])
    return {python_name(name): name for name in sorted(_ask("mirt_exports"))}


@functools.cache
def entry(name: str) -> Entry:
    found = _ask("mirt_entry", name=name)
    methods = {
        kind: Method(
            defaults=dict(zip(method["formals"], method["defaults"], strict=True)),
            accepted=method["accepted"],
            technical={key: x.item() for key, x in (method["technical"] or {}).items()},
        )
        for kind, method in found["methods"].items()
    }
    return Entry(name, methods, found["technical"], found["help"][0])


def _ask(question: str, **arguments: str) -> Any:
    with scope(checkpoint=None):
        return run_r(question, **arguments)
