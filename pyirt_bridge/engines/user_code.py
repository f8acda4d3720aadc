"""Sending a user's functions to workers, and telling whether they have changed.

No library's digest serves. joblib's, Dask's and a pickle all name an importable function without
its code, and even a pickle by value misses a module that a function imports as it runs.
"""

import dataclasses
import dis
import functools
import hashlib
import importlib.util
import io
import pickle
import sys
import sysconfig
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, LazyImportType, ModuleType
from typing import Any

lazy import cloudpickle

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.engines.tools import PACKAGE

_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "_abc_impl", "__firstlineno__", "__slotnames__"),
    *("__annotate_func__", "__annotations_cache__"),
}
_CACHED = type(functools.cache(int))
_registry_lock = threading.Lock()


@dataclasses.dataclass(frozen=True)
class Parcel:
    pickled: bytes
    digest: str
    """Of the code, and of every value and function of the user's that it refers to."""

    def open(self) -> Any:
        return pickle.loads(self.pickled)


def pack(value: object, name: str) -> Parcel:
    """Pickle `value` with the user's own modules by value, as they are in this process now."""
    reader = _Reader()
    try:
        digest = reader.digest(value)
        with _registry_lock:
            registered = cloudpickle.list_registry_pickle_by_value()
            added = [sys.modules[module] for module in reader.modules - registered]
            for module in added:
                cloudpickle.register_pickle_by_value(module)
            try:
                return Parcel(_pickled(value), digest)
            finally:
                for module in added:
                    cloudpickle.unregister_pickle_by_value(module)
    except (pickle.PicklingError, TypeError) as error:
        raise DataError(
            f"{name} cannot be sent to a worker ({error}). Create open files, connections and "
            "locks inside the function that uses them."
        ) from error


def _pickled(value: object) -> bytes:
    class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
        def reducer_override(self, part: Any) -> Any:
            # A cached function would go by its name, which a worker cannot look up in a notebook.
            if isinstance(part, _CACHED) and not _is_library(part.__module__):
                return _cached, (part.__wrapped__, part.cache_parameters())
            return super().reducer_override(part)

    file = io.BytesIO()
    Pickler(file).dump(value)
    return file.getvalue()


def _cached(function: Any, options: dict[str, Any]) -> Any:
    return functools.lru_cache(**options)(function)


class _Reader:
    """Walks a value as pickle does, but reads through the user's functions, classes and modules."""

    def __init__(self) -> None:
        self.modules: set[str] = set()
        self._seen: dict[int, tuple[int, object]] = {}

    def digest(self, value: object) -> str:
        file = io.BytesIO()
        hook = {"persistent_id": staticmethod(self._content)}
        type("Pickler", (cloudpickle.Pickler,), hook)(file).dump(value)
        return hashlib.sha256(file.getvalue()).hexdigest()

    def _content(self, value: Any) -> Any:
        """What stands for `value` in the digest; None for its ordinary pickle."""
        if type(value) is str:
            # A new object each time, or the digest would tell which equal strings are shared.
            return bytearray(value.encode(errors="surrogatepass"))
        if type(value) in (set, frozenset):
            return sorted(map(self.digest, value))
        if isinstance(value, CodeType):
            names = value.co_names, value.co_varnames, value.co_freevars
            counts = value.co_argcount, value.co_kwonlyargcount, value.co_flags
            return value.co_code, value.co_consts, value.co_exceptiontable, names, counts
        if not isinstance(value, FunctionType | ModuleType | type):
            # In a list, since pickle does not ask again about the very object that it is given.
            return [value.__wrapped__] if isinstance(value, _CACHED) else None
        if id(value) in self._seen:
            return self._seen[id(value)][0]
        self._seen[id(value)] = len(self._seen), value
        return self._definition(value)

    def _definition(self, value: FunctionType | ModuleType | type) -> Any:
        module = value.__name__ if isinstance(value, ModuleType) else str(value.__module__)
        name = getattr(value, "__qualname__", "")
        if not _is_library(module):
            self.modules |= {module} & set(sys.modules)
        elif "<" not in name:
            package = sys.modules[module.partition(".")[0]]
            return module, name, str(vars(package).get("__version__"))
        if isinstance(value, ModuleType):
            return _resolved(vars(value), [key for key in vars(value) if not key.startswith("__")])
        if isinstance(value, type):
            members = {key: part for key, part in vars(value).items() if key not in _BOOKKEEPING}
            return name, value.__bases__, members
        steps = list(_instructions(value.__code__))
        used = {step.argval for step in steps if step.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        return (
            value.__code__,
            value.__defaults__,
            value.__kwdefaults__,
            vars(value),
            value.__closure__,
            _resolved(value.__globals__, sorted(used & set(value.__globals__))),
            [_source(step.argval) for step in steps if step.opname == "IMPORT_NAME"],
        )


def _resolved(namespace: dict[str, Any], names: list[str]) -> dict[str, Any]:
    """A `lazy` import that is still pending can be neither read nor pickled, so it is done now."""
    for name in names:
        if isinstance(namespace[name], LazyImportType):
            namespace[name] = namespace[name].resolve()
    return {name: namespace[name] for name in names}


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)


def _is_library(name: str) -> bool:
    if name == "__main__" or name not in sys.modules:
        return False
    known = getattr(sys.modules[name], "__dict__", {})
    return _own_place(known.get("__file__"), known.get("__path__")) is None


def _own_place(file: str | None, folders: Iterable[str] | None) -> Path | None:
    """A module's file or a package's folder, if it is the user's own Python and not installed."""
    place = next(iter(folders or ()), file if file and file.endswith(".py") else None)
    if place is None:
        return None
    path = Path(place).resolve()
    homes = PACKAGE.resolve(), Path(sysconfig.get_path("stdlib")).resolve()
    installed = _LIBRARY_FOLDERS & set(path.parts) or any(map(path.is_relative_to, homes))
    return None if installed else path


def _source(name: str) -> list[bytes]:
    """The text of a user's module or package that a function imports as it runs."""
    top = name.partition(".")[0]
    spec = importlib.util.find_spec(top) if top not in ("", "__main__") else None
    place = spec and _own_place(spec.origin, spec.submodule_search_locations)
    if not place:
        return []
    return [
        file.read_bytes() for file in (sorted(place.rglob("*.py")) or [place]) if file.is_file()
    ]
