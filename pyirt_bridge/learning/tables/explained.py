"""Whether the components explain how difficult the items are."""

import numpy as np
import pandas as pd

from pyirt_bridge.core.options import takes
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.learning.model.design import Design, DesignOptions, build_design
from pyirt_bridge.learning.model.likelihood import UNANSWERED


@takes(DesignOptions)
def explain_difficulty(options: DesignOptions) -> pd.DataFrame:
    """R² of the Rasch difficulties on the weights, and whether item position adds to it.

    The options are those of `fit_learning`.
    """
    design = build_design(options, None, needs_order=True)
    return explained(design, rasch_difficulties(design))


def rasch_difficulties(design: Design) -> pd.DataFrame:
    """mirt's `difficulty` and `converged` by item; NaN for one that all passed or all failed."""
    varies = design.varies
    responses = np.where(design.responses == UNANSWERED, np.nan, design.responses)[:, varies]
    table: pd.DataFrame = run_r(
        "rasch_difficulties", responses=responses[~np.isnan(responses).all(axis=1)]
    )
    found = table["difficulty"].set_axis(np.flatnonzero(varies)).reindex(range(len(varies)))
    return found.to_frame().assign(converged=bool(table["converged"].all()))


def explained(design: Design, rasch: pd.DataFrame) -> pd.DataFrame:
    varies = design.varies
    position = design.position[design.form][:, varies]
    table: pd.DataFrame = run_r(
        "explain_difficulty",
        difficulty=rasch["difficulty"].to_numpy()[varies],
        weights=design.weights[varies],
        position=position.mean(axis=0, where=position > 0),
    )
    return table.astype({"n_items": int}).assign(converged=rasch["converged"].iloc[0])
