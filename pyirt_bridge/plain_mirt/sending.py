"""From Python's values to the nodes of a call."""

import numbers
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import listing, wrong
from pyirt_bridge.irt.fit import IrtFit, solution_of
from pyirt_bridge.plain_mirt import roles
from pyirt_bridge.plain_mirt.catalogue import python_name
from pyirt_bridge.plain_mirt.expressions import Built, Earlier, Formula, Renamed, built
from pyirt_bridge.plain_mirt.labels import Labels
from pyirt_bridge.plain_mirt.results import MirtObject, held_by

_SEQUENCES = (list, tuple, range, np.ndarray, pd.Index, pd.Series, pd.api.extensions.ExtensionArray)


class Sender:
    """Converts one call's arguments, and gathers the models, labels and people that they hold."""

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self.labels = Labels()
        self.models: dict[str, dict[str, Any]] = {}
        self.items: list[Hashable] = []
        self.people: pd.Index[Any] | None = None
        self._argument = ""
        # Those that bring labels go first, since the others may mention them.
        first = sorted(arguments, key=lambda name: not _brings_labels(name, arguments[name]))
        self.nodes = dict.fromkeys(arguments) | {x: self._send(x, arguments[x]) for x in first}

    def _send(self, name: str, value: Any) -> Any:
        self._argument = name
        if name in roles.RESPONSES and isinstance(value, np.ndarray) and value.ndim == 2:
            value = pd.DataFrame(value, columns=[f"Item.{j + 1}" for j in range(value.shape[1])])
        if name == "group" and isinstance(value, _SEQUENCES):
            return self._groups(value)
        if name == "itemnames" and isinstance(value, _SEQUENCES):
            return np.array(self.labels.add(value))
        if name in roles.LABELS and value is not None:
            return self._text(value if isinstance(value, _SEQUENCES) else [value])
        if name in roles.SYNTAX and isinstance(value, str):
            return self.labels.sent_syntax(value)
        return self._value(value, name)

    def _value(self, value: Any, name: str = "") -> Any:
        match value:
            case np.generic():
                return self._value(value.item(), name)
            case None | bool() | Formula():
                return value
            case str():
                return self.labels.sent(value)
            case numbers.Real():
                return float(value)
            case MirtObject() | IrtFit():
                return self._model(value)
            case pd.DataFrame():
                return self._table(name, value)
            case {"index": _, "columns": _, "data": _, "index_names": _}:
                return self._table(name, pd.DataFrame.from_dict(dict(value), orient="tight"))
            case Mapping():
                parts = [(self.labels.sent(key), self._value(x, key)) for key, x in value.items()]
                return Built(constructor="list", arguments=tuple(parts))
            case np.ndarray() if value.ndim != 1:
                shape = np.array(value.shape or 1, dtype=float, ndmin=1)
                return built("array", self._vector(value.ravel("F")), dim=shape)
            case list() | tuple() if not value or not all(map(pd.api.types.is_scalar, value)):
                return built("list", *map(self._value, value))
            case _ if isinstance(value, _SEQUENCES):
                return self._sequence(value, name)
        problem = (
            f"cannot take a Python function. {roles.WITHOUT_FUNCTIONS}"
            if callable(value)
            else f"cannot take a {type(value).__name__}. Give numbers, text, a list, a dict, an "
            "array, a pandas table or a model."
        )
        raise wrong(python_name(self._argument), problem)

    def _sequence(self, values: Any, name: str) -> Any:
        vector = self._vector(values)
        if name in roles.MATRICES:
            return built("matrix", vector)
        if isinstance(values, pd.Series) and self._has_names(values.index, name):
            return built("structure", vector, names=self._text(values.index))
        return vector

    def _vector(self, values: Any) -> Any:
        series = pd.Series(values)
        if isinstance(series.dtype, pd.CategoricalDtype):
            return _factor(series.array, self._text(series.cat.categories))
        kind = pd.api.types.infer_dtype(series)
        if kind in ("boolean", "integer", "floating", "mixed-integer-float", "empty"):
            floats = series.to_numpy(dtype=float, na_value=np.nan, copy=True)
            if kind != "boolean":
                return floats
            return built("as.logical", floats) if series.hasnans else floats.astype(bool)
        if kind not in ("string", "mixed", "mixed-integer"):
            raise wrong(python_name(self._argument), f"holds {kind} values. Give numbers or text.")
        if series.hasnans:
            return built("as.character", self._vector(series.astype("category")))
        return self._text(series)

    def _text(self, values: Any) -> np.ndarray[Any, Any]:
        return np.array([self.labels.sent(value) for value in values], dtype=str)

    def _groups(self, values: Any) -> Built:
        """A factor, so that the reference group does not depend on R's locale."""
        if np.ndim(values) != 1:
            raise wrong("group", "must be one column, with a label for each person.")
        groups = pd.Categorical(values).remove_unused_categories()
        return _factor(groups, np.array(self.labels.add(groups.categories), dtype=str))

    def _table(self, name: str, table: pd.DataFrame) -> Any:
        if table.columns.has_duplicates:
            twice = listing(table.columns[table.columns.duplicated()])
            raise wrong(python_name(self._argument), f"has {twice} twice. Rename one column.")
        if name == "itemnames":
            return np.array(self.labels.add(table.columns))
        if name in roles.RESPONSES:
            names = self.labels.add(table.columns)
            self.items, self.people = list(table.columns), table.index
        else:
            names = self._text(table.columns).tolist()
        extras = {key: self._value(x) for key, x in table.attrs.items() if key in roles.ATTRIBUTES}
        numeric = all(map(pd.api.types.is_numeric_dtype, table.dtypes))
        node: Any
        if numeric and name not in roles.DATA_FRAMES and "class" not in extras:
            node = self._matrix(name, table, names)
        else:
            columns = [self._column(name, column) for _, column in table.items()]
            node = built("list2DF", built("list", **dict(zip(names, columns, strict=True))))
        if self._has_names(table.index, name):
            node = built("rownames<-", node, self._text(table.index))
        return built("structure", node, **extras) if extras else node

    def _matrix(self, name: str, table: pd.DataFrame, names: list[str]) -> Any:
        values = table.to_numpy(dtype=float, na_value=np.nan)
        logical = all(map(pd.api.types.is_bool_dtype, table.dtypes))
        if name not in roles.RESPONSES and isinstance(table.columns, pd.RangeIndex):
            return self._value(values.astype(bool) if logical else values)
        matrix = pd.DataFrame(values, columns=names)
        return built("==", matrix, 1.0) if logical and name not in roles.RESPONSES else matrix

    def _column(self, name: str, column: pd.Series[Any]) -> Any:
        """mirt checks the type of each column of `pars`."""
        match name, column.name:
            case "pars", "group" | "item":
                return self._text(column)
            case "pars", "const" | "nconst":
                return np.array(column.astype(str).tolist(), dtype=str)
            case "pars", "parnum":
                return built("as.integer", self._vector(column))
        return self._vector(column)

    def _has_names(self, index: pd.Index[Any], name: str) -> bool:
        """An index that identifies people stays in Python."""
        if name == "itemdesign":
            return bool(index.isin(self.items).all())
        return name not in roles.PER_PERSON and not pd.api.types.is_integer_dtype(index)

    def _model(self, model: MirtObject | IrtFit) -> Earlier:
        name = f"model_{len(self.models) + 1}"
        if isinstance(model, MirtObject):
            held = held_by(model)
            self.labels.by_stand_in |= held.labels
            self.models[name] = {"serialized": held.serialized}
            origin, known, people = held.origin, held.items, held.people
        else:
            solution = solution_of(model)
            sample = solution.model.sample
            items = self.labels.add(sample.items)
            groups = self.labels.add(sample.groups[g] for g in sample.mirt_order)
            self.models[name] = {"serialized": solution.mirt, "items": items, "groups": groups}
            origin = Earlier(source=Renamed(fit=model, items=items, groups=groups))
            known, people = list(sample.items), sample.responses.people[sample.used]
        self.items = self.items or known
        if self.people is None:
            self.people = people
        return replace(origin, name=name)


def _brings_labels(name: str, value: Any) -> bool:
    is_model = isinstance(value, MirtObject | IrtFit)
    return is_model or name in (*roles.RESPONSES, "group", "itemnames")


def _factor(values: Any, names: np.ndarray[Any, Any]) -> Built:
    codes = np.where(values.codes < 0, np.nan, values.codes + 1.0)
    levels = np.arange(1.0, len(names) + 1)
    return built("factor", codes, levels=levels, labels=names, ordered=bool(values.ordered))
