"""The general program's log density against NumPy, and the accelerators' against that program's."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp

from pyirt_bridge.engines.stan_cache import cmdstanpy
from pyirt_bridge.learning.sampling import fixed_weights, general, random_weights
from pyirt_bridge.learning.sampling.ability_grid import Grid
from pyirt_bridge.learning.sampling.approximation import approximate, starting_point
from pyirt_bridge.learning.sampling.chains import program
from pyirt_bridge.learning.sampling.person_sets import person_sets
from tests.learning.support import (
    FORMS,
    WEIGHTS,
    bernoulli,
    long_format,
    own_orders,
    specification_of,
    two_forms,
)

PRIORS = {"effect_sd": 10, "mean_sd": 1, "sd_scale": 5, "lkj": 2, "residual_scale": 1}
CHANGED = {"effect_sd": 0.7, "mean_sd": 0.2, "sd_scale": 0.4, "lkj": 3.5, "residual_scale": 0.3}
PAPER = {"as_published": True}


def stan_density(program, data, point):
    model = cmdstanpy().CmdStanModel(exe_file=program)
    return model.log_prob(point, data, jacobian=False, sig_figs=17)["lp__"].iloc[0]


def correlation_root(size, rng):
    return np.linalg.cholesky(
        stats.random_correlation.rvs((shares := rng.uniform(1, 2, size)) / shares.sum() * size, rng)
        if size > 1
        else np.eye(size)
    )


class Point:
    """Random values of a model's parameters, and its density there, written out in NumPy."""

    def __init__(self, data, name, random, options, model, rough, rng):
        self.priors, paper = PRIORS | options.get("priors", {}), options.get("as_published", False)
        self.raw = starting_point(model, rough, rng)
        self.raw["L"] = correlation_root(len(random), rng)
        scale = (
            self.raw["scale_raw"]
            * rough.sd_error[[*range(1, len(random) + 1), 0]][: len(self.raw["scale_raw"])]
        )
        self.sigma, self.free_sd = scale[: len(random)], scale[len(random) :]
        self.sd = self.free_sd[0] if len(self.free_sd) else options.get("ability_sd", 1)
        self.tau = self.raw["tau_raw"] * rough.residual_sd_error
        self.root = np.zeros((len(random) + 1,) * 2)
        self.root[0, 0], self.root[1:, 1:] = self.sd, self.sigma[:, None] * self.raw["L"]

        normal, tau = rough.normal, self.tau.sum()
        spread = tau / np.sqrt(1 + tau**2 * normal.information)
        rotated = spread**2 * normal.score + spread * self.raw["item_raw"]
        self.effects = (
            normal.centre + normal.root @ self.raw["effect_raw"] + normal.follow @ rotated
        )
        self.residuals = normal.rotation @ rotated
        self.item_jacobian = np.linalg.slogdet(normal.rotation * spread)[1]

        self.person, item, self.correct, w, v = long_format(data)
        ones = np.ones((len(w), int(options.get("intercept", not paper))))
        columns = np.hstack([-ones, -w, v[:, : 3 * ("OSLM" in name)]])
        self.varying = np.array(random, dtype=int) + columns.shape[1] - 3
        self.own_columns = np.column_stack([np.ones(len(w)), columns[:, self.varying]])
        self.main, slopes = np.split(self.effects, [columns.shape[1]])
        self.slopes = slopes.reshape(-1, len(self.root))
        self.predicted = model.measures @ self.slopes
        self.easiness = columns @ self.main
        assert len(self.residuals) == 14 * options.get("item_residuals", not paper)
        if len(self.residuals):
            self.easiness -= self.residuals[item]

    def of_people(self, own):
        """`own` is people x (theta, each random weight minus its mean)."""
        logits = self.easiness + (own[self.person] * self.own_columns).sum(axis=1)
        prior = stats.multivariate_normal(cov=self.root @ self.root.T).logpdf(own - self.predicted)
        return np.bincount(self.person, bernoulli(self.correct, logits)) + prior

    def of_the_rest(self):
        priors = self.priors
        prior_sd = np.full(len(self.main), float(priors["effect_sd"]))
        prior_sd[self.varying] = priors["mean_sd"]
        # LKJ's det(Omega)^(lkj - 1), times the Jacobian from Omega to its Cholesky factor.
        log_diagonal = np.log(np.diag(self.raw["L"]))
        powers = 2 * (priors["lkj"] - 1) + np.arange(len(self.sigma))[::-1]
        return (
            stats.norm.logpdf(self.main, 0, prior_sd).sum()
            + stats.norm.logpdf(
                self.slopes, 0, [priors["effect_sd"], *prior_sd[self.varying]]
            ).sum()
            + stats.cauchy.logpdf([*self.free_sd, *self.sigma], 0, priors["sd_scale"]).sum()
            + stats.halfnorm.logpdf(self.tau, 0, priors["residual_scale"]).sum()
            + stats.norm.logpdf(self.residuals, 0, self.tau).sum()
            + self.item_jacobian
            + log_diagonal @ powers
        )

    def of_general(self, programs, data, own):
        """That program's density, of `own` rather than of its standardised z."""
        z = np.linalg.solve(self.root, (own - self.predicted).T)[1:]
        sds = {"sigma": self.sigma, "free_ability_sd": self.free_sd, "residual_sd": self.tau}
        found = stan_density(
            programs["general"], data, self.raw | sds | {"theta": own[:, 0], "z": z}
        )
        return found - len(own) * np.log(np.diag(self.root)[1:]).sum()


