"""Sampling a model until it has converged, or the stated limit is reached."""

import secrets
from collections.abc import Callable
from dataclasses import replace
from types import ModuleType
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import option, wrong
from pyirt_bridge.core.memory import require_memory
from pyirt_bridge.core.options import between, flagged, option_group, whole_number
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.stan import Sampler
from pyirt_bridge.engines.tasks import Task, run
from pyirt_bridge.learning.model.likelihood import Model
from pyirt_bridge.learning.sampling import fixed_weights, general, random_weights
from pyirt_bridge.learning.sampling.approximation import Approximation, approximate
from pyirt_bridge.learning.sampling.draws import Draws, join_chains
from pyirt_bridge.learning.sampling.parameters import Key, summarise

ACCELERATORS = (fixed_weights, random_weights)
DEFAULTS: dict[str, Any] = {
    "chains": 4,
    "iter_warmup": 400,
    "iter_sampling": 1000,
    "thin": 1,
    "adapt_delta": 0.8,
    "max_treedepth": 10,
}
_FEWEST = {"chains": 1, "iter_warmup": 20, "iter_sampling": 20, "thin": 1, "max_treedepth": 1}
_LARGEST_SEED = 2**31 - 1
_CAUTIOUS_DELTA = 0.95
_LONGEST = 4  # times the default length
# The highest R-hat and the lowest bulk ESS that count as converged.
_LIMITS = (1.01, 400)
_CORRELATION_LIMITS = (1.05, 100)


@stored
class Plan:
    sampler: Sampler
    may_extend: bool


@stored
class Posterior:
    draws: Draws
    summary: pd.DataFrame
    sampler: Sampler  # of the run that was kept
    reruns: tuple[str, ...] = ()

    def diagnostics(self) -> dict[str, Any]:
        divergent, depth, energy = self.draws.sampler.T[:3]
        energy = self.draws.by_chain(energy)
        correlation = self.summary["parameter"] == "correlation"
        main, correlations = self.summary[~correlation], self.summary[correlation]
        return {
            "chains": self.sampler.chains,
            "n_draws": len(divergent),
            "max_rhat": main["rhat"].max(skipna=False),
            "min_ess_bulk": main["ess_bulk"].min(skipna=False),
            "min_ess_tail": main["ess_tail"].min(skipna=False),
            "max_rhat_correlation": correlations["rhat"].max(skipna=False),
            "min_ess_bulk_correlation": correlations["ess_bulk"].min(skipna=False),
            "n_divergent": int(divergent.sum()),
            "n_max_treedepth": int((depth >= self.sampler.max_treedepth).sum()),
            "min_ebfmi": float(((np.diff(energy) ** 2).mean(axis=1) / energy.var(axis=1)).min()),
        }

    @property
    def n_divergent(self) -> int:
        return int(self.draws.sampler[:, 0].sum())

    def shortfall(self) -> float:
        """Roughly how many times longer the chains should be; at most 1 if they have mixed."""
        correlation = (self.summary["parameter"] == "correlation").to_numpy()[:, None]
        rhat, ess = np.where(correlation, _CORRELATION_LIMITS, _LIMITS).T
        ratios = np.maximum((self.summary["rhat"] - 1) / (rhat - 1), ess / self.summary["ess_bulk"])
        return float(np.nan_to_num(ratios, nan=np.inf).max())

    @property
    def converged(self) -> bool:
        return self.shortfall() <= 1 and self.n_divergent == 0

    def problem(self) -> str:
        """The worst figures, for a note."""
        return (
            f"R-hat up to {self.summary['rhat'].max():.3f}, bulk ESS down to "
            f"{self.summary['ess_bulk'].min():.0f}, {self.n_divergent} divergences"
        )

    def notes(self, label: str) -> tuple[str, ...]:
        """A failure to converge, if any, and then the reruns."""
        failure = (
            f"The {label} has NOT CONVERGED ({self.problem()}), so do not rely on its numbers. Try "
            f"a larger {option('iter_sampling')} or {option('adapt_delta')}, or fewer random "
            "components."
        )
        return self.reruns if self.converged else (failure, *self.reruns)


def random_seed() -> int:
    return secrets.randbelow(_LARGEST_SEED)


