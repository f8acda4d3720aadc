"""Simulating responses from a learning model."""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats, logistic
from pyirt_bridge.core.errors import DataError, listing, wrong
from pyirt_bridge.core.options import between, choice, flag, positions, public, whole_number
from pyirt_bridge.data import sequences
from pyirt_bridge.data.responses import as_frame
from pyirt_bridge.learning.fitting import curve_for
from pyirt_bridge.learning.model.practice import Curve, apply_curve, practice_so_far
from pyirt_bridge.learning.model.specification import PRIORS
from pyirt_bridge.learning.model.terms import Predictor, make_terms
from pyirt_bridge.learning.model.weights import checked_weights

_LAYOUTS = ({"eta"}, {"eta", "sigma"}, {"alpha", "delta"}, {"alpha", "delta", "sigma"})


@public
def simulate_learning(
    weights: Any,
    effects: Any,
    *,
    n_people: int,
    intercept: float = 0,
    residual_sd: float = 0,
    ability_sd: float = 1,
    correlation: Any = None,
    persons: pd.DataFrame | None = None,
    practice: str | Curve = "linear",
    exponent: float | None = None,
    interactions: Any = None,
    shuffle: bool = False,
    seed: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """Simulated responses, people x items, with the items given in the order of `weights`.

    `effects` has a row per component, and the columns `alpha` and `delta`, or `eta` for a model
    without practice. A column `sigma` makes delta (or eta) vary by person, with `correlation`
    between the components whose sigma is positive. Columns of `persons`, "theta" or components,
    are used in place of random values.

    `intercept` is added to every item's difficulty, and so is a normal residual whose SD is
    `residual_sd`. `shuffle` gives each person a random order, in the column "item_sequence".
    """
    table = checked_weights(weights, interactions)
    components = list(table.columns)
    values = checked_effects(effects, components)
    has_practice = "delta" in values
    curve, _ = curve_for(["OSLM" if has_practice else "LLTM"], practice, exponent)
    n_people = whole_number("n_people", n_people)
    if not isinstance(seed, np.random.Generator | None):
        seed = whole_number("seed", seed, 0)
    rng = np.random.default_rng(seed)

    sigma = values.get("sigma", np.zeros(len(components)))
    own = np.zeros((n_people, len(components) + 1))
    own[:, 0] = rng.normal(0, between("ability_sd", ability_sd, 0, np.inf), n_people)
    root = correlation_root(correlation, [components[m] for m in np.flatnonzero(sigma)])
    own[:, 1:][:, sigma > 0] = rng.normal(size=(n_people, len(root))) @ root.T * sigma[sigma > 0]
    means = np.append(0, values["delta" if has_practice else "eta"])
    if persons is not None:
        given = _finite("persons", as_frame(persons, "persons"))
        if len(given) != n_people:
            raise DataError(f"persons has {len(given)} rows; it needs n_people = {n_people}.")
        columns = positions("column of persons", persons.columns, ["theta", *components])
        own[:, columns] = given - means[columns]

    values["intercept"] = np.array([between("intercept", intercept, -np.inf, np.inf)])
    if residual_sd != 0:
        sd = between("residual_sd", residual_sd, 0, np.inf)
        values["item_residual"] = rng.normal(0, sd, len(table))
    position = np.arange(1, len(table) + 1)[None]
    if flag("shuffle", shuffle):
        position = rng.permuted(position.repeat(n_people, axis=0), axis=1)

    matrix = table.to_numpy()
    terms = make_terms(
        matrix[None],
        matrix * apply_curve(curve, practice_so_far(matrix, position)) if curve else None,
        np.arange(len(components)),
        PRIORS,
        intercept=True,
        item_residuals=residual_sd != 0,
    )
    predictor = Predictor(terms=terms, form=np.arange(n_people) % len(position))
    [logits] = predictor.logits(np.hstack([values[term.name] for term in terms])[None], own[None])
    correct = rng.random(logits.shape) < logistic(logits)
    people = None if persons is None else persons.index
    data = pd.DataFrame(correct.astype(int), index=people, columns=table.index.rename(None))
    if shuffle:
        data[sequences.COLUMN] = sequences.encode(table.index.to_numpy()[position.argsort(axis=1)])
    return data


def checked_effects(effects: Any, components: list[Any]) -> dict[str, Floats]:
    table = as_frame(pd.DataFrame(effects) if isinstance(effects, dict) else effects, "effects")
    for name in table.columns:
        choice("column of effects", name, ("alpha", "delta", "eta", "sigma"))
    if set(table.columns) not in _LAYOUTS:
        raise DataError("effects needs the columns alpha and delta, or eta; sigma is optional.")
    if len(table) != len(components):
        raise DataError(f"effects needs one row for each of {listing(components, 20)}.")
    if list(table.index) != list(range(len(table))):
        table = table.iloc[np.argsort(positions("component", table.index, components))]
    values = dict(zip(table.columns, _finite("effects", table.fillna({"sigma": 0})).T, strict=True))
    if np.any(values.get("sigma", 0) < 0):
        raise DataError("sigma is a standard deviation, so it cannot be negative.")
    return values


def _finite(name: str, table: pd.DataFrame) -> Floats:
    values: Floats = table.apply(pd.to_numeric, errors="coerce").astype(float).to_numpy()
    if bad := list(table.columns[~np.isfinite(values).all(axis=0)]):
        raise DataError(f"Column {listing(bad)} of {name} must hold a number in every row.")
    return values


def correlation_root(correlation: Any, random: list[Any]) -> Floats:
    if correlation is None:
        return np.eye(len(random))
    if len(random) < 2:
        raise wrong("correlation", "needs two or more components with a positive sigma.")
    if isinstance(correlation, pd.DataFrame):
        correlation = correlation.reindex(index=random, columns=random)
    matrix = np.asarray(correlation, dtype=float)
    if matrix.ndim == 0:
        matrix = np.where(np.eye(len(random)), 1, matrix)
    if not (
        matrix.shape == (len(random), len(random))
        and np.allclose(matrix, matrix.T)
        and np.allclose(np.diag(matrix), 1)
        and np.linalg.eigvalsh(matrix)[0] > 0
    ):
        raise wrong(
            "correlation",
            f"must be one number, or a matrix over {listing(random)}, that makes a "
            "symmetric, positive definite matrix with ones on its diagonal.",
        )
    return np.linalg.cholesky(matrix)
