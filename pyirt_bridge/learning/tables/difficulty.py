"""Tables about the difficulty of items, and of components along the test."""

from statistics import NormalDist

import numpy as np
import pandas as pd

from pyirt_bridge.learning.model.design import labels
from pyirt_bridge.learning.model.likelihood import UNANSWERED
from pyirt_bridge.learning.model.practice import practice_so_far
from pyirt_bridge.learning.model.specification import Specification
from pyirt_bridge.learning.model.terms import PRACTICE
from pyirt_bridge.learning.sampling.draws import Draws, describe

ITEM_COLUMNS = ("item", "n", "observed", "explained", "conf_low", "conf_high", "residual")
_MOST_FORMS = 20  # for which every form's rows are listed
_REACH = NormalDist().inv_cdf(0.975)


def items(specification: Specification, draws: Draws, rasch: pd.DataFrame) -> pd.DataFrame:
    """Where orders differ, an item's explained difficulty is its mean over those who answered."""
    design, terms = specification.design, specification.predictor.fixed_terms
    difficulty = -sum(draws[term.name] @ design.item_means(term.columns).T for term in terms)
    explained, observed = describe(np.asarray(difficulty)), rasch["difficulty"].to_numpy()
    values = (
        *(labels(design.items), (design.responses != UNANSWERED).sum(axis=0), observed),
        *(explained[name] for name in ("mean", "conf_low", "conf_high")),
        observed - explained["mean"],
    )
    table = pd.DataFrame(dict(zip(ITEM_COLUMNS, values, strict=True)))
    return table.assign(converged=rasch["converged"].iloc[0])


def curves(specification: Specification, draws: Draws) -> pd.DataFrame:
    design, n_components = specification.design, len(specification.design.components)
    so_far = practice_so_far(design.weights, design.position)
    if len(design.forms) > _MOST_FORMS:
        cells = np.array(np.nonzero(design.W))
        keys = np.column_stack([cells[2], so_far[*cells]])
        cells = cells[:, np.unique(keys, axis=0, return_index=True)[1]]
    else:
        cells = np.array(np.nonzero(np.broadcast_to(design.position[..., None], so_far.shape)))
        cells = cells[:, np.lexsort((design.position[*cells[:2]], cells[2], cells[0]))]
    form, item, component = cells

    # Many rows share a component and an amount of practice.
    practice = design.practice[*cells] * specification.has_practice
    distinct, row = np.unique(np.column_stack([component, practice]), axis=0, return_inverse=True)
    which, amount = distinct[:, 0].astype(int), distinct[:, 1]
    difficulty = draws[specification.by_component[0].name][:, which]
    sigma = np.zeros(n_components)
    sigma[specification.random] = draws.sds[:, 1:].mean(axis=0)
    spread = sigma[component]
    if specification.has_practice:
        difficulty = difficulty - amount * draws[PRACTICE][:, which]
        spread = spread * np.abs(practice)
    summary = {name: values[row] for name, values in describe(difficulty).items()}
    return pd.DataFrame(
        {
            "form": labels(design.forms, form),
            "component": labels(design.components, component),
            "item": labels(design.items, item),
            "position": design.position[form, item],
            "weight": design.weights[item, component],
            "practice": so_far[*cells],
            **summary,
            "person_sd": spread,
            "person_low": summary["mean"] - _REACH * spread,
            "person_high": summary["mean"] + _REACH * spread,
        }
    )
