"""A call of mirt as a tree, which workers evaluate and `export_r` prints.

Its leaves are None, scalars, flat arrays, and DataFrames of floats, which are matrices.
"""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.storage import stored
from pyirt_bridge.irt.fit import IrtFit

type Arguments = tuple[tuple[str, Any], ...]
"""Names and nodes. The name is "" where R goes by position."""


@stored
class Formula:
    """An R formula, which R evaluates."""

    text: str

    def __repr__(self) -> str:
        return f"formula({self.text!r})"


@stored
class Built:
    """A call of one of base R's constructors."""

    constructor: str
    arguments: Arguments


@stored
class Step:
    """A call of one of mirt's functions."""

    function: str
    arguments: Arguments
    seed: int


@stored
class Renamed:
    """An `IrtFit` with its labels, by their names in R."""

    fit: IrtFit
    items: list[str]
    groups: list[str]


@stored
class Earlier:
    """An object that exists already, under its `name` in one call."""

    source: Step | Renamed
    path: tuple[int, ...] = ()
    """Its positions, from 1, in the lists that the source returned."""
    name: str = ""


def built(constructor: str, /, *unnamed: Any, **named: Any) -> Built:
    arguments = (*(("", node) for node in unnamed), *named.items())
    return Built(constructor=constructor, arguments=arguments)


def with_column_names(matrix: pd.DataFrame) -> Built:
    names = built("list", None, np.array(list(matrix.columns), dtype=str))
    return built("matrix", matrix.to_numpy().ravel("F"), nrow=len(matrix), dimnames=names)


def for_r(arguments: Arguments) -> dict[str, Any]:
    """As `built_value` in r_scripts/plain_mirt_call.R reads them."""
    names = np.array([name for name, _ in arguments], dtype=str)
    return {"names": names, "nodes": [_node(node) for _, node in arguments]}


def _node(node: Any) -> dict[str, Any]:
    match node:
        case Built():
            return {"constructor": node.constructor} | for_r(node.arguments)
        case Earlier():
            return {"model": node.name}
        case Formula():
            return {"formula": node.text}
        case pd.DataFrame():
            return _node(with_column_names(node))
    return {"array" if isinstance(node, np.ndarray) else "scalar": node}
