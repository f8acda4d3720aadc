"""From the user's table to a checked `Sample`."""

from collections.abc import Hashable
from dataclasses import field
from typing import Any

import numpy as np

from pyirt_bridge.core.errors import DataError, listing, option, wrong
from pyirt_bridge.core.options import as_list, choice, flagged, option_group
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.repeats import require_no_repeated_rows
from pyirt_bridge.data.responses import as_frame, code_responses, require_binary, require_ordinal
from pyirt_bridge.irt.model.categories import require_ordered_ends
from pyirt_bridge.irt.model.item_types import ITEM_TYPES, ItemModel, item_types
from pyirt_bridge.irt.model.known_items import Bank
from pyirt_bridge.irt.model.sample import EVERYONE, Sample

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


def make_sample(
    options: CodingOptions, by: Hashable | None = None, bank: Bank | None = None
) -> Sample:
    """Check and code the user's table."""
    data, group, reference = as_frame(options.data), options.group, options.reference
    codes = {"missing": options.missing, "not_presented": options.not_presented}
    responses = code_responses(data, items=options.items, other_columns=[group, by], **codes)
    require_no_repeated_rows(data, responses.items)
    types = item_types(options.model, responses.items)
    known = bank.categories_for(responses, types) if bank else {}
    binary = np.array([not ITEM_TYPES[name].ordinal for name in types])
    remedy = f"For ordered categories, use {option('model', 'graded')}."
    require_binary(responses.take(columns=binary), remedy)
    unknown = np.array([item not in known for item in responses.items])
    require_ordinal(responses.take(columns=~binary & unknown))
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
        categories=known,
    )
    require_ordered_ends(sample)
    return sample