@option_group
class SamplerOptions:
    seed: int | None = flagged(None, "Repeats a run [default: drawn, and shown].", "N")
    chains: int | None = flagged(None, "Chains for each model.", "N")
    iter_warmup: int | None = flagged(None, "Warm-up iterations in a chain.", "N")
    iter_sampling: int | None = flagged(None, "Sampling iterations in a chain.", "N")
    thin: int | None = flagged(None, "Keep every Nth draw.", "N")
    adapt_delta: float | None = flagged(None, "Stan's target acceptance rate.", "P")
    max_treedepth: int | None = flagged(None, "Stan's deepest tree.", "N")

    def plan(self) -> Plan:
        """Setting any but the seed turns the reruns off."""
        given = {name: x for name in DEFAULTS if (x := getattr(self, name)) is not None}
        settings: dict[str, Any] = DEFAULTS | given
        settings |= {name: whole_number(name, settings[name], low) for name, low in _FEWEST.items()}
        settings["adapt_delta"] = between("adapt_delta", settings["adapt_delta"], 0.1)
        if settings["iter_sampling"] < settings["thin"] * _FEWEST["iter_sampling"]:
            raise wrong("thin", f"must leave {_FEWEST['iter_sampling']} draws a chain or more.")
        seed = random_seed() if self.seed is None else whole_number("seed", self.seed, 0)
        if seed > _LARGEST_SEED:
            raise wrong("seed", f"must be at most {_LARGEST_SEED}, not {seed}.")
        return Plan(sampler=Sampler(**settings, seed=seed), may_extend=not given)


def program(model: Model) -> ModuleType:
    """The module of the first accelerator to cover the model, or else of the general program."""
    return next((one for one in ACCELERATORS if one.covers(model)), general)


def sample(
    model: Model, plan: Plan, named: Callable[[Draws], dict[Key, Floats]], label: str
) -> Posterior:
    """Run the chains, and judge them by the parameters that `named` picks from their draws."""
    sampler = plan.sampler
    n_draws = sampler.chains * sampler.iter_sampling / sampler.thin
    require_memory(
        # Four bytes a number, held twice while the chains are joined.
        8 * n_draws * len(model.form) * (model.n_random + 1),
        f"Keeping the {label}'s draws for every person",
        f"Use {option('thin')}, fewer draws, or fewer random components.",
    )
    reruns: list[str] = []
    [rough] = run([Task(approximate, {"model": model})], label=f"{label} coordinates")
    while True:
        arguments = {"model": model, "approximation": rough, "sampler": sampler}
        tasks = [Task(_chain, arguments | {"chain": k + 1}) for k in range(sampler.chains)]
        draws = join_chains(run(tasks, label=f"{label} chains"))
        summary = summarise(named(draws), draws)
        posterior = Posterior(draws=draws, summary=summary, sampler=sampler, reruns=tuple(reruns))
        changes = _remedy(posterior) if plan.may_extend else {}
        if not changes:
            return posterior
        listed = ", ".join(option(name, value) for name, value in changes.items())
        reruns.append(f"The {label} was sampled again with {listed}, after {posterior.problem()}.")
        sampler = replace(sampler, **changes)
        del draws, posterior


def _remedy(posterior: Posterior) -> dict[str, Any]:
    """Smaller steps after divergences, once; longer chains, thinned to the same size."""
    sampler, shortfall = posterior.sampler, posterior.shortfall()
    changes: dict[str, Any] = {}
    if posterior.n_divergent and sampler.adapt_delta < _CAUTIOUS_DELTA:
        changes["adapt_delta"] = _CAUTIOUS_DELTA
    if shortfall > 1 and sampler.thin < _LONGEST:
        times = 2 if shortfall < 2 and sampler.thin == 1 else _LONGEST
        changes |= {"iter_warmup": 1000, "iter_sampling": times * DEFAULTS["iter_sampling"]}
        changes["thin"] = times
    return changes


def _chain(model: Model, approximation: Approximation, sampler: Sampler, chain: int) -> Draws:
    draws: Draws = program(model).run_chain(model, approximation, sampler, chain)
    # A regression on measures is read for its slopes alone.
    return replace(draws, persons=draws.persons[:, :0].copy()) if model.n_measures else draws
