"""Priors, against a direct maximisation of the log posterior."""

import numpy as np
import pytest
from scipy import optimize, stats
from scipy.special import expit, logit

import pyirt_bridge as pb
from tests.irt.derived import chances, estimates, jacobian, likelihoods, weights
from tests.support.plain_r import assert_same
from tests.support.simulated import ITEMS, NAMES, binary

BOTH = {"slope": ("lognormal", 0, 0.5), "guessing": ("beta", 5, 17)}
DATA = pb.simulate_irt(
    ITEMS[:5].assign(guessing=0.1), {"A": 400, "B": 400}, mean={"B": 0.4}, seed=1
)


def log_lik(data, items, prior):
    """`items` has a slope, an intercept and perhaps the logit of guessing."""
    curves = [chances(item[:2], guessing=expit(item[2:]).sum()) for item in items]
    patterns = data.drop(columns="group").value_counts()
    return patterns @ np.log(likelihoods(patterns.index.tolist(), curves) @ prior)


def log_prior(items):
    guessing = stats.beta.logpdf(expit(items[:, 2:]), 5, 17).sum()
    return stats.lognorm.logpdf(items[:, 0], 0.5).sum() + guessing


def mode_and_errors(log_posterior, start):
    mode = optimize.minimize(lambda v: -log_posterior(v), start, method="BFGS").x
    curvature = jacobian(lambda v: jacobian(log_posterior, v, 1e-3), mode, 1e-3)
    return mode, np.sqrt(np.diag(np.linalg.inv(-curvature)))


def on_mirts_scale(rows):
    """Guessing as a logit."""
    g = rows["estimate"].where(rows["parameter"] == "guessing")
    return logit(g).fillna(rows["estimate"]), rows["std_error"] / (g * (1 - g)).fillna(1)


@pytest.mark.parametrize(
    ("model", "priors", "data"),
    [
        ("3PL", BOTH, DATA),
        # A slope near zero, where mirt's curvature is furthest out.
        ("2PL", {"slope": BOTH["slope"]}, DATA[:200].assign(q5=np.arange(200) % 2)),
    ],
)
def test_estimates_are_the_mode_and_errors_its_curvature(model, priors, data):
    fit = pb.fit_irt(data.drop(columns="group"), model=model, priors=priors, tolerance=1e-6)
    values, errors = on_mirts_scale(fit.items())

    def log_posterior(v):
        return log_lik(data, v.reshape(5, -1), weights()) + log_prior(v.reshape(5, -1))

    mode, expected = mode_and_errors(log_posterior, values + 0.02)
    assert_same(values, mode, 2e-3)
    np.testing.assert_allclose(errors, expected, rtol=3e-3)
    slopes = fit.items(form="difficulty").query("parameter == 'discrimination'")
    np.testing.assert_allclose(slopes["std_error"], expected.reshape(5, -1)[:, 0], rtol=3e-3)


@pytest.mark.slow
def test_an_equal_item_has_one_prior_and_a_free_one_a_prior_in_each_group():
    options = {"model": "3PL", "group": "group", "priors": BOTH, "tolerance": 1e-5}
    fit = pb.fit_irt(DATA, invariance=NAMES[1:5], **options)
    values, errors = (column[:18] for column in on_mirts_scale(fit.items()))

    def log_posterior(v):
        items = v[:18].reshape(6, 3)
        focal = log_lik(DATA[400:], items[[5, 1, 2, 3, 4]], weights(*v[18:]))
        return log_lik(DATA[:400], items[:5], weights()) + focal + log_prior(items)

    group = fit.groups().iloc[1]
    start = np.append(values, group[["mean", "variance"]].tolist())
    mode, expected = mode_and_errors(log_posterior, start + 0.02)
    assert_same(start, mode, 5e-3)
    ours = [*errors, group["mean_std_error"], group["variance_std_error"]]
    np.testing.assert_allclose(ours, expected, rtol=0.01)

    full = pb.fit_irt(DATA, invariance="full", standard_errors=False, **options)
    statistic = pb.compare({"full": full, "free": fit})["statistic"][1]
    for start in (fit, full):
        assert pb.dif(start, items="q1")["statistic"].item() == pytest.approx(statistic, abs=0.02)


@pytest.mark.parametrize("centre", [0, 0.01])
def test_a_normal_slope_prior_at_zero_does_not_hold_the_slopes_there(centre):
    data = binary("A")
    fit = pb.fit_irt(data[NAMES], priors={"slope": ("normal", centre, 2)}, standard_errors=False)

    def loss(v):
        prior = stats.norm.logpdf(v[::2], centre, 2).sum()
        return -log_lik(data, v.reshape(8, 2), weights()) - prior

    mode = optimize.minimize(loss, ITEMS[["slope", "intercept"]].to_numpy().ravel()).x
    assert_same(estimates(fit), mode, 5e-3)


def test_a_lognormal_prior_is_refused_for_reversed_items():
    data = binary("A")[NAMES].assign(q3=lambda d: 1 - d["q3"])
    with pytest.raises(pb.DataError, match="'q3' point the other way"):
        pb.fit_irt(data, priors={"slope": BOTH["slope"]})


def test_a_beta_prior_holds_beside_fixed_items():
    known = ITEMS[:2].assign(guessing=0.1).melt("item", var_name="parameter", value_name="estimate")
    data = DATA[:150].drop(columns="group")
    fit = pb.fit_irt(data, model="3PL", fixed=known, priors={"guessing": ("beta", 200, 800)})
    assert_same(estimates(fit)[:, 2], [0.1, 0.1, 0.2, 0.2, 0.2], 0.01)
