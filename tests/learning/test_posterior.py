"""The tuned programs sample the posterior of the general one, for people as well as effects."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines import processes
from pyirt_bridge.learning.sampling import chains, general
from pyirt_bridge.learning.sampling.approximation import approximate
from tests.learning.support import (
    FORMS,
    WEIGHTS,
    assert_same_posterior,
    bernoulli,
    by_chain,
    long_format,
    own_orders,
    quietly,
    sample_program,
    specification_of,
)

pytestmark = pytest.mark.usefixtures("programs")


@pytest.mark.parametrize(
    "options",
    [
        FORMS | {"model": "LLTM", "as_published": True},
        FORMS,
        FORMS | {"model": "RWLLTM", "random": "add", "as_published": True},
        FORMS | {"model": "RWOSLM", "random": ["turn", "add"]},
        {"model": "RWOSLM", "random": "add"},
    ],
)
def test_agrees_with_the_general_program(form_data, options, monkeypatch):
    data = form_data if "form" in options else own_orders(140)
    options = options | {"chains": 2, "adapt_delta": 0.9}
    tuned = quietly(pb.fit_learning, data, WEIGHTS, seed=3, **options)
    monkeypatch.setattr(chains, "ACCELERATORS", ())
    monkeypatch.setattr(processes, "works_in_process", lambda: True)  # where that change holds
    plain = quietly(pb.fit_learning, data, WEIGHTS, seed=3, **options)

    def values(fit):
        tables = [fit.draws().filter(regex="^(?!variance)"), fit.person_draws().iloc[:, :20]]
        tables += [] if "as_published" in options else [fit.item_draws()]
        return np.dstack([by_chain(table) for table in tables])

    assert not tuned.draws().equals(plain.draws())
    assert_same_posterior(values(tuned), values(plain))


def test_the_general_programs_log_lik(form_data):
    data = form_data[:20]
    model = specification_of(data, model="RWOSLM", random="add", **FORMS).model()
    stan_data = general.stan_data(model, approximate(model)) | {"keep_log_lik": 1}
    draw = {k: v[0, -1] for k, v in sample_program("general", stan_data, None, 1, 20).items()}
    person, item, correct, w, v = long_format(data)
    intercept, alpha, delta = np.split(draw["effect"], [1, 4])
    logits = draw["theta"][person] - intercept - w @ alpha + v @ delta - draw["item_residual"][item]
    logits += v[:, 1] * draw["sigma"] * draw["z"][person]
    np.testing.assert_allclose(draw["log_lik"], bernoulli(correct, logits), atol=1e-4)


def test_a_long_test_neither_underflows_nor_outruns_the_grid():
    """With 1,200 items a likelihood is below the smallest double, and ability's SD near 0.07."""
    rng = np.random.default_rng(4)
    weights = pd.DataFrame(rng.integers(0, 2, (1200, 2)), columns=["a", "b"])
    truth = pd.DataFrame({"theta": np.linspace(-1.5, 1.5, 12)})
    data = pb.simulate_learning(weights, {"eta": [0.3, -0.3]}, n_people=12, persons=truth, seed=4)
    options = {"chains": 1, "iter_warmup": 60, "iter_sampling": 100, "seed": 1}
    persons = quietly(
        pb.fit_learning, data, weights, model="LLTM", as_published=True, **options
    ).persons()
    assert np.abs((persons["mean"] - truth["theta"]) / persons["sd"]).max() < 4
    information = 1200 / (2 + 2 * np.cosh(truth["theta"]))
    assert np.mean(persons["sd"] * np.sqrt(information)) == pytest.approx(1.1, abs=0.15)
