"""The parameters that a model reports, their draws, and their summary."""

from collections.abc import Hashable
from itertools import combinations

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.learning.model.design import labels
from pyirt_bridge.learning.model.specification import Specification
from pyirt_bridge.learning.sampling.draws import Draws, describe

KEYS = ["parameter", "component", "other_component"]
type Key = tuple[str, Hashable, Hashable]


def parameter_draws(specification: Specification, draws: Draws) -> dict[Key, Floats]:
    """Each parameter's draws under its (parameter, component, other component)."""
    components, random = specification.design.components, specification.random_components
    found: dict[Key, Floats] = {}
    for term in specification.predictor.fixed_terms:
        for k, values in enumerate(draws[term.name].T):
            kind = "mu" if k in term.random else term.name
            found[kind, components[k] if term.by else None, None] = values
    sds, covariance = draws.sds, draws.covariance
    for kind, power in (("sigma", 1), ("variance", 2)):
        found |= {(kind, name, None): sds[:, k] ** power for k, name in enumerate(random, 1)}
    for (k, one), (m, other) in combinations(enumerate(random, 1), 2):
        found["correlation", one, other] = covariance[:, k, m] / (sds[:, k] * sds[:, m])
    if specification.ability_sd is None:
        found["ability_sd", None, None] = sds[:, 0]
    if specification.item_residuals:
        found["residual_sd", None, None] = draws.residual_sd
    return found


def summarise(named: dict[Key, Floats], draws: Draws) -> pd.DataFrame:
    """A row per parameter, with R-hat and effective sample sizes from R's posterior package."""
    values = np.column_stack(list(named.values()))
    keys = dict(zip(KEYS, map(labels, zip(*named, strict=True)), strict=True))
    table = pd.DataFrame(keys | describe(values) | {"p_positive": (values > 0).mean(axis=0)})
    mixing = run_r("mixing_diagnostics", draws=draws.by_chain(values).swapaxes(0, 1))
    return pd.concat([table.astype({"parameter": str}), mixing], axis=1)
