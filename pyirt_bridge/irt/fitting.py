"""`fit_irt`."""

from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import option, warn, wrong
from pyirt_bridge.core.options import as_list, choice, flag, option_group, positions, takes
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.fit import IrtFit, as_fit
from pyirt_bridge.irt.model.coding import CodingOptions, make_sample
from pyirt_bridge.irt.model.controls import ControlOptions
from pyirt_bridge.irt.model.known_items import Bank
from pyirt_bridge.irt.model.sample import Sample
from pyirt_bridge.irt.model.specification import MethodOptions


@option_group
class _Options(ControlOptions, MethodOptions, CodingOptions):
    invariance: Any = "configural"
    fixed: pd.DataFrame | None = None
    standard_errors: bool = True


@takes(_Options)
def fit_irt(options: _Options) -> IrtFit:
    """Fit a unidimensional item response model with mirt, to one group or several.

    `model` is "Rasch", "2PL", "3PL", "graded" or "gpcm", or a dict with one for each item.
    `invariance` is "configural", "full", or a list of the items that are equal across groups.
    `fixed` takes an earlier fit's `items()`, and puts this one on its scale. `as_published` gives
    plain mirt's numbers where they are wrong too. docs/irt.md describes every option.
    """
    bank = None if options.fixed is None else Bank(options.fixed)
    sample = make_sample(options, bank=bank)
    known = bank.values_for(sample) if bank else {}
    equal = _equal_items(options.invariance, sample)
    model = options.specify(sample, options.controls()).with_fixed(known).with_equal(equal)
    if len(sample.groups) > 1:
        model = model.with_merged(j for j in range(len(sample.items)) if j not in {*equal, *known})
    solution = solve(model, standard_errors=flag("standard_errors", options.standard_errors))
    warn(solution.problems())
    return as_fit(solution, versions(), read=reading_notes(options.data))


def _equal_items(invariance: Any, sample: Sample) -> list[int]:
    if isinstance(invariance, str) and invariance == "configural":
        return []
    if len(sample.groups) == 1:
        raise wrong(
            "invariance", f"holds items equal across groups, so it needs {option('group')}."
        )
    names, kind = ("configural", "full", *sample.items), f"value of {option('invariance')}"
    if isinstance(invariance, str) and choice(kind, invariance, names, "invariance") == "full":
        return list(range(len(sample.items)))
    if not as_list(invariance):
        raise wrong("invariance", 'names no item. For none equal, use "configural".')
    return sorted(positions("item", invariance, sample.items))
