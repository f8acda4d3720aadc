"""Speed and memory of the learning models, on samples simulated from the ART design.

    python -m benchmarks [oslm] [rwoslm] [defaults] [own_orders] [loo] [study_memory] [growth]

Each function returns rows in which `ratio` is how many times better we are than `baseline`.
Compiling and starting the workers are never timed.
"""

import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pyirt_bridge as pb
from benchmarks.measuring import BASELINES, Row, growth_rows, measure, plain_r, row
from pyirt_bridge.engines import tools
from pyirt_bridge.engines.processes import usable_cores
from pyirt_bridge.engines.stan_cache import cache_folder, cmdstanpy
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.learning.comparison import compare_learning
from pyirt_bridge.learning.sampling.draws import SAMPLER_COLUMNS

WEIGHTS, EFFECTS = pb.load_dataset("art_weights"), pb.load_dataset("art_effects")
PEOPLE = 765
PAPER = {"as_published": True}


def oslm() -> list[Row]:
    """Both sides run two chains of 1,000 + 1,000, side by side."""
    data, settings = _sample(), {"chains": 2, "iter_warmup": 1000, "iter_sampling": 1000, "seed": 1}
    _warm_up("OSLM")
    plain = _plain(_compiled("oslm"), data, settings)
    baseline, ours = _rates(plain, _ours("OSLM", data, settings | PAPER))
    return [row("OSLM, 765 x 34 x 8", baseline, ours, "ESS/s", ours / baseline, "100x")]


def rwoslm() -> list[Row]:
    """Both sides run one chain of 400 + 1,000 for each of three seeds, a core to a chain."""
    data, program = _sample(), _compiled("rwoslm")
    _warm_up("RWOSLM")
    runs = [{"chains": 1, "iter_warmup": 400, "iter_sampling": 1000, "seed": s} for s in (1, 2, 3)]
    with ThreadPoolExecutor(usable_cores()) as cores:
        plain = cores.map(partial(_plain, program, data), runs)
        tuned = cores.map(partial(_ours, "RWOSLM", data), [run | PAPER for run in runs])
        rates = [_rates(*pair) for pair in zip(plain, tuned, strict=True)]
    baseline, ours = map(statistics.median, zip(*rates, strict=True))
    work = "RWOSLM, 765 x 34 x 8, one core, median of three seeds"
    return [row(work, baseline, ours, "ESS/s", ours / baseline, "5x, aiming for 10x")]


def defaults() -> Iterator[Row]:
    """What the intercept, item residuals and free ability SD cost, with the default sampler."""
    _warm_up("OSLM", "RWOSLM")
    for model, target in (("OSLM", "0.33x"), ("RWOSLM", "0.5x")):
        for residual_sd in (0, 0.5):
            data, rates = _sample(residual_sd=residual_sd), []
            for options in (PAPER, {}):
                seeds = (1, 2, 3) if model == "OSLM" else (1,)
                runs = [_ours(model, data, options | {"seed": seed}) for seed in seeds]
                rates.append(statistics.median(map(_rate, runs)))
            work = f"{model} against as_published, true residual SD {residual_sd}"
            yield row(work, *rates, "ESS/s", rates[1] / rates[0], target)


def own_orders() -> Iterator[Row]:
    """1,000 people with an order each, against the RWOSLM on one order; two chains a side."""
    _warm_up("RWOSLM")
    settings = {"chains": 2, "seed": 1}
    baseline = _ours("RWOSLM", _sample(1000, residual_sd=0.5), settings)[0]
    for model, target in (("OSLM", "1x"), ("RWOSLM", "about 1x")):
        ours = _ours(model, _sample(1000, residual_sd=0.5, shuffle=True), settings)[0]
        yield row(f"{model}, 1,000 orders", baseline, ours, "s", baseline / ours, target)


def loo() -> list[Row]:
    """WAIC, r_eff and LOO. Our time includes computing the log-likelihoods; R's does not."""
    _warm_up("OSLM")
    fit = pb.fit_learning(_sample(), WEIGHTS, iter_sampling=2500, seed=1)
    ours = measure(lambda: compare_learning({"OSLM": fit}, unit="response"))
    with tempfile.NamedTemporaryFile() as file:
        fit.log_lik().to_numpy().T.copy().tofile(file.name)
        printed = plain_r("loo.R", file.name, 2500, 4)
    seconds, *elpd = map(float, printed.split())
    np.testing.assert_allclose(ours.value.loc[0, ["elpd_waic", "elpd_loo"]].tolist(), elpd, 0, 1e-8)
    work = "WAIC and LOO, 10,000 draws x 26,010 responses"
    one_copy = 8 * 10_000 * PEOPLE * len(WEIGHTS) / 1e9
    return [
        row(work, seconds, ours.seconds, "s", seconds / ours.seconds, "1.8x"),
        row(
            f"{work}: one copy of the array, against the largest worker",
            *(one_copy, ours.worker_gb, "GB", one_copy / ours.worker_gb, "under 1 GB"),
        ),
    ]


