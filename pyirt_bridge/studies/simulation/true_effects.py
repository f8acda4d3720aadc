"""The true parameters of a learning model in a simulation study."""

from collections.abc import Hashable
from itertools import combinations
from typing import Any

import numpy as np

from pyirt_bridge.learning.model.weights import checked_weights
from pyirt_bridge.learning.simulation import checked_effects, correlation_root


def true_effects(
    weights: Any, effects: Any, correlation: Any, interactions: Any
) -> tuple[str, list[Hashable], dict[tuple[str, Hashable], float]]:
    """The model that the effects describe, its random components, and what `summary()` seeks."""
    components: list[Hashable] = list(checked_weights(weights, interactions).columns)
    values = checked_effects(effects, components)
    sigma = dict(zip(components, values.pop("sigma", np.zeros(len(components))), strict=True))
    random = [name for name in components if sigma[name] > 0]
    truth: dict[tuple[str, Hashable], float] = {
        ("mu" if kind != "alpha" and name in random else kind, name): float(value)
        for kind, column in values.items()
        for name, value in zip(components, column, strict=True)
    }
    truth |= {("sigma", name): float(sigma[name]) for name in random}
    root = correlation_root(correlation, random)
    for (k, one), (m, other) in combinations(enumerate(random), 2):
        truth["correlation", f"{one}, {other}"] = float(root[k] @ root[m])
    return ("RW" if random else "") + ("OSLM" if "delta" in values else "LLTM"), random, truth
