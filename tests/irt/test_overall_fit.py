"""M2, SRMSR and the verdict where plain mirt's do not hold."""

import itertools
from functools import partial

import numpy as np
import pytest
from scipy.linalg import block_diag, null_space

import pyirt_bridge as pb
from calibration import irt, irt_samples
from calibration.rates import samples
from pyirt_bridge.irt.checks.m2 import verdict
from pyirt_bridge.irt.checks.moments import Moments, quadratic_form
from tests.irt.derived import chances, estimates, jacobian, likelihoods, weights
from tests.support.plain_r import assert_same
from tests.support.simulated import LIKERT, MIXED_TYPES, NAMES, binary, likert, mixed


def with_gaps(data, share=0.25):
    return data.mask(np.random.default_rng(2).random(data.shape) < share).dropna(how="all")


def booklets(data):
    half = data.index % 2 == 0
    return data.assign(q1=data["q1"].mask(half), q5=data["q5"].mask(~half))


def enumerated(answers, model_of, values, categories):
    """One group's residuals, their covariance and derivatives, from every possible pattern."""
    patterns = np.array(list(itertools.product(range(categories), repeat=answers.shape[1])), float)

    def probabilities(values):
        items, prior = model_of(values)
        return likelihoods(patterns, map(chances, items)) @ prior

    p = probabilities(values)

    def moments(x):
        shares = [np.where(np.isnan(x), np.nan, x == k) for k in range(1, categories)]
        pairs = [a * b for a, b in itertools.combinations((x - p @ patterns).T, 2)]
        return np.column_stack([*shares, *pairs])

    kept = (~np.isnan(moments(answers))).sum(axis=0) >= 20
    observed, possible = moments(answers)[:, kept], moments(patterns)[:, kept]
    seen = (~np.isnan(observed)).astype(float)
    overlap = seen.T @ seen / np.outer(seen.sum(axis=0), seen.sum(axis=0))
    return (
        np.nanmean(observed, axis=0) - p @ possible,
        np.cov(possible.T, aweights=p, ddof=0) * overlap,
        possible.T @ jacobian(probabilities, values),
    )


def textbook_m2(groups):
    residuals, covariances, derivatives = zip(*groups, strict=True)
    complement = null_space(np.vstack(derivatives).T)
    left = np.concatenate(residuals) @ complement
    middle = complement.T @ block_diag(*covariances) @ complement
    return left @ np.linalg.solve(middle, left), len(left)


@pytest.mark.parametrize(
    ("data", "model", "categories"),
    [
        (with_gaps(binary("A")[NAMES]), "2PL", 2),
        (booklets(binary("A")[NAMES]), "2PL", 2),
        (with_gaps(likert()[LIKERT[:5]].clip(2, 4) - 2), "graded", 3),
    ],
)
def test_m2_takes_each_moment_from_those_who_answered(data, model, categories):
    fit = pb.fit_irt(data, model=model, standard_errors=False)
    values = estimates(fit)
    parts = enumerated(
        data.to_numpy(), lambda v: (v.reshape(values.shape), weights()), values.ravel(), categories
    )
    m2, df = textbook_m2([parts])
    table = fit.m2(statistic="C2")
    assert_same(table[["m2", "df"]], [m2, df], 1e-5)

    pairs = np.triu(data.notna().T.astype(int) @ data.notna(), 1)
    people = pairs[pairs > 0].mean()
    assert_same(table["rmsea"], np.sqrt(max(m2 / df - 1, 0) / (people - 1)), 1e-6)
    patterns = np.array(list(itertools.product(range(categories), repeat=data.shape[1])))
    implied = np.cov(patterns.T, aweights=likelihoods(patterns, map(chances, values)) @ weights())
    gaps = data.corr().to_numpy() - implied / np.sqrt(np.outer(*[np.diag(implied)] * 2))
    assert_same(table["srmsr"], np.sqrt(np.mean(gaps[pairs > 0] ** 2)))


def test_m2_of_linked_groups_allows_for_their_means_and_variances():
    data = binary(n=400, missing=0.2)[100:]
    fit = pb.fit_irt(data, group="group", invariance="full", standard_errors=False)
    values = np.append(estimates(fit, "A"), fit.groups().loc[1, ["mean", "variance"]].tolist())
    models = {
        "A": lambda v: (v[:-2].reshape(8, 2), weights()),
        "B": lambda v: (v[:-2].reshape(8, 2), weights(*v[-2:])),
    }
    parts = [
        enumerated(rows[NAMES].to_numpy(), models[group], values, 2)
        for group, rows in data.groupby("group")
    ]
    assert_same(fit.m2()[["m2", "df"]][:1], textbook_m2(parts), 1e-5)


