"""Tables about people and about difficulty along the test, from a model's draws."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.learning.design import labels
from pyirt_bridge.learning.draws import Draws, describe
from pyirt_bridge.learning.model import BLOCK_VALUES, blocks
from pyirt_bridge.learning.practice import practice_so_far
from pyirt_bridge.learning.specification import Specification

_STANDARD_NORMAL = NormalDist()


def person_means(specification: Specification, draws: Draws) -> Floats:
    """Draws x person parameters: zero for ability, then the mean of each random weight."""
    means = draws.effects[:, specification.random_effects]
    return np.column_stack([np.zeros(len(means)), means])


def person_draws(specification: Specification, draws: Draws, people: slice) -> NDArray[Any]:
    """Draws x people x (ability, then each random weight)."""
    return np.asarray(draws.persons[:, people] + person_means(specification, draws)[:, None])


def person_eaps(specification: Specification, draws: Draws) -> Floats:
    deviations = draws.persons.mean(axis=0, dtype=float)
    return np.asarray(deviations + person_means(specification, draws).mean(axis=0))


def person_keys(specification: Specification, people: "pd.Index[Any]") -> pd.DataFrame:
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


def curves(specification: Specification, draws: Draws) -> pd.DataFrame:
    design, n_components = specification.design, len(specification.design.components)
    on_form = np.broadcast_to((design.position > 0)[..., None], design.practice.shape)
    form, item, component = np.nonzero(on_form)
    order = np.lexsort((design.position[form, item], component, form))
    form, item, component = form[order], item[order], component[order]
    practice = design.practice[form, item, component] * specification.has_practice

    # Many rows share a component and an amount of practice, above all when there are many forms.
    distinct, row = np.unique(np.column_stack([component, practice]), axis=0, return_inverse=True)
    which, amount = distinct[:, 0].astype(int), distinct[:, 1]
    difficulty = draws.effects[:, which] - amount * draws.effects[:, which - n_components]
    summary = {name: values[row] for name, values in describe(difficulty).items()}
    sigma = np.zeros(n_components)
    sigma[specification.random] = draws.sds[:, 1:].mean(axis=0)
    spread = sigma[component] * (np.abs(practice) if specification.has_practice else 1)
    return pd.DataFrame(
        {
            "form": labels(design.forms, form),
            "component": labels(design.components, component),
            "item": labels(design.items, item),
            "position": design.position[form, item],
            "weight": design.weights[item, component],
            "practice": practice_so_far(design.weights, design.position)[form, item, component],
            **summary,
            "person_sd": spread,
            "person_low": summary["mean"] + _STANDARD_NORMAL.inv_cdf(0.025) * spread,
            "person_high": summary["mean"] + _STANDARD_NORMAL.inv_cdf(0.975) * spread,
        }
    )
