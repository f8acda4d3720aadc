"""Error rates of the conclusions about learning."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

import pyirt_bridge as pb
from calibration import real_samples
from calibration.art_samples import EFFECTS, NO_LEARNING, TRUTHS, WEIGHTS, simulate
from calibration.rates import Row, judged, percent, samples
from pyirt_bridge.learning.comparison import is_clear

type Sample = tuple[pd.DataFrame, int]
type RealSample = tuple[pd.DataFrame, pd.DataFrame, int]

_BRIEF = {"chains": 1, "iter_warmup": 20, "iter_sampling": 20, "max_treedepth": 2}
_FLAWED = ("R² = .7", "ability SD 2", "slopes lognormal(0, 0.3)")


def practice_effects(sample: Sample, **options: Any) -> pd.DataFrame:
    fit = pb.fit_learning(sample[0], WEIGHTS, seed=sample[1], **options)
    alone = fit.summary().query("parameter == 'delta'")
    return fit.practice_effects().assign(
        low_alone=alone["conf_low"].to_numpy(), high_alone=alone["conf_high"].to_numpy()
    )


def _practice_row(truth: str, low: float = 0, high: float = 1, **options: Any) -> tuple[Row, Any]:
    table = samples(simulate, partial(practice_effects, **options), truth, 100)
    true = table["component"].map(EFFECTS["delta"]) * TRUTHS[truth].learning
    by_sample = table.groupby("replication")
    rate = by_sample["supported"].any().mean()
    covered = true.between(table["low_alone"], table["high_alone"]).mean()
    together = true.between(table["conf_low"], table["conf_high"]).groupby(table["replication"])
    row = {
        "Truth": truth if TRUTHS[truth].learning else f"No learning, {truth}",
        "Any effect supported": percent(rate),
        "Target": judged(rate, low, high),
        "Each interval covers": percent(covered),
        "All together cover": percent(together.all().mean()),
        "Converged": percent(by_sample["converged"].all().mean()),
    }
    return row, (rate, covered)


def practice() -> Iterator[Row]:
    """`fit_learning` with default options, 100 samples a row."""
    rates = []
    for truth in NO_LEARNING:
        row, (rate, _) = _practice_row(truth, high=0.1)
        rates.append(rate)
        yield row
    mean = {"Truth": "No learning, mean", "Any effect supported": percent(sum(rates) / len(rates))}
    yield dict.fromkeys(row, "") | mean
    yield _practice_row("Table 2, τ = 0", low=0.95)[0]
    yield _practice_row("Table 2, τ = 0.25", low=0.7)[0]
    row = _practice_row("R² = .7", as_published=True)[0]
    yield row | {"Truth": f"{row['Truth']}, `as_published=True`"}


def own_orders() -> Iterator[Row]:
    """The same, with an order for each person."""
    row, (_, covered) = _practice_row("Table 2, τ = 0.5, an order each", low=0.95)
    yield row | {"Target": f"{row['Target']}; each covers {judged(covered, 0.91, 0.98)}"}


def differences_test(sample: Sample) -> pd.DataFrame:
    return real_differences((sample[0], WEIGHTS, sample[1]))


def real_differences(sample: RealSample) -> pd.DataFrame:
    """The test uses no draws, so the shortest chain serves."""
    return pb.fit_learning(*sample[:2], seed=sample[2], **_BRIEF).individual_differences()


def differences() -> Iterator[Row]:
    """`individual_differences()`, 200 samples a row."""
    for truth, true in TRUTHS.items():
        if not (true.own_orders or truth in ("R² = .9", "R² = .4", "Table 2, τ = 0")):
            table = samples(simulate, differences_test, truth, 200)
            real = table["component"].map(EFFECTS["sigma"] > 0) & true.learning
            wrong, right = (
                (table["supported"] & which).groupby(table["replication"]).any().mean()
                for which in (~real, real)
            )
            yield {
                "Truth": truth if true.learning else f"No learning, {truth}",
                "Any false claim": percent(wrong),
                "Target": judged(wrong, high=0.15),
                "Any true claim": percent(right) if true.learning else "",
            }


def real_claims(sample: RealSample) -> pd.DataFrame:
    fit = partial(pb.fit_learning, *sample[:2], seed=sample[2])
    default = fit()
    tables = {"practice": default.practice_effects(), "people": default.individual_differences()}
    found = {name: table["supported"].any() for name, table in tables.items()}
    return pd.DataFrame([found | {"converged": default.converged}])


def made_up_orders() -> Iterator[Row]:
    """Default options, 50 orders a row."""
    for truth in real_samples.TESTS:
        table = samples(real_samples.shuffled, real_claims, truth, 50)
        yield {
            "Responses": truth,
            "Any practice effect": percent(table["practice"].mean()),
            "Any individual difference": percent(table["people"].mean()),
            "Converged": percent(table["converged"].mean()),
        }


def lead(models: tuple[str, str], sampler: dict[str, int], sample: Sample) -> pd.DataFrame:
    """Whether the second model predicts better than the first, and clearly."""
    fit = partial(pb.fit_learning, sample[0], WEIGHTS, seed=sample[1], chains=1, **sampler)
    behind = pb.compare({name: fit(model=name) for name in models}).iloc[0]
    ahead = -behind["elpd_diff"]
    return pd.DataFrame([{"leads": ahead > 0, "clearly": is_clear(ahead, behind["se_diff"])}])


def ranking() -> Iterator[Row]:
    """LOO by item, from one chain a model."""
    short = {"iter_warmup": 120, "iter_sampling": 250}
    for models, sampler, truths, count in (
        (("LLTM", "OSLM"), {}, ("R² = .7", "Table 2, τ = 0", "Table 2, τ = 0.25"), 50),
        (("OSLM", "RWOSLM"), short, _FLAWED, 20),
    ):
        for truth in truths:
            table = samples(simulate, partial(lead, models, sampler), truth, count)
            yield {
                "Models": f"{models[1]} against {models[0]}",
                "Truth": truth if TRUTHS[truth].learning else f"No learning, {truth}",
                "Samples": count,
                "Leads": percent(table["leads"].mean()),
                "Clearly": percent(table["clearly"].mean()),
            }


TABLES = {
    table.__name__: table for table in (practice, own_orders, differences, made_up_orders, ranking)
}
