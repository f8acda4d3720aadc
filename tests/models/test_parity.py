"""Each kind of model against plain mirt, on real data."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from tests.models.real import IN_R, PASSAGES, TRAITS, reading, science, tables, traits
from tests.support.plain_r import assert_same, plain_r

# Both sides stop early, at the same point, where a fit is slow.
ROUGH = {"tolerance": 0.01, "standard_errors": False}
THREE = "F1 = 1-4\nF2 = 5-8\nF3 = 9-12\n"
FIXED_MEAN, FIXED_BOTH = "FIXED = (GROUP, MEAN_1)", "FIXED = (GROUP, MEAN_1), (GROUP, COV_11)"
ALL_FIXED = "FIXED = " + ", ".join(f"(GROUP, MEAN_{f}), (GROUP, COV_{f}{f})" for f in (1, 2, 3))
PROPORTIONAL = "CONSTRAIN = " + ", ".join(f"({j + 1}, a1, a{j // 4 + 2})" for j in range(12))
OWN_VARIANCES = f"G = 1-12\nCOV = a*a, b*b, c*c\n{PROPORTIONAL}"
ONE_VARIANCE = f"{OWN_VARIANCES}, (GROUP, COV_22, COV_33, COV_44)"


class Case(NamedTuple):
    ours: object
    theirs: str
    in_help_pages: int = 0
    """How many of the 49 fits on mirt's pages multipleGroup, bfactor and mirt.model are such."""


def one(**options):
    return lambda: pb.fit_irt(reading().drop(columns="sex"), **options)


def by_sex(**options):
    return lambda: pb.fit_irt(reading(), group="sex", **options)


def rated(**options):
    columns = slice(None if "group" in options else 6)
    return lambda: pb.fit_irt(traits().iloc[:, columns], **{"model": "graded", **options})


def ordinal(model):
    return lambda: pb.fit_irt(science(), model=model)


def three_groups():
    data = reading().assign(sex=lambda d: d["sex"].mask(d.index % 3 == 0, "third"))
    both = "[male, third] = (GROUP, MEAN_1), (GROUP, COV_11)"
    syntax = f"F = 1-12\nFREE{both}\nCONSTRAINB{both}"
    return pb.fit_irt(data, group="sex", invariance="full", syntax=syntax)


def grouped(arguments):
    return f"multipleGroup(x, group = sex, {arguments})"


def with_syntax(syntax):
    theirs = syntax.replace("a*a, b*b, c*c", "S1*S1, S2*S2, S3*S3")
    ours = one(testlets=PASSAGES, syntax=syntax, **ROUGH)
    return Case(ours, f'bfactor(x, passage, "{theirs}", TOL = 0.01)', 1)


