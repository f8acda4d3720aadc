"""The papers' estimates, recovered from data that are simulated at those values."""

from collections.abc import Iterator

import pandas as pd

from pyirt_bridge.data.art import art_effects, art_weights
from pyirt_bridge.learning.fitting import fit_learning
from pyirt_bridge.learning.simulation import simulate_learning
from pyirt_bridge.studies.invariance.study import invariance_study
from pyirt_bridge.studies.simulation.matrices_stand_in import COHORTS, simulate_matrices
from pyirt_bridge.studies.simulation.true_effects import true_effects
from pyirt_bridge.validation.checks.rounding import middle, rows, span
from pyirt_bridge.validation.checks.verdicts import Verdict, judge
from pyirt_bridge.validation.published import matrices, practice

_COHORT = 2012
# Eighteen right estimates are all within this many standard errors in 99 samples of 100.
_STANDARD_ERRORS = 3.5
# The sample is not the paper's, so its precision can only be alike.
_PRECISION = 0.25


def simulated_matrices() -> Iterator[Verdict]:
    n, _, mean, variance, biased = COHORTS[_COHORT]
    data = simulate_matrices(cohorts=_COHORT, seed=1).drop(columns="cohort")
    tables = invariance_study(data, group="sex", reference="F", fast=True).tables
    flagged = set(tables["flags"].query("status == 'flagged'")["item"])
    found = len(flagged & {f"item{number}" for number in biased})
    name = f"Matrices, {n:,} simulated people"
    yield judge(
        f"{name}: Table 4's items of {_COHORT}, with a bias of our choosing",
        2 * found > len(biased) and len(flagged) - found <= 1,
        f"{found} of {len(biased)} flagged (limit: most), and {len(flagged) - found} others "
        "(limit 1)",
    )
    men = tables["impact"].query("group == 'M'").iloc[-1]
    truth = pd.Series({"mean": mean, "variance": variance})
    errors = pd.Series({part: men[f"{part}_std_error"] for part in truth.index})
    yield _near_truth(
        f"{name}: Table 7's mean ({mean}) and variance ({variance}) of men",
        (men[truth.index].astype(float) - truth) / errors,
        men["converged"],
    )
    printed = next(row for row in rows(matrices.TABLE_7) if row["cohort"] == str(_COHORT))
    ratios = [
        (men[f"{part}_high"] - men[f"{part}_low"])
        / (middle(span(printed[part], "high")) - middle(span(printed[part], "low")))
        for part in truth.index
    ]
    yield _as_precise(f"{name}: the widths of Table 7's intervals", pd.Series(ratios))


def simulated_art() -> Iterator[Verdict]:
    weights, effects = art_weights(), art_effects()
    model, random, values = true_effects(weights, effects, None, None)
    data = simulate_learning(weights, effects, n_people=practice.N_PEOPLE, seed=1)
    fit = fit_learning(data, weights, model=model, random=random, as_published=True, seed=1)
    keys = ["parameter", "component"]
    ours = fit.summary().set_index(keys)
    truth = pd.Series(values).drop("correlation", level=0)  # the paper prints none
    name = f"ART, {practice.N_PEOPLE} simulated people"
    matched = ours.loc[truth.index]
    yield _near_truth(
        f"{name}: Table 2's {len(truth)} estimates",
        (matched["mean"] - truth) / matched["sd"],
        fit.converged,
    )
    printed = pd.DataFrame(rows(practice.TABLE_2)).query("parameter != 'variance'").set_index(keys)
    yield _as_precise(
        f"{name}: the posterior SDs of Table 2's {len(printed)} effects",
        ours["sd"].loc[printed.index] / printed["sd"].astype(float),
    )


def _near_truth(check: str, errors: pd.Series[float], converged: bool) -> Verdict:
    worst = errors.abs().max(skipna=False)
    return judge(
        check,
        converged and worst <= _STANDARD_ERRORS,
        f"Within {worst:.1f} standard errors (limit {_STANDARD_ERRORS})"
        + ("" if converged else "; NOT converged"),
    )


def _as_precise(check: str, ratios: pd.Series[float]) -> Verdict:
    return judge(
        check,
        ratios.between(1 - _PRECISION, 1 + _PRECISION).all(),
        f"{ratios.min():.2f} to {ratios.max():.2f} times the paper's (limits {1 - _PRECISION} and "
        f"{1 + _PRECISION})",
    )
