"""The file format of saved results and checkpoints: a zip of JSON, NumPy arrays and raw bytes.

Nothing in it is code. Objects are rebuilt only as classes marked `@stored`.
"""

import dataclasses
import datetime
import hashlib
import json
import zipfile
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, dataclass_transform

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError

FORMAT_VERSION = 4
_MANIFEST = "manifest.json"
_FIELDS = "__dataclass_fields__"
_CLASSES: dict[str, type] = {}

type Blobs = list[bytes | np.ndarray[Any, Any]]
type Migration = Callable[[dict[str, Any]], dict[str, Any]]

_MIGRATIONS: dict[tuple[str, int], Migration] = {}


@dataclass_transform(frozen_default=True, kw_only_default=True, eq_default=False)
def stored[T](cls: type[T]) -> type[T]:
    """Make a frozen dataclass that can be saved. Its name and fields are part of the format."""
    dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)(cls)
    if _CLASSES.get(_name(cls), cls).__module__ != cls.__module__:
        raise TypeError(f"Two stored classes are named {_name(cls)}.")
    _CLASSES[_name(cls)] = cls
    return cls


def migration(name: str, *, to_format: int) -> Callable[[Migration], Migration]:
    """Mark the function that turns a stored class's fields of the format before into these.

    The objects among the fields have been brought up to date already.
    """
    return lambda change: _MIGRATIONS.setdefault((name, to_format), change)


def _name(cls: type) -> str:
    """Such as "irt.Model": a class may move between the modules of its package."""
    return ".".join([*cls.__module__.split(".")[1:2], cls.__name__])


def without_caches(self: Any) -> dict[str, Any]:
    """A `__getstate__` that leaves cached properties out of what is sent to a worker."""
    return {name: getattr(self, name) for name in getattr(self, _FIELDS)}


def write(value: object, path: Path) -> None:
    """Write `value` so that `path` holds either its old content or the whole new one."""
    blobs: Blobs = []
    manifest = {"format": FORMAT_VERSION, "value": _encode(value, blobs)}
    with TemporaryDirectory(dir=path.parent, prefix=".writing-") as folder:
        draft = Path(folder, "draft")
        with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.writestr(_MANIFEST, json.dumps(manifest))
            for number, blob in enumerate(blobs):
                if isinstance(blob, bytes):
                    archive.writestr(f"{number}.bin", blob)
                else:
                    # Posterior draws hardly compress, and trying is slow.
                    entry = zipfile.ZipInfo(f"{number}.npy")
                    with archive.open(entry, "w", force_zip64=True) as file:
                        np.save(file, blob, allow_pickle=False)
        draft.replace(path)


def read(path: Path) -> Any:
    """Read what `write` wrote."""
    with path.open("rb") as file:
        try:
            with zipfile.ZipFile(file) as archive:
                manifest = json.loads(archive.read(_MANIFEST))
                if manifest["format"] <= FORMAT_VERSION:
                    return _decode(manifest["value"], archive, manifest["format"])
        except Exception as error:
            raise DataError(
                f"{path} is damaged, or is not a saved result ({error}). Restore it from a copy, "
                "or run the analysis again."
            ) from error
    raise DataError(
        f"{path} has format {manifest['format']}, and this pyirt_bridge reads up to "
        f"{FORMAT_VERSION}. Upgrade pyirt_bridge to open it."
    )


def fingerprint(value: object) -> str:
    """A digest that differs whenever the content does."""
    blobs: Blobs = []
    digest = hashlib.sha256(json.dumps(_encode(value, blobs)).encode())
    for blob in blobs:
        layout = len(blob) if isinstance(blob, bytes) else (blob.dtype.str, blob.shape)
        digest.update(repr(layout).encode())
        digest.update(blob if isinstance(blob, bytes) else blob.tobytes())
    return digest.hexdigest()


