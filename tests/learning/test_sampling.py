"""Seeds, reruns, the verdict on convergence, and the cache of compiled programs."""

import dataclasses
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines import stan_cache, tools
from pyirt_bridge.engines.stan import sample_chain
from pyirt_bridge.learning.sampling import chains as sampling
from pyirt_bridge.learning.sampling import fixed_weights
from pyirt_bridge.learning.sampling.ability_grid import Grid
from pyirt_bridge.learning.sampling.approximation import approximate
from tests.learning.support import FORMS, SHORT, WEIGHTS, quietly, rscript, specification_of

pytestmark = pytest.mark.usefixtures("programs")


@pytest.mark.parametrize("model", ["OSLM", "RWLLTM"])
def test_the_recorded_seed_repeats_a_fit_on_any_workers(form_data, model):
    options = FORMS | {"model": model, "chains": 2, "iter_warmup": 40, "iter_sampling": 20}
    first = quietly(pb.fit_learning, form_data, WEIGHTS, **options)
    with ThreadPoolExecutor(1) as pool, pb.workers(pool):
        again = quietly(pb.fit_learning, form_data, WEIGHTS, seed=first.record.seed, **options)
    other = quietly(pb.fit_learning, form_data, WEIGHTS, **options)
    for table in ("draws", "person_draws", "ppc"):
        pd.testing.assert_frame_equal(
            getattr(first, table)(), getattr(again, table)(), check_exact=True
        )
    assert not first.draws().equals(other.draws())
    assert not first.draws().loc[1].equals(first.draws().loc[2])


def test_an_unconverged_fit_says_so_everywhere(form_data):
    with pytest.warns(pb.PyirtWarning, match="NOT CONVERGED"):
        fit = pb.fit_learning(
            form_data, WEIGHTS, model="RWOSLM", chains=1, iter_warmup=50, iter_sampling=50, **FORMS
        )
    assert fit.record.settings["iter_sampling"] == 50
    assert "NOT CONVERGED" in repr(fit).splitlines()[0]
    for name in ("summary", "diagnostics", "persons", "learners", "curves", "waic", "ppc_pairs"):
        assert set(getattr(fit, name)()["converged"]) == {False}


def test_default_chains_that_fall_short_run_longer(form_data, monkeypatch):
    monkeypatch.setitem(sampling.DEFAULTS, "iter_sampling", 25)
    with pytest.warns(pb.PyirtWarning, match="NOT CONVERGED"):
        monkeypatch.setattr(sampling, "_LIMITS", (1.01, 10_000))
        fit = pb.fit_learning(form_data, WEIGHTS, seed=1, **FORMS)
    assert (fit.record.settings["iter_sampling"], fit.record.settings["thin"]) == (100, 4)
    assert "sampled again with iter_warmup=1000, iter_sampling=100, thin=4" in fit.record.notes[1]
    assert len(fit.draws()) == 100


def test_divergences_bring_one_rerun_with_smaller_steps(form_data, monkeypatch):
    monkeypatch.setitem(sampling.DEFAULTS, "adapt_delta", 0.11)
    fit = pb.fit_learning(form_data, WEIGHTS, seed=1, **FORMS)
    assert fit.record.settings["adapt_delta"] == 0.95
    assert "adapt_delta=0.95" in fit.record.notes[0]
    assert fit.converged
    assert fit.diagnostics()["n_divergent"].item() == 0


def test_diagnostics_count_what_stan_reports(form_data):
    def diagnostics(**options):
        fit = quietly(pb.fit_learning, form_data, WEIGHTS, seed=1, **SHORT, **FORMS, **options)
        return fit, fit.diagnostics().iloc[0]

    assert diagnostics(max_treedepth=1)[1]["n_max_treedepth"] == 400
    fit, row = diagnostics(adapt_delta=0.11)
    statistics = fit.to_arviz().sample_stats
    assert row["n_divergent"] == statistics["diverging"].sum() > 0
    import arviz

    assert row["min_ebfmi"] == pytest.approx(
        float(arviz.bfmi(fit.to_arviz())["energy"].min()), rel=0.01
    )


