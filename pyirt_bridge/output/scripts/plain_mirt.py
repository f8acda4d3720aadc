"""The files that repeat a chain of `pb.mirt` calls in R."""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.storage import fingerprint
from pyirt_bridge.engines.tools import source_folder
from pyirt_bridge.output.scripts.mirt import fit_files
from pyirt_bridge.output.scripts.r_code import call_code, literal, script
from pyirt_bridge.plain_mirt.expressions import Arguments, Built, Earlier, Formula, Renamed, Step
from pyirt_bridge.plain_mirt.labels import r_name
from pyirt_bridge.plain_mirt.results import MirtObject, held_by

_LONGEST_INLINE = 60


def chain_files(handle: MirtObject) -> dict[str, str]:
    held, chain = held_by(handle), _Chain()
    result = chain.code(held.origin, "")
    relabelling = source_folder("r_scripts") / "plain_mirt_labels.R"
    text = script(
        "plain_mirt.R",
        handle.record.versions,
        ("R", "mirt"),
        labels={name: str(label) for name, label in held.labels.items()},
        with_labels=relabelling.read_text(encoding="utf-8") if chain.has_fits else "",
        lines=chain.lines,
        result=result,
    )
    return chain.files | {"analysis.R": text}


class _Chain:
    """Writes each call once, after those that it rests on. Tables and long vectors go to files."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.files: dict[str, str] = {}
        self.has_fits = False
        self._variables: dict[str, str] = {}

    def code(self, node: Any, name: str) -> str:
        match node:
            case Earlier():
                return self._made(node.source) + "".join(f"[[{i}]]" for i in node.path)
            case Built():
                return self._call(node.constructor, node.arguments, name)
            case Formula():
                return f"as.formula({literal(node.text)})"
            case pd.DataFrame():
                return f"as.matrix({self._read(name, node)})"
            case np.ndarray() if len(node) > _LONGEST_INLINE and node.dtype.kind == "f":
                return f"{self._read(name, pd.DataFrame({'value': node}))}$value"
            case np.ndarray():
                return _vector(node)
        return literal(node)

    def _call(self, function: str, arguments: Arguments, name: str = "") -> str:
        """Files take their `name` from mirt's argument."""
        parts = [
            f"{_quoted(key)} = " * bool(key) + self.code(node, name or key)
            for key, node in arguments
        ]
        return call_code(_quoted(function), parts)

    def _made(self, source: Step | Renamed) -> str:
        if (key := fingerprint(source)) not in self._variables:
            if isinstance(source, Step):
                call = self._call(source.function, source.arguments)
                self.lines += [
                    f"set.seed({source.seed})",
                    f"{self._variable('step', key)} <- {call}",
                ]
            else:
                self._fit(source, self._variable("fit", key))
            self.lines.append("")
        return self._variables[key]

    def _fit(self, source: Renamed, folder: str) -> None:
        self.has_fits = True
        self.files |= {f"{folder}/{name}": text for name, text in fit_files(source.fit).items()}
        labels = [literal(source.items), literal(source.groups)]
        self.lines += [
            f'source("{folder}/analysis.R", local = inner <- new.env(), chdir = TRUE)',
            f"{folder} <- {call_code('with_labels', ['inner$fit', *labels])}",
        ]

    def _read(self, name: str, table: pd.DataFrame) -> str:
        if (key := fingerprint(table)) not in self._variables:
            variable = self._variable(name or "values", key)
            text = table.to_csv(index=False, lineterminator="\n", na_rep="NA", float_format=literal)
            self.files[f"{variable}.csv"] = text
            self.lines.append(f'{variable} <- read_numbers("{variable}.csv")')
        return self._variables[key]

    def _variable(self, stem: str, key: str) -> str:
        number = sum(name.rpartition("_")[0] == stem for name in self._variables.values()) + 1
        return self._variables.setdefault(key, f"{stem}_{number}")


def _vector(values: np.ndarray[Any, Any]) -> str:
    parts = ["NA_real_" if value != value else literal(value) for value in values.tolist()]
    empty = {"f": "numeric()", "b": "logical()"}.get(values.dtype.kind, "character()")
    return call_code("c", parts) if parts else empty


def _quoted(name: str) -> str:
    """Before `=` or `(`, R takes a string for a name."""
    return name if name.isascii() and r_name(name) == name else literal(name)
