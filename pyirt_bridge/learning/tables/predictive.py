"""The posterior predictive check of the odds ratios between pairs of items."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pyirt_bridge.core.arrays import Floats, logistic
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.model.numerics import BLOCK_VALUES, blocks
from pyirt_bridge.learning.sampling.draws import Draws

_TASK_VALUES = 25_000_000  # replicated responses


@stored
class PredictiveCheck:
    pairs: pd.DataFrame  # with the items as positions
    replicated_sums: Floats  # one a draw

    def overall(self) -> dict[str, float]:
        observed, replicated = self.pairs["or_observed"].sum(), self.replicated_sums
        return {
            "or_observed": observed,
            "or_replicated": replicated.mean(),
            "or_replicated_sd": replicated.std(ddof=1),
            "p_post": (replicated >= observed).mean(),
        }


def odds_ratios(correct: NDArray[Any], answered: NDArray[Any]) -> Floats:
    """... x item pairs, from ... x people x items. An empty cell adds 0.5 to all four."""
    # Single precision counts exactly up to 16 million people, at twice the speed.
    right, seen = (correct & answered).astype(np.float32), answered.astype(np.float32)
    together = seen.T @ seen
    first, second = np.nonzero(np.triu(together, 1))
    both, right_and_seen = (right.mT @ right)[..., first, second], right.mT @ seen
    only_first = right_and_seen[..., first, second] - both
    only_second = right_and_seen[..., second, first] - both
    neither = together[first, second] - both - only_first - only_second
    cells = np.array([both, neither, only_first, only_second], dtype=float)
    cells += 0.5 * (cells == 0).any(axis=0)
    return np.asarray(cells[0] * cells[1] / (cells[2] * cells[3]))


def predictive_check(model: Model, draws: Draws, seed: int) -> PredictiveCheck:
    """Replicate the responses once from each draw, keeping the observed gaps."""
    n_draws = len(draws.chain)
    tasks = [
        Task(
            _replicate,
            {
                "model": model,
                "effects": draws.effects[part],
                "persons": draws.persons[part],
                "seed": (seed, 0, part.start + 1),
            },
        )
        for part in blocks(n_draws, _TASK_VALUES // model.responses.size)
    ]
    sums, moments = zip(*run(tasks, label="Predictive check"), strict=True)
    mean, mean_square, p_post = np.sum(moments, axis=0) / n_draws
    together = model.answered.T.astype(float) @ model.answered
    first, second = np.nonzero(np.triu(together, 1))
    pairs = {
        "item": first,
        "other_item": second,
        "n": together[first, second].astype(int),
        "or_observed": odds_ratios(model.correct, model.answered),
        "or_replicated": mean,
        "or_replicated_sd": np.sqrt(np.maximum(mean_square - mean**2, 0) * n_draws / (n_draws - 1)),
        "p_post": p_post,
    }
    return PredictiveCheck(pairs=pd.DataFrame(pairs), replicated_sums=np.concatenate(sums))


def _replicate(
    model: Model, effects: Floats, persons: NDArray[Any], seed: tuple[int, ...]
) -> tuple[Floats, Floats]:
    """Each draw's sum; and by pair, totals of the ratio, its square and ratio >= observed."""
    rng, answered = np.random.default_rng(seed), model.answered
    observed = odds_ratios(model.correct, answered)
    sums, moments = np.empty(len(effects)), np.zeros((3, len(observed)))
    for block in blocks(len(effects), BLOCK_VALUES // answered.size):
        p = logistic(model.logits(effects[block], persons[block]).astype(np.float32))
        ratios = odds_ratios(rng.random(p.shape, dtype=np.float32) < p, answered)
        sums[block] = ratios.sum(axis=1)
        moments += np.stack([ratios, ratios**2, ratios >= observed]).sum(axis=1)
    return sums, moments
