"""Writing R scripts. The user's labels enter them only as string literals, through `literal`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from pyirt_bridge.output.rendering import render

_LINE = 92


def literal(value: Any) -> str:
    """R source for a value. The keys of a mapping must be our own names, never labels."""
    match value:
        case np.generic() | np.ndarray():
            return literal(value.tolist())
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case int() | float():
            return repr(value).removesuffix(".0").replace("inf", "Inf").replace("nan", "NaN")
        case str():
            # Every escape of JSON is one of R's, which has no NUL in a string.
            return json.dumps(value.replace("\0", "\ufffd"))
        case Mapping():
            texts = bool(value) and all(isinstance(one, str) for one in value.values())
            parts = [f"{name} = {literal(one)}" for name, one in value.items()]
            return call_code("c" if texts else "list", parts)
    return call_code("c", [literal(one) for one in value]) if value else "integer()"


def call_code(function: str, parts: list[str]) -> str:
    lines: list[str] = []
    for part in parts:
        if lines and len(lines[-1]) + len(part) < _LINE:
            lines[-1] += f", {part}"
        else:
            lines.append(part)
    body = ",\n".join(lines)
    if "\n" not in body:
        return f"{function}({body})"
    return f"{function}(\n  {body.replace('\n', '\n  ')}\n)"


def numbered(prefix: str, labels: Iterable[object]) -> dict[str, str]:
    """Labels under the names that R sees: I1, I2, ..."""
    return {f"{prefix}{number}": str(label) for number, label in enumerate(labels, 1)}


def script(template: str, versions: Mapping[str, str], used: Iterable[str], **values: Any) -> str:
    software = ", ".join(f"{name} {versions[name]}" for name in used)
    return render(template, {"r": literal}, versions=versions, software=software, **values)
