"""The study on simulated data in the shape of Helland-Riise, Norrøne and Andersson's (2024)."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.studies.simulation.matrices_stand_in import COHORTS, matrices_items

# Their Table 6: the range over cohorts of women's test information, at θ from −6 to 3.
LOWEST = [0.56, 1.33, 2.89, 4.00, 4.18, 3.28, 2.32, 1.53, 0.99, 0.59]
HIGHEST = [0.82, 1.66, 3.05, 4.74, 5.32, 4.19, 2.81, 1.86, 1.14, 0.64]


def test_the_items_have_the_published_information():
    slope, intercept = matrices_items()[["slope", "intercept"]].to_numpy().T
    p = 1 / (1 + np.exp(-np.outer(np.arange(-6, 4), slope) - intercept))
    information = (slope**2 * p * (1 - p)).sum(axis=1)
    assert ((information > LOWEST) & (information < HIGHEST)).all()


@pytest.fixture(scope="module")
def data():
    return pb.simulate_matrices(seed=1)


def errors(men):
    """Of men's mean and variance in each cohort, in standard errors."""
    truth = np.array([values[2:4] for values in COHORTS.values()])
    z = (men[["mean", "variance"]] - truth) / men[
        ["mean_std_error", "variance_std_error"]
    ].to_numpy()
    print(men[["mean", "variance"]].join(z.add_suffix("_z")).round(3))
    return z


@pytest.mark.slow
def test_the_study_flags_planted_items_and_spares_clean_ones(data):
    study = pb.invariance_study(data, group="sex", reference="F", by="cohort", fast=True)
    flags = study.tables["flags"]
    numbers = flags["item"].str.removeprefix("item").astype(int)
    planted = np.array([n in COHORTS[c][-1] for c, n in zip(flags["cohort"], numbers, strict=True)])
    flagged = flags["status"] == "flagged"
    print(f"planted: {flagged[planted].sum()} of {planted.sum()} flagged")
    print(f"clean: {flagged[~planted].sum()} of {(~planted).sum()} flagged")
    errors(study.tables["impact"].query("group == 'M'").groupby("cohort").last())
    # Every cohort has bias to find; Bonferroni allows 0.05 false flags in each.
    assert (flagged & planted).groupby(flags["cohort"]).any().all()
    assert flagged[~planted].sum() <= 2


@pytest.mark.slow
def test_means_and_variances_are_recovered_once_all_planted_items_are_free(data):
    """The study's own final models also hold the biased items that it missed."""

    def men(cohort):
        clean = [f"item{number}" for number in range(11, 37) if number not in COHORTS[cohort][-1]]
        rows = data[data["cohort"] == cohort].drop(columns="cohort")
        return pb.fit_irt(rows, group="sex", invariance=clean, fast=True).groups().iloc[1:]

    with ThreadPoolExecutor(2) as threads:
        found = pd.concat(threads.map(men, COHORTS)).set_axis(list(COHORTS))
    assert errors(found).abs().max(axis=None) < 3
