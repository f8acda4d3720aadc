"""Learning results of earlier file formats, as today's."""

from dataclasses import replace
from typing import Any

import numpy as np

from pyirt_bridge.core.storage import migration
from pyirt_bridge.learning.model.specification import PRIORS

_PAPERS_TERMS = {"intercept": False, "item_residuals": False}


def papers_settings(settings: dict[str, Any]) -> dict[str, Any]:
    """A fit's recorded settings of format 1, with the options that it did not have."""
    return settings | _PAPERS_TERMS | {"as_published": True}


@migration("learning.Specification", to_format=2)
def _papers_model(fields: dict[str, Any]) -> dict[str, Any]:
    return papers_settings(fields) | {"priors": PRIORS | fields["priors"]}


@migration("learning.Draws", to_format=2)
def _no_residuals(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"sizes": {}, "residual_sd": np.zeros(len(fields["chain"]))}


@migration("learning.LearningFit", to_format=2)
def _named_draws(fields: dict[str, Any]) -> dict[str, Any]:
    """Only the specification knows which terms the draws hold."""
    posterior, record = fields["posterior"], fields["record"]
    draws = replace(posterior.draws, sizes=fields["specification"].model().sizes)
    return fields | {
        "posterior": replace(posterior, draws=draws),
        "record": replace(record, settings=papers_settings(record.settings)),
    }


@migration("learning.LearningFit", to_format=4)
def _private_parts(fields: dict[str, Any]) -> dict[str, Any]:
    return {name if name == "record" else f"_{name}": part for name, part in fields.items()}
