"""Whether the components explain how difficult the items are."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.options import public
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.learning.design import Design, build_design
from pyirt_bridge.learning.model import UNANSWERED


@public
def explain_difficulty(
    data: Any,
    weights: Any,
    *,
    interactions: Any = None,
    items: Any = None,
    order: Any = None,
    form: Hashable | None = None,
    missing: Any = None,
    not_presented: Any = None,
) -> pd.DataFrame:
    """R² of the Rasch difficulties on the weights, and whether item position adds to it.

    The options are those of `fit_learning`.
    """
    design = build_design(
        data,
        weights,
        curve=None,
        needs_order=True,
        items=items,
        order=order,
        form=form,
        missing=missing,
        not_presented=not_presented,
        interactions=interactions,
    )
    return explained(design)


def explained(design: Design) -> pd.DataFrame:
    """Items that everyone passed or failed have no Rasch difficulty; `n_items` counts the rest."""
    varies = (design.responses == 0).any(axis=0) & (design.responses == 1).any(axis=0)
    responses = np.where(design.responses == UNANSWERED, np.nan, design.responses)[:, varies]
    position = design.position[design.form][:, varies]
    table: pd.DataFrame = run_r(
        "explain_difficulty",
        responses=responses[~np.isnan(responses).all(axis=1)],
        weights=design.weights[varies],
        position=position.mean(axis=0, where=position > 0),
    )
    return table.astype({"n_items": int, "converged": bool})
