"""Whether a design can tell the effects apart. Ranks are over the answered items of all forms."""

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError, listing
from pyirt_bridge.learning.model.design import Design
from pyirt_bridge.learning.model.terms import INTERCEPT, PRACTICE, Term


def require_full_rank(design: Design, terms: list[Term]) -> None:
    seen = design.seen
    _require_rank("W", design.W[seen], _effects(design, "difficulty"))
    matrices, symbols, effects = [], [], []
    for term in terms:
        matrices.append(np.broadcast_to(term.columns, (*seen.shape, term.size))[seen])
        symbol, names = {
            INTERCEPT: ("1", ["the intercept"]),
            PRACTICE: ("V", _effects(design, "practice effect")),
        }.get(term.name, ("W", _effects(design, "difficulty")))
        symbols.append(symbol)
        effects += names
    _require_rank(f"({', '.join(symbols)})", np.hstack(matrices), effects)


def require_papers_rule(design: Design) -> None:
    """Lozano et al. (2025) ask more of a model with practice than it needs."""
    weights, practice = design.W[design.seen], design.V[design.seen]
    difficulties = _effects(design, "difficulty")
    _require_rank("W", weights, difficulties)
    n_components = len(design.components)
    n_rows = len(np.unique(np.column_stack([np.nonzero(design.seen)[1], practice]), axis=0))
    if 2 * n_components + 1 > n_rows:
        raise DataError(
            f"The published model with practice needs 2M + 1 <= J: {2 * n_components + 1} items "
            f"for {n_components} components, and there are {n_rows}. Drop or merge components "
            f"(now {listing(design.components)}), or fit the LLTM."
        )
    effects = [*_effects(design, "practice effect"), "the mean ability"]
    with_ones = np.column_stack([practice, np.ones(len(practice))])
    _require_rank("(V, 1)", with_ones, effects)
    _require_rank("(W, V, 1)", np.hstack([weights, with_ones]), difficulties + effects)


def spans_constant(matrix: Floats) -> bool:
    with_ones = np.column_stack([matrix, np.ones(len(matrix))])
    return bool((np.abs(_null_space(with_ones)[-1]) > 1e-6).any())


def saturates(design: Design, columns: Floats) -> bool:
    """Whether the effects alone can move each item's difficulty, on all its forms together."""
    rows, item = columns[design.seen], np.nonzero(design.seen)[1]
    within = rows - design.item_means(columns)[item]
    between = _null_space(within, np.linalg.norm(rows, axis=0)).shape[1]
    return bool(between >= len(np.unique(item)))


def _effects(design: Design, kind: str) -> list[str]:
    return [f"the {kind} of {listing([name])}" for name in design.components]


def _null_space(matrix: Floats, lengths: Floats | None = None) -> Floats:
    lengths = np.linalg.norm(matrix, axis=0) if lengths is None else lengths
    scaled = matrix / np.where(lengths > 0, lengths, 1)
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    return np.asarray(vectors[:, values < 1e-12])


def _require_rank(name: str, matrix: Floats, columns: list[str]) -> None:
    if (null_space := _null_space(matrix)).size:
        involved = [columns[k] for k in np.flatnonzero(np.abs(null_space).max(axis=1) > 1e-6)]
        raise DataError(
            f"The model is not identified: {name} has rank {len(columns) - null_space.shape[1]} "
            f"of {len(columns)}, so the items cannot determine {', '.join(involved)}. Drop or "
            "merge these components, or add items that use them in other combinations."
        )
