"""Whether the figural-matrices paper's tables follow from each other, by the formulas we use."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial

from pyirt_bridge.irt.checks.rmsea import rmsea
from pyirt_bridge.studies.simulation.matrices_stand_in import COHORTS
from pyirt_bridge.validation.checks.rounding import (
    Comparisons,
    Span,
    carry,
    consistent,
    misses,
    rows,
    span,
)
from pyirt_bridge.validation.checks.verdicts import Verdict, finding
from pyirt_bridge.validation.printed import read_cell
from pyirt_bridge.validation.published import matrices as paper

type Rows = list[dict[str, str]]
type Sizes = dict[int, Span]

_ITEMS = 26
_CONFIGURAL_PARAMETERS = 2 * 2 * _ITEMS
_CONSTRAINED_PARAMETERS = 2 * _ITEMS + 2
_RMSEA_ROLES = ("value", "low", "high")


def matrices_paper() -> Iterator[Verdict]:
    table_2, as_printed = rows(paper.TABLE_2), rows(paper.TABLE_5)
    misprints = [row["aic"] for row in as_printed if read_cell(row["aic"]) is None]
    table_5 = [row | {"aic": row["aic"].replace(",", "")} for row in as_printed]
    stated: Sizes = {cohort: (facts[0], facts[0]) for cohort, facts in COHORTS.items()}
    implied = {
        int(row["cohort"]): carry(_size, span(row["aic"]), span(row["bic"]))
        for row in table_5
        if row["model"] == "configural"
    }
    yield consistent(
        "Matrices, Table 2: RMSEAs and 95% limits from M2, df and the n that BIC - AIC implies",
        _group_rmseas(table_2, implied),
    )
    yield consistent(
        "Matrices, Table 5: configural RMSEAs and limits from Table 2, at the same n",
        _configural_rmseas(table_2, table_5, implied),
    )
    yield consistent(
        "Matrices, Table 5: parameter counts from BIC - AIC, against Table 4's flags",
        _parameter_counts(table_5, implied),
    )
    yield consistent("Matrices, Table 6: standard errors from information", _standard_errors())
    yield consistent("Matrices, Table 7: counts of flagged items, against Table 4", _flag_counts())

    total = sum(facts[0] for facts in COHORTS.values())
    low, high = (sum(limits) for limits in zip(*implied.values(), strict=True))
    yield finding(
        "Matrices, Table 1: cohort sizes against the stated total",
        total < low <= paper.STATED_TOTAL <= high,
        f"They sum to {total:,}, not {paper.STATED_TOTAL:,}. BIC - AIC implies "
        f"{round(low, -2):,.0f} to {round(high, -2):,.0f}",
    )
    missed = [name for name in misses(_group_rmseas(table_2, stated)) if name.endswith("value")]
    yield finding(
        "Matrices, Table 2: RMSEAs at Table 1's sizes",
        len(missed) == 3,
        f"{len(missed)} of {len(table_2)} do not follow: "
        + ", ".join(name.removesuffix(" value") for name in missed),
    )
    times = Counter(item for facts in COHORTS.values() for item in facts[-1])
    rare = [item for item in paper.OFTEN_FLAGGED if times[item] < 5]
    yield finding(
        "Matrices, discussion: items said to be flagged in five or more cohorts",
        rare == [21, 28],
        "Table 4 has " + " and ".join(f"item {item} in {times[item]}" for item in rare),
    )
    yield finding(
        "Matrices, Table 5: a misprinted AIC",
        misprints == ["33,0845"],
        f"{' and '.join(misprints)} is read above with its comma moved",
    )


def _size(aic: float, bic: float) -> float:
    """BIC - AIC = k (ln n - 2)."""
    return math.exp((bic - aic) / _CONFIGURAL_PARAMETERS + 2)


def _rmseas(name: str, text: str, m2: Span, df: float, n: Span) -> Comparisons:
    def part(k: int, m2: float, n: float) -> float:
        return rmsea(m2, df, n)[k]

    return {
        f"{name} {role}": (carry(partial(part, k), m2, n), span(text, role))
        for k, role in enumerate(_RMSEA_ROLES)
    }


def _group_rmseas(table_2: Rows, sizes: Sizes) -> Comparisons:
    found: dict[str, tuple[Span, Span]] = {}
    for row in table_2:
        cohort = int(row["cohort"])
        women = COHORTS[cohort][1]
        share = span(f"{women if row['group'] == 'Female' else 1 - women:.0%}")
        n = carry(lambda size, part: size * part, sizes[cohort], share)
        name = f"{cohort} {row['group'].lower()}"
        found |= _rmseas(name, row["rmsea"], span(row["m2"]), float(row["df"]), n)
    return found


def _configural_rmseas(table_2: Rows, table_5: Rows, sizes: Sizes) -> Comparisons:
    """Unlinked groups' M2 and df add up, and mirt divides by the size of all groups together."""
    found: dict[str, tuple[Span, Span]] = {}
    for row in (row for row in table_5 if row["model"] == "configural"):
        groups = [one for one in table_2 if one["cohort"] == row["cohort"]]
        m2 = carry(lambda *parts: sum(parts), *(span(one["m2"]) for one in groups))
        df = sum(float(one["df"]) for one in groups)
        found |= _rmseas(row["cohort"], row["rmsea"], m2, df, sizes[int(row["cohort"])])
    return found


def _parameter_counts(table_5: Rows, sizes: Sizes) -> Comparisons:
    """The configural rows gave the sizes, so only the other two models are a test."""
    found = {}
    for row in (row for row in table_5 if row["model"] != "configural"):
        cohort = int(row["cohort"])
        freed = len(COHORTS[cohort][-1]) if row["model"] == "partial" else 0
        count = carry(
            lambda aic, bic, n: (bic - aic) / (math.log(n) - 2),
            *(span(row["aic"]), span(row["bic"]), sizes[cohort]),
        )
        found[f"{cohort} {row['model']}"] = count, (_CONSTRAINED_PARAMETERS + 2.0 * freed,) * 2
    return found


def _standard_errors() -> Comparisons:
    return {
        f"{row['group'].lower()} at {row['theta']}, {end}": (
            carry(lambda information: information**-0.5, span(row["information"], opposite)),
            span(row["std_error"], end),
        )
        for row in rows(paper.TABLE_6)
        for end, opposite in (("low", "high"), ("high", "low"))
    }


def _flag_counts() -> Comparisons:
    return {
        row["cohort"]: ((len(COHORTS[int(row["cohort"])][-1]),) * 2, span(row["n_flagged"]))
        for row in rows(paper.TABLE_7)
    }
