"""Who saw which items in what order, and what those items ask for."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats, Ints
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, listing, positions
from pyirt_bridge.core.storage import stored
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.data.responses import Responses, as_frame, code_responses, require_binary
from pyirt_bridge.learning.model import UNANSWERED
from pyirt_bridge.learning.practice import Curve, apply_curve, practice_so_far
from pyirt_bridge.learning.weights import checked_weights, match_items


@stored
class Design:
    """The responses with their labels. Items are in the data's order throughout."""

    people: "pd.Index[Any]"  # every row of the data
    kept: Ints  # the rows with an answer; arrays over people hold only these
    items: tuple[Hashable, ...]
    components: tuple[Hashable, ...]
    forms: tuple[Hashable, ...]
    responses: NDArray[np.int8]
    form: Ints  # of each person
    weights: Floats  # items x components
    position: Ints  # forms x items, from 1; 0 where the item is not on the form
    practice: Floats  # forms x items x components: the curve at practice so far
    read: tuple[str, ...] = ()  # what was skipped or assumed in reading the files

    @property
    def W(self) -> Floats:
        return (self.position > 0)[..., None] * self.weights

    @property
    def V(self) -> Floats:
        return self.W * self.practice

    @property
    def size(self) -> str:
        n_items, n_components = self.weights.shape
        return f"{len(self.kept)} people, {n_items} items, {n_components} components"

    @property
    def notes(self) -> tuple[str, ...]:
        dropped = len(self.people) - len(self.kept)
        text = f"{dropped} of {len(self.people)} rows have no answer and were left out."
        return (*self.read, text) if dropped else self.read

    def order(self) -> pd.DataFrame:
        form, item = np.nonzero(self.position)
        table = pd.DataFrame(
            {
                "form": labels(self.forms, form),
                "n_people": np.bincount(self.form)[form],
                "position": self.position[form, item],
                "item": labels(self.items, item),
            }
        )
        return table.iloc[np.lexsort((table["position"], form))].reset_index(drop=True)


def labels(names: Any, codes: Any = slice(None)) -> "pd.Index[Any]":
    """The user's labels at some positions, as a column that leaves their types alone."""
    column: pd.Index[Any] = pd.Index(list(names), dtype=object, tupleize_cols=False)[codes]
    return column


def build_design(
    data: Any,
    weights: Any,
    *,
    curve: Curve | None,
    needs_order: bool,
    items: Any,
    order: Any,
    form: Hashable | None,
    missing: Any,
    not_presented: Any,
    interactions: Any,
) -> Design:
    """Check the data against the weights. Without a `curve`, practice counts for nothing."""
    data = as_frame(data)
    responses = code_responses(
        data, items=items, other_columns=[form], missing=missing, not_presented=not_presented
    )
    require_binary(responses)
    kept = np.flatnonzero(responses.answered.any(axis=1))
    if len(kept) < 2:
        raise DataError(f"At least two people with answers are needed, and there are {len(kept)}.")
    table = checked_weights(weights, interactions)
    rows = match_items(table, responses.items)
    matrix = table.to_numpy()[np.argsort(rows)]

    if form is None and not isinstance(order, Mapping):
        in_data = np.argsort(data.columns.get_indexer(labels(responses.items))).tolist()
        orders = [_single_order(order, responses.items, in_data, rows, needs_order)]
        names: tuple[Hashable, ...] = ("all",)
        form_of = np.zeros(len(kept), dtype=np.int64)
    else:
        names, form_of, orders = _orders_by_form(data.iloc[kept], form, order, responses.items)
    forms, form_of, position = _presented(responses.take(kept), names, form_of, orders)
    so_far = practice_so_far(matrix, position)
    return Design(
        people=responses.people,
        kept=kept,
        items=responses.items,
        components=tuple(table.columns),
        forms=forms,
        responses=np.nan_to_num(responses.values[kept], nan=UNANSWERED).astype(np.int8),
        form=form_of,
        weights=matrix,
        position=position,
        practice=apply_curve(curve, so_far) if curve else np.zeros_like(so_far),
        read=reading_notes(data, weights),
    )


def _single_order(
    order: Any, items: tuple[Hashable, ...], in_data: list[int], rows: list[int], needed: bool
) -> list[int]:
    if order is None and needed and in_data != rows:
        place = next(k for k, (a, b) in enumerate(zip(in_data, rows, strict=True)) if a != b)
        raise DataError(
            f"The data's columns and the weights' rows are in different orders: item {place + 1} "
            f"is {listing([items[in_data[place]]])} in one and {listing([items[rows[place]]])} in "
            "the other. Practice depends on the order of administration, so say which it was: "
            "order='data', order='weights', or a list of the items."
        )
    if order is None or isinstance(order, str):
        return rows if choice("order", order or "data", ("data", "weights")) != "data" else in_data
    given = positions("item", order, items)
    if absent := [item for j, item in enumerate(items) if j not in given]:
        raise DataError(f"order= leaves out {listing(absent)}; list every item as it was given.")
    return given


def _orders_by_form(
    data: pd.DataFrame, form: Hashable | None, order: Any, items: tuple[Hashable, ...]
) -> tuple[tuple[Hashable, ...], Ints, list[list[int]]]:
    if form is None or not isinstance(order, Mapping):
        raise DataError(
            "Forms need both form=, the column that holds each person's form, and "
            "order={form: [its items as they were given], ...}."
        )
    names, form_of = code_labels(data, form)
    if (form_of < 0).any():
        raise DataError(
            f"Row {listing(data.index[form_of < 0][:1])} has answers but no form in column "
            f"{listing([form])}. Fill it in, or drop the row."
        )
    if absent := [name for name in names if name not in order]:
        raise DataError(
            f"order= has no entry for form {listing(absent)}; it has {listing(order)}. Add one."
        )
    return names, form_of, [positions("item", order[name], items) for name in names]


def _presented(
    responses: Responses, names: tuple[Hashable, ...], form_of: Ints, orders: list[list[int]]
) -> tuple[tuple[Hashable, ...], Ints, Ints]:
    """Split each form by which of its items were presented: labels, each person's, positions."""
    planned = np.zeros((len(names), len(responses.items)), dtype=np.int64)
    for row, order in zip(planned, orders, strict=True):
        row[order] = np.arange(1, len(order) + 1)
    for i, j in np.argwhere(responses.answered & (planned[form_of] == 0))[:1]:
        raise DataError(
            f"Row {listing([responses.people[i]])} answered {listing([responses.items[j]])}, which "
            f"order= does not list for form {listing([names[form_of[i]]])}. Correct either."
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
