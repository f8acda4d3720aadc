"""Tables about people."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.learning.model.design import labels
from pyirt_bridge.learning.model.numerics import BLOCK_VALUES, blocks
from pyirt_bridge.learning.model.specification import Specification
from pyirt_bridge.learning.sampling.draws import Draws, describe

_STANDARD_NORMAL = NormalDist()


def person_means(specification: Specification, draws: Draws) -> Floats:
    """Draws x person parameters: zero for ability, then the mean of each random weight."""
    means = draws[specification.varying.name][:, specification.random]
    return np.column_stack([np.zeros(len(means)), means])


def person_draws(specification: Specification, draws: Draws, people: slice) -> NDArray[Any]:
    """Draws x people x (ability, then each random weight)."""
    return np.asarray(draws.persons[:, people] + person_means(specification, draws)[:, None])


def person_eaps(specification: Specification, draws: Draws) -> Floats:
    deviations = draws.persons.mean(axis=0, dtype=float)
    return np.asarray(deviations + person_means(specification, draws).mean(axis=0))


def person_keys(specification: Specification, people: pd.Index[Any]) -> pd.DataFrame:
    """A row for each person parameter of each of `people`."""
    parameters, components = zip(*specification.person_parameters, strict=True)
    which = np.tile(np.arange(len(parameters)), len(people))
    return pd.DataFrame(
        {
            "person": people.to_flat_index().repeat(len(parameters)),
            "parameter": np.array(parameters)[which],
            "component": labels(components, which),
        }
    )


def persons(specification: Specification, draws: Draws) -> pd.DataFrame:
    design, (n_draws, n_people, size) = specification.design, draws.persons.shape
    columns: dict[str, Floats] = {}
    for block in blocks(n_people, 8 * BLOCK_VALUES // (n_draws * size)):
        for name, values in describe(person_draws(specification, draws, block)).items():
            if name not in columns:
                columns[name] = np.full((len(design.people), size), np.nan)
            columns[name][design.kept[block]] = values
    keys = person_keys(specification, design.people)
    return keys.assign(**{name: values.ravel() for name, values in columns.items()})


def learners(specification: Specification, draws: Draws) -> pd.DataFrame:
    """A row per random practice effect. A positive difficulty is not learning, so it has none."""
    shown = slice(1, None) if specification.has_practice else slice(0)
    ratio = (person_means(specification, draws) / draws.sds)[:, shown]
    share = describe(np.vectorize(_STANDARD_NORMAL.cdf, otypes=[float])(ratio))
    return pd.DataFrame(
        {
            "component": labels([None, *specification.random_components], shown),
            "n": len(specification.design.kept),
            "share_positive_eap": (person_eaps(specification, draws) > 0).mean(axis=0)[shown],
            "share_positive": share.pop("mean"),
            **share,
        }
    )
