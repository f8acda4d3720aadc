"""In what order each person had the items."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Ints
from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import one_of, positions
from pyirt_bridge.data import sequences
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.names import sorted_as_text
from pyirt_bridge.data.responses import Responses
from pyirt_bridge.learning.model.practice import practice_so_far

type Orders = tuple[tuple[Hashable, ...], Ints, list[list[int]]]
"""The forms' labels, each person's form, and each form's items as they were given."""


def planned_orders(
    data: pd.DataFrame,
    responses: Responses,
    rows: list[int],
    order: Any,
    form: Hashable | None,
    needed: bool,
) -> Orders:
    """`rows` has the items in the order of the weights. Doubts count only if it is `needed`."""
    items = responses.items
    if sequences.COLUMN in data.columns:
        if order is not None or form is not None:
            raise DataError(
                f"The data were read with {option('sequence')}, so each person has an order "
                f"already. Leave out {option('order')} and {option('form')}."
            )
        form_of, orders = sequences.decode(data, items)
        _require_sequenced(responses, form_of, orders)
        return tuple(f"order {k + 1}" for k in range(len(orders))), form_of, orders
    if form is not None or isinstance(order, Mapping):
        return _orders_by_form(data, form, order, items)
    if needed and isinstance(order, str | None):
        sequences.require_one_order(data, in_columns=order != "weights")
    place: dict[Hashable, int] = {name: k for k, name in enumerate(data.columns)}
    in_data = sorted(range(len(items)), key=lambda j: place[items[j]])
    if needed and order is None:
        _require_evident(items, in_data, rows)
    return ("all",), np.zeros(len(data), dtype=np.int64), [_one_order(order, items, in_data, rows)]


def _positions(orders: list[list[int]], n_items: int) -> Ints:
    """Forms x items, from 1; 0 where the item is not on the form."""
    planned = np.zeros((len(orders), n_items), dtype=np.int64)
    for row, order in zip(planned, orders, strict=True):
        row[order] = np.arange(1, len(order) + 1)
    return planned


def _require_sequenced(responses: Responses, form_of: Ints, orders: list[list[int]]) -> None:
    absent = _positions(orders, len(responses.items))[form_of] == 0
    for i, j in np.argwhere(responses.answered & absent)[:1].tolist():
        raise DataError(
            f"Row {listing([responses.people[i]])} answered {listing([responses.items[j]])}, which "
            f"its {sequences.COLUMN!r} does not list. Rename items before reading the long table."
        )


def _require_evident(items: tuple[Hashable, ...], in_data: list[int], rows: list[int]) -> None:
    remedy = "Practice depends on the order of administration, so say which it was:"
    if in_data != rows:
        place = next(k for k, (a, b) in enumerate(zip(in_data, rows, strict=True)) if a != b)
        raise DataError(
            f"The data's columns and the weights' rows are in different orders: item {place + 1} "
            f"is {listing([items[in_data[place]]])} in one and {listing([items[rows[place]]])} in "
            f"the other. {remedy} {option('order', 'data')}, {option('order', 'weights')}, or a "
            "list of the items."
        )
    if sorted_as_text(names := [items[j] for j in in_data]):
        raise DataError(
            f"The items stand in alphabetical order ({listing(names, 4)}), as software sorts them. "
            f"{remedy} a list of the items in {option('order')}, or {option('order', 'data')} if "
            "it was this one."
        )


def _one_order(
    order: Any, items: tuple[Hashable, ...], in_data: list[int], rows: list[int]
) -> list[int]:
    if order is None or isinstance(order, str):
        return rows if one_of("order", order or "data", ("data", "weights")) != "data" else in_data
    given = positions("item", order, items)
    if absent := [item for j, item in enumerate(items) if j not in given]:
        raise wrong("order", f"leaves out {listing(absent)}; list every item as it was given.")
    return given


def _orders_by_form(
    data: pd.DataFrame, form: Hashable | None, order: Any, items: tuple[Hashable, ...]
) -> Orders:
    if form is None or not isinstance(order, Mapping):
        raise DataError(
            f"Forms need both {option('form')}, the column that holds each person's form, and "
            f"{option('order')}, with each form's items as they were given."
        )
    names, form_of = code_labels(data, form)
    if (form_of < 0).any():
        raise DataError(
            f"Row {listing(data.index[form_of < 0][:1])} has answers but no form in column "
            f"{listing([form])}. Fill it in, or drop the row."
        )
    if absent := [name for name in names if name not in order]:
        raise wrong(
            "order", f"has no entry for form {listing(absent)}; it has {listing(order)}. Add one."
        )
    return names, form_of, [positions("item", order[name], items) for name in names]


def presented(
    responses: Responses, names: tuple[Hashable, ...], form_of: Ints, orders: list[list[int]]
) -> tuple[tuple[Hashable, ...], Ints, Ints]:
    """Split each form by which of its items were presented: labels, each person's, positions."""
    planned = _positions(orders, len(responses.items))
    for i, j in np.argwhere(responses.answered & (planned[form_of] == 0))[:1].tolist():
        raise DataError(
            f"Row {listing([responses.people[i]])} answered {listing([responses.items[j]])}, which "
            f"{option('order')} does not list for form {listing([names[form_of[i]]])}. Correct "
            "either."
        )
    keys = np.column_stack([form_of, planned[form_of] * responses.presented])
    distinct, variant = np.unique(keys, axis=0, return_inverse=True)
    parent, place = distinct[:, 0], distinct[:, 1:]
    position = practice_so_far(np.ones((place.shape[1], 1)), place)[..., 0] + (place > 0)
    number = np.arange(len(parent)) - np.searchsorted(parent, parent) + 1
    alone = np.bincount(parent) == 1
    forms = [
        names[f] if alone[f] else f"{names[f]} ({n})" for f, n in zip(parent, number, strict=True)
    ]
    return tuple(forms), variant, position.astype(np.int64)
