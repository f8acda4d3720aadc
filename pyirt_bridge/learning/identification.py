"""Whether a design can tell the effects apart."""

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import listing
from pyirt_bridge.learning.design import Design
from pyirt_bridge.learning.model import UNANSWERED


def require_identified(design: Design, has_practice: bool) -> None:
    """The rank conditions of Lozano et al. (2025), on the answered items of all forms stacked."""
    seen = np.zeros(design.position.shape, dtype=bool)
    np.logical_or.at(seen, design.form, design.responses != UNANSWERED)
    weights, practice = design.W[seen], design.V[seen]
    difficulties = [f"the difficulty of {listing([name])}" for name in design.components]
    _require_full_rank("W", weights, difficulties)
    if not has_practice:
        return
    n_components = len(design.components)
    n_rows = len(np.unique(np.column_stack([np.nonzero(seen)[1], practice]), axis=0))
    if 2 * n_components + 1 > n_rows:
        raise DataError(
            f"A model with practice needs 2M + 1 <= J: {2 * n_components + 1} items for "
            f"{n_components} components, and there are {n_rows}. Drop or merge components "
            f"(now {listing(design.components)}), or fit the LLTM."
        )
    effects = [f"the practice effect of {listing([name])}" for name in design.components]
    effects.append("the mean ability")
    with_ones = np.column_stack([practice, np.ones(len(practice))])
    _require_full_rank("(V, 1)", with_ones, effects)
    _require_full_rank("(W, V, 1)", np.hstack([weights, with_ones]), difficulties + effects)


def _require_full_rank(name: str, matrix: Floats, columns: list[str]) -> None:
    lengths = np.linalg.norm(matrix, axis=0)
    scaled = matrix / np.where(lengths > 0, lengths, 1)
    values, vectors = np.linalg.eigh(scaled.T @ scaled)
    null_space = vectors[:, values < 1e-12]
    if null_space.size:
        involved = [columns[k] for k in np.flatnonzero(np.abs(null_space).max(axis=1) > 1e-6)]
        raise DataError(
            f"The model is not identified: {name} has rank {len(columns) - null_space.shape[1]} "
            f"of {len(columns)}, so the items cannot determine {', '.join(involved)}. Drop or "
            "merge these components, or add items that use them in other combinations."
        )