def test_a_grid_that_is_too_coarse_is_refined(form_data, monkeypatch):
    model = specification_of(form_data, **FORMS).model()
    sampler = (
        sampling.SamplerOptions(seed=1, chains=1, iter_warmup=50, iter_sampling=50).plan().sampler
    )
    steps = []

    def spy(program, data, *rest):
        steps.append(np.diff(data["node"])[0])
        return sample_chain(program, data, *rest)

    monkeypatch.setattr(Grid, "fitting", lambda *_: Grid(step=2.0, half_count=2))
    monkeypatch.setattr(fixed_weights, "sample_chain", spy)
    fixed_weights.run_chain(model, approximate(model), sampler, 1)
    assert steps[0] == 2
    assert steps[-1] <= 0.5


def test_divergences_count_on_the_draws_that_thinning_skips(form_data, monkeypatch):
    model, outputs = specification_of(form_data, **FORMS).model(), {}

    def careless(program, data, inits, sampler, chain):
        for thin in (1, 4):
            rough = dataclasses.replace(sampler, adapt_delta=0.1, thin=thin)
            outputs[thin] = sample_chain(program, data, inits, rough, chain)
        return sample_chain(program, data, inits, sampler, chain)

    monkeypatch.setattr(fixed_weights, "sample_chain", careless)
    sampler = (
        sampling.SamplerOptions(seed=1, chains=1, iter_warmup=100, iter_sampling=200).plan().sampler
    )
    fixed_weights.run_chain(model, approximate(model), sampler, 1)
    every, thinned = outputs[1], outputs[4]
    np.testing.assert_array_equal(thinned["lp__"], every["lp__"][::4])
    assert (
        thinned["divergent__"].sum() == every["divergent__"].sum() > every["divergent__"][::4].sum()
    )


def test_stans_own_message_reaches_the_user():
    sampler = sampling.SamplerOptions(seed=1).plan().sampler
    with pytest.raises(pb.StanError, match="variable name=J"):
        sample_chain("fixed_weights", {}, {}, dataclasses.replace(sampler, chains=1), 1)


def test_the_cache_builds_once_and_again_when_damaged_or_changed(programs, tmp_path, monkeypatch):
    builds = []

    def copy_instead_of_compiling(source, options, target):
        builds.append(target)
        shutil.copy(programs["general"], target)

    monkeypatch.setenv("PYIRT_BRIDGE_CACHE", str(tmp_path / "caché one"))
    monkeypatch.setattr(stan_cache, "_compile", copy_instead_of_compiling)
    with ThreadPoolExecutor(4) as pool:
        [path] = set(pool.map(stan_cache.executable, ["general"] * 4))
    assert Path(path).is_relative_to(tmp_path)
    assert len(builds) == 1
    Path(path).write_bytes(b"cut short")
    assert stan_cache.executable("general") == path
    assert len(builds) == 2
    monkeypatch.setattr(stan_cache, "_COMPILER_FLAGS", "-O1")
    assert stan_cache.executable("general") != path


def test_a_program_that_does_not_compile(tmp_path, monkeypatch):
    (tmp_path / "broken.stan").write_text("model { y ~ normal(0, 1); }")
    monkeypatch.setenv("PYIRT_BRIDGE_CACHE", str(tmp_path))
    monkeypatch.setattr(tools, "source_folder", lambda _: tmp_path)
    with pytest.raises(pb.StanError, match="not in scope"):
        stan_cache.executable("broken")


def test_rstan_parses_every_program():
    files = sorted(tools.source_folder("stan").glob("*.stan"))
    version, *parsed = rscript("rstan_parse.R", *files).split()
    assert version.startswith("2.32.")
    assert parsed == ["TRUE"] * 3