CASES = {
    "one factor": Case(one(), "mirt(x, SE = TRUE)", 2),
    "1PL": Case(one(model="1PL"), 'mirt(x, "F = 1-12\nCONSTRAIN = (1-12, a1)", SE = TRUE)'),
    "4PL": Case(one(model="4PL", **ROUGH), 'mirt(x, 1, "4PL", TOL = 0.01)'),
    "known guessing": Case(one(guessing=0.1), "mirt(x, guess = 0.1, SE = TRUE)"),
    "known guessing, by item": Case(
        one(model="3PL", guessing={"R040*": 0.2}, **ROUGH),
        'mirt(x, 1, rep(c("2PL", "3PL"), c(4, 8)), guess = rep(c(0.2, 0), c(4, 8)), TOL = 0.01)',
    ),
    "PCM": Case(ordinal("PCM"), 'mirt(science, 1, "Rasch", SE = TRUE)'),
    "RSM": Case(ordinal("RSM"), 'mirt(science, 1, "rsm", SE = TRUE)'),
    "nominal": Case(ordinal("nominal"), 'mirt(science, 1, "nominal", SE = TRUE)'),
    "reversed": Case(rated(reverse="C*"), "mirt(cbind(y[1:3], 4 - y[4:6]), SE = TRUE)"),
    "configural": Case(by_sex(), grouped("SE = TRUE"), 3),
    "metric": Case(
        by_sex(invariance="metric"), grouped('invariance = c("slopes", "free_var"), SE = TRUE'), 1
    ),
    "scalar": Case(
        by_sex(invariance="full"), grouped("invariance = c(names(x), free), SE = TRUE"), 3
    ),
    "anchors": Case(
        by_sex(invariance="R110*"), grouped("invariance = c(names(x)[5:8], free), SE = TRUE"), 2
    ),
    "anchors, same distributions": Case(
        by_sex(invariance="R110*", syntax=f"F = 1-12\n{FIXED_BOTH}"),
        grouped("invariance = names(x)[5:8], SE = TRUE"),
        1,
    ),
    "scalar, same means": Case(
        by_sex(invariance="full", syntax=f"F = 1-12\n{FIXED_MEAN}"),
        grouped('invariance = c(names(x), "free_var"), SE = TRUE'),
        1,
    ),
    "scalar, same distributions": Case(
        by_sex(invariance="full", syntax=f"F = 1-12\n{FIXED_BOTH}"),
        grouped("invariance = names(x), SE = TRUE"),
        1,
    ),
    "by parameter": Case(
        by_sex(invariance={"R040Q02": "intercept", "R040Q03A:R216Q04": "all"}),
        grouped('"F = 1-12\nCONSTRAINB = (1, d)", invariance = c(names(x)[-1], free), SE = TRUE'),
        1,
    ),
    "some slopes equal between groups": Case(
        by_sex(syntax="F = 1-12\nCONSTRAINB = (R040Q02-R040Q04, a1)"),
        grouped('"F = 1-12\nCONSTRAINB = (1-4, a1)", SE = TRUE'),
        2,
    ),
    "equal within and between groups": Case(
        by_sex(syntax="F = 1-12\nCONSTRAIN = (1-2, a1)\nCONSTRAINB = (3-6, a1), (1-12, d)"),
        grouped('"F = 1-12\nCONSTRAIN = (1-2, a1)\nCONSTRAINB = (3-6, a1), (1-12, d)", SE = TRUE'),
        1,
    ),
    "1PL in groups": Case(
        by_sex(model="1PL"), grouped('"F = 1-12\nCONSTRAIN = (1-12, a1)", SE = TRUE'), 1
    ),
    "two groups alike": Case(
        three_groups,
        """multipleGroup(
          x, "F = 1-12\nFREE[male, third] = (GROUP, MEAN_1), (GROUP, COV_11)
          CONSTRAINB[male, third] = (GROUP, MEAN_1), (GROUP, COV_11)",
          replace(reading$sex, seq(1, nrow(x), 3), "third"),
          invariance = names(x), SE = TRUE
        )""",
        1,
    ),
    "constraints and a prior": Case(
        one(syntax="F = R*\nCONSTRAIN = (1-3, a1), (R110*, d)\nPRIOR = (4-12, a1, norm, 1, 0.5)"),
        """mirt(x, "F = 1-12\nCONSTRAIN = (1-3, a1), (5-8, d)
          PRIOR = (4-12, a1, norm, 1, 0.5)", SE = TRUE)""",
        1,
    ),
    "correlated factors": Case(rated(factors=TRAITS), "mirt(y, two, SE = TRUE)"),
    "correlated factors, scalar": Case(
        rated(factors=TRAITS, group="gender", invariance="full", **ROUGH),
        "multipleGroup(y, two, gender, invariance = c(names(y), free), TOL = 0.01)",
    ),
    "a cross-loading": Case(
        rated(factors={"N": "N1:C1", "C": "C*"}, **ROUGH),
        'mirt(y, "N = 1-4\nC = 4-6\nCOV = N*C", TOL = 0.01)',
        1,
    ),
    "exploratory": Case(rated(factors=2, **ROUGH), "mirt(y, 2, TOL = 0.01)"),
    "quasi-Monte Carlo": Case(
        rated(factors=TRAITS, method="QMCEM", nodes=500, **ROUGH),
        'mirt(y, two, method = "QMCEM", quadpts = 500, TOL = 0.01)',
    ),
    "three factors": Case(
        by_sex(syntax=THREE, nodes=7, **ROUGH), grouped(f'"{THREE}", quadpts = 7, TOL = 0.01'), 1
    ),
    "three factors, metric": Case(
        by_sex(syntax=THREE, invariance="metric", nodes=7, **ROUGH),
        grouped(f'"{THREE}", invariance = c("slopes", "free_var"), quadpts = 7, TOL = 0.01'),
        1,
    ),
    "three factors, all equal": Case(
        by_sex(syntax=THREE + ALL_FIXED, invariance="full", nodes=7, **ROUGH),
        grouped(f'"{THREE}", invariance = names(x), quadpts = 7, TOL = 0.01'),
        1,
    ),
    "testlets": Case(
        one(testlets=PASSAGES, tolerance=0.01), "bfactor(x, passage, TOL = 0.01, SE = TRUE)", 3
    ),
    "testlets, with guessing": Case(
        one(testlets=PASSAGES, guessing=0.1, **ROUGH),
        "bfactor(x, passage, guess = 0.1, TOL = 0.01)",
        1,
    ),
    "items in no testlet": Case(
        one(testlets={"b": "R110*"}, **ROUGH),
        "bfactor(x, ifelse(passage == 2, 1, NA), TOL = 0.01)",
        1,
    ),
    "testlets, scalar": Case(
        by_sex(testlets=PASSAGES, invariance="full", **ROUGH),
        "bfactor(x, passage, group = sex, invariance = c(names(x), free), TOL = 0.01)",
    ),
    "Rasch testlets": Case(
        one(model="Rasch", testlets=PASSAGES, **ROUGH),
        'bfactor(x, passage, itemtype = "Rasch", TOL = 0.01)',
    ),
    "testlets with a variance each": with_syntax(OWN_VARIANCES),
    "testlets with one variance": with_syntax(ONE_VARIANCE),
    "two tiers": Case(
        one(
            factors={"A": "R040Q02:R110Q04", "B": "R110Q05:R216Q04"},
            testlets={"b": "R110*"},
            nodes=11,
            **ROUGH,
        ),
        """bfactor(x, ifelse(passage == 2, 1, NA), "A = 1-6\nB = 7-12\nCOV = A*B",
          quadpts = 11, TOL = 0.01)""",
        1,
    ),
}


