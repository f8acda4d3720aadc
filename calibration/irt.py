"""Error rates of the conclusions about fit and bias. Every fit has `fast=True`."""

import warnings
from collections.abc import Iterator
from functools import partial
from itertools import batched
from typing import Any

import pandas as pd

import pyirt_bridge as pb
from calibration.irt_samples import FOCAL_MEAN, GROUPS, TRUTHS, simulate
from calibration.rates import Row, judged, percent, samples
from pyirt_bridge.irt.answers.coding import make_sample
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.tables.estimates import group_table
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.study import StudyOptions

_SAMPLES = 200
_TRUE_MODELS = ("complete", "30% missing", "booklets", "150 a group", "graded, 20% missing")
_ROUTED = ("routing", "a stopping rule")
_TESTLET_SAMPLES = 100
_ONE_FACTOR = (
    *_TRUE_MODELS,
    *("five items", "40 items, 300 a group", "one miskeyed", "weaker people omit more", "routing"),
    *("guessing that the model lacks", "skewed ability", "guessing and skew, 10,000 a group"),
)
_MORE_FACTORS = ("two factors", "two factors, correlated .7", "testlets")
_VERDICTS = ("several", "essentially one", "one", "unknown")


def _each_group(model: str, data: pd.DataFrame) -> Iterator[tuple[bool, pb.IrtFit]]:
    """The study's configural fits, by default and as published."""
    for group in GROUPS:
        rows = data[data["group"] == group].drop(columns="group")
        for published in (False, True):
            with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
                options: Any = {"fast": True, "standard_errors": False, "as_published": published}
                yield published, pb.fit_irt(rows, model=model, **options)


def overall_fit(model: str, data: pd.DataFrame) -> pd.DataFrame:
    found = [fit.m2().assign(published=flag) for flag, fit in _each_group(model, data)]
    return pd.concat(found)[["published", "p_value", "verdict"]]


def _both(table: pd.DataFrame, happened: pd.Series[Any]) -> tuple[float, str]:
    """The default's rate, and that rate with `as_published`'s beside it."""
    ours, published = happened.astype(float).groupby(table["published"].astype(bool)).mean()
    return ours, f"{percent(ours)} ({percent(published)})"


def fit() -> Iterator[Row]:
    """`m2()` of each group's own fit."""
    flawed = ("150 a group, 30% missing", "weaker people omit more")
    for truth in (*_TRUE_MODELS, *flawed, *_ROUTED, "two factors", "two factors, 30% missing"):
        table = samples(simulate, partial(overall_fit, TRUTHS[truth].model), truth, _SAMPLES)
        rejects, shown = _both(table, table["p_value"] < 0.05)
        poor, shown_poor = _both(table, table["verdict"] == "poor")
        limits = [(0.02 * (truth not in _ROUTED), 0.09), (0, 0.05)]
        if TRUTHS[truth].correlation < 1:
            limits = [(0.9, 1)] * 2
        yield {
            "Truth": truth,
            "M2 rejects": shown,
            "Poor": shown_poor,
            "Uncertain": _both(table, table["verdict"] == "uncertain")[1],
            "No verdict": _both(table, table["verdict"] == "unknown")[1],
            "Target": f"{judged(rejects, *limits[0])}; {judged(poor, *limits[1])}",
        }


