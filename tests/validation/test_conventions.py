"""Known disagreements, on tables that plain R prints under the other convention."""

import numpy as np
import pandas as pd
import pytest

import pyirt_bridge as pb
from pyirt_bridge.irt.checks.rmsea import rmsea
from tests.support.plain_r import plain_r


@pytest.fixture(scope="module")
def fit():
    return pb.fit_irt(pb.load_dataset("lsat7"))


@pytest.fixture(scope="module")
def r():
    found = plain_r("""
        fit <- mirt(expand.table(LSAT7), verbose = FALSE, SE = TRUE)
        part <- function(row, name, ...) sapply(coef(fit, ...)[1:5], function(x) x[row, name])
        lapply(list(
          a = part(1, "a1"), d = part(1, "d"), b = part(1, "b", IRTpars = TRUE),
          low = part(2, "d", CI = .9), high = part(3, "d", CI = .9),
          m2_90 = unlist(M2(fit, CI = .9)[c(1, 4:6)]), m2_95 = unlist(M2(fit, CI = .95)[c(1, 4:6)])
        ), unname)
    """)
    return {name: np.array(values) for name, values in found.items()}


def printed(name, values):
    return pd.DataFrame({"item": [f"Item {j}" for j in range(1, 6)], name: values}).map(
        lambda x: x if isinstance(x, str) else f"{x:.3f}"
    )


def conventions(ours, published):
    found = pb.check_table(ours, published)
    assert not found.agrees
    assert found.unmatched().empty
    for name in found.explanations()["convention"]:
        assert name in repr(found)
    return set(found.explanations()["convention"])


def test_sign(fit, r):
    assert conventions(fit.items(), printed("d", -r["d"])) == {"sign reversed"}


def test_intercept_against_difficulty(fit, r):
    expected = {"intercept against difficulty"}
    assert conventions(fit.items(), printed("intercept", r["b"])) == expected
    assert conventions(fit.items(form="difficulty"), printed("b", r["d"])) == expected


@pytest.mark.parametrize("factor", [1.702, 1 / 1.702])
def test_scaling(fit, r, factor):
    assert conventions(fit.items(), printed("a", r["a"] * factor)) == {"1.702 scaling"}


@pytest.mark.parametrize("cells", [["1.20", "0.50"], ["2.07", "0.06"]])
def test_sd_against_variance(cells):
    ours = pd.DataFrame({"group": ["F", "M"], "variance": [1.44, 0.25]})
    assert conventions(ours, ours.assign(variance=cells)) == {"SD against variance"}


def test_wald_intervals_at_90(fit, r):
    cells = [
        f"{d:.3f} ({x:.3f}, {y:.3f})" for d, x, y in zip(r["d"], r["low"], r["high"], strict=True)
    ]
    assert conventions(fit.items(), printed("d", cells)) == {"90% against 95% interval"}


@pytest.mark.parametrize(("ours", "theirs"), [(0.95, "m2_90"), (0.9, "m2_95")])
def test_rmsea_interval_at_the_other_level(fit, r, ours, theirs):
    published = pd.DataFrame({"RMSEA": ["{:.4f} ({:.4f}, {:.4f})".format(*r[theirs][1:])]})
    assert conventions(fit.m2(level=ours), published) == {"90% against 95% interval"}


def test_a_column_that_is_merely_wrong_is_not_explained(fit, r):
    assert not conventions(fit.items(), printed("d", r["d"] + 0.1))
    assert not conventions(fit.items(), printed("d", r["d"] * [-1, -1, -1, -1, 1]))


def test_our_rmsea_is_mirts(r):
    for level, name in ((0.9, "m2_90"), (0.95, "m2_95")):
        # mirt finds its limits with uniroot(), at that function's coarse default tolerance.
        np.testing.assert_allclose(rmsea(r[name][0], 5, 1000, level), r[name][1:], atol=1e-5)
