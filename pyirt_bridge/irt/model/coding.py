"""From the user's table to a checked `Sample`."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import as_list, choice, listing
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.repeats import require_no_repeated_rows
from pyirt_bridge.data.responses import code_responses, require_binary, require_ordinal
from pyirt_bridge.irt.model.categories import require_ordered_ends
from pyirt_bridge.irt.model.item_types import BINARY_TYPES, ItemModel, item_types
from pyirt_bridge.irt.model.known_items import Bank
from pyirt_bridge.irt.model.sample import EVERYONE, Sample


def make_sample(
    data: pd.DataFrame,
    *,
    model: ItemModel,
    items: Any,
    group: Hashable | None,
    reference: Hashable | None,
    omitted: str,
    missing: Any,
    not_presented: Any,
    by: Hashable | None = None,
    bank: Bank | None = None,
) -> Sample:
    """Check and code the user's table."""
    responses = code_responses(
        data, items=items, other_columns=[group, by], missing=missing, not_presented=not_presented
    )
    require_no_repeated_rows(data, responses.items)
    types = item_types(model, responses.items)
    known = bank.categories_for(responses, types) if bank else {}
    binary = np.isin(types, BINARY_TYPES)
    require_binary(responses.take(columns=binary), 'For ordered categories, use model="graded".')
    unknown = np.array([item not in known for item in responses.items])
    require_ordinal(responses.take(columns=~binary & unknown))
    groups: tuple[Hashable, ...] = (EVERYONE,)
    membership = np.zeros(len(data), dtype=np.int64)
    if group is None and reference is not None:
        raise DataError("reference= names one of the groups, so it needs group=.")
    if group is not None:
        groups, membership = code_labels(data, group)
        if len(groups) < 2:
            raise DataError(
                f"Column {listing([group])} holds fewer than two groups ({listing(groups)})"
                "; name another column, or leave out group=."
            )
    first = 0 if reference is None else groups.index(choice("group", reference, groups))
    sample = Sample(
        responses=responses,
        item_types=types,
        group_column=group,
        groups=groups,
        reference=first,
        membership=membership,
        omitted=choice("value of omitted=", omitted, ("ignore", "wrong")),
        missing=as_list(missing),
        not_presented=as_list(not_presented),
        categories=known,
    )
    require_ordered_ends(sample)
    return sample
