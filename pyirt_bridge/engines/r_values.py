"""All conversion between Python and R values. Importing this module loads rpy2."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from rpy2 import rinterface as r


def to_r(value: Any) -> Any:
    """None, scalars, bytes, arrays, lists, dicts and DataFrames as their plain R equivalents."""
    match value:
        case None:
            return r.NULL
        case bytes():
            return r.ByteSexpVector.from_memoryview(memoryview(value))
        case pd.DataFrame():
            columns = {name: column.to_numpy() for name, column in value.items()}
            return r.baseenv["list2DF"](to_r(columns))
        case Mapping():
            named = r.ListSexpVector([to_r(item) for item in value.values()])
            named.names = r.StrSexpVector(list(value))
            return named
        case list() | tuple() if not all(np.isscalar(item) for item in value):
            return r.ListSexpVector([to_r(item) for item in value])
    array = np.asarray(value)
    vector = _vector(array.ravel(order="F"))
    if array.ndim > 1:
        vector.do_slot_assign("dim", r.IntSexpVector(array.shape))
    return vector


def _vector(flat: np.ndarray[Any, Any]) -> Any:
    if flat.dtype.kind in "UOT":
        return r.StrSexpVector(flat.tolist())
    # Always a copy: an array that came over a network may be unaligned, which rpy2 refuses.
    if flat.dtype.kind == "f":
        return r.FloatSexpVector.from_memoryview(flat.astype(np.float64).data)
    integers = r.IntSexpVector.from_memoryview(flat.astype(np.int32).data)
    return r.baseenv["as.logical"](integers) if flat.dtype.kind == "b" else integers


def from_r(value: Any) -> Any:
    """What `plain()` in bridge.R returns. Numbers are always float arrays, even single ones."""
    attributes = set(value.list_attrs()) if value is not r.NULL else set()
    match value.typeof:
        case r.RTYPES.NILSXP:
            return None
        case r.RTYPES.RAWSXP:
            return np.asarray(value).tobytes()
        case r.RTYPES.STRSXP:
            return list(value)
        case r.RTYPES.REALSXP:
            if len(value) == 0:
                return np.empty(tuple(value.do_slot("dim")) if "dim" in attributes else 0)
            numbers = np.array(value.memoryview())
            # R's NA is a signalling NaN, which NumPy would warn about in arithmetic.
            numbers[np.isnan(numbers)] = np.nan
            return numbers
    items = [from_r(item) for item in value]
    if "names" not in attributes:
        return items
    named = dict(zip(value.do_slot("names"), items, strict=True))
    return pd.DataFrame(named) if "data.frame" in value.rclass else named
