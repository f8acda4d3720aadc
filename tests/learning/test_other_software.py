"""Agreement with published estimates, with lme4 and with rstan. `pytest -s` prints the figures."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.engines import tools
from pyirt_bridge.learning.sampling import fixed_weights, general, random_weights
from pyirt_bridge.learning.sampling.ability_grid import Grid
from pyirt_bridge.learning.sampling.approximation import approximate, starting_point
from pyirt_bridge.learning.sampling.person_sets import person_sets
from pyirt_bridge.validation.published.classics import VERBAL_AGGRESSION as EIRM
from tests.learning.support import (
    FORMS,
    assert_same_posterior,
    long_format,
    own_orders,
    rscript,
    sample_program,
    specification_of,
)

pytestmark = pytest.mark.slow
PLAIN = {"as_published": True, "ability_sd": "free"}


def test_lltm_on_verbal_aggression(tmp_path):
    rscript("verbal_aggression.R", tmp_path)
    data, weights = pb.load_dataset("aggression"), pb.load_dataset("aggression_weights")
    for ours, name in ((data, "responses"), (weights, "weights")):
        from_r = pd.read_csv(tmp_path / f"{name}.csv", index_col=0)
        np.testing.assert_array_equal(ours, from_r.loc[ours.index, ours.columns])
    fit = pb.fit_learning(data, weights, model="LLTM", **PLAIN, seed=1)
    ours = fit.summary().set_index("component").loc[list(EIRM)]
    easiness, error = np.array(list(EIRM.values())).T
    gap = np.abs(-ours["mean"] - easiness) / error
    print(f"verbal aggression: largest gap {gap.max():.3f} standard errors")
    assert gap.max() < 0.25
    np.testing.assert_allclose(ours["sd"], error, rtol=0.1)


def test_oslm_on_fraction_subtraction(tmp_path):
    data, weights = pb.load_dataset("fraction"), pb.load_dataset("fraction_weights")
    person, _, correct, w, v = long_format(data, weights)
    long = pd.DataFrame({"person": person, "correct": correct}).join(
        pd.DataFrame(np.hstack([-w, v]))
    )
    long.to_csv(tmp_path / "long.csv", index=False)
    printed = np.array(rscript("glmer.R", tmp_path / "long.csv").split(), float)
    ours = pb.fit_learning(data, weights, **PLAIN, seed=1).summary()
    gap = np.abs(ours["mean"][:10] - printed[:10]) / printed[10:20]
    print(f"fraction: largest gap {gap.max():.3f} standard errors", ours["mean"][10], printed[20])
    assert gap.max() < 0.25
    np.testing.assert_allclose(ours["sd"][:10], printed[10:20], rtol=0.1)
    assert ours["mean"][10] == pytest.approx(printed[20], abs=0.25 * ours["sd"][10])


@pytest.mark.parametrize(("name", "model"), [("aggression", "LLTM"), ("fraction20", "OSLM")])
def test_item_residuals_against_glmer(tmp_path, name, model):
    """glmer's maximum takes no account of the effects in tau, as least squares does in an SD."""
    data, weights = pb.load_dataset(name), pb.load_dataset(f"{name}_weights")
    weights = weights.iloc[:, [1, 3, 6]] if model == "OSLM" else weights
    fit = pb.fit_learning(data, weights, model=model, seed=1)
    person, item, correct, w, v = long_format(data, weights)
    columns = np.hstack([-np.ones((len(w), 1)), -w, v] if model == "OSLM" else [-w])
    long = pd.DataFrame({"person": person, "item": item, "correct": correct})
    long.join(pd.DataFrame(columns)).to_csv(tmp_path / "long.csv", index=False)
    size, ours = columns.shape[1], fit.summary()
    printed = np.array(rscript("glmer_items.R", tmp_path / "long.csv").split(), float)
    estimate, error, sds, residuals = np.split(printed, [size, 2 * size, 2 * size + 2])
    gap = np.abs(ours["mean"][:size] - estimate) / error
    wider = (ours["sd"][:size] / error).to_numpy()
    r = np.corrcoef(fit.item_draws().mean(), -residuals)[0, 1]
    print(
        f"{name}: gap {gap.max():.3f}, SDs {wider.min():.2f} to {wider.max():.2f} times, r {r:.4f}"
    )
    print("ability SD and tau", ours["mean"][size:].round(3).tolist(), "against", sds.round(3))
    assert gap.max() < 0.25
    assert (wider > 0.95).all() and (
        wider < 1.2 * np.sqrt(len(weights) / (len(weights) - size))
    ).all()
    assert ((ours["conf_low"][size:] < sds) & (sds < ours["conf_high"][size:])).all()
    assert r > 0.99


def as_r(values):
    def one(value):
        array = np.asarray(value, dtype=float)
        flat = f"as.numeric(c({', '.join(map(str, array.ravel(order='F')))}))"
        return f"array({flat}, c({', '.join(map(str, array.shape))}))" if array.ndim else flat

    return "list(" + ",\n".join(f"{name} = {one(value)}" for name, value in values.items()) + ")"


@pytest.mark.parametrize(
    ("program", "shuffled"),
    [
        ("general", False),
        ("fixed_weights", False),
        ("random_weights", False),
        ("random_weights", True),
    ],
)
def test_rstan_samples_the_same_posterior(form_data, tmp_path, program, shuffled):
    rng, names = np.random.default_rng(1), ["effect", "item_residual", "scale"]
    random = {} if program == "fixed_weights" else {"model": "RWOSLM", "random": ["turn", "add"]}
    responses, layout = (own_orders(140), {}) if shuffled else (form_data, FORMS)
    model = specification_of(responses, **random, **layout).model()
    rough = approximate(model)
    inits = starting_point(model, rough, rng)
    if program == "general":
        data, names[-1] = general.stan_data(model, rough), "sigma"
        inits["sigma"] = [0.1, 0.1]
    elif program == "fixed_weights":
        data = fixed_weights.stan_data(model, rough, Grid.fitting(model, rough))
    else:
        data = random_weights.stan_data(model, rough, person_sets(model, rough, not shuffled))
    (tmp_path / "in").write_text(f"data <- {as_r(data)}\ninits <- {as_r(inits)}\n")
    rscript(
        "rstan_sample.R", tools.source_folder("stan") / f"{program}.stan", tmp_path / "in", *names
    )
    from_rstan = {name: np.fromfile(tmp_path / f"in{name}").reshape(-1, 2, 1000) for name in names}
    from_cmdstan = sample_program(program, data, inits)
    for name in names:
        unsigned = np.abs if name == "scale" else np.asarray
        theirs = from_rstan[name].transpose(1, 2, 0)
        assert_same_posterior(unsigned(from_cmdstan[name]), unsigned(theirs))
