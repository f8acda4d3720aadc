"""Which way the scale points, where items are keyed both ways.

mirt starts every slope above zero, and so follows the plain total. Where that total says little,
each group picks a direction by chance.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.irt.answers.sample import Sample

# An item whose loading is a smaller share of the largest points neither way.
_CLEAR_LOADING = 0.25
# The loadings' sum as a share of their sizes' sum, above which the total shows the direction.
_CLEAR_TOTAL = 0.15
_PLAINLY = 4  # standard errors


@dataclasses.dataclass(frozen=True)
class Direction:
    signs: Floats
    """Of each item's slope."""
    follows_total: bool
    """Whether mirt finds this direction by itself, in every group."""
    plainly_reversed: tuple[int, ...] = ()
    """Items that point the other way far beyond chance."""


def find_directions(sample: Sample, known: Floats, factors: Sequence[list[int]]) -> Direction:
    """Each factor's own. `factors` holds the positions of their items."""
    if len(factors) == 1:
        return find_direction(sample, known)
    signs, follows, against = np.ones(len(sample.items)), True, list[int]()
    for items in factors:
        found = find_direction(sample.take(columns=items), known[items])
        signs[items], follows = found.signs, follows and found.follows_total
        against += [items[k] for k in found.plainly_reversed]
    return Direction(signs, follows, tuple(against))


def find_direction(sample: Sample, known_slopes: Floats) -> Direction:
    """That of `known_slopes` (0 where unknown); else of most items, and in a tie of the first."""
    products = np.array([x.T @ x for x in map(sample.centred, range(len(sample.groups)))])
    pooled = products.sum(axis=0)
    size = np.sqrt(np.maximum(np.diag(pooled), 1e-12))
    axis = np.linalg.eigh(pooled / np.outer(size, size))[1][:, -1]
    votes = np.sign(axis) * (np.abs(axis) > _CLEAR_LOADING * np.abs(axis).max())
    turn = np.sign(votes @ known_slopes) or np.sign(votes.sum()) or votes[votes != 0][0]
    key, against = turn * axis / size, turn * votes < 0
    loadings = products @ key
    clear = loadings.sum(axis=1) > _CLEAR_TOTAL * np.abs(loadings).sum(axis=1)
    rest = key * (1 - np.eye(len(key)))
    spread = np.sqrt(np.maximum(np.vecdot(rest @ pooled, rest), 1e-12))
    with_rest = np.vecdot(pooled, rest) / (size * spread)
    return Direction(
        signs=np.where(against, -1.0, 1.0),
        follows_total=bool(clear.all() or not against.any()),
        plainly_reversed=tuple(
            np.flatnonzero(against & (with_rest * np.sqrt(sample.used.sum()) < -_PLAINLY)).tolist()
        ),
    )
