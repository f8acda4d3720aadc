"""What is concluded about practice, on a few of the samples of `make calibrate` and others."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logsumexp

import pyirt_bridge as pb
from calibration import art_samples, learning, real_samples
from calibration.rates import samples
from pyirt_bridge.learning.tables.null_model import NullModel
from pyirt_bridge.output.reports.learning import learning_contents
from tests.learning.support import (
    EFFECTS,
    ITEMS,
    SHORT,
    WEIGHTS,
    bernoulli,
    long_format,
    own_orders,
    quietly,
)

pytestmark = pytest.mark.usefixtures("programs")
ART = art_samples.WEIGHTS


def claims(truth, count, analyse=learning.practice_effects):
    table = samples(art_samples.simulate, analyse, truth, count, checkpoint=None)
    assert table["converged"].all()
    return table.groupby("replication")["supported"].any().sum()


def test_what_the_components_miss_is_not_read_as_practice():
    truths = ["R² = .7", "all items 1.5 logits easier", "ability SD 2"]
    assert sum(claims(truth, 2) for truth in truths) <= 1
    assert claims("R² = .7", 2, lambda one: learning.practice_effects(one, as_published=True)) == 2


def test_real_practice_is_found():
    assert claims("Table 2, τ = 0", 2) == 2


def test_unequal_slopes_are_not_read_as_individual_differences():
    assert claims("unequal slopes and guessing, 3,000 people", 10, learning.differences_test) <= 2


def test_a_real_second_dimension_in_made_up_orders_is_not_read_as_individual_differences():
    truth = "fraction subtraction in made-up orders"
    table = samples(real_samples.shuffled, learning.real_differences, truth, 10, checkpoint=None)
    by_sample = table.groupby("replication")
    assert (by_sample["p_value"].min() < 0.01).sum() >= 3  # the score test alone is misled
    assert by_sample["supported"].any().sum() <= 2


def test_real_individual_differences_are_found_in_the_right_component():
    data = pb.simulate_learning(WEIGHTS, EFFECTS.assign(sigma=[0.3, 0, 0]), n_people=2000, seed=1)
    fit = quietly(pb.fit_learning, data, WEIGHTS, seed=1, **SHORT)
    assert list(fit.individual_differences()["supported"]) == [True, False, False]
    few = quietly(pb.fit_learning, data[:40], WEIGHTS, seed=1, **SHORT)
    with pytest.warns(pb.PyirtWarning, match="too few people"):
        assert not few.individual_differences()["supported"].any()


def test_the_scores_of_that_test_are_derivatives_of_the_likelihood():
    data, rng = own_orders(6), np.random.default_rng(1)
    person, item, correct, _, v = long_format(data)
    practice = np.zeros((6, 14, 3))
    practice[person, item] = v
    null = NullModel(data[ITEMS].fillna(-1).to_numpy(), np.arange(6), practice)
    x = np.concatenate([rng.normal(size=14), rng.uniform(0.5, 2, 14), [0.2, -0.1, 0.1, 0.15]])

    def likelihood(x, shift=0):
        easiness = x[item] + null.within[person, item] @ x[28:31] + shift * v[:, 0]
        logits = easiness[:, None] + x[14 + item, None] * null.nodes
        right = x[-1] + (1 - x[-1]) * np.exp(bernoulli(1, logits))
        joint = np.tile(-(null.nodes**2) / 2, (6, 1))
        np.add.at(joint, person, np.log(np.where(correct[:, None], right, 1 - right)))
        return np.exp(logsumexp(joint, axis=1))

    h, at, forms = 1e-4, likelihood(x), list(null.forms(x))
    numeric = [(likelihood(x + h * e) - likelihood(x - h * e)) / (2 * h * at) for e in np.eye(32)]
    np.testing.assert_allclose(
        np.vstack([null.scores(*one) for one in forms]).T, numeric, atol=1e-5
    )
    second = (likelihood(x, h) - 2 * at + likelihood(x, -h)) / (h**2 * at)
    ours = [one.variance_scores(practice[number])[0, 0] for number, one in forms]
    np.testing.assert_allclose(ours, second, rtol=1e-4, atol=1e-4)


def test_a_wide_ability_does_not_shrink_the_effects():
    data, weights = pb.load_dataset("fraction"), pb.load_dataset("fraction_weights")
    summary = quietly(pb.fit_learning, data, weights, chains=2, seed=1).summary()
    assert 2.2 < summary.set_index("parameter").loc["ability_sd", "mean"] < 3.2


def test_a_log_in_random_orders_gives_the_true_effects(tmp_path):
    effects, rng = EFFECTS.assign(delta=[0.2, 0.15, 0], sigma=0), np.random.default_rng(1)
    rows = []
    for person, theta in enumerate(rng.normal(size=400)):
        w = WEIGHTS.iloc[rng.permutation(14)]
        logits = theta - w @ effects["alpha"] + (w * (w.cumsum() - w)) @ effects["delta"]
        rows.append(
            pd.DataFrame({"who": person, "trial": range(14), "x": logits > rng.logistic(size=14)})
        )
    pd.concat(rows).sample(frac=1, random_state=1).to_csv(tmp_path / "log.csv", index_label="item")
    long = ("who", "item", "x")
    log = pb.read_responses(tmp_path / "log.csv", long=long, sequence="trial")
    fit = quietly(pb.fit_learning, log, WEIGHTS, chains=2, seed=1)
    table = fit.practice_effects()
    assert list(table["supported"]) == [True, True, False]
    assert (
        effects["delta"].reset_index(drop=True).between(table["conf_low"], table["conf_high"]).all()
    )
    assert len(fit.curves()) < 40
    with pytest.raises(pb.DataError, match=r"different orders.*sequence="):
        pb.fit_learning(pb.read_responses(tmp_path / "log.csv", long=long), WEIGHTS, order="data")


@pytest.fixture(scope="module")
def unexplained():
    return art_samples.simulate(np.random.default_rng(1), truth="R² = .7")[0]


def report_of(data, **options):
    study = quietly(pb.learning_study, data, ART, models=["LLTM", "OSLM"], seed=1, **options)
    contents = learning_contents(study)
    return " ".join(contents.cautions), " ".join(contents.conclusions)


def test_the_report_of_no_learning_claims_none_and_says_what_it_could_detect(unexplained):
    _, text = report_of(unexplained)
    assert "with practice for" not in text
    assert "the LLTM (no practice effects) predicts best" in text
    for part in ("R² = 0.", "τ = 0.", "test of position", "would have detected", "several orders"):
        assert part in text


def test_a_unit_that_cannot_tell_gives_no_clear_lead(unexplained):
    cautions, text = report_of(unexplained[:60], unit="person")
    assert "cannot tell a model with practice from one without" in cautions
    assert "no evidence about practice" in text


def test_leaving_out_an_item_finds_the_model_with_practice():
    data = art_samples.simulate(np.random.default_rng(1), truth="Table 2, τ = 0")[0]
    _, text = report_of(data)
    assert "the OSLM (the same practice effects for everyone) predicts best" in text
    assert "a clear difference" in text
    assert "falls with practice for PP" in text
