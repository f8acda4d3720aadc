"""From what `described` in r_scripts/plain_mirt_call.R returns to Python's values."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.result import Record
from pyirt_bridge.plain_mirt.expressions import Earlier, Formula, Step
from pyirt_bridge.plain_mirt.labels import Labels
from pyirt_bridge.plain_mirt.results import Held, MirtObject, MirtPlot

_POINTS = ["panel", "curve", "x", "y", "z"]


@dataclass(frozen=True)
class Receiver:
    step: Step
    record: Record
    labels: Labels
    items: list[Hashable]
    people: pd.Index[Any] | None
    picture: bytes | None

    def result(self, found: dict[str, Any]) -> Any:
        """A figure that was drawn on the way goes along, under "plot"."""
        value = self._value(found, ())
        if self.picture and isinstance(value, pd.DataFrame | dict):
            beside = value if isinstance(value, dict) else value.attrs
            beside["plot"] = self._plot(None)
        return self._plot(None) if self.picture and value is None else value

    def _value(self, found: dict[str, Any], path: tuple[int, ...]) -> Any:
        match found["kind"][0]:
            case "array":
                return self._with_extras(self._array(found), found)
            case "table":
                return self._with_extras(self._table(found), found)
            case "list":
                parts = [self._value(x, (*path, i)) for i, x in enumerate(found["parts"], 1)]
                names = found["names"] or []
                return dict(zip(self._keys(names), parts, strict=True)) if any(names) else parts
            case "object":
                return self._object(found, path)
            case "plot":
                return self._plot(self._value(found["points"], path))
            case "formula":
                return Formula(text=found["text"][0])
        return None

    def _array(self, found: dict[str, Any]) -> Any:
        values, shape = self._vector(found), [int(n) for n in found["shape"]]
        names = found["labels"] or [None] * len(shape)
        if shape == [1] and not names[0]:
            return values.tolist()[0]
        axes = [self._axis(labels, n) for labels, n in zip(names, shape, strict=True)]
        if len(shape) == 1:
            return values.set_axis(axes[0])
        if len(shape) > 2:
            return values.to_numpy().reshape(shape, order="F")
        cells = values.to_numpy().reshape(shape, order="F")
        return pd.DataFrame(cells, axes[0], axes[1], copy=True).astype(values.dtype)

    def _vector(self, found: dict[str, Any]) -> pd.Series[Any]:
        values, missing = found["values"], found["missing"].astype(int) - 1
        if found["levels"] is not None:
            codes = np.nan_to_num(values).astype(int) - 1
            return pd.Series(pd.Categorical.from_codes(codes, self._labels(found["levels"])))
        match found["type"][0]:
            case "character":
                labels = pd.Series(self._labels(values))
                return labels.mask(labels.index.isin(missing))
            case "logical":
                return pd.Series(values).astype("boolean" if len(missing) else bool)
            case "integer" if not len(missing):
                return pd.Series(values).astype(int)
        return pd.Series(values)

    def _table(self, found: dict[str, Any]) -> pd.DataFrame:
        columns = [
            self._vector(x) if x["kind"] == ["array"] else pd.Series(self._value(x, ()))
            for x in found["columns"]
        ]
        table = pd.DataFrame(dict(enumerate(columns)))
        table.columns = self._labels(found["names"] or [])
        return table.set_axis(self._axis(found["rows"], len(table)))

    def _labels(self, names: list[str]) -> pd.Index[Any]:
        return pd.Index([self.labels.restored(name) for name in names], tupleize_cols=False)

    def _axis(self, names: list[str] | None, length: int) -> pd.Index[Any]:
        numbered = not names or names == [str(i) for i in range(1, length + 1)]
        return pd.RangeIndex(length) if numbered else self._labels(names or [])

    def _keys(self, names: list[str]) -> list[Hashable]:
        """An element's position serves where its name is blank or taken."""
        return [
            self.labels.restored(name) if name and name not in names[:i] else i
            for i, name in enumerate(names)
        ]

    def _with_extras(self, value: Any, found: dict[str, Any]) -> Any:
        if found["extras"] and isinstance(value, pd.DataFrame | pd.Series):
            value.attrs = _as_plain(self._value(found["extras"], ()))
        return value

    def _object(self, found: dict[str, Any], path: tuple[int, ...]) -> MirtObject:
        held = Held(
            r_class=found["class"][0],
            serialized=found["serialized"],
            origin=Earlier(source=self.step, path=path),
            labels=dict(self.labels.by_stand_in),
            items=self.items,
            people=self.people,
        )
        lines = "\n".join(found["printed"]).strip()
        # R's echo of the call has only the names of the arguments.
        printed = lines.partition("\n\n")[2] if lines.startswith("Call:") else lines
        return MirtObject(record=self.record, _held=held, _printed=self.labels.restored_in(printed))

    def _plot(self, points: pd.DataFrame | None) -> MirtPlot:
        points = pd.DataFrame(columns=_POINTS) if points is None else points
        return MirtPlot(_png=self.picture or b"", _points=points)


def _as_plain(value: Any) -> Any:
    """pandas compares `attrs` and writes them as JSON, which fails if they hold tables."""
    match value:
        case pd.DataFrame():
            return value.to_dict("tight")
        case pd.Series():
            return value.tolist()
        case dict():
            return {key: _as_plain(part) for key, part in value.items()}
        case list():
            return [_as_plain(part) for part in value]
    return value
