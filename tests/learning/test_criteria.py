"""WAIC, LOO and the summary against plain R, and the log-likelihoods against NumPy."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import pyirt_bridge as pb
from pyirt_bridge.learning.comparison import compare_learning
from pyirt_bridge.learning.tables import criteria
from tests.learning.support import (
    FORMS,
    SHORT,
    WEIGHTS,
    bernoulli,
    effects_of,
    long_format,
    own_orders,
    quietly,
    rscript,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*Pareto k values", "ignore:Leaving out a")


def dump(table, path):
    table.to_numpy().T.copy().tofile(path)


@pytest.mark.parametrize("unit", ["response", "person"])
def test_blocks_equal_loo_on_the_whole_array(short_fits, tmp_path, monkeypatch, unit):
    monkeypatch.setattr(criteria, "_TASK_VALUES", 400_000 if unit == "response" else 20_000)
    fits = {name: short_fits[name] for name in ("OSLM", "RWLLTM", "RWOSLM")}
    for name, fit in fits.items():
        dump(fit.log_lik(unit=unit), tmp_path / f"{name}.log_lik")
    rscript("whole_array.R", tmp_path, SHORT["iter_sampling"], SHORT["chains"])

    def from_r(name):
        return pd.read_csv(tmp_path / name, index_col=0)

    waic_alone = dataclasses.replace(fits["OSLM"]).waic(unit=unit)
    compared = compare_learning(fits, unit=unit).set_index("model")
    assert waic_alone["waic"].item() == compared.loc["OSLM", "waic"]
    for name, fit in fits.items():
        expected = from_r(f"{name}.pointwise")
        ours = fit.pointwise(unit=unit)[expected.columns].astype(float)
        np.testing.assert_allclose(ours, expected, atol=1e-8, rtol=0)
        own = {**fit.waic(unit=unit).iloc[0], **fit.loo(unit=unit).iloc[0]}
        for row in (own, compared.loc[name]):
            assert row["unit"] == unit
            assert row["n_high_pareto_k"] == expected["high_pareto_k"].sum()
            for criterion, (estimate, error) in from_r(f"{name}.totals").iterrows():
                assert row[criterion] == pytest.approx(estimate, abs=1e-8, rel=0)
                assert row[f"se_{criterion}"] == pytest.approx(error, abs=1e-8, rel=0)
    differences = from_r("compared").loc[list(fits), ["elpd_diff", "se_diff"]]
    np.testing.assert_allclose(compared[differences.columns], differences, atol=1e-8, rtol=0)


def test_summary_equals_posteriors(short_fits, tmp_path):
    fit = short_fits["RWOSLM"]
    dump(fit.draws(), tmp_path / "fit.draws")
    rscript("whole_array.R", tmp_path, SHORT["iter_sampling"], SHORT["chains"])
    columns = ["mean", "sd", "conf_low", "conf_high", "rhat", "ess_bulk", "ess_tail"]
    expected = pd.read_csv(tmp_path / "fit.draws.summary", index_col=0)
    np.testing.assert_allclose(fit.summary()[columns], expected, atol=1e-8, rtol=0)


def test_log_lik_has_one_term_per_observed_response(short_fits, form_data):
    fit = short_fits["RWOSLM"]
    person, item, correct, w, v = long_format(form_data)
    draw = fit.draws().iloc[250]
    own = fit.person_draws().iloc[250].to_numpy().reshape(-1, 3)[person]
    logits = own[:, 0] - draw["intercept"] - w @ draw.filter(like="alpha").to_numpy()
    logits -= fit.item_draws().to_numpy()[250, item]
    logits += (v[:, :2] * own[:, 1:]).sum(axis=1) + v[:, 2] * draw["delta[fuse]"]
    log_lik = fit.log_lik()
    np.testing.assert_allclose(log_lik.iloc[250], bernoulli(correct, logits), atol=1e-10)
    expected = list(zip(form_data.index[person], WEIGHTS.index[item], strict=True))
    assert list(log_lik.columns) == expected
    assert list(fit.pointwise()[["person", "item"]].itertuples(index=False, name=None)) == expected


def integrated_by_brute_force(fit, data, row):
    """Each person's log-likelihood at one draw, on a product grid over the prior."""
    person, item, correct, w, v = long_format(data)
    draw, random = fit.draws().iloc[row], fit.record.settings["random"]
    columns = np.hstack([-w, v] if "OSLM" in fit.model else [-w])
    varying = [WEIGHTS.columns.get_loc(name) + columns.shape[1] - 3 for name in random]
    sds = np.array([draw["ability_sd"], *draw.filter(like="sigma")])
    correlation = np.eye(len(sds))
    if len(random) == 2:
        correlation[1, 2] = correlation[2, 1] = draw.filter(like="correlation").item()
    axis = np.linspace(-6, 6, {0: 201, 1: 61, 2: 31}[len(random)])
    z = np.stack(np.meshgrid(*[axis] * len(sds)), axis=-1).reshape(-1, len(sds))
    own = z @ np.linalg.cholesky(correlation).T * sds
    log_weight = -(z**2).sum(axis=1) / 2
    easiness = columns @ effects_of(fit)[row, 1:] - draw["intercept"]
    easiness -= fit.item_draws().to_numpy()[row, item]
    values = []
    for rows in (person == i for i in range(len(data))):
        logits = easiness[rows] + own[:, :1] + own[:, 1:] @ columns[rows][:, varying].T
        values.append(logsumexp(bernoulli(correct[rows], logits).sum(axis=1) + log_weight))
    return np.array(values) - logsumexp(log_weight)