def strong_pairs(model: str, data: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for published, one in _each_group(model, data):
        pairs = one.local_dependence()
        rows.append(
            {
                "published": published,
                "first": pairs["strong"].iloc[0],
                "others": pairs["strong"].iloc[1:].any(),
                "rejected": (pairs["p_value"].dropna() < 0.05).mean(),
                "rmsd": one.item_fit()["rmsd"].max() if not published else 0,
            }
        )
    return pd.DataFrame(rows)


def dependence() -> Iterator[Row]:
    """`local_dependence()` and RMSD of each group's own fit, 50 samples of two groups a row."""
    clean = ("complete", "five items", "one miskeyed", "150 a group", "30% missing", "routing")
    for truth in (*clean, "graded, 20% missing", *(t for t in TRUTHS if TRUTHS[t].shared)):
        table = samples(simulate, partial(strong_pairs, TRUTHS[truth].model), truth, 50)
        real, ours = bool(TRUTHS[truth].shared), table.query("not published")
        wrong, shown = _both(table, table["others"] | (table["first"] & (not real)))
        yield {
            "Truth": truth,
            "A wrong pair is strong": shown,
            "Target": judged(wrong, high=0.1),
            "The real pair is": _both(table, table["first"])[1] if real else "",
            "Pairs with p < .05": "" if real else percent(ours["rejected"].mean()),
            "Highest RMSD": "" if real else f"{ours['rmsd'].mean():.3f}",
        }


def search(data: pd.DataFrame, published: bool, testlets: Any = None) -> dict[str, Any]:
    """The study's steps and final model, without the tables that these rates do not need."""
    options = StudyOptions(
        data, group="group", fast=True, as_published=published, testlets=testlets
    )
    sample = make_sample(options)
    model = options.specify(sample, options, options.structure(sample))
    cohort = Cohort("", model, options.rules(model.sample.items), may_fail=True)
    for step in (cohort.choose_anchors, cohort.test_other_items):
        cohort.attempt(step)
    final = solve(cohort.partial_model() or cohort.fits["constrained"].model, standard_errors=True)
    focal, items = group_table(final, 0.95).iloc[1], cohort.model.sample.items
    return _flags(data, [items[j] for j in cohort.flagged]) | {
        "published": published,
        "biased_anchor": any(str(items[j]).startswith("b") for j in cohort.anchors),
        "covers": not cohort.failure and focal["mean_low"] <= FOCAL_MEAN <= focal["mean_high"],
        "covers_variance": not cohort.failure
        and focal["variance_low"] <= 1 <= focal["variance_high"],
        "replaced": bool(cohort.link_ranking),
    }


def _flags(data: pd.DataFrame, flagged: list[Any]) -> dict[str, Any]:
    biased = data.columns[data.columns.str.startswith("b")]
    found = biased.isin(flagged).mean() if len(biased) else 0
    return {"false": not set(flagged) <= set(biased), "found": found}


def both_searches(data: pd.DataFrame) -> pd.DataFrame:
    """On complete binary data the two differ only where the link replaces the anchors."""
    ours = search(data, False)
    return pd.DataFrame(
        [ours, search(data, True) if ours["replaced"] else ours | {"published": True}]
    )


def anchors() -> Iterator[Row]:
    """The invariance study's flags and final model."""
    for truth in (
        name for name, true in TRUTHS.items() if true.bias.endswith("bias") and not true.testlet
    ):
        table = samples(simulate, both_searches, truth, _SAMPLES)
        false, covers, found = (_both(table, table[name]) for name in ("false", "covers", "found"))
        least = table.query("published")["found"].mean() - 0.03
        targets = [judged(false[0], high=0.1), judged(covers[0], low=0.88)]
        yield {
            "Truth": truth,
            "Any clean item flagged": false[1],
            "Mean covered": covers[1],
            "Biased items found": found[1] if least > 0 else "",
            "Target": "; ".join(targets + [judged(found[0], low=least)] * bool(least > 0)),
            "Variance covered": _both(table, table["covers_variance"])[1],
            "A biased anchor": _both(table, table["biased_anchor"])[1],
            "Anchors replaced": percent(table.query("not published")["replaced"].mean()),
        }


def released(data: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for published in (False, True):
        options: Any = {"fast": True, "standard_errors": False, "as_published": published}
        with warnings.catch_warnings(action="ignore", category=pb.PyirtWarning):
            tests = pb.dif(pb.fit_irt(data, group="group", invariance="full", **options))
        found = _flags(data, tests["item"][tests["flagged"]].tolist())
        rows.append(found | {"published": published, "replaced": tests["anchor"].any()})
    return pd.DataFrame(rows)


def dif() -> Iterator[Row]:
    """`dif()` on a fully invariant fit."""
    for truth in (
        name for name, true in TRUTHS.items() if true.bias and true.n == 1000 and not true.testlet
    ):
        table = samples(simulate, released, truth, _SAMPLES)
        false, shown = _both(table, table["false"])
        yield {
            "Truth": truth,
            "Any clean item flagged": shown,
            "Target": judged(false, high=0.1),
            "Biased items found": _both(table, table["found"])[1] if table["found"].any() else "",
            "Against the link": percent(table.query("not published")["replaced"].mean()),
        }


def with_and_without_testlets(size: int, data: pd.DataFrame) -> pd.DataFrame:
    """The rows that stand for `as_published` leave the testlets out."""
    testlets = dict(enumerate(batched(data.columns.drop("group"), size, strict=True), 1))
    return pd.DataFrame([search(data, False, testlets), search(data, False) | {"published": True}])


def testlets() -> Iterator[Row]:
    """The study with `testlets=`, and in brackets without."""
    for truth in (name for name, true in TRUTHS.items() if true.testlet):
        analyse = partial(with_and_without_testlets, TRUTHS[truth].testlet)
        table = samples(simulate, analyse, truth, _TESTLET_SAMPLES)
        false, covers, found = (_both(table, table[name]) for name in ("false", "covers", "found"))
        yield {
            "Truth": truth,
            "Any clean item flagged": false[1],
            "Mean covered": covers[1],
            "Biased items found": found[1] if TRUTHS[truth].bias else "",
            "Target": f"{judged(false[0], high=0.1)}; {judged(covers[0], low=0.88)}",
            "Variance covered": _both(table, table["covers_variance"])[1],
        }


def verdicts(model: str, data: pd.DataFrame) -> pd.DataFrame:
    found = pb.dimensionality(data, model=model, group="group", max_factors=1, fast=True)
    return found.tables["summary"][["verdict"]]


def dimensionality() -> Iterator[Row]:
    """`dimensionality()`'s verdict on each group."""
    for truth in (*_ONE_FACTOR, *_MORE_FACTORS):
        table = samples(simulate, partial(verdicts, TRUTHS[truth].model), truth, _SAMPLES)
        share = {word: table["verdict"].eq(word).mean() for word in _VERDICTS}
        yield {
            "Truth": truth,
            **{word.capitalize(): percent(rate) for word, rate in share.items()},
            "Target": judged(share["several"], high=0.1) if truth in _ONE_FACTOR else "",
        }


TABLES = {
    table.__name__: table for table in (fit, anchors, dif, dependence, testlets, dimensionality)
}
