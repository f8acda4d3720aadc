"""Items and their totals along a main factor, with any testlets integrated out."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.irt.items.item_types import SLOPE, TESTLET_SLOPE, Curves, ItemType
from pyirt_bridge.irt.items.parameters import ParameterTable

_Z, _WEIGHTS = np.polynomial.hermite_e.hermegauss(31)
_WEIGHTS = _WEIGHTS / _WEIGHTS.sum()


class Total(NamedTuple):
    """At each θ. The expected score counts categories from 0."""

    expected: Floats
    variance: Floats
    information: Floats


def independent_sets(rows: ParameterTable, items: Iterable[int]) -> list[list[int]]:
    """The items by testlet, and each of the others alone."""
    own = rows.kind == TESTLET_SLOPE
    testlets, found = (
        dict(zip(rows.item[own], rows.factor[own], strict=True)),
        dict[int, list[int]](),
    )
    for j in items:
        found.setdefault(testlets.get(j, -1 - j), []).append(j)
    return list(found.values())


def total(
    rows: ParameterTable, types: Sequence[ItemType], items: Iterable[int], theta: Floats
) -> Total:
    """`rows` are one group's."""
    parts = [_set_total(rows, types, one, theta) for one in independent_sets(rows, items)]
    return Total(*np.sum(parts, axis=0))


def probabilities(
    rows: ParameterTable, types: Sequence[ItemType], item: int, theta: Floats
) -> Floats:
    """Categories × θ."""
    [curves], weights, _ = _curves(rows, types, [item], theta)
    return np.asarray(curves.probability.reshape(-1, len(theta), len(weights)) @ weights)


def _curves(
    rows: ParameterTable, types: Sequence[ItemType], items: list[int], theta: Floats
) -> tuple[list[Curves], Floats, float]:
    """At each θ with each node of the items' testlet; those nodes' weights; and its variance."""
    mean, covariance = rows.moments(rows.group[0])
    first = rows.item == items[0]
    testlet = rows.factor[first & (rows.kind == TESTLET_SLOPE)]
    z, weights = (_Z, _WEIGHTS) if len(testlet) else (np.zeros(1), np.ones(1))
    points, variance = np.zeros((len(theta), len(z), len(mean))), np.diag(covariance)[testlet]
    points[..., rows.factor[first & (rows.kind == SLOPE)]] = theta[:, None, None]
    points[..., testlet] = mean[testlet] + z[:, None] * np.sqrt(variance)
    curves = [rows.curves(rows.item == j, types[j], points.reshape(-1, len(mean))) for j in items]
    return curves, weights, float(variance.sum())


def _set_total(
    rows: ParameterTable, types: Sequence[ItemType], items: list[int], theta: Floats
) -> Total:
    curves, weights, variance = _curves(rows, types, items, theta)
    expected, within, information = (
        np.sum(values, axis=0).reshape(len(theta), len(weights), *values[0].shape[1:])
        for values in zip(
            *((c.expected, c.central_moment(2), c.information) for c in curves), strict=True
        )
    )
    own = information[..., 0, 0]
    if variance:  # The answers have to tell about the testlet too.
        own = own - information[..., 0, 1] ** 2 / (information[..., 1, 1] + 1 / variance)
    mean = expected @ weights
    return Total(mean, (within + (expected - mean[:, None]) ** 2) @ weights, own @ weights)
