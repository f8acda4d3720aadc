"""The exported rstan scripts. The quick tests stop them before they compile."""

import json

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.output.support import HOSTILE, rscript
from tests.support.plain_r import ROOT, assert_same, plain_r

pytestmark = pytest.mark.filterwarnings("ignore::pyirt_bridge.PyirtWarning")

COMPONENTS = HOSTILE[:2]
WEIGHTS = pd.DataFrame(
    [[1, 0], [0, 1], [1, 1], [2, 0], [0, 1], [1, 0], [1, 2], [0, 1], [1, 1], [1, 0]],
    index=list("abcdefghij"),
    columns=COMPONENTS,
)
ORDERS = {"forward": list("abcdefghij"), "back": list("jihgfedcb")}


def two_forms(n=50):
    effects = pd.DataFrame(
        {"alpha": [0.6, 0.2], "delta": [0.15, 0.05], "sigma": [0.25, 0.2]}, COMPONENTS
    )
    parts = [
        pb.simulate_learning(WEIGHTS.loc[order], effects, n_people=n, seed=k).assign(form=form)
        for k, (form, order) in enumerate(ORDERS.items())
    ]
    data = pd.concat(parts, ignore_index=True).astype({"c": float})
    data.loc[3, "c"] = np.nan
    return data.set_axis([f"person-{k}" for k in data.index])


CURVES = {
    "linear": ({}, lambda x: x),
    "log": ({"practice": "log"}, np.log1p),
    "power": ({"practice": "power", "exponent": 0.7}, lambda x: x**0.7),
    "own": ({"practice": np.tanh}, np.tanh),
}


def test_stan_gets_the_design_of_every_form_and_curve(tmp_path):
    data, heads = two_forms(15), []
    for name, (options, _) in CURVES.items():
        fit = pb.fit_learning(
            data,
            WEIGHTS,
            form="form",
            order=ORDERS,
            priors={"effect_sd": 3},
            **options,
            **{"chains": 1, "iter_warmup": 20, "iter_sampling": 30, "seed": 7},
        )
        script = pb.export_r(fit, tmp_path / name)
        script.write_text(script.read_text().split("# Sampling.")[0])
        heads.append(str(script))
    found = plain_r(f"""
        lapply(c({json.dumps(heads)[1:-1]}), function(script) {{
          source(script, local = TRUE, chdir = TRUE)
          c(stan_data(models$OSLM, coordinates$OSLM), models, list(labels = component_labels))
        }})
    """)
    for (_, curve), stan in zip(CURVES.values(), found, strict=True):
        expected = []
        for item in WEIGHTS.index:
            for _, row in data[data[item].notna()].iterrows():
                order = ORDERS[row["form"]]
                so_far = WEIGHTS.loc[order[: order.index(item)]].sum().to_numpy()
                own = WEIGHTS.loc[item].to_numpy()
                expected.append(
                    [data.index.get_loc(row.name) + 1, row[item], -1, *-own, *own * curve(so_far)]
                )
        rows = np.array(stan["design_row"]) - 1
        design = np.array(stan["design"])[rows]
        assert_same(np.column_stack([stan["person"], stan["correct"], design]), expected)
        assert (stan["prior_effect_sd"], stan["fixed_ability_sd"]) == ([3], [0])
        assert (stan["OSLM"]["iter"], stan["OSLM"]["seed"]) == ([50], [7])
        assert stan["labels"] == COMPONENTS
    assert not any("person-" in path.read_text() for path in tmp_path.glob("*/*"))
    assert (tmp_path / "own/model.stan").read_text() == (ROOT / "stan/general.stan").read_text()


def test_what_the_script_does_not_repeat_is_said(learning, tmp_path):
    with pytest.warns(pb.PyirtWarning, match="does not repeat the associations"):
        script = pb.export_r(learning, tmp_path / "measures")
    assert "# NOT REPEATED HERE: the associations" in script.read_text()
    short = {"chains": 1, "iter_warmup": 20, "iter_sampling": 30, "seed": 1}
    data = two_forms(15).drop(columns="form")
    study = pb.learning_study(data, WEIGHTS, models=["LLTM"], unit="person", **short)
    with pytest.warns(pb.PyirtWarning, match="leave out one person"):
        pb.export_r(study, tmp_path / "person")


def assert_within_monte_carlo_error(fit, theirs):
    summary, rows = fit.summary(), pd.DataFrame(theirs["parameters"]).set_index("_row")
    effects = summary[summary["parameter"].isin(["intercept", "alpha", "eta", "delta", "mu"])]
    pairs = [(effects, "intercept|alpha|delta")]
    for name, pattern in (
        ("sigma", "sigma"),
        ("ability_sd", "free"),
        ("residual_sd", "residual_sd"),
        ("correlation", r"Omega\[1,2"),
    ):
        pairs.append((summary[summary["parameter"] == name], pattern))
    for ours, pattern in pairs:
        found = rows[rows.index.str.match(pattern)].astype(float)
        assert len(found) == len(ours)
        error = np.hypot(
            ours["sd"].to_numpy() / np.sqrt(ours["ess_bulk"].to_numpy()), found["se_mean"]
        )
        assert (np.abs(ours["mean"].to_numpy() - found["mean"]) < 4 * error).all(), (ours, found)
        np.testing.assert_allclose(ours["sd"], found["sd"], rtol=0.2)
    if "OSLM" in fit.model:
        ours, found = fit.practice_effects(), pd.DataFrame(theirs["practice"])
        for end in ("conf_low", "conf_high"):
            assert (np.abs(ours[end] - found[end]) < 0.5 * ours["sd"]).all()
    # Each response's Monte Carlo error is shared with the person's others, so loo's own is too low.
    assert_same(fit.loo()["elpd_loo"], theirs["loo"], 2)
    assert_same(fit.waic()["elpd_waic"], theirs["waic"], 2)
    check, replicated = fit.ppc().iloc[0], theirs["ppc"][0]
    assert_same(check["or_observed"], replicated["observed"])
    assert_same(check["or_replicated"], replicated["replicated"], 0.2 * replicated["sd"])


@pytest.mark.slow
def test_rstan_agrees_within_monte_carlo_error(tmp_path):
    options = {"form": "form", "order": ORDERS, "seed": 1, "chains": 2, "iter_sampling": 1000}
    study = pb.learning_study(
        two_forms(),
        WEIGHTS,
        models=["RWLLTM", "OSLM"],
        random=COMPONENTS[1],
        practice="log",
        **options,
    )
    fit = pb.fit_learning(
        two_forms(),
        WEIGHTS,
        as_published=True,
        practice=np.tanh,
        ability_sd=1.5,
        priors={"effect_sd": 0.2},
        **options,
    )
    # One folder for both, so that rstan compiles once.
    for result, fits in ((study, study.fits), (fit, {fit.model: fit})):
        printed = rscript(pb.export_r(result, tmp_path, overwrite=True))
        assert "attached base packages" in printed
        theirs = plain_r(f"""
            lapply(readRDS({json.dumps(str(tmp_path / "results.rds"))}), function(one) list(
              parameters = as.data.frame(one$parameters), ppc = one$ppc,
              practice = one$practice_effects,
              loo = one$loo$estimates["elpd_loo", 1], waic = one$waic$estimates["elpd_waic", 1]
            ))
        """)
        assert list(theirs) == list(fits)
        for name, one in fits.items():
            assert_within_monte_carlo_error(one, theirs[name])
