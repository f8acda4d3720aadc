"""Matching a call's arguments to mirt's, and refusing those that it would ignore or evaluate."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import as_list, unknown
from pyirt_bridge.irt.fit import IrtFit, solution_of
from pyirt_bridge.plain_mirt import roles
from pyirt_bridge.plain_mirt.catalogue import ANY_CLASS, DOTS, Entry, Method, python_name
from pyirt_bridge.plain_mirt.expressions import Formula
from pyirt_bridge.plain_mirt.labels import Labels
from pyirt_bridge.plain_mirt.results import MirtObject, held_by

_FURTHER = "..{}"
"""The name of a model in the dots of `anova`."""


def method_for(entry: Entry, args: tuple[Any, ...], options: Mapping[str, Any]) -> Method:
    if ANY_CLASS in entry.methods:
        return entry.methods[ANY_CLASS]
    match first := args[0] if args else options.get("object", options.get("x")):
        case MirtObject():
            kind = held_by(first).r_class
        case IrtFit():
            several = len(solution_of(first).model.sample.groups) > 1
            kind = "MultipleGroupClass" if several else "SingleGroupClass"
        case pd.DataFrame() if "class" in first.attrs:
            kind = as_list(first.attrs["class"])[0]
        case _:
            kind = type(first).__name__
    if kind not in entry.methods:
        raise DataError(
            f"mirt's {entry.name}() takes a fitted model first, of class {listing(entry.methods)}, "
            f"not a {kind}."
        )
    return entry.methods[kind]


def bind(
    entry: Entry, method: Method, args: tuple[Any, ...], options: Mapping[str, Any]
) -> dict[str, Any]:
    """The arguments under their names in R."""
    names, further = method.positional, args[len(method.positional) :]
    if further and not (entry.name == "anova" and DOTS in method.defaults):
        raise DataError(
            f"{python_name(entry.name)}() takes {len(names)} arguments by position, not "
            f"{len(args)}. Name the others."
        )
    bound = dict(zip(names, args, strict=False))
    named = _in_r_spelling(f"argument of {python_name(entry.name)}()", options, method.accepted)
    if twice := [name for name in named if name in bound]:
        raise wrong(python_name(twice[0]), "is given twice: by position and by name.")
    bound |= {_FURTHER.format(i): model for i, model in enumerate(further, 1)} | named
    for name, value in bound.items():
        _refuse_code(name, value)
    if technical := bound.get("technical"):
        bound["technical"] = _in_r_spelling("entry of technical=", technical, entry.technical)
    _refuse_interaction(entry.name, bound)
    _require_one_order(bound)
    return bound


def _in_r_spelling(kind: str, given: Mapping[str, Any], known: Iterable[str]) -> dict[str, Any]:
    spelt = {python_name(name): name for name in known}
    for name in given:
        if python_name(str(name)) not in spelt:
            raise unknown(kind, name, spelt, of=str(name))
    return {spelt[python_name(name)]: value for name, value in given.items()}


def _refuse_code(name: str, value: Any) -> None:
    """R would parse text in place of a formula, and look it up in place of a function."""
    if value is None:
        return
    if name in roles.FUNCTIONS:
        raise wrong(python_name(name), f"needs an R function. {roles.WITHOUT_FUNCTIONS}")
    if name in roles.SETTINGS and not isinstance(value, Mapping):
        raise wrong(python_name(name), f"must be a dict, not a {type(value).__name__}.")
    if name in roles.FORMULAS:
        parts = as_list(value.values() if isinstance(value, Mapping) else value)
        if not parts or not all(isinstance(part, Formula) for part in parts):
            problem = 'takes a formula, and R runs it as code. Mark it: pb.mirt.formula("~ x").'
            raise wrong(python_name(name), problem)
    elif isinstance(value, Mapping):
        for key, part in value.items():
            if python_name(str(key)) in roles.FUNCTIONS and isinstance(part, str):
                _refuse_code(key, part)


def _refuse_interaction(function: str, bound: Mapping[str, Any]) -> None:
    if function == "mirtCluster":
        raise DataError(
            "mirtCluster() would change a worker for all later calls. Calls from several threads "
            "run side by side, on the workers that pb.workers() allows."
        )
    if bound.get("shiny"):
        raise wrong("shiny", "needs an interactive R. Leave it out.")
    if function == "mirt.model" and bound.get("input") is None and not bound.get("file"):
        raise wrong("input", "is needed: give the model's syntax as text.")


def _require_one_order(bound: Mapping[str, Any]) -> None:
    """R matches rows by position, where pandas would go by the index."""
    indexes = {n: x.index for n, x in bound.items() if isinstance(x, pd.DataFrame | pd.Series)}
    if not (first := next((name for name in indexes if name in roles.RESPONSES), None)):
        return
    for name, index in indexes.items():
        of_people = name in roles.PER_PERSON or isinstance(bound[first], pd.Series)
        order = indexes[first] if of_people else bound[first].columns
        if len(index) == len(order) and not index.equals(order) and index.isin(order).all():
            raise wrong(
                python_name(name),
                f"has the labels of {option(python_name(first))} in another order, and R goes by "
                "position. Put them in one order with .loc[].",
            )


def require_known_labels(bound: Mapping[str, Any], labels: Labels, items: list[Any]) -> None:
    """mirt passes over a misspelt entry of `invariance` or `items2test`."""
    words = [word for word in as_list(bound.get("invariance")) if word != ""]
    if words and bound.get("group") is None and "mixture" not in str(bound.get("dentype")):
        raise wrong("invariance", f"needs several groups: give multipleGroup() {option('group')}.")
    known = {labels.sent(item) for item in items}
    for word in words:
        if word not in roles.INVARIANCE and labels.sent(word) not in known:
            raise unknown("entry of invariance=", word, [*roles.INVARIANCE, *items], "invariance")
    for item in as_list(bound.get("items2test")):
        if isinstance(item, str) and labels.sent(item) not in known:
            raise unknown("item", item, items, "items2test")