def _encode(value: Any, blobs: Blobs) -> Any:
    """JSON scalars stay as they are; all else becomes [kind, parts...]."""

    def node(kind: str, *parts: Any) -> list[Any]:
        return [kind, *(_encode(part, blobs) for part in parts)]

    match value:
        case np.generic():
            return _encode(value.item(), blobs)
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray() if value.dtype == object:
            return node("objects", value.shape, *value.ravel())
        case bytes() | np.ndarray():
            blobs.append(value)
            return ["bin" if isinstance(value, bytes) else "npy", len(blobs) - 1]
        case list():
            return node("list", *value)
        case tuple():
            return node("tuple", *value)
        case dict():
            return node("dict", *value.items())
        case pd.DataFrame():
            columns = [_column(column) for _, column in value.items()]
            return node("frame", value.index, value.columns, *columns)
        case pd.Series():
            return node("series", _column(value), value.index, value.name)
        case pd.RangeIndex():
            return node("range", value.start, value.stop, value.step, value.name)
        case pd.MultiIndex():
            return node("levels", *(value.get_level_values(i) for i in range(value.nlevels)))
        case pd.Index():
            return node("index", _column(value), value.name)
        case pd.CategoricalDtype():
            return node("categories", value.categories, value.ordered)
        case pd.Interval():
            return node("interval", value.left, value.right, value.closed)
        case pd.Period():
            return node("period", str(value), value.freqstr)
        case datetime.datetime():
            return node("timestamp", value.isoformat())
        case datetime.date():
            return node("date", value.isoformat())
        case _ if value is pd.NA:
            return ["na"]
        case _ if _CLASSES.get(_name(type(value))) is type(value):
            return node("object", _name(type(value)), without_caches(value))
    raise DataError(f"A {type(value).__name__} ({value!r}) cannot be saved; use text or numbers.")


def _column(values: pd.Series[Any] | pd.Index[Any]) -> Any:
    """A plain array, or labels as (codes, distinct values, dtype)."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind != "O":
        return values.to_numpy()
    codes, _ = pd.factorize(values, use_na_sentinel=False)
    distinct = values.to_numpy(dtype=object)[np.unique(codes, return_index=True)[1]]
    dtype = values.dtype if isinstance(values.dtype, pd.CategoricalDtype) else str(values.dtype)
    return codes.astype(np.int32), distinct, dtype


def _series(column: Any) -> pd.Series[Any]:
    if isinstance(column, np.ndarray):
        return pd.Series(column)
    codes, distinct, dtype = column
    return pd.Series(distinct[codes], dtype=object).astype(dtype)


def _decode(node: Any, archive: zipfile.ZipFile, version: int) -> Any:
    if not isinstance(node, list):
        return node
    match [node[0], *(_decode(part, archive, version) for part in node[1:])]:
        case ["bin", number]:
            return archive.read(f"{number}.bin")
        case ["npy", number]:
            with archive.open(f"{number}.npy") as file:
                return np.load(file, allow_pickle=False)
        case ["objects", shape, *values]:
            return np.fromiter(values, dtype=object, count=len(values)).reshape(shape)
        case ["list", *values]:
            return values
        case ["tuple", *values]:
            return tuple(values)
        case ["dict", *pairs]:
            return dict(pairs)
        case ["frame", index, names, *columns]:
            frame = pd.DataFrame(dict(enumerate(map(_series, columns))), index=range(len(index)))
            return frame.set_axis(index).set_axis(names, axis=1)
        case ["series", column, index, name]:
            return _series(column).set_axis(index).rename(name)
        case ["range", start, stop, step, name]:
            return pd.RangeIndex(start, stop, step, name=name)
        case ["levels", *levels]:
            return pd.MultiIndex.from_arrays(levels)
        case ["index", column, name]:
            labels = _series(column)
            return pd.Index(labels, dtype=labels.dtype, name=name)
        case ["categories", categories, ordered]:
            return pd.CategoricalDtype(categories, ordered)
        case ["interval", left, right, closed]:
            return pd.Interval(left, right, closed)
        case ["period", text, frequency]:
            return pd.Period(text, frequency)
        case ["timestamp", text]:
            return pd.Timestamp(text)
        case ["date", text]:
            return datetime.date.fromisoformat(text)
        case ["na"]:
            return pd.NA
        case ["object", name, fields]:
            for later in range(version + 1, FORMAT_VERSION + 1):
                fields = _MIGRATIONS.get((name, later), dict)(fields)
            return _CLASSES[name](**fields)
    raise ValueError(f"unknown entry {node[0]!r}")
