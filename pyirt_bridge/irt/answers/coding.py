"""From the user's table to a checked `Sample`."""

from collections.abc import Hashable
from dataclasses import field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import as_list, choice, flagged, option_group
from pyirt_bridge.data.answers import (
    Words,
    answer_words,
    codes_for,
    reversal_pivots,
    reversed_items,
    with_codes,
)
from pyirt_bridge.data.cells import NoAnswers
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.names import select
from pyirt_bridge.data.repeats import require_no_repeated_rows
from pyirt_bridge.data.responses import (
    Responses,
    as_frame,
    code_responses,
    item_columns,
    require_binary,
    require_ordinal,
)
from pyirt_bridge.irt.answers.categories import require_ordered_ends
from pyirt_bridge.irt.answers.known_items import Bank
from pyirt_bridge.irt.answers.sample import EVERYONE, Categories, Sample
from pyirt_bridge.irt.items.item_types import ITEM_TYPES, ItemModel, item_types

_OMITTED = ("ignore", "wrong")


@option_group
class CodingOptions:
    data: Any = field(kw_only=False)
    model: ItemModel = "2PL"
    items: Any = None
    group: Hashable | None = None
    reference: Hashable | None = None
    omitted: str = flagged("ignore", "How omitted answers count.", "|".join(_OMITTED))
    missing: Any = None
    not_presented: Any = None
    categories: Any = None
    reverse: Any = None


def make_sample(
    options: CodingOptions, by: Hashable | None = None, bank: Bank | None = None
) -> Sample:
    """Check and code the user's table."""
    data, group, reference = as_frame(options.data), options.group, options.reference
    items = item_columns(data, options.items, [group, by])
    no_answers = NoAnswers(options.missing, options.not_presented)
    words = answer_words(data, items, options.categories, no_answers)
    responses = coded_answers(data, items, words, options.missing, options.not_presented)
    require_no_repeated_rows(data, responses.items)
    types = item_types(options.model, responses.items)
    binary = np.array([not ITEM_TYPES[name].ordinal for name in types])
    remedy = f"For ordered categories, use {option('model', 'graded')}."
    require_binary(responses.take(columns=binary), remedy)
    ranges = {item: (0, 1) for item, two in zip(items, binary, strict=True) if two}
    ranges |= {item: (codes_for(own)[0], codes_for(own)[-1]) for item, own in words.items()}
    unknown = np.array([not (item in words or (bank and bank.knows(item))) for item in items])
    require_ordinal(responses.take(columns=~binary & unknown))
    pivots = reversal_pivots(responses, select("item", options.reverse, items), ranges)
    keyed = reversed_items(responses, pivots)
    known = _without_gaps(keyed, words) | (bank.categories_for(keyed, types) if bank else {})
    groups: tuple[Hashable, ...] = (EVERYONE,)
    membership = np.zeros(len(data), dtype=np.int64)
    if group is None and reference is not None:
        raise wrong("reference", f"names one of the groups, so it needs {option('group')}.")
    if group is not None:
        groups, membership = code_labels(data, group)
        if len(groups) < 2:
            raise DataError(
                f"Column {listing([group])} holds fewer than two groups ({listing(groups)}); name "
                f"another column, or leave out {option('group')}."
            )
    first = (
        0 if reference is None else groups.index(choice("group", reference, groups, "reference"))
    )
    sample = Sample(
        responses=responses,
        item_types=types,
        group_column=group,
        groups=groups,
        reference=first,
        membership=membership,
        omitted=choice(f"value of {option('omitted')}", options.omitted, _OMITTED, "omitted"),
        missing=as_list(options.missing),
        not_presented=as_list(options.not_presented),
        categories={item: codes for item, codes in known.items() if item not in pivots},
        words=words,
    )
    # Before reversing, so that a false code is named as the data hold it.
    require_ordered_ends(sample)
    return replace(sample, responses=keyed, categories=known, pivots=pivots) if pivots else sample


def coded_answers(
    data: pd.DataFrame, items: Any, words: Words, missing: Any, not_presented: Any
) -> Responses:
    coded = with_codes(data, words, NoAnswers(missing, not_presented))
    return code_responses(
        coded, items=items, missing=missing, not_presented=not_presented, coded=words
    )


def _without_gaps(responses: Responses, words: Words) -> dict[Hashable, Categories]:
    """A stated answer between others that nobody gave joins the one below it."""
    found = {}
    for item, column in zip(responses.items, responses.values.T, strict=True):
        seen = np.unique(column[~np.isnan(column)]).astype(int).tolist() if item in words else []
        if (np.diff(seen) > 1).any():
            found[item] = tuple(tuple(range(*ends)) for ends in pairwise([*seen, seen[-1] + 1]))
    return found