def test_ability_is_integrated_out_exactly(short_fits, form_data):
    fit = short_fits["OSLM"]
    expected = integrated_by_brute_force(fit, form_data, 7)
    np.testing.assert_allclose(fit.log_lik(unit="person").iloc[7], expected, atol=1e-6)


@pytest.mark.parametrize("name", ["RWLLTM", "RWOSLM"])
def test_random_weights_are_integrated_out_within_the_stated_error(short_fits, form_data, name):
    fit, rows = short_fits[name], range(0, 400, 40)
    expected = [integrated_by_brute_force(fit, form_data[:30], row) for row in rows]
    error = fit.log_lik(unit="person").to_numpy()[rows, :30] - expected
    stated = fit.pointwise(unit="person")["integration_error"][:30].mean()
    assert stated < 1e-3
    assert abs(error.mean()) < 0.01
    assert (error**2).mean() < 3 * stated


def test_people_with_orders_of_their_own_are_integrated_out(programs):
    data = own_orders(30)
    fit = quietly(pb.fit_learning, data, WEIGHTS, seed=1, **SHORT)
    expected = integrated_by_brute_force(fit, data, 7)
    np.testing.assert_allclose(fit.log_lik(unit="person").iloc[7], expected, atol=1e-6)


def by_refitting(data, item, options):
    """An item's elpd from a fit that never saw it, with ability and its residual on grids."""
    fit = quietly(pb.fit_learning, data.assign(**{item: np.nan}), WEIGHTS, seed=2, **options)
    person, column, correct, w, v = long_format(data)
    draws, left_out = fit.draws()[::4], column == WEIGHTS.index.get_loc(item)
    columns = np.hstack([-np.ones((len(w), int("intercept" in draws))), -w, v])
    effects = effects_of(fit)[::4]
    easiness = effects @ columns[:, : effects.shape[1]].T
    if "residual_sd" in draws:
        easiness -= fit.item_draws().to_numpy()[::4, column] * ~left_out
    z, found = np.linspace(-5, 5, 25), []
    shifts = np.linspace(-5, 5, 101) if "residual_sd" in draws else np.zeros(1)
    members = (person[~left_out] == person[left_out, None]).astype(float)
    for own, draw in zip(easiness, draws.to_dict("records"), strict=True):
        logits = own[:, None] + draw.get("ability_sd", 1) * z
        joint = members @ bernoulli(correct[:, None], logits)[~left_out] - z**2 / 2
        posterior = np.exp(joint - logsumexp(joint, axis=1, keepdims=True))
        moved = logits[left_out] + draw.get("residual_sd", 0) * shifts[:, None, None]
        chance = posterior / (1 + np.exp((1 - 2 * correct[left_out, None]) * moved))
        log_lik = np.log(chance.sum(axis=2)).sum(axis=1)
        found.append(logsumexp(log_lik - shifts**2 / 2) - logsumexp(-(shifts**2) / 2))
    return logsumexp(found) - np.log(len(found))


@pytest.mark.parametrize("options", [{}, {"model": "LLTM"}, FORMS, {"as_published": True}])
def test_leaving_out_an_item_agrees_with_refitting_without_it(programs, form_data, options):
    spread = 0 if "as_published" in options else 0.6
    effects = {"alpha": [0.5, -0.4, 0.3], "delta": [0.1, -0.08, 0.05]}
    data = pb.simulate_learning(WEIGHTS, effects, n_people=200, residual_sd=spread, seed=1)
    data = form_data if "form" in options else data
    table = quietly(pb.fit_learning, data, WEIGHTS, seed=1, **options).pointwise(unit="item")
    assert list(table["item"]) == list(WEIGHTS.index)
    assert (table["p_loo"] > 0).all()
    for item in ("q3", "q12"):
        ours = table.set_index("item").loc[item, "elpd_loo"]
        assert ours == pytest.approx(by_refitting(data, item, options), abs=0.3)


@pytest.mark.parametrize("n_wrong", [0, 4, 12])
def test_so_does_leaving_out_an_item_that_nearly_everyone_passed(programs, n_wrong):
    """The whole test is easy: a refit's draws cannot reach an item that lies ten SDs out."""
    effects, spread = {"eta": [0.5, -0.4, 0.3]}, {"intercept": -3, "residual_sd": 1}
    data = pb.simulate_learning(WEIGHTS, effects, n_people=200, seed=1, **spread)
    data["q5"] = (np.arange(200) >= n_wrong).astype(int)
    fit = quietly(pb.fit_learning, data, WEIGHTS, model="LLTM", seed=1)
    ours = fit.pointwise(unit="item").set_index("item").loc["q5", "elpd_loo"]
    assert ours == pytest.approx(by_refitting(data, "q5", {"model": "LLTM"}), abs=0.5)


def test_high_pareto_k_is_counted_and_traceable(programs, form_data):
    """A person with one answer and a wide prior is known through that answer alone."""
    data = form_data.copy()
    data.loc["p3", list(WEIGHTS.index)] = np.where(WEIGHTS.index == "q5", 1, np.nan)
    fit = quietly(
        pb.fit_learning, data, WEIGHTS, ability_sd=6, as_published=True, seed=1, chains=2, **FORMS
    )
    with pytest.warns(pb.PyirtWarning, match="Pareto k"):
        count = fit.loo()["n_high_pareto_k"].item()
    high = fit.pointwise().query("high_pareto_k")
    assert len(high) == count
    assert ("p3", "q5") in zip(high["person"], high["item"], strict=True)


def test_fits_of_different_responses_are_not_compared(short_fits, form_data):
    other = quietly(pb.fit_learning, form_data[::-1], WEIGHTS, **SHORT, **FORMS)
    with pytest.raises(pb.DataError, match="'a' and 'b' were fitted to different responses"):
        compare_learning({"a": short_fits["OSLM"], "b": other})
