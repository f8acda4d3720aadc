"""Each Stan program's log density against the paper's model, written out in NumPy."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from pyirt_bridge.engines.stan_cache import cmdstanpy
from pyirt_bridge.learning import fixed_weights, random_weights
from pyirt_bridge.learning.ability_grid import Grid
from pyirt_bridge.learning.approximation import approximate, person_sets, starting_point
from tests.learning.support import (
    FORMS,
    WEIGHTS,
    bernoulli,
    long_format,
    reference_data,
    specification_of,
    two_forms,
)

PAPER = {"effect_sd": 10, "mean_sd": 1, "sd_scale": 5, "lkj": 2}
CHANGED = {"effect_sd": 0.7, "mean_sd": 0.2, "sd_scale": 0.4, "lkj": 3.5}


def stan_density(program, data, point):
    model = cmdstanpy().CmdStanModel(exe_file=program)
    return model.log_prob(point, data, jacobian=False, sig_figs=17)["lp__"].iloc[0]


def correlation_root(size, rng):
    return np.linalg.cholesky(
        stats.random_correlation.rvs((shares := rng.uniform(1, 2, size)) / shares.sum() * size, rng)
        if size > 1
        else np.eye(size)
    )


def paper_density(data, practice, random, effects, ability_sd, sigma, root, own, priors, mean=0):
    """Of the responses and `own`: people x (theta, each random weight minus its mean)."""
    person, _, correct, w, v = long_format(data)
    weights = np.tile(effects, (len(data), 1))
    varying = np.array(random, dtype=int) + 3 * practice
    weights[:, varying] += own[:, 1:]
    logits = own[person, 0] - (w * weights[person, :3]).sum(axis=1)
    if practice:
        logits += (v * weights[person, 3:]).sum(axis=1)
    prior_sd = np.full(len(effects), float(priors["effect_sd"]))
    prior_sd[varying] = priors["mean_sd"]
    covariance = np.zeros((len(random) + 1,) * 2)
    covariance[0, 0], covariance[1:, 1:] = ability_sd**2, np.outer(sigma, sigma) * (root @ root.T)
    # LKJ's det(Omega)^(lkj - 1), times the Jacobian from Omega to its Cholesky factor.
    log_diagonal = np.log(np.diag(root))
    lkj = 2 * (priors["lkj"] - 1) * log_diagonal.sum() + log_diagonal @ np.arange(len(root))[::-1]
    return (
        bernoulli(correct, logits).sum()
        + stats.multivariate_normal(cov=covariance).logpdf(own - mean).sum()
        + stats.norm.logpdf(effects, 0, prior_sd).sum()
        + stats.cauchy.logpdf([ability_sd, *sigma], 0, priors["sd_scale"]).sum()
        + lkj
    )


@pytest.mark.parametrize(
    ("name", "ability_sd", "priors"),
    [("LLTM", 1.0, {}), ("OSLM", 2.5, {}), ("OSLM", "free", {"effect_sd": 0.7, "sd_scale": 0.4})],
)
def test_fixed_weights(programs, name, ability_sd, priors):
    data, rng = two_forms(60), np.random.default_rng(1)
    options = {"model": name, "ability_sd": ability_sd, "priors": priors}
    model = specification_of(data, **options, **FORMS).model()
    rough, priors = approximate(model), PAPER | priors
    stan_data = fixed_weights.stan_data(model, rough, Grid.fitting(model, rough))
    person, _, correct, w, v = long_format(data)
    theta, gaps = np.linspace(-25, 25, 2001), []
    for _ in range(4):
        point = starting_point(model, rough, rng)
        effects = rough.effect_centre + rough.effect_root @ point["effect_raw"]
        sd = point["scale_raw"][0] * rough.sd_error[0] if ability_sd == "free" else ability_sd
        easiness = -w @ effects[:3] + (v @ effects[3:] if name == "OSLM" else 0)
        joint = np.tile(stats.norm.logpdf(theta, 0, sd), (len(data), 1))
        np.add.at(joint, person, bernoulli(correct[:, None], easiness[:, None] + theta))
        expected = (
            logsumexp(joint, axis=1).sum()
            + stats.norm.logpdf(effects, 0, priors["effect_sd"]).sum()
            + stats.cauchy.logpdf(sd, 0, priors["sd_scale"])
        )
        gaps.append(stan_density(programs["fixed_weights"], stan_data, point) - expected)
    assert np.ptp(gaps) < 1e-4


@pytest.mark.parametrize(
    ("name", "random", "ability_sd", "n_measures", "priors"),
    [
        ("RWOSLM", [0, 1, 2], 1.0, 0, {}),
        ("RWOSLM", [0, 2], "free", 2, CHANGED),
        ("RWLLTM", [1], 1.5, 0, {}),
        ("OSLM", [], "free", 1, {}),
    ],
)
def test_random_weights(programs, name, random, ability_sd, n_measures, priors):
    data, rng, size = two_forms(300), np.random.default_rng(2), len(random) + 1
    measures = rng.normal(size=(len(data), n_measures))
    options = {"model": name, "ability_sd": ability_sd, "priors": priors}
    named = list(WEIGHTS.columns[random]) or None
    model = specification_of(data, random=named, **options, **FORMS).model(measures)
    rough, priors = approximate(model), PAPER | priors
    sets = person_sets(model, rough)
    assert len(sets) > len(model.design)
    stan_data, gaps = random_weights.stan_data(model, rough, sets), []
    for _ in range(4):
        point = starting_point(model, rough, rng)
        point["scale_raw"] *= rng.choice([-1, 1], len(point["scale_raw"]))
        point |= {"L": correlation_root(size - 1, rng), "residual": rng.normal(size=(size, 300))}
        effects = rough.effect_centre + rough.effect_root @ point["effect_raw"]
        scale = point["scale_raw"] * stan_data["scale_unit"]
        sigma, sd = scale[: size - 1], scale[-1] if ability_sd == "free" else ability_sd
        root = np.zeros((size, size))
        root[0, 0], root[1:, 1:] = sd, sigma[:, None] * point["L"]

        # The map from residuals to person parameters is affine, so differences give its Jacobian.
        moved = point["residual"].T + np.vstack([np.zeros(size), np.eye(size)])[:, None]
        repeated = np.tile(effects, (size + 1, 1)), np.tile(root, (size + 1, 1, 1))
        own, *nudged = random_weights.person_parameters(model, sets, *repeated, moved)
        jacobian = np.linalg.slogdet(np.stack(nudged - own, axis=1))[1].sum()

        main, slopes = effects[: model.n_effects], effects[model.n_effects :].reshape(-1, size)
        slope_sd = [priors["effect_sd"], *[priors["mean_sd"]] * len(random)]
        arguments = (main, sd, sigma, point["L"], own, priors, measures @ slopes)
        expected = paper_density(data, "OSLM" in name, random, *arguments)
        expected += jacobian + stats.norm.logpdf(slopes, 0, slope_sd).sum()
        gaps.append(stan_density(programs["random_weights"], stan_data, point) - expected)
    assert np.ptp(gaps) < 1e-7


@pytest.mark.parametrize(
    ("practice", "random", "ability_sd"),
    [(False, [], 1.0), (False, [0, 1, 2], 1.0), (True, [], "free"), (True, [0, 2], "free")],
)
def test_reference(programs, practice, random, ability_sd):
    data, rng, gaps = two_forms(40), np.random.default_rng(3), []
    for _ in range(4):
        effects, sigma = rng.normal(0, 0.2, 3 + 3 * practice), rng.uniform(0.1, 0.3, len(random))
        free = rng.uniform(0.5, 2, int(ability_sd == "free"))
        root, z = correlation_root(len(random), rng), rng.normal(size=(len(random), 40))
        theta = rng.normal(size=40)
        point = {"alpha": effects[:3], "delta": effects[3:], "free_ability_sd": free}
        point |= {"sigma": sigma, "L": root, "theta": theta, "z": z}
        own = np.column_stack([theta, (sigma[:, None] * root @ z).T])
        sd = free[0] if len(free) else ability_sd
        expected = paper_density(data, practice, random, effects, sd, sigma, root, own, PAPER)
        expected += 40 * np.log(sigma * np.diag(root)).sum()  # from z to the weights
        stan_data = reference_data(data, practice, random, ability_sd)
        gaps.append(stan_density(programs["reference"], stan_data, point) - expected)
    assert np.ptp(gaps) < 1e-7