def setting(name, random, options, n_measures=0, shuffled=False, n_people=60):
    """A model, its rough posterior, and four points."""
    data, rng = (own_orders if shuffled else two_forms)(n_people), np.random.default_rng(1)
    chosen = {"model": name, "random": list(WEIGHTS.columns[random]) or None}
    specification = specification_of(data, **chosen, **options, **({} if shuffled else FORMS))
    model = specification.model(rng.normal(size=(n_people, n_measures)))
    rough = approximate(model)
    return model, rough, [Point(data, name, random, options, model, rough, rng) for _ in range(4)]


FIXED = [
    ("LLTM", [], PAPER),
    ("LLTM", [], {"intercept": False}),
    ("OSLM", [], PAPER | {"ability_sd": 2.5, "intercept": True}),
    ("OSLM", [], {"priors": {"effect_sd": 0.7, "sd_scale": 0.4, "residual_scale": 0.3}}),
]
RANDOM = [
    ("RWOSLM", [0, 1, 2], PAPER, 0, False),
    ("RWOSLM", [0, 2], {"priors": CHANGED}, 2, False),
    ("RWLLTM", [1], {"ability_sd": 1.5}, 0, False),
    ("OSLM", [], {"item_residuals": False}, 1, False),
    ("OSLM", [], {}, 0, True),
    ("RWOSLM", [0, 1], {}, 1, True),
    ("RWOSLM", [2], PAPER, 0, True),
]


@pytest.mark.parametrize("case", [*FIXED, *RANDOM])
def test_general(programs, case):
    model, rough, points = setting(*case)
    data, rng, gaps = general.stan_data(model, rough), np.random.default_rng(3), []
    for point in points:
        own = rng.normal(size=(60, len(point.root))) @ point.root.T
        expected = point.of_people(own).sum() + point.of_the_rest()
        gaps.append(point.of_general(programs, data, own) - expected)
    assert np.ptp(gaps) < 1e-7


@pytest.mark.parametrize("case", FIXED)
def test_fixed_weights(programs, case):
    model, rough, points = setting(*case)
    assert program(model) is fixed_weights
    data, gaps = fixed_weights.stan_data(model, rough, Grid.fitting(model, rough)), []
    zero = np.zeros((60, 1))
    for point in points:
        joint = np.array([point.of_people(zero + theta) for theta in np.linspace(-25, 25, 501)])
        integrals = (logsumexp(joint, axis=0) - point.of_people(zero)).sum()
        expected = point.of_general(programs, general.stan_data(model, rough), zero) + integrals
        # This program's tau is the softplus of its parameter.
        linear = point.raw["tau_raw"]
        raw = point.raw | {"tau_raw": np.log(np.expm1(linear))}
        expected += np.log1p(-np.exp(-linear)).sum()
        gaps.append(stan_density(programs["fixed_weights"], data, raw) - expected)
    assert np.ptp(gaps) < 1e-4


@pytest.mark.parametrize("case", RANDOM)
def test_random_weights(programs, case):
    model, rough, points = setting(*case, n_people=300)
    sets, rng, gaps = person_sets(model, rough, model.shares_forms), np.random.default_rng(2), []
    assert program(model) is random_weights
    assert len(sets) > 2
    data, size = random_weights.stan_data(model, rough, sets), model.n_random + 1
    for point in points:
        # The program takes an SD with either sign. Turning one turns its row of the root.
        signs = rng.choice([-1, 1], size)
        signs[0] = signs[0] if len(point.free_sd) else 1
        raw = point.raw | {"residual": rng.normal(size=(size, 300))}
        raw["scale_raw"] = raw["scale_raw"] * np.roll(signs, -1)[: len(raw["scale_raw"])]
        root = signs[:, None] * point.root
        if rng.random() < 0.5:
            raw |= {"tau_raw": -raw["tau_raw"], "item_raw": -raw["item_raw"]}

        # The map from residuals to person parameters is affine, so differences give its Jacobian.
        moved = raw["residual"].T + np.vstack([np.zeros(size), np.eye(size)])[:, None]
        effects = np.tile(np.append(point.effects, point.residuals), (size + 1, 1))
        roots = np.tile(root, (size + 1, 1, 1))
        own, *nudged = random_weights.person_parameters(model, sets, effects, roots, moved)
        jacobian = np.linalg.slogdet(np.stack(nudged - own, axis=1))[1].sum()

        point.root = root * signs
        point.raw["L"] = signs[1:, None] * point.raw["L"] * signs[1:]
        expected = point.of_general(programs, general.stan_data(model, rough), own) + jacobian
        gaps.append(stan_density(programs["random_weights"], data, raw) - expected)
    assert np.ptp(gaps) < 1e-7
