"""Comparing IRT fits of the same data."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.model.structure import Statement
from pyirt_bridge.irt.tables.estimates import statistics_table

_MERGED = " One of them merged categories, as its notes say: merge those in the data, and refit."


def compare_irt(solutions: Mapping[str, Solution]) -> pd.DataFrame:
    """Each fit's criteria, and its test against the largest smaller fit that it contains."""
    first, *others = solutions
    for name in others:
        one, other = solutions[first].model, solutions[name].model
        if not _same_responses(one, other):
            raise DataError(
                f"{listing([first])} and {listing([name])} were fitted to different responses, so "
                "their likelihoods cannot be compared. Use the same people, items and scoring."
                + _MERGED
                * (one.sample.categories != other.sample.categories)
            )
    table = pd.concat(map(statistics_table, solutions.values()), ignore_index=True)
    size = {name: solution.parameters.n_parameters for name, solution in solutions.items()}
    by_size = sorted(size, key=lambda name: -size[name])
    against, statistic, df = [], [], []
    for larger in solutions.values():
        inside = [name for name in by_size if _nested(solutions[name].model, larger.model)]
        smaller = solutions[inside[0]] if inside else None
        against.append(inside[0] if inside else "")
        df.append(larger.parameters.n_parameters - size[inside[0]] if inside else np.nan)
        gain = np.nan
        if smaller and smaller.converged and larger.converged:
            gain = larger.statistics["log_lik"] - smaller.statistics["log_lik"]
        statistic.append(2 * gain)
    table.insert(0, "model", list(solutions))
    return table[["model", "log_lik", "n_parameters", "aic", "bic"]].assign(
        against=against,
        statistic=statistic,
        df=np.array(df, dtype=float),
        p_value=run_r("chi_square_p", statistic=statistic, df=df)["p_value"],
        converged=table["converged"],
    )


def _same_responses(one: Model, other: Model) -> bool:
    a, b = one.sample, other.sample
    return a.items == b.items and np.array_equal(a.scored[a.used], b.scored[b.used], equal_nan=True)


def _nested(small: Model, large: Model) -> bool:
    """Whether `large` can reproduce whatever `small` can, with more parameters."""
    a, b, inner, outer = small.sample, large.sample, small.parameters, large.parameters
    stated_priors = [
        {tuple(vars(one).values()) for one in m.structure.statements if one.keyword == "PRIOR"}
        for m in (small, large)
    ]
    same_priors = (
        small.priors.items() <= large.priors.items() and stated_priors[0] == stated_priors[1]
    )
    types = zip(a.types, b.item_types, strict=True)
    within = all(name in (item_type.name, *item_type.nests_in) for item_type, name in types)
    if inner.n_parameters >= outer.n_parameters or not (same_priors and within):
        return False
    # One factor less lies on the edge of the larger model, where the statistic is no χ².
    if small.n_factors != large.n_factors or small.controls.method != large.controls.method:
        return False
    # Rasch items beside others pin their slope in a unit-variance scale, which is no rescaling.
    if b.unit_slopes.any() and not (b.unit_slopes.all() or outer.fixed_items):
        unlinks = inner.linked and not outer.linked
        if unlinks or a.unit_slopes.all() or inner.fixed_items:
            return False
    pairs = set(zip(b.membership[b.used].tolist(), a.membership[a.used].tolist(), strict=True))
    same_groups = len(a.groups) == 1 or len(pairs) == len(a.groups) == len(b.groups)
    stated = not all(map(_allows_rescaling, large.structure.statements))
    return same_groups and inner.restricts(outer, dict(pairs), stated)


def _allows_rescaling(statement: Statement) -> bool:
    """Whether the items can still take up any mean and variance that a smaller model has."""
    slopes = all(re.fullmatch(r"a\d+", name) for _, name in statement.cells)
    return statement.keyword in ("PRIOR", "START") or (statement.keyword == "CONSTRAIN" and slopes)
