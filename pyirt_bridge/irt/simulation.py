"""Simulated item responses."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError, listing, wrong
from pyirt_bridge.core.options import between, choice, public, whole_number
from pyirt_bridge.irt.answers.known_items import parameters_by_item
from pyirt_bridge.irt.answers.sample import EVERYONE
from pyirt_bridge.irt.items.item_types import (
    GUESSING,
    INTERCEPT,
    ITEM_TYPES,
    SLOPE,
    SLOPES,
    STEP,
    TESTLET_SLOPE,
    UPPER,
    Curves,
    ItemType,
    our_name,
)

_ONLY_FACTOR = "F1"

type PerGroup = float | Mapping[Any, float]


@public
def simulate_irt(
    items: pd.DataFrame,
    n: int | Mapping[Any, int],
    *,
    mean: PerGroup = 0.0,
    variance: PerGroup = 1.0,
    correlation: float | pd.DataFrame | None = None,
    seed: int | np.random.Generator | None = None,
) -> pd.DataFrame:
    """Simulate responses from known item parameters and normal abilities.

    `items` is like `fit.items()`, or has a row an item with the columns slope and intercept
    (and guessing, or intercept_1, intercept_2, ... with an item_type). With a `group` column,
    groups have their own parameters. `n`, `mean` and `variance` are numbers, or dicts by group;
    a dict for `n` adds a `group` column to the result. Categories count from 0. The columns
    `factor`, or `testlet` with `testlet_slope`, give several factors. `correlation` is that of
    every two factors, or a table of them; testlets are independent and standard normal.
    """
    table, rng = long_form(items), np.random.default_rng(seed)
    sizes = dict(n) if isinstance(n, Mapping) else {EVERYONE: n}
    for values in (mean, variance):
        for label in values if isinstance(values, Mapping) else ():
            choice("group", label, sizes)
    parts = []
    for label, size in sizes.items():
        rows = table
        if "group" in table and table["group"].nunique() > 1:
            rows = table[table["group"] == choice("group", label, table["group"].unique())]
        centre = between("mean", _of(mean, label, 0.0), -np.inf, np.inf)
        spread = np.sqrt(between("variance", _of(variance, label, 1.0), 0, np.inf))
        theta = _abilities(rows, correlation, rng, whole_number("n", size), centre, spread)
        types, slopes = types_in(rows), slopes_in(rows)
        columns = {
            item: _draw(item, ITEM_TYPES[types[item]], values, slopes[item], theta, rng)
            for item, values in but_slopes(rows).items()
        }
        parts.append(pd.DataFrame({"group": [label] * size, **columns}))
    data = pd.concat(parts, ignore_index=True)
    return data if isinstance(n, Mapping) else data.drop(columns="group")


def _of(values: PerGroup, label: Hashable, default: float) -> float:
    return values.get(label, default) if isinstance(values, Mapping) else values


def long_form(items: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(items, pd.DataFrame):
        raise DataError("items must be a DataFrame with the columns slope and intercept.")
    if "parameter" in items:
        return items
    wide = items if "item" in items else items.rename_axis("item").reset_index()
    labels = [name for name in ("group", "item", "item_type", "factor", "testlet") if name in wide]
    rows = wide.melt(labels, var_name="parameter", value_name="estimate").dropna(subset="estimate")
    if "testlet" in rows:
        own = rows["parameter"].eq(TESTLET_SLOPE)
        if bare := set(rows["item"][rows["testlet"].notna()]) - set(rows["item"][own]):
            raise wrong(
                "items",
                f"has no testlet_slope for {listing(sorted(bare, key=str))}. For a Rasch item, "
                "give the testlet's SD.",
            )
        factor = rows["factor"] if "factor" in rows else pd.Series("G", rows.index)
        rows["factor"] = factor.astype(object).mask(own, rows.pop("testlet"))
    return rows


def but_slopes(rows: pd.DataFrame) -> dict[Hashable, dict[str, float]]:
    others = parameters_by_item(rows[~rows["parameter"].isin(SLOPES)], "items")
    return {item: others.get(item, {}) for item in rows["item"]}


def types_in(rows: pd.DataFrame) -> dict[Hashable, str]:
    """Each item's type: the one that the table names, or else the one its parameters imply."""
    named = dict(zip(rows["item"], rows.get("item_type", ()), strict=False))
    return {
        item: choice(
            "item_type",
            named.get(item) or ("4PL" if UPPER in has else "3PL" if GUESSING in has else "2PL"),
            ITEM_TYPES,
        )
        for item, has in but_slopes(rows).items()
    }


