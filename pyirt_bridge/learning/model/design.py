"""Who saw which items in what order, and what those items ask for."""

from collections.abc import Hashable
from dataclasses import field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import as_list, option_group
from pyirt_bridge.core.storage import stored
from pyirt_bridge.data import sequences
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.data.repeats import require_no_repeated_rows
from pyirt_bridge.data.responses import as_frame, code_responses, require_binary
from pyirt_bridge.learning.model.likelihood import UNANSWERED
from pyirt_bridge.learning.model.orders import planned_orders, presented
from pyirt_bridge.learning.model.practice import Curve, apply_curve, practice_so_far
from pyirt_bridge.learning.model.weights import checked_weights, match_items

_WITHIN_ITEMS = 0.1  # of the variance of practice


@stored
class Design:
    """The responses with their labels. Items are in the data's order throughout."""

    people: pd.Index[Any]  # every row of the data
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
    def seen(self) -> Bools:
        """Forms x items: whether anyone answered."""
        return self._counts > 0

    @property
    def varies(self) -> Bools:
        """Of each item: whether some passed it and some failed."""
        return np.asarray((self.responses == 0).any(axis=0) & (self.responses == 1).any(axis=0))

    @property
    def _counts(self) -> Floats:
        counts = np.zeros(self.position.shape)
        np.add.at(counts, self.form, self.responses != UNANSWERED)
        return counts

    def item_means(self, values: Floats) -> Floats:
        """From forms x items x anything, the mean over those who answered; else over the forms."""
        counts = self._counts
        weights = np.where(counts.any(axis=0), counts, (self.position > 0) + 1e-300)
        return np.asarray((values * (weights / weights.sum(axis=0))[..., None]).sum(axis=0))

    @property
    def one_order(self) -> bool:
        """Whether practice varies almost only between items. A few gaps make no second order."""
        answers = self._counts[..., None] * (self.W != 0)
        so_far = practice_so_far(self.weights, self.position)
        mean = (answers * so_far).sum(axis=(0, 1)) / np.maximum(answers.sum(axis=(0, 1)), 1)
        within, total = (
            (answers * (so_far - centre) ** 2).sum(axis=(0, 1))
            for centre in (self.item_means(so_far), mean)
        )
        return bool((within <= _WITHIN_ITEMS * total + 1e-9).all())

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


def labels(names: Any, codes: Any = slice(None)) -> pd.Index[Any]:
    """The user's labels at some positions, as a column that leaves their types alone."""
    column: pd.Index[Any] = pd.Index(list(names), dtype=object, tupleize_cols=False)[codes]
    return column


@option_group
class DesignOptions:
    data: Any = field(kw_only=False)
    weights: Any = field(kw_only=False)
    interactions: Any = None
    items: Any = None
    order: Any = None
    form: Hashable | None = None
    missing: Any = None
    not_presented: Any = None


def build_design(options: DesignOptions, curve: Curve | None, *, needs_order: bool) -> Design:
    """Check the data against the weights. Without a `curve`, practice counts for nothing."""
    data, weights = as_frame(options.data), options.weights
    order, form = options.order, options.form
    codes = {"missing": options.missing, "not_presented": options.not_presented}
    responses = code_responses(data, items=options.items, other_columns=[form], **codes)
    require_no_repeated_rows(data, responses.items)
    require_binary(responses)
    kept = np.flatnonzero(responses.answered.any(axis=1))
    if len(kept) < 2:
        raise DataError(f"At least two people with answers are needed, and there are {len(kept)}.")
    table = checked_weights(weights, options.interactions)
    arbitrary = sequences.columns_are_arbitrary(data) and as_list(order) != list(responses.items)
    rows, pairing = match_items(table, responses.items, order, arbitrary)
    matrix = table.to_numpy()[np.argsort(rows)]
    responses = responses.take(kept)
    plan = planned_orders(data.iloc[kept], responses, rows, order, form, needs_order)
    forms, form_of, position = presented(responses, *plan)
    so_far = practice_so_far(matrix, position)
    return Design(
        people=data.index,
        kept=kept,
        items=responses.items,
        components=tuple(table.columns),
        forms=forms,
        responses=np.nan_to_num(responses.values, nan=UNANSWERED).astype(np.int8),
        form=form_of,
        weights=matrix,
        position=position,
        practice=apply_curve(curve, so_far) if curve else np.zeros_like(so_far),
        read=(*reading_notes(data, weights), *pairing),
    )
