"""The study on simulated data in the shape of Helland-Riise, Norrøne and Andersson's (2024)."""

import numpy as np
import pytest

import pyirt_bridge as pb
from pyirt_bridge.irt.matrices import COHORTS, matrices_items

# Their Table 6: the range over cohorts of women's test information, at θ from −6 to 3.
LOWEST = [0.56, 1.33, 2.89, 4.00, 4.18, 3.28, 2.32, 1.53, 0.99, 0.59]
HIGHEST = [0.82, 1.66, 3.05, 4.74, 5.32, 4.19, 2.81, 1.86, 1.14, 0.64]


def test_the_items_have_the_published_information():
    slope, intercept = matrices_items()[["slope", "intercept"]].to_numpy().T
    p = 1 / (1 + np.exp(-np.outer(np.arange(-6, 4), slope) - intercept))
    information = (slope**2 * p * (1 - p)).sum(axis=1)
    assert ((information > LOWEST) & (information < HIGHEST)).all()


@pytest.mark.slow
def test_planted_bias_and_group_differences_are_recovered():
    data = pb.simulate_matrices(seed=1)
    study = pb.invariance_study(data, group="sex", reference="F", by="cohort", fast=True)
    flags = study.tables["flags"]
    numbers = flags["item"].str.removeprefix("item").astype(int)
    planted = np.array([n in COHORTS[c][-1] for c, n in zip(flags["cohort"], numbers, strict=True)])
    flagged = flags["status"] == "flagged"
    print(f"planted: {flagged[planted].sum()} of {planted.sum()} flagged")
    print(f"clean: {flagged[~planted].sum()} of {(~planted).sum()} flagged")
    men = study.tables["impact"].query("group == 'M'").groupby("cohort").last()
    truth = np.array([COHORTS[cohort][2:4] for cohort in men.index])
    error = men[["mean", "variance"]].to_numpy() - truth
    z = error / men[["mean_std_error", "variance_std_error"]].to_numpy()
    print(men[["mean", "variance"]].assign(true=list(truth), z=list(z.round(2))))
    assert flagged[planted].mean() > 0.85
    assert flagged[~planted].mean() < 0.05
    assert np.abs(z).max() < 3