@pytest.fixture(scope="module")
def in_r():
    calls = ",\n".join(f'"{name}" = {case.theirs}' for name, case in CASES.items())
    script = f"""
        {IN_R}
        sink(nullfile())
        lapply(list({calls}), function(fit) {{
          rows <- mod2values(fit)
          errors <- if (anyNA(vcov(fit))) NULL else sort(sqrt(diag(vcov(fit))))
          criteria <- c(logLik(fit), extract.mirt(fit, "nest"))
          list(fit = criteria, values = sort(rows$value[rows$est]), errors = errors)
        }})
    """
    return plain_r(script, **tables())


@pytest.mark.parametrize("name", CASES)
def test_a_model_is_plain_mirts(name, in_r):
    with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
        fit, theirs = CASES[name].ours(), in_r[name]
    assert_same(fit.fit_stats()[["log_lik", "n_parameters"]], theirs["fit"])
    free = fit.parameters().query("free")
    assert_same(np.sort(free["estimate"]), theirs["values"])
    assert bool(theirs["errors"]) == ("SE = TRUE" in CASES[name].theirs)
    if theirs["errors"]:
        distinct = pd.concat(
            [free[free["label"].isna()], free.dropna(subset="label").drop_duplicates("label")]
        )
        assert_same(np.sort(distinct["std_error"]), theirs["errors"])


def test_most_of_the_help_pages_fits_are_among_them():
    assert sum(case.in_help_pages for case in CASES.values()) >= 0.6 * 49
