"""The parameters that a model reports, their draws, and their summary."""

from collections.abc import Hashable
from itertools import combinations

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.learning.design import labels
from pyirt_bridge.learning.draws import Draws, describe
from pyirt_bridge.learning.specification import Specification

KEYS = ["parameter", "component", "other_component"]
type Key = tuple[str, Hashable, Hashable]


def parameter_draws(specification: Specification, draws: Draws) -> dict[Key, Floats]:
    """Each parameter's draws under its (parameter, component, other component)."""
    components, random = specification.design.components, specification.random_components
    kinds = ["alpha", "delta"] if specification.has_practice else ["eta"]
    keys: list[Key] = [(kind, name, None) for kind in kinds for name in components]
    for effect in specification.random_effects:
        keys[effect] = ("mu", keys[effect][1], None)
    found = dict(zip(keys, draws.effects.T, strict=False))
    sds, covariance = draws.sds, draws.covariance
    for kind, power in (("sigma", 1), ("variance", 2)):
        found |= {(kind, name, None): sds[:, k] ** power for k, name in enumerate(random, 1)}
    for (k, one), (m, other) in combinations(enumerate(random, 1), 2):
        found["correlation", one, other] = covariance[:, k, m] / (sds[:, k] * sds[:, m])
    if specification.ability_sd is None:
        found["ability_sd", None, None] = sds[:, 0]
    return found


def summarise(named: dict[Key, Floats], draws: Draws) -> pd.DataFrame:
    """A row per parameter, with R-hat and effective sample sizes from R's posterior package."""
    values = np.column_stack(list(named.values()))
    keys = dict(zip(KEYS, map(labels, zip(*named, strict=True)), strict=True))
    table = pd.DataFrame(keys | describe(values) | {"p_positive": (values > 0).mean(axis=0)})
    mixing = run_r("mixing_diagnostics", draws=draws.by_chain(values).swapaxes(0, 1))
    return pd.concat([table.astype({"parameter": str}), mixing], axis=1)
