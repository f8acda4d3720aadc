"""Each person's own order of the items: read from a long table, and kept in a column.

A column, unlike a remark, follows its person through filtering, joining and saving.
"""

import json
import re
import warnings
from collections.abc import Hashable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import listing
from pyirt_bridge.data.cells import Column, distinct, text
from pyirt_bridge.data.remarks import remark

COLUMN = "item_sequence"
"""Holds a JSON list of item names for each person. It is never an item."""
REMARK = "orders"
_EPOCH_SECONDS = 1e9
_HALF_A_DAY = 12 * 3600
_CLOCK = r"\d+(?::\d\d){1,2}(?:[.,]\d+)?"
_DATE = r"\d+[-./]\w+[-./]\d+"


def encode(orders: Iterable[Iterable[Hashable]]) -> list[str]:
    return [json.dumps([text(item) for item in order], ensure_ascii=False) for order in orders]


def decode(data: pd.DataFrame, items: Sequence[Hashable]) -> tuple[Ints, list[list[int]]]:
    """Each row's position among the distinct orders, and those. Other items are passed over."""
    place = {text(item): j for j, item in enumerate(items)}
    codes, written = distinct(data[COLUMN])
    orders: dict[tuple[int, ...], int] = {}
    numbers = []
    for code, one in enumerate(written):
        try:
            names = json.loads(one)
        except (TypeError, ValueError):
            names = None
        if not isinstance(names, list) or len({*map(text, names)}) < len(names):
            raise DataError(
                f"Column {COLUMN!r} of row {listing(data.index[codes == code][:1])} must list that "
                'person\'s items once each, as in ["q2", "q1"]. Read the log again with sequence=.'
            )
        order = tuple(place[name] for name in map(text, names) if name in place)
        numbers.append(orders.setdefault(order, len(orders)))
    return np.array(numbers, dtype=np.int64)[codes], [list(order) for order in orders]


def require_one_order(data: pd.DataFrame) -> None:
    """Refuse a table whose long form showed that its columns are not everyone's order."""
    if why := remark(data, REMARK, COLUMN):
        raise DataError(
            f"{why} Practice depends on each person's order: read the file with sequence=, which "
            "names the trial number or the time. If all had one order, list its items in order=."
        )


def by_time(person: Ints, values: Column, name: Hashable) -> Ints:
    """The rows of a long table, sorted by person and then by trial number or time."""
    found = [(times, np.lexsort((times, person))) for times in _readings(values)]
    if not found or any(not np.array_equal(rows, found[0][1]) for _, rows in found):
        raise DataError(
            f"sequence= needs numbers, or times written in one way, as in 2024-05-31 14:02:09. "
            f"Column {listing([name])} holds {listing(values.unique()[:3])}."
        )
    times, rows = found[0]
    if re.fullmatch(_CLOCK, text(values.iloc[0])) and _span(person, times) > _HALF_A_DAY:
        raise DataError(
            f"One person's times in {listing([name])} are over 12 hours apart, so they may "
            "pass midnight. Add the date, or name a trial number in sequence=."
        )
    for k in np.flatnonzero((np.diff(times[rows]) == 0) & (np.diff(person[rows]) == 0))[:1]:
        first, second = rows[k : k + 2] + 1
        raise DataError(
            f"Rows {first} and {second} below the header give one person the same "
            f"{listing([name])}, so their order is unknown. Name a trial number or a finer "
            "time in sequence=."
        )
    return rows


def suggested_order(person: Ints, values: Column, n_items: int) -> Ints | None:
    """As `by_time`, if a column looks like trial numbers or clock times, and unlike durations."""
    try:
        rows = by_time(person, values, "")
    except DataError:
        return None
    times = _readings(values)[0]
    counts = (times % 1 == 0).all() and _span(person, times) < 2 * n_items
    return rows if counts or times.min() > _EPOCH_SECONDS else None


def common_order(person: Ints, item: Ints) -> list[int] | None:
    """An order of the items that agrees with every person's, from rows sorted by person."""
    pairs = np.column_stack([item[:-1], item[1:]])[np.diff(person) == 0]
    if (pairs[:, 0] < pairs[:, 1]).all():
        return list(range(item.max() + 1))
    graph: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(range(item.max() + 1), ()))
    for before, after in pd.DataFrame(pairs).drop_duplicates().to_numpy().tolist():
        graph.add(after, before)
    try:
        return list(graph.static_order())
    except CycleError:
        return None


def _readings(values: Column) -> list[Floats]:
    """The column as numbers: two readings for dates that may start with the day or the month."""
    if pd.api.types.is_numeric_dtype(values):
        return [] if values.hasnans else [values.to_numpy(dtype=float)]
    codes, found = distinct(values)
    words = pd.Series([text(value) for value in found])
    if words.str.fullmatch(_CLOCK).all():
        parts = words.str.replace(",", ".").str.split(":")
        readings = [parts.map(lambda own: np.polyval(np.array(own, float), 60))]
    elif words.str.match(r"\d{4}-").all():
        readings = [_seconds(words, format="ISO8601")]
    elif words.str.match(_DATE).all():
        readings = [_seconds(words, dayfirst=first) for first in (True, False)]
    else:
        readings = [pd.to_numeric(words.str.replace(",", "."), errors="coerce")]
    return [one.to_numpy(dtype=float)[codes] for one in readings if one.notna().all()]


def _span(person: Ints, times: Floats) -> float:
    """The longest that anyone took."""
    by_person = pd.Series(times).groupby(person)
    return float((by_person.max() - by_person.min()).max())


def _seconds(words: Column, **options: Any) -> Column:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the other reading
        times = pd.to_datetime(words, errors="coerce", utc=True, **options)
    seconds: Column = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return seconds
