"""`fit_irt`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools
from pyirt_bridge.core.errors import listing, option, warn, wrong
from pyirt_bridge.core.options import as_list, choice, flag, option_group, takes
from pyirt_bridge.data.names import by_label, is_pattern, item_positions
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.irt.answers.coding import CodingOptions, make_sample
from pyirt_bridge.irt.answers.known_items import Bank
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.fit import IrtFit, as_fit
from pyirt_bridge.irt.items.item_types import PARAMETER_SETS, SLOPES
from pyirt_bridge.irt.model.controls import ControlOptions
from pyirt_bridge.irt.model.factors import FactorOptions
from pyirt_bridge.irt.model.specification import MethodOptions, Model

_LEVELS = ("configural", "metric", "full")


@option_group
class _Options(ControlOptions, MethodOptions, FactorOptions, CodingOptions):
    rotate: str | None = None
    invariance: Any = "configural"
    fixed: pd.DataFrame | None = None
    standard_errors: bool = True


@takes(_Options)
def fit_irt(options: _Options) -> IrtFit:
    """Fit an item response model with mirt, to one group or several.

    `model` is "Rasch", "1PL", "2PL", "3PL", "4PL", "graded", "RSM", "PCM", "gpcm" or "nominal", or
    a dict with one for each item. `factors` names each factor's items, or is the number of
    exploratory factors; `testlets` names each testlet's items; `syntax` is mirt's own.
    `invariance` is "configural", "metric", "full", a list of the items that are equal across
    groups, or a dict of items and their equal parameters. `fixed` takes an earlier fit's `items()`,
    and puts this one on its scale. `as_published` gives plain mirt's numbers where they are wrong
    too. docs/irt.md describes every option.
    """
    bank = None if options.fixed is None else Bank(options.fixed)
    sample = make_sample(options, bank=bank)
    structure = options.structure(sample, options.rotate)
    if bank and (structure.syntax or structure.rotate):
        raise wrong("fixed", f"needs a confirmatory model without {option('syntax')}.")
    model = options.specify(sample, options, structure)
    model = model.with_fixed(bank.values_for(sample, model.parameters) if bank else {})
    model = model.with_equal_rows(_equal_rows(options.invariance, model))
    if len(sample.groups) > 1:
        table = model.parameters
        apart = table.free & ~table.invariant & table.is_position
        model = model.with_merged(dict.fromkeys(table.item[apart].tolist()))
    solution = solve(model, standard_errors=flag("standard_errors", options.standard_errors))
    warn(solution.problems())
    return as_fit(solution, versions(), read=reading_notes(options.data))


def _equal_rows(invariance: Any, model: Model) -> Bools:
    sample, table = model.sample, model.parameters
    level = invariance if isinstance(invariance, str) else ""
    if level == "configural":
        return table.where(item=[])
    if len(sample.groups) == 1:
        raise wrong(
            "invariance", f"holds items equal across groups, so it needs {option('group')}."
        )
    if level and not is_pattern(level):
        choice(f"value of {option('invariance')}", level, (*_LEVELS, *sample.items), "invariance")
    if level == "full":
        return table.where(item=range(len(sample.items)))
    if level == "metric":
        if not (slopes := table.where(kind=SLOPES, free=True)).any():
            raise wrong("invariance", 'finds no slope to hold equal. Use "configural" or "full".')
        return slopes
    if not as_list(invariance):
        raise wrong("invariance", 'names no item. For none equal, use "configural".')
    if not isinstance(invariance, Mapping):
        return table.where(item=item_positions(invariance, sample.items))
    found = []
    for item, names in by_label("invariance", invariance, sample.items).items():
        for name in as_list(names) or [None]:
            kinds = PARAMETER_SETS[choice("parameter", name, PARAMETER_SETS, "invariance")]
            found.append(table.where(item=sample.items.index(item), kind=kinds, free=True))
            if name != "all" and not found[-1].any():
                raise wrong("invariance", f"finds no estimated {name} of item {listing([item])}.")
    return np.asarray(np.any(found, axis=0))
