"""Each kind of fit against the same call in plain R, on real data."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import pyirt_bridge as pb
from benchmarks.measuring import Row, median_seconds, plain_r, row, timed

type Case = tuple[pd.DataFrame, dict[str, Any], str]

_QUICK = 2  # seconds, below which a fit is timed five times


def _cases() -> dict[str, Case]:
    bfi = pb.load_dataset("bfi").rename(columns={"gender": "group"})
    scale, two = bfi.filter(regex=r"N\d"), bfi.filter(regex="[NC][1-4]")[:1000]
    fims = pb.load_dataset("fims").filter(like="M1")
    reading = pb.load_dataset("reading").filter(regex="R040|R077|R088")
    testlets = {name: f"{name}*" for name in ("R040", "R077", "R088")}
    four = (bfi.filter(regex="[NC][1-3]|A[235]|E[3-5]")[:600] + 1) // 2
    no_errors = {"model": "graded", "standard_errors": False}
    priors = {"guessing": ("logit-normal", -2, 0.5), "upper": ("logit-normal", 3, 0.5)}
    with_priors = "F = 1-14\\nPRIOR = (1-14, g, norm, -2, 0.5), (1-14, u, norm, 3, 0.5)"
    four_factors = "A = 1-3\\nC = 4-6\\nE = 7-9\\nN = 10-12\\nCOV = A*C*E*N"
    return {
        "1PL": (fims, {"model": "1PL"}, 'mirt(x, "F = 1-14\\nCONSTRAIN = (1-14, a1)", SE = TRUE)'),
        "4PL with priors": (
            fims,
            {"model": "4PL", "priors": priors},
            f'mirt(x, "{with_priors}", "4PL", SE = TRUE, technical = list(NCYCLES = 5000))',
        ),
        "Known guessing": (fims, {"guessing": 0.05}, "mirt(x, guess = 0.05, SE = TRUE)"),
        "PCM": (scale, {"model": "PCM"}, 'mirt(x, 1, "Rasch", SE = TRUE)'),
        "RSM": (scale, {"model": "RSM"}, 'mirt(x, 1, "rsm", SE = TRUE)'),
        "Nominal": (scale, {"model": "nominal"}, 'mirt(x, 1, "nominal", SE = TRUE)'),
        "Graded, metric invariance": (
            scale.assign(group=bfi["group"]),
            {"model": "graded", "group": "group", "invariance": "metric"},
            'multipleGroup(x, 1, group, invariance = c("slopes", "free_var"), SE = TRUE)',
        ),
        "Two correlated factors": (
            two,
            {"model": "graded", "factors": {"C": "C*", "N": "N*"}},
            'mirt(x, "C = 1-4\\nN = 5-8\\nCOV = C*N", SE = TRUE)',
        ),
        "Two exploratory factors": (two, no_errors | {"factors": 2}, "mirt(x, 2)"),
        "Three testlets": (
            reading,
            {"model": "graded", "testlets": testlets},
            'bfactor(x, rep(1:3, each = 5), itemtype = "graded", SE = TRUE)',
        ),
        "Four correlated factors": (
            four,
            no_errors | {"factors": {name: f"{name}*" for name in "ACEN"}},
            f'mirt(x, "{four_factors}", method = "QMCEM")',
        ),
    }


def models() -> Iterator[Row]:
    """Workers warm. The last row is `pb.mirt`."""
    with pb.workers(1):
        for _ in range(2):
            pb.fit_irt(pb.load_dataset("lsat7"))
        for name, (data, options, call) in _cases().items():
            fit = partial(pb.fit_irt, data, **options)
            first = timed(fit)
            log_lik = first.value.fit_stats()["log_lik"]
            yield _against_r(name, data, call, fit, first.seconds, log_lik)
        data = pb.load_dataset("fims").filter(like="M1")
        plain = partial(pb.mirt.mirt, data, 1, SE=True)
        log_lik = pb.mirt.logLik(plain())
        yield _against_r("pb.mirt.mirt", data, "mirt(x, 1, SE = TRUE)", plain, 0, log_lik)


def _against_r(
    name: str, data: pd.DataFrame, call: str, fit: Any, first: float, log_lik: Any
) -> Row:
    repeats = 5 if first < _QUICK else 1
    with tempfile.NamedTemporaryFile() as file:
        data.to_csv(file.name, index=False)
        seconds, theirs = map(float, plain_r("models.R", file.name, call, repeats).split())
    np.testing.assert_allclose(log_lik, theirs, 0, 1e-8)
    ours = median_seconds(fit, repeats) if repeats > 1 else first
    work = f"{name}, {len(data):,} x {len(data.columns.drop('group', errors='ignore'))}"
    return row(work, seconds, ours, "s", seconds / ours, f"under {1.1 * seconds + 0.1:.2f} s")


ROWS = {models.__name__: models}
