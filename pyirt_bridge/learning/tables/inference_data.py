"""A fit's draws in ArviZ's layout."""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import SetupError
from pyirt_bridge.learning.model.design import labels
from pyirt_bridge.learning.model.specification import Specification
from pyirt_bridge.learning.model.terms import RESIDUAL
from pyirt_bridge.learning.sampling.draws import Draws
from pyirt_bridge.learning.sampling.parameters import parameter_draws
from pyirt_bridge.learning.tables.persons import person_draws

# In the order of SAMPLER_COLUMNS.
_SAMPLER_NAMES = ("diverging", "tree_depth", "energy", "n_steps", "step_size")


def inference_data(
    specification: Specification, draws: Draws, log_lik: Floats | None, responses: pd.DataFrame
) -> Any:
    try:
        import arviz  # type: ignore[import-untyped]
    except ImportError as error:
        raise SetupError("ArviZ is an extra: pip install 'pyirt-bridge[arviz]'") from error

    design, named = specification.design, parameter_draws(specification, draws)
    posterior, dims = {}, {}
    coords = {
        "person": labels(design.people[design.kept]),
        "random_component": labels(specification.random_components),
    }
    for kind in dict.fromkeys(key[0] for key in named):
        keys = [key for key in named if key[0] == kind]
        posterior[kind] = np.column_stack([named[key] for key in keys])
        dims[kind] = [f"{kind}_component"]
        names = [one if other is None else f"{one},{other}" for _, one, other in keys]
        coords[f"{kind}_component"] = labels(names)
    for kind in (kind for kind, component, _ in named if component is None):
        posterior[kind] = posterior[kind][:, 0]
        del coords[dims.pop(kind)[0]]
    if specification.item_residuals:
        posterior[RESIDUAL], dims[RESIDUAL] = draws[RESIDUAL], ["item"]
        coords["item"] = labels(design.items)
    persons = person_draws(specification, draws, slice(None))
    posterior["theta"], dims["theta"] = persons[..., 0], ["person"]
    if len(specification.random):
        name = f"person_{specification.person_parameters[1][0]}"
        posterior[name], dims[name] = persons[..., 1:], ["person", "random_component"]

    statistics: dict[str, Any] = dict(zip(_SAMPLER_NAMES, draws.sampler.T, strict=True))
    statistics["diverging"] = statistics["diverging"] > 0
    per_draw = {"posterior": posterior, "sample_stats": statistics}
    if log_lik is not None:
        per_draw["log_likelihood"] = {"correct": log_lik}
    groups: dict[str, dict[str, Any]] = {
        group: {name: draws.by_chain(values) for name, values in variables.items()}
        for group, variables in per_draw.items()
    }
    groups["observed_data"] = {"correct": design.responses[specification.model().answered]}
    groups["constant_data"] = {f"response_{name}": responses[name].to_numpy() for name in responses}
    dims |= {name: ["response"] for name in ("correct", *groups["constant_data"])}
    return arviz.from_dict(groups, dims=dims, coords=coords)
