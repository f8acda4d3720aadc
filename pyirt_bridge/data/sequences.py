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
from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.data.cells import Column, distinct, text
from pyirt_bridge.data.remarks import of_kind

COLUMN = "item_sequence"
"""Holds a JSON list of item names for each person. It is never an item."""
REMARK, PEOPLE_DIFFER, COLUMNS_DIFFER = "orders", "people", "columns"
_EPOCH_SECONDS = 1e9
_ORDER_WORDS = re.compile("trial_?n|order|sequence|onset|stamp|elapsed", re.IGNORECASE)
_THOUSANDS = re.compile(r",(?=\d{3}\b)")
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
        except TypeError, ValueError:
            names = None
        if not isinstance(names, list) or len({*map(text, names)}) < len(names):
            raise DataError(
                f"Column {COLUMN!r} of row {listing(data.index[codes == code][:1])} must list that "
                'person\'s items once each, as in ["q2", "q1"]. Read the log again with '
                f"{option('sequence')}."
            )
        order = tuple(place[name] for name in map(text, names) if name in place)
        numbers.append(orders.setdefault(order, len(orders)))
    return np.array(numbers, dtype=np.int64)[codes], [list(order) for order in orders]


def require_one_order(data: pd.DataFrame, *, in_columns: bool) -> None:
    """Refuse a table whose long form showed several orders, or another one than its columns'."""
    found = of_kind(data, REMARK)
    if why := found.get(PEOPLE_DIFFER) or (in_columns and found.get(COLUMNS_DIFFER)):
        raise DataError(
            f"{why} Practice depends on each person's order: read the file with "
            f"{option('sequence')}, which names the trial number or the time. If all had one "
            f"order, list its items in {option('order')}."
        )


def columns_are_arbitrary(data: pd.DataFrame) -> bool:
    """Whether the order of the columns came from a long table, and is not everyone's."""
    return bool(of_kind(data, REMARK))


def by_time(person: Ints, values: Column, name: Hashable) -> Ints:
    """The rows of a long table, sorted by person and then by trial number or time."""
    found = [(times, np.lexsort((times, person))) for times in _readings(values)]
    if not found or any(not np.array_equal(rows, found[0][1]) for _, rows in found):
        raise wrong(
            "sequence",
            "needs plain numbers, or times written in one way, as in 2024-05-31 14:02:09. Column "
            f"{listing([name])} holds {listing(values.unique()[:3])}.",
        )
    times, rows = found[0]
    gaps = np.where(np.diff(person[rows]) == 0, np.diff(times[rows]), np.nan)
    if re.fullmatch(_CLOCK, first := text(values.iloc[0])):
        # Half a turn of a 12-hour clock, with or without seconds, or of the minute hand.
        half_a_turn = 6 * 3600 if first.count(":") == 2 else 360 if times.max() < 1440 else 1800
        if (gaps > half_a_turn).any():
            raise DataError(
                f"One person's times in {listing([name])} are so far apart that the clock may have "
                "come round between them. Add the date, or name a trial number in "
                f"{option('sequence')}."
            )
    for k in np.flatnonzero(gaps == 0)[:1]:
        one, other = rows[k : k + 2] + 1
        raise DataError(
            f"Rows {one} and {other} below the header give one person the same {listing([name])}, "
            "so their order is unknown. Name a trial number or a finer time in "
            f"{option('sequence')}."
        )
    return rows


def contradicts_rows(person: Ints, values: Column, name: Hashable) -> bool:
    """Whether a column looks like trial numbers or times, not durations, and is out of order."""
    known = values.notna().to_numpy()
    person, values = person[known], values[known]
    try:
        rows = by_time(person, values, name)
    except DataError:
        return False
    times = _readings(values)[0]
    by_person = pd.Series(times).groupby(person)
    trials = (by_person.max() - by_person.min()).max() < 2 * by_person.size().max()
    events = np.ptp(times) < 2 * len(times) == 2 * len(np.unique(times))
    clock = times.min() > (3600 if ":" in text(values.iloc[0]) else _EPOCH_SECONDS)
    counts = (times % 1 == 0).all() and (trials or events)
    suggestive = counts or clock or _ORDER_WORDS.search(str(name))
    return bool(suggestive) and not np.array_equal(rows, np.argsort(person, kind="stable"))


def disagreement(person: Ints, item: Ints) -> str | None:
    """From rows sorted by person: whether people's orders differ, or only the items' numbering."""
    pairs = np.column_stack([item[:-1], item[1:]])[np.diff(person) == 0]
    if (pairs[:, 0] < pairs[:, 1]).all():
        return None
    graph: TopologicalSorter[int] = TopologicalSorter()
    for before, after in pd.DataFrame(pairs).drop_duplicates().to_numpy().tolist():
        graph.add(after, before)
    try:
        graph.prepare()
    except CycleError:
        return PEOPLE_DIFFER
    return COLUMNS_DIFFER


def _readings(values: Column) -> list[Floats]:
    """The column as numbers: in two ways for a date such as 1/2/2024, or a number such as 1,400."""
    if pd.api.types.is_timedelta64_dtype(values):
        values = values.dt.total_seconds()
    if pd.api.types.is_numeric_dtype(values):
        return [values.to_numpy(dtype=float)]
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
        written = [words.str.replace(",", "."), words.str.replace(_THOUSANDS, "", regex=True)]
        readings = [pd.to_numeric(one, errors="coerce") for one in written]
    return [one.to_numpy(dtype=float)[codes] for one in readings if one.notna().all()]


def _seconds(words: Column, **options: Any) -> Column:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # of the other reading
        times = pd.to_datetime(words, errors="coerce", utc=True, **options)
    seconds: Column = (times - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return seconds