def study_memory() -> list[Row]:
    """The paper's four chains of 2,500 kept draws, which are what takes memory.

    Warm-up and trajectories, which take only time, are cut short; the estimates are not used.
    """
    _warm_up("OSLM", "RWOSLM")
    settings = {"chains": 4, "iter_warmup": 50, "iter_sampling": 2500, "max_treedepth": 1}
    study = partial(
        pb.learning_study, _sample(), WEIGHTS, random=["AS", "Distortion"], unit="response", seed=1
    )
    peak = measure(partial(study, **settings)).total_gb
    work = "Five-model study, 10,000 draws a model: all processes together"
    return [row(work, None, peak, "GB", None, "under 4 GB")]


def growth() -> list[Row]:
    """A fit, `persons()`, `waic()` and `ppc()` for 7,650 people and for 765.

    The work is people x gradients: with more parameters, Stan takes more steps for each draw.
    """

    def analyse(data: pd.DataFrame, **options: Any) -> float:
        fit = pb.fit_learning(data, WEIGHTS, chains=1, iter_warmup=100, seed=1, **options | PAPER)
        for table in (fit.persons, fit.waic, fit.ppc):
            table()
        steps = fit._posterior.draws.sampler[:, SAMPLER_COLUMNS.index("n_leapfrog__")]
        return float(len(data) * steps.mean())

    _warm_up("OSLM", "RWOSLM")
    rows = []
    for model, draws in (("OSLM", 1000), ("RWOSLM", 100)):
        small, large = (
            measure(partial(analyse, _sample(n), model=model, iter_sampling=draws))
            for n in (PEOPLE, 10 * PEOPLE)
        )
        work = f"{model}, 7,650 people, one chain of 100 + {draws:,}"
        rows += growth_rows(work, small, large, large.value / small.value)
    return rows


def _sample(n_people: int = PEOPLE, **options: Any) -> pd.DataFrame:
    return pb.simulate_learning(WEIGHTS, EFFECTS, n_people=n_people, seed=1, **options)


def _warm_up(*models: str) -> None:
    for model in models:
        brief = {"iter_warmup": 20, "iter_sampling": 100, "max_treedepth": 3}
        pb.fit_learning(_sample(100), WEIGHTS, model=model, **brief).waic()


def _compiled(name: str) -> Any:
    """With CmdStan's default flags, as a user would have it."""
    folder = cache_folder() / "baselines"
    folder.mkdir(parents=True, exist_ok=True)
    source = shutil.copy2(BASELINES / f"{name}.stan", folder)
    return cmdstanpy().CmdStanModel(stan_file=source, cpp_options={"CXX": str(tools.compiler())})


def _plain(program: Any, data: pd.DataFrame, settings: Row) -> tuple[float, pd.DataFrame]:
    """Seconds of sampling, and a summary of the effects and SDs."""
    w = WEIGHTS.to_numpy()
    sizes = {"n_people": len(data), "n_items": w.shape[0], "n_components": w.shape[1]}
    values = sizes | {"correct": data.to_numpy(), "W": w, "V": w * (w.cumsum(axis=0) - w)}
    start = time.perf_counter()
    fit = program.sample(values, **settings, parallel_chains=usable_cores(), show_progress=False)
    seconds = time.perf_counter() - start
    wanted = [name.startswith(("alpha", "delta", "sigma")) for name in fit.column_names]
    draws = fit.draws()[..., wanted]
    summary = run_r("mixing_diagnostics", draws=draws)
    return seconds, summary.assign(mean=draws.mean(axis=(0, 1)), sd=draws.std(axis=(0, 1)))


def _ours(model: str, data: pd.DataFrame, settings: Row) -> tuple[float, pd.DataFrame]:
    start = time.perf_counter()
    fit = pb.fit_learning(data, WEIGHTS, model=model, **settings)
    seconds = time.perf_counter() - start
    return seconds, fit.summary().query("parameter not in ['variance', 'correlation']")


def _rates(*sides: tuple[float, pd.DataFrame]) -> list[float]:
    """Each side's lowest bulk ESS per second, once their posteriors are seen to agree."""
    (_, one), (_, other) = sides
    error = np.sqrt(other["sd"] ** 2 * (1 / one["ess_bulk"] + 1 / other["ess_bulk"]))
    np.testing.assert_array_less(np.abs(one["mean"] - other["mean"]) / error, 5)
    return [_rate(side) for side in sides]


def _rate(run: tuple[float, pd.DataFrame]) -> float:
    return float(run[1]["ess_bulk"].min() / run[0])


ROWS = {
    work.__name__: work for work in (oslm, rwoslm, defaults, own_orders, loo, study_memory, growth)
}
