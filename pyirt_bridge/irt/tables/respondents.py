"""New people, to be scored on a fit's scale."""

import dataclasses
from typing import Any

import numpy as np

from pyirt_bridge.core.errors import DataError, listing, warn
from pyirt_bridge.core.options import positions
from pyirt_bridge.data.answers import reversed_items
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.responses import as_frame, require_categories
from pyirt_bridge.irt.answers.coding import coded_answers
from pyirt_bridge.irt.answers.sample import Sample


def respondents(fitted: Sample, data: Any) -> Sample:
    """New people, coded as the fitted ones were; those themselves where `data` is None."""
    if data is None:
        return fitted
    data = as_frame(data)
    if absent := [item for item in fitted.items if item not in data.columns]:
        raise DataError(
            f"The new data lack the item(s) {listing(absent)}. Add them, as empty columns if they "
            "were not given."
        )
    words = {item: own for item, own in fitted.words.items() if item in fitted.items}
    responses = coded_answers(data, fitted.items, words, fitted.missing, fitted.not_presented)
    ends = np.transpose([fitted.lowest, [fitted.codes_of(j)[-1] for j in range(len(fitted.items))]])
    pivots = np.array([[fitted.pivots.get(item, np.nan)] for item in fitted.items])
    # As the data hold them, so that a refusal names their own code.
    lowest, highest = np.sort(np.where(np.isnan(pivots), ends, pivots - ends)).T
    stated = np.array([item in words for item in fitted.items])
    within = np.where(stated, np.clip(responses.values, lowest, highest), responses.values)
    if len(beyond := np.flatnonzero((np.abs(within - responses.values) > 0).any(axis=0))):
        names = listing(fitted.items[j] for j in beyond)
        warn([f"An answer to {names} that nobody in the fit gave counts as the nearest one given."])
    responses = dataclasses.replace(responses, values=within)
    require_categories(responses, lowest, highest)
    responses = reversed_items(responses, fitted.pivots)
    membership = np.zeros(len(data), dtype=np.int64)
    if len(fitted.groups) > 1:
        labels, codes = code_labels(data, fitted.group_column)
        membership = np.array([*positions("group", labels, fitted.groups), -1])[codes]
    new = dataclasses.replace(fitted, responses=responses, membership=membership)
    # By the fitted people, so that one person's score does not depend on who else is in the table.
    scored = dataclasses.replace(responses, values=new.scored_like(fitted))
    return dataclasses.replace(new, responses=scored, omitted="ignore", categories={})
