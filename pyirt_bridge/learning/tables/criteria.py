"""WAIC and LOO from R's loo, a block of responses at a time."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.engines.r_session import call_r
from pyirt_bridge.engines.tasks import Task, run, run_r
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.numerics import blocks
from pyirt_bridge.learning.sampling.draws import Draws
from pyirt_bridge.learning.tables.item_prediction import item_criteria
from pyirt_bridge.learning.tables.person_likelihood import person_log_lik

UNITS = ("response", "person", "item")
WAIC = ["elpd_waic", "p_waic", "waic"]
LOO = ["elpd_loo", "p_loo", "looic"]
_TASK_VALUES = 5_000_000  # log-likelihoods: a few seconds of work
_CALL_VALUES = 300_000  # loo copies its input many times, and small copies are much cheaper


def pointwise_criteria(
    model: Model, draws: Draws, unit: str, with_loo: bool, seed: int
) -> pd.DataFrame:
    """A row per observed response, person by person, or a row per person or item."""
    if unit == "item":
        return item_criteria(model, draws)
    n_draws, n_people = len(draws.chain), len(model.form)
    shared = {"n_chains": draws.n_chains, "with_loo": with_loo}
    error: Floats | float = 0.0
    if unit == "person":
        log_lik, error = person_log_lik(model, draws, seed)
        parts = blocks(n_people, _TASK_VALUES // n_draws)
        tasks = [Task(_of_log_lik, shared | {"log_lik": log_lik[:, part]}) for part in parts]
    else:
        tasks = [
            Task(_of_responses, shared | people_block(model, draws, part))
            for part in blocks(n_people, _TASK_VALUES // (n_draws * model.responses.shape[1]))
        ]
    tables = run(tasks, label="WAIC and LOO" if with_loo else "WAIC")
    return pd.concat(tables, ignore_index=True).assign(integration_error=error)


def people_block(model: Model, draws: Draws, people: slice) -> dict[str, Any]:
    return {
        "model": model.for_people(people),
        "effects": draws.effects,
        "persons": draws.persons[:, people],
    }


def _of_responses(
    model: Model, effects: Floats, persons: NDArray[Any], n_chains: int, with_loo: bool
) -> pd.DataFrame:
    parts = blocks(len(model.form), _CALL_VALUES // (len(effects) * model.responses.shape[1]))
    log_liks = (model.for_people(part).log_lik(effects, persons[:, part]) for part in parts)
    return pd.concat([_of_log_lik(log_lik, n_chains, with_loo) for log_lik in log_liks])


def _of_log_lik(log_lik: Floats, n_chains: int, with_loo: bool) -> pd.DataFrame:
    table: pd.DataFrame = call_r(
        "pointwise_criteria", log_lik=log_lik, n_chains=n_chains, with_loo=with_loo
    )
    return table


def totals(pointwise: pd.DataFrame, names: list[str]) -> dict[str, float]:
    """Each column's total and its standard error, under loo's names."""
    table = run_r("criterion_totals", pointwise=pointwise[names].to_numpy())
    found: dict[str, float] = {}
    for name, estimate, error in zip(names, table["estimate"], table["std_error"], strict=True):
        found |= {name: estimate, f"se_{name}": error}
    if "elpd_loo" in names:
        found["n_high_pareto_k"] = int(np.sum(pointwise["high_pareto_k"]))
    return found | {"integration_error": float(pointwise["integration_error"].sum(skipna=False))}