@pytest.mark.parametrize(("statistic", "ordinal"), [("M2*", "graded"), ("C2", "gpcm")])
def test_on_complete_data_the_same_formulas_give_mirts_numbers(statistic, ordinal):
    types = MIXED_TYPES | {"q3": "2PL", "q5": ordinal}
    fit = pb.fit_irt(mixed(), items=NAMES, model=types, standard_errors=False)
    moments = Moments(fit._solution.grid(0), statistic, fit.fit_stats()["n_parameters"][0])
    ours = [*quadratic_form([moments]), moments.srmsr()]
    assert_same(ours, fit.m2(statistic=statistic)[["m2", "df", "srmsr"]], 1e-4)


def test_gaps_change_only_the_numbers_that_mirt_gets_wrong():
    data = binary(n=200, missing=0.1)
    ours, plain = (
        pb.fit_irt(data, group="group", invariance=NAMES[2:], as_published=published)
        for published in (False, True)
    )
    assert "not plain mirt's" in repr(ours)
    for name in ("items", "groups", "scores", "reliability", "sum_scores", "curves"):
        assert getattr(ours, name)().equals(getattr(plain, name)()), name
    assert (
        ours.item_fit().drop(columns="outfit_z").equals(plain.item_fit().drop(columns="outfit_z"))
    )
    differs = ours.person_fit().ne(plain.person_fit())
    assert differs.columns[differs.any()].tolist() == ["outfit_z"]
    assert differs["outfit_z"].equals(data.isna().any(axis=1).rename("outfit_z"))


def rates(truth, count=10):
    analyse = partial(irt.overall_fit, "2PL")
    table = samples(irt_samples.simulate, analyse, truth, count, checkpoint=None)
    table = table.assign(rejects=table["p_value"] < 0.05, poor=table["verdict"] == "poor")
    return table.groupby("published")[["rejects", "poor"]].mean().T.to_dict("list")


@pytest.mark.parametrize("truth", ["30% missing", "150 a group"])
def test_a_true_model_is_not_called_poor_where_it_was(truth):
    found = rates(truth)
    assert found[False][0] <= 0.2
    assert found[False][1] == 0
    assert found[True][1] > 0.5


def test_two_factors_are_poor_with_gaps():
    assert rates("two factors, 30% missing", 3)[False] == [1, 1]


def one_group(truth):
    data = irt_samples.simulate(np.random.default_rng(1), truth=truth)
    return data.query("group == 'reference'").drop(columns="group")


def skip_logic():
    data = binary("A", n=1000)[NAMES]
    return data.assign(q5=data["q5"].where(data["q4"] == 1))


@pytest.mark.parametrize("data", [one_group("routing"), one_group("a stopping rule"), skip_logic()])
def test_routing_gives_no_verdict_but_its_reason(data):
    fit = pb.fit_irt(data, fast=True, standard_errors=False)
    row = fit.m2().iloc[0]
    assert row[["m2", "p_value", "rmsea", "srmsr", "srmsr_unbiased"]].isna().all()
    assert row["verdict"] == "unknown"
    assert "routing" in row["reason"]
    items = fit.item_fit()
    assert items["rmsd"].max() < 0.04
    assert items["p_value"].isna().all()
    assert items["reason"].str.contains("complete rows").all()


def test_too_few_common_answers_are_named():
    table = pb.fit_irt(with_gaps(binary("A", n=60)[NAMES], 0.5), model="Rasch").m2()
    assert table["m2"].isna().all()
    assert "Too few pairs" in table["reason"].item()


def test_the_unbiased_srmsr_finds_the_populations():
    """Its square averages the population's, where the plain one's is half as large again."""
    rng = np.random.default_rng(1)
    everyone = one_group("a dependent pair").to_numpy()
    fit = partial(pb.fit_irt, fast=True, standard_errors=False)
    truth = fit(everyone).m2()["srmsr"].item()
    tables = [fit(rng.choice(everyone, 400)).m2().iloc[0] for _ in range(20)]
    plain, unbiased = (np.mean([t[c] ** 2 for t in tables]) for c in ("srmsr", "srmsr_unbiased"))
    assert unbiased == pytest.approx(truth**2, rel=0.2)
    assert plain > 1.5 * truth**2
    assert np.mean([t["srmsr_low"] <= truth <= t["srmsr_high"] for t in tables]) >= 0.85


@pytest.mark.parametrize(
    ("low", "high", "expected"),
    [
        ((0, 0), (0.05, 0.027), "excellent"),
        ((0, 0), (0.02, 0.028), "adequate"),
        ((0.08, 0.04), (0.089, 0.05), "adequate"),
        ((0, 0), (0.06, 0.07), "uncertain"),
        ((0.089, 0.05), (0.1, 0.07), "uncertain"),
        ((0.09, 0), (0.1, 0.01), "poor"),
        ((0, 0.051), (0.01, 0.06), "poor"),
        ((np.nan, 0), (np.nan, 0.01), "unknown"),
    ],
)
def test_verdicts(low, high, expected):
    assert verdict(low, high) == expected