def slopes_in(rows: pd.DataFrame) -> dict[Hashable, dict[tuple[str, Hashable], float]]:
    """Each item's slopes, by kind and factor."""
    given = rows.reindex(columns=["item", "parameter", "factor", "estimate"])
    if (lone := given["parameter"].eq(TESTLET_SLOPE) & given["factor"].isna()).any():
        raise wrong(
            "items", f"names no testlet for {listing(given['item'][lone])}; add that column."
        )
    given["factor"] = given["factor"].astype(object).where(given["factor"].notna(), _ONLY_FACTOR)
    found: dict[Hashable, dict[tuple[str, Hashable], float]] = {item: {} for item in rows["item"]}
    for factor, own in given[given["parameter"].isin(SLOPES)].groupby("factor", sort=False):
        for item, values in parameters_by_item(own, "items").items():
            found[item] |= {(kind, factor): value for kind, value in values.items()}
    main = given[given["parameter"] != TESTLET_SLOPE].groupby("item", sort=False)["factor"].first()
    for item, name in types_in(rows).items():
        if ITEM_TYPES[name].unit_slope and SLOPE not in dict(list(found[item])):
            found[item] = {(SLOPE, main.get(item, _ONLY_FACTOR)): 1.0} | found[item]
    return found


def _abilities(
    rows: pd.DataFrame, correlation: Any, rng: np.random.Generator, n: int, mean: float, sd: float
) -> dict[tuple[str, Hashable], Floats]:
    keys = list(dict.fromkeys(key for own in slopes_in(rows).values() for key in own))
    main = [key for key in keys if key[0] == SLOPE]
    names = [name for _, name in main]
    if (correlation is None) != (len(main) < 2):
        need = f"is needed for the factors {listing(names)}; 0 makes them independent."
        raise wrong("correlation", need if correlation is None else "needs two or more factors.")
    if isinstance(correlation, pd.DataFrame):
        matrix = correlation.reindex(index=names, columns=names).to_numpy(dtype=float)
    else:
        matrix = np.where(np.eye(len(main)), 1, between("correlation", correlation or 0, -1, 1))
    sound = np.allclose(matrix, matrix.T) and np.allclose(np.diag(matrix), 1)
    if not sound or np.linalg.eigvalsh(matrix).min(initial=1) <= 0:
        raise wrong("correlation", f"must give a correlation matrix of {listing(names)}.")
    correlated = mean + sd * np.linalg.cholesky(matrix) @ rng.normal(size=(len(main), n))
    found = dict(zip(main, correlated, strict=True))
    return found | {key: rng.normal(size=n) for key in keys if key not in found}


def _draw(
    item: Hashable,
    item_type: ItemType,
    values: dict[str, float],
    slopes: dict[tuple[str, Hashable], float],
    theta: dict[tuple[str, Hashable], Floats],
    rng: np.random.Generator,
) -> Any:
    steps = sum(name.startswith((INTERCEPT, STEP)) for name in values)
    guesses = GUESSING in values and not item_type.ordinal
    wanted = item_type.parameters(max(steps, 1) + 1, [], guesses)
    names, kinds = (
        [our_name(one.kind, one.category) for one in wanted],
        [kind for kind, _ in slopes],
    )
    if set(names) != set(values) or SLOPE not in kinds:
        raise DataError(
            f"The {item_type.name} item {listing([item])} needs {listing([SLOPE, *names])}, and "
            f"has {listing([*kinds, *values])}. Correct its columns, or its item_type."
        )
    probability = Curves(
        item_type,
        np.array([*kinds, *(one.kind for one in wanted)]),
        np.array([*slopes.values(), *(values[name] for name in names)]),
        np.column_stack([theta[key] for key in slopes]),
    ).probability
    if (probability < 0).any():
        raise DataError(
            f"Item {listing([item])} has negative probabilities: graded intercepts must descend, "
            "and guessing must lie between 0 and 1."
        )
    return (rng.random(probability.shape[1]) > probability.cumsum(axis=0)[:-1]).sum(axis=0)
