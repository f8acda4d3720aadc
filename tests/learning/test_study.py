"""Every table of a study, on a small simulated sample."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import pyirt_bridge as pb
from pyirt_bridge.core import storage
from pyirt_bridge.engines import processes
from pyirt_bridge.studies.learning import best_with_practice
from tests.learning.support import EFFECTS, ITEMS, SHORT, WEIGHTS, quietly, rscript

N = 250
LABELS = {"turn": "a `b` <c>", "add": 2, "fuse": "fuse"}
MODELS = ["LLTM", "RWLLTM", "OSLM", "RWOSLM", "RWOSLM_const"]


@pytest.fixture(scope="module")
def sample():
    rng = np.random.default_rng(5)
    theta, learning, noise = rng.normal(size=(3, N))
    people = pd.Index([f"id{i}" for i in range(N)])
    persons = pd.DataFrame({"theta": theta, "turn": 0.1 + 0.15 * learning}, index=people)
    data = pb.simulate_learning(
        WEIGHTS, EFFECTS.assign(sigma=0), n_people=N, persons=persons, seed=5
    )
    data = data.astype(float)
    data.loc["id1"] = np.nan
    measures = pd.DataFrame({"g": 100 + 15 * (theta + noise), "keen": learning}, index=people)
    return data, measures.drop("id2").sample(frac=1, random_state=1)


@pytest.fixture(scope="module")
def study(programs, sample):
    data, measures = sample
    weights = WEIGHTS.rename(columns=LABELS)
    options = {"random": [LABELS["turn"]], "measures": measures, "seed": 1}
    return quietly(pb.learning_study, data, weights, **options, **SHORT)


def test_tables_keep_the_users_labels_and_order(study, sample):
    tables = study.tables
    for name in (
        "comparison",
        "parameters",
        "persons",
        "correlations",
        "difficulty",
        "diagnostics",
        "items",
    ):
        assert list(tables[name]["model"].unique()) == MODELS
    full = tables["parameters"].query("model == 'RWOSLM'")
    kinds = ["alpha", "mu", "sigma", "variance", "correlation"]
    assert list(full["parameter"]) == [
        "intercept",
        *np.repeat(kinds, 3),
        "ability_sd",
        "residual_sd",
    ]
    assert list(full["component"][1:13]) == list(LABELS.values()) * 4
    assert list(full["other_component"][13:16]) == [2, "fuse", "fuse"]
    pd.testing.assert_frame_equal(full.reset_index(drop=True), study.fits["RWOSLM"].summary())
    assert list(tables["persons"]["person"].unique()) == list(sample[0].index)
    assert list(tables["order"]["item"]) == ITEMS
    assert "&lt;c&gt;" in study._repr_html_()


def test_people_without_answers_or_measures_are_counted(study):
    persons = study.tables["persons"]
    assert set(persons.loc[persons["mean"].isna(), "person"]) == {"id1"}
    notes = " ".join(study.record.notes)
    assert "1 of 250 rows have no answer" in notes
    assert "1 people lack a measure" in notes
    assert set(study.tables["correlations"][["n", "n_model"]].to_numpy().ravel()) == {N - 2}


def test_comparison_prefers_the_models_that_made_the_data(study):
    elpd = study.tables["comparison"].set_index("model")["elpd_diff"]
    assert elpd.idxmax() in ("RWOSLM", "RWOSLM_const")
    assert elpd["LLTM"] < elpd["OSLM"] < elpd["RWOSLM_const"]


def test_persons_learners_and_curves_follow_from_the_draws(study):
    fit, name = study.fits["RWOSLM_const"], LABELS["turn"]
    draws, persons = fit.draws(), fit.persons().dropna(subset="mean")
    np.testing.assert_allclose(persons["mean"], fit.person_draws().mean())
    np.testing.assert_allclose(persons["conf_high"], fit.person_draws().quantile(0.975))
    alpha, mu, sigma = (draws[f"{kind}[{name}]"] for kind in ("alpha", "mu", "sigma"))

    learners = fit.learners().iloc[0]
    eaps = persons.query("parameter == 'delta'")["mean"]
    assert learners["share_positive_eap"] == pytest.approx((eaps > 0).mean())
    assert learners["share_positive"] == pytest.approx(stats.norm.cdf(mu / sigma).mean())
    assert learners["conf_low"] < stats.norm.cdf(0.1 / 0.15) < learners["conf_high"]
    assert list(study.tables["learners"]["model"]) == ["RWOSLM"] * 3 + ["RWOSLM_const"]

    row = fit.curves().query("component == @name and item == 'q8'").iloc[0]
    assert (row["position"], row["weight"], row["practice"]) == (8, 1, 5)
    assert row["mean"] == pytest.approx((alpha - 5 * mu).mean())
    assert row["conf_low"] == pytest.approx((alpha - 5 * mu).quantile(0.025))
    assert row["person_sd"] == pytest.approx(5 * sigma.mean())
    flat = study.fits["LLTM"]
    np.testing.assert_allclose(flat.curves()["mean"], flat.summary()["mean"][1:4].repeat(14))


def test_practice_effects_hold_together_in_95_percent_of_the_draws(study):
    fit = study.fits["RWOSLM_const"]
    table, draws = fit.practice_effects(), fit.draws().filter(regex="^(mu|delta)").to_numpy()
    inside = (table["conf_low"].to_numpy() <= draws) & (draws <= table["conf_high"].to_numpy())
    assert inside.all(axis=1).mean() == 0.95
    assert list(table["component"]) == list(LABELS.values())
    assert list(table["supported"]) == list(table["conf_low"] * table["conf_high"] > 0)
    limit = (table["conf_high"] - table["mean"]).to_numpy()
    np.testing.assert_allclose(stats.norm.sf(limit, table["detectable"], table["sd"]), 0.8)
    assert list(study.tables["practice_effects"]["model"].unique()) == MODELS[2:]
    with pytest.raises(pb.DataError, match="no practice effects"):
        study.fits["LLTM"].practice_effects()


def test_the_summary_gives_r_squared_tau_and_the_test_of_position(study):
    text, explained = " ".join(repr(study).split()), study.tables["explained"]
    assert f"R² = {explained['r_squared'][0]:.2f}" in text
    assert f"F(1, 9) = {explained['statistic'][1]:.2f}" in text
    assert f"τ = {best_with_practice(study).draws()['residual_sd'].mean():.2f}" in text
    assert "leaving out one item" in text


def test_correlations(study, sample):
    table = study.tables["correlations"].query("model == 'RWOSLM_const'")
    table = table.set_index(["parameter", "measure"])
    eaps = (
        study.fits["RWOSLM_const"]
        .persons()
        .pivot(index="person", columns="parameter", values="mean")
    )
    both = eaps.join(sample[1]).dropna()
    for (parameter, measure), row in table.iterrows():
        expected = stats.linregress(both[parameter], both[measure])
        assert (row["r"], row["p_value"]) == pytest.approx((expected.rvalue, expected.pvalue))
    truth = {("theta", "g"): 0.5**0.5, ("theta", "keen"): 0, ("delta", "g"): 0}
    for key, value in truth.items():
        assert table.loc[key, "estimate"] == pytest.approx(value, abs=3.5 * table.loc[key, "sd"])
    assert table.loc[("delta", "keen"), "conf_low"] > 0.7
    # The paper's method finds the association that is not there.
    assert table.loc[("delta", "g"), "p_value"] < 0.05


def test_explained_difficulty_equals_plain_r(study, sample, tmp_path):
    sample[0].dropna().to_csv(tmp_path / "data.csv", index=False)
    WEIGHTS.to_csv(tmp_path / "weights.csv", index=False)
    printed = rscript("rasch_regression.R", tmp_path / "data.csv", tmp_path / "weights.csv")
    table = pb.explain_difficulty(sample[0], WEIGHTS)
    ours = [*table["r_squared"], table["p_value"][1]]
    fit, w = study.fits["OSLM"], WEIGHTS.to_numpy()
    items = fit.items()
    theirs = np.array(printed.split(), float)
    np.testing.assert_allclose([*ours, *items["observed"]], theirs, atol=1e-8, rtol=0)
    columns = np.column_stack([np.ones(14), w, -w * (w.cumsum(axis=0) - w)])
    np.testing.assert_allclose(items["explained"], columns @ fit.summary()["mean"][:7])
    np.testing.assert_allclose(items["residual"], theirs[3:] - items["explained"], atol=1e-8)
    kept = study.tables["items"].query("model == 'OSLM'").reset_index(drop=True)
    pd.testing.assert_frame_equal(kept, items)
    pd.testing.assert_frame_equal(table, study.tables["explained"])


def test_arviz(study):
    import arviz

    fit = study.fits["RWOSLM"]
    tree = fit.to_arviz(log_lik=True)
    mu = fit.summary().query("parameter == 'mu'")
    np.testing.assert_allclose(arviz.rhat(tree, var_names="mu")["mu"], mu["rhat"], atol=1e-3)
    eap = tree.posterior["person_delta"].sel(person="id7", random_component="fuse").mean()
    expected = fit.persons().query("person == 'id7' and component == 'fuse'")["mean"].item()
    assert eap == pytest.approx(expected)
    assert quietly(arviz.loo, tree).elpd == pytest.approx(
        quietly(fit.loo)["elpd_loo"].item(), abs=1
    )


def test_survives_saving_and_pickling(study, tmp_path):
    storage.write(study, tmp_path / "study")
    for copy in (storage.read(tmp_path / "study"), pickle.loads(pickle.dumps(study))):
        assert repr(copy) == repr(study)
        for name, table in study.tables.items():
            pd.testing.assert_frame_equal(copy.tables[name], table)
        pd.testing.assert_frame_equal(copy.fits["OSLM"].ppc(), study.fits["OSLM"].ppc())


def test_a_study_resumes_without_a_seed_and_keeps_its_columns(study, sample, tmp_path, monkeypatch):
    options = {"models": "OSLM", "unit": "person", "checkpoint": tmp_path, **SHORT}
    first = quietly(pb.learning_study, sample[0], WEIGHTS, **options)
    for name, table in study.tables.items():
        assert list(first.tables[name].columns) == list(table.columns)

    ran, call = [], processes.Pool.call

    def spy(self, job, function, task):
        ran.append(task.function.__name__)
        return call(self, job, function, task)

    monkeypatch.setattr(processes.Pool, "call", spy)
    again = quietly(pb.learning_study, sample[0], WEIGHTS, **options)
    assert ran == ["executable"]
    for name, table in first.tables.items():
        pd.testing.assert_frame_equal(again.tables[name], table)
