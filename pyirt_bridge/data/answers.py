"""A questionnaire's answers: words or codes in a stated order, and items worded in reverse."""

import dataclasses
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import as_list
from pyirt_bridge.data.cells import NOT_PRESENTED, Cell, NoAnswers, cell, distinct, text
from pyirt_bridge.data.names import by_label
from pyirt_bridge.data.responses import Responses

_SEVERAL = 3

type Words = dict[Hashable, tuple[Any, ...]]
"""Items' possible answers, from the lowest to the highest."""


def answer_words(
    data: pd.DataFrame, items: Sequence[Hashable], categories: Any, no_answers: NoAnswers
) -> Words:
    """From `categories=`, which is one list or a dict of them, else from an ordered Categorical."""
    found: Words = {}
    for item in items:
        if isinstance(dtype := data[item].dtype, pd.CategoricalDtype) and dtype.ordered:
            answers = [no_answers.resolve(cell(one)) for one in dtype.categories]
            answers = [one for one in answers if one not in (None, NOT_PRESENTED)]
            # Numbers that ascend are their own codes.
            if not all(isinstance(one, float) for one in answers) or answers != sorted(answers):  # type: ignore[type-var]
                found[item] = tuple(map(_plain, answers))
    if categories is None:
        return found
    given = categories if isinstance(categories, Mapping) else dict.fromkeys(items, categories)
    if any(isinstance(own, set | frozenset) for own in given.values()):
        raise wrong("categories", "needs the answers in order: give a list, not a set.")
    lists = {key: tuple(_plain(cell(one)) for one in as_list(own)) for key, own in given.items()}
    for words in lists.values():
        if len({_key(one) for one in words} - {None}) < max(len(words), 2):
            raise wrong("categories", f"takes two or more different answers, not {listing(words)}.")
        if both := [one for one in words if no_answers.names(cell(one))]:
            raise wrong("categories", f"has {listing(both)}, which also means no answer; keep one.")
    return found | by_label("categories", lists, items)


def codes_for(words: Sequence[Any]) -> list[int]:
    """Whole numbers that follow one another keep their values. Other answers count from 0."""
    first = words[0] if isinstance(words[0], int) and words[0] >= 0 and len(words) > 2 else 0
    own = list(range(first, first + len(words)))
    return own if own == list(words) else list(range(len(words)))


def with_codes(data: pd.DataFrame, words: Words, no_answers: NoAnswers) -> pd.DataFrame:
    """The table with codes in place of the words, and a blank or NOT_PRESENTED for no answer."""
    coded = data.copy(deep=False)
    for item, own in words.items():
        codes: dict[Cell, Any] = dict(zip(map(_key, own), codes_for(own), strict=True))
        rows, values = distinct(data[item])
        # A stated answer such as "N/A" is no blank.
        keys = [_key(v) if _key(v) in codes else no_answers.resolve(cell(v)) for v in values]
        codes |= {None: np.nan, NOT_PRESENTED: NOT_PRESENTED}
        if strange := [k for k, key in enumerate(keys) if key not in codes]:
            value, row = values[strange[0]], data.index[int(np.argmax(rows == strange[0]))]
            raise DataError(
                f"Item {listing([item])} holds {listing([value])} in row {listing([row])}, which "
                f"is none of its answers ({listing(own, 15)}). Add it to {option('categories')}, "
                f"or if it means no answer pass {option('missing', [value])}. If the column is not "
                f"an item, name the items with {option('items')}."
            )
        coded[item] = np.array([codes[key] for key in keys], dtype=object)[rows]
    return coded


def reversal_pivots(
    responses: Responses, items: Sequence[Hashable], ranges: Mapping[Hashable, tuple[int, int]]
) -> dict[Hashable, int]:
    """Each item's lowest code plus its highest. Without a known range, it has the one that most
    other such items show, if that holds its answers: nobody may have chosen one of its ends. A
    range that several items show is a scale of its own."""
    seen = {
        item: (int(np.nanmin(column)), int(np.nanmax(column)))
        for item, column in zip(responses.items, responses.values.T, strict=True)
        if item not in ranges and not np.isnan(column).all()
    }
    counts = Counter(seen.values())
    low, high = usual = max(counts, key=lambda r: (counts[r], r[1] - r[0]), default=(0, 1))
    own = {
        item: usual if low <= r[0] and r[1] <= high and counts[r] < _SEVERAL else r
        for item, r in seen.items()
    }
    return {item: sum(ranges.get(item) or own.get(item, usual)) for item in items}


def reversed_items(responses: Responses, pivots: Mapping[Hashable, int]) -> Responses:
    if not pivots:
        return responses
    pivot = np.array([pivots.get(item, np.nan) for item in responses.items])
    values = np.where(np.isnan(pivot), responses.values, pivot - responses.values)
    return dataclasses.replace(responses, values=values)


def _plain(answer: Cell) -> Any:
    return int(answer) if isinstance(answer, float) and answer.is_integer() else answer


def _key(value: Any) -> Cell:
    """Case and spaces tell no answers apart."""
    found = cell(value)
    return " ".join(text(found).casefold().split()) if isinstance(found, str) else found
