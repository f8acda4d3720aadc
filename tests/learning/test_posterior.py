"""The tuned programs sample the posterior of the plain one, for people as well as effects."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.learning.support import (
    FORMS,
    WEIGHTS,
    assert_same_posterior,
    bernoulli,
    by_chain,
    long_format,
    quietly,
    reference_data,
    sample_program,
)

pytestmark = pytest.mark.usefixtures("programs")


@pytest.mark.parametrize(
    ("name", "random", "ability_sd"),
    [("LLTM", [], 1.0), ("OSLM", [], "free"), ("RWLLTM", [1], 1.0), ("RWOSLM", [0, 1], "free")],
)
def test_agrees_with_the_reference_program(form_data, name, random, ability_sd):
    practice, size = "OSLM" in name, len(random)
    options = {"model": name, "random": list(WEIGHTS.columns[random]) or None, "chains": 2}
    fit = quietly(
        pb.fit_learning, form_data, WEIGHTS, ability_sd=ability_sd, seed=3, **options, **FORMS
    )
    plain = sample_program("reference", reference_data(form_data, practice, random, ability_sd))

    columns = [plain[key] for key in ("alpha", "delta", "sigma") if key in plain]
    columns += [plain["Omega"][..., [1]]] if size == 2 else []
    columns += [plain["free_ability_sd"]] if ability_sd == "free" else []
    assert_same_posterior(by_chain(fit.draws().filter(regex="^(?!variance)")), np.dstack(columns))

    people = [plain["theta"][..., :10, None]]
    if size:
        root = plain["sigma"][..., None] * plain["L"].reshape(2, -1, size, size).mT
        mean = plain["delta" if practice else "alpha"][..., None, random]
        people.append(mean + plain["z"].reshape(2, 1000, -1, size)[:, :, :10] @ root.mT)
    theirs = np.concatenate(people, axis=3).reshape(2, 1000, -1)
    assert_same_posterior(by_chain(fit.person_draws().iloc[:, : 10 * (size + 1)]), theirs)


def test_reference_log_lik(form_data):
    data = form_data[:20]
    stan_data = reference_data(data, True, [1]) | {"keep_log_lik": 1}
    draw = {k: v[0, -1] for k, v in sample_program("reference", stan_data, None, 1, 20).items()}
    person, _, correct, w, v = long_format(data)
    logits = draw["theta"][person] - w @ draw["alpha"] + v @ draw["delta"]
    logits += v[:, 1] * draw["sigma"] * draw["z"][person]
    np.testing.assert_allclose(draw["log_lik"], bernoulli(correct, logits), atol=1e-4)


def test_a_long_test_neither_underflows_nor_outruns_the_grid():
    """With 1,200 items a likelihood is below the smallest double, and ability's SD near 0.07."""
    rng = np.random.default_rng(4)
    weights = pd.DataFrame(rng.integers(0, 2, (1200, 2)), columns=["a", "b"])
    truth = pd.DataFrame({"theta": np.linspace(-1.5, 1.5, 12)})
    data = pb.simulate_learning(weights, {"eta": [0.3, -0.3]}, n_people=12, persons=truth, seed=4)
    options = {"chains": 1, "iter_warmup": 60, "iter_sampling": 100, "seed": 1}
    persons = quietly(pb.fit_learning, data, weights, model="LLTM", **options).persons()
    assert np.abs((persons["mean"] - truth["theta"]) / persons["sd"]).max() < 4
    information = 1200 / (2 + 2 * np.cosh(truth["theta"]))
    assert np.mean(persons["sd"] * np.sqrt(information)) == pytest.approx(1.1, abs=0.15)
