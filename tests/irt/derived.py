"""Textbook formulas for 2PL, 3PL and graded items, which share no code with the package."""

import numpy as np
from scipy.special import expit

THETA = np.linspace(-6, 6, 61)


def weights(mean=0.0, variance=1.0):
    density = np.exp(-((THETA - mean) ** 2) / (2 * variance))
    return density / density.sum()


def chances(values, theta=THETA, guessing=0.0):
    """Categories × θ, from a slope and the intercepts."""
    above = guessing + (1 - guessing) * expit(values[0] * theta + np.array(values[1:])[:, None])
    ones = np.ones((1, len(theta)))
    return np.vstack([ones, above]) - np.vstack([above, 0 * ones])


def likelihoods(answers, items):
    """People × nodes. `answers` count from 0, and `items` holds each item's `chances`."""
    found = np.ones((len(answers), len(THETA)))
    for column, item in zip(np.asarray(answers, dtype=float).T, items, strict=True):
        seen = ~np.isnan(column)
        found[seen] *= item[column[seen].astype(int)]
    return found


def estimates(fit, group="all"):
    """Items × parameters."""
    rows = fit.items().query("group == @group")
    return rows["estimate"].to_numpy().reshape(rows["item"].nunique(), -1)


def posteriors(fit, answers, group="all"):
    prior = weights(*fit.groups().set_index("group").loc[group, ["mean", "variance"]])
    joint = likelihoods(answers, map(chances, estimates(fit, group))) * prior
    return joint / joint.sum(axis=1, keepdims=True)


def jacobian(function, values, step=1e-5):
    shifts = step * np.eye(len(values))
    return np.array([(function(values + s) - function(values - s)) / (2 * step) for s in shifts]).T
