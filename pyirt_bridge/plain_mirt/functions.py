"""The object that is `pb.mirt`."""

import functools
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import unknown
from pyirt_bridge.plain_mirt import catalogue
from pyirt_bridge.plain_mirt.calling import call
from pyirt_bridge.plain_mirt.catalogue import ANY_CLASS, DOTS, Entry, python_name
from pyirt_bridge.plain_mirt.expressions import Formula


class Mirt:
    """Every function that R's mirt exports, by its own names. A dot becomes an underscore.

    >>> mod = pb.mirt.mirt(pb.load_dataset("science"), 1, itemtype="gpcm", SE=True)
    >>> pb.mirt.coef(mod, simplify=True)["items"]

    This is plain mirt, with none of this package's corrections. An `IrtFit` serves as a model, and
    every function takes `seed=`. `dir(pb.mirt)` lists the functions, `help(pb.mirt.M2)` gives
    mirt's page on one, and docs/mirt.md says how values cross.
    """

    @staticmethod
    def formula(text: str) -> Formula:
        """Mark text such as "~ 0 + items + sex" as a formula. R runs it, so it must be trusted."""
        if not isinstance(text, str) or "~" not in text:
            raise DataError(f'A formula is text with a tilde, such as "~ age", not {text!r}.')
        return Formula(text=text)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        # Notebooks and pickle probe for private names, which must not start R.
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in catalogue.exports():
            raise AttributeError(*unknown("function of mirt", name, catalogue.exports()).args)
        return _function(catalogue.exports()[name])

    def __dir__(self) -> list[str]:
        return ["formula", *catalogue.exports()]

    def __repr__(self) -> str:
        return "<R's mirt: dir() lists its functions, and help() describes each>"


class _RCode(str):
    """A default, shown as R has it."""

    def __repr__(self) -> str:
        return str(self)


@functools.cache
def _function(r_name: str) -> Callable[..., Any]:
    entry = catalogue.entry(r_name)

    def function(*args: Any, **options: Any) -> Any:
        return call(entry, args, options)

    function.__name__ = function.__qualname__ = python_name(r_name)
    function.__doc__ = _manual(entry)
    vars(function)["__signature__"] = _signature(entry)
    return function


def _manual(entry: Entry) -> str:
    lists = (
        f"Arguments{'' if kind == ANY_CLASS else f' for a {kind}'}: "
        + ", ".join([*map(python_name, method.accepted), "seed"])
        for kind, method in entry.methods.items()
    )
    opening = f"mirt's {entry.name}(). R's help follows, where a dot in a name is our underscore."
    return "\n\n".join([opening, *(textwrap.fill(line, 80) for line in lists), entry.help])


def _signature(entry: Entry) -> inspect.Signature:
    method, kinds = (
        entry.methods.get(ANY_CLASS) or entry.methods["SingleGroupClass"],
        inspect.Parameter,
    )
    parameters, optional = [], False
    for name in method.positional:
        # In Python no argument without a default may follow one that has it.
        optional = optional or bool(method.defaults[name])
        default = _RCode(method.defaults[name] or "...") if optional else kinds.empty
        parameters.append(kinds(python_name(name), kinds.POSITIONAL_OR_KEYWORD, default=default))
    parameters.append(kinds("seed", kinds.KEYWORD_ONLY, default=None))
    if DOTS in method.defaults:
        parameters.append(kinds("options", kinds.VAR_KEYWORD))
    return inspect.Signature(parameters)


mirt = Mirt()
