"""Comparing IRT fits of the same data."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import listing
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.irt.estimation.solving import Solution
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.tables.estimates import statistics_table

_WITHIN = {("Rasch", "2PL"), ("Rasch", "3PL"), ("2PL", "3PL")}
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
    by_size = sorted(solutions, key=lambda name: -solutions[name].model.n_parameters)
    against, statistic, df = [], [], []
    for larger in solutions.values():
        inside = [name for name in by_size if _nested(solutions[name].model, larger.model)]
        smaller = solutions[inside[0]] if inside else None
        against.append(inside[0] if inside else "")
        df.append(larger.model.n_parameters - smaller.model.n_parameters if smaller else np.nan)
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
    a, b = small.sample, large.sample
    if small.n_parameters >= large.n_parameters or not _priors_agree(small, large):
        return False
    types = set(zip(a.item_types, b.item_types, strict=True))
    if not all(one == other or (one, other) in _WITHIN for one, other in types):
        return False
    if any(small.fixed.get(j) != values for j, values in large.fixed.items()):
        return False
    # Rasch items beside others pin their slope in a unit-variance scale, which is no rescaling.
    mixed = "Rasch" in b.item_types and len(set(b.item_types)) > 1
    if mixed and not large.fixed and (set(a.item_types) == {"Rasch"} or small.fixed):
        return False
    if len(a.groups) == 1:
        return True
    pairs = set(zip(a.membership[a.used].tolist(), b.membership[b.used].tolist(), strict=True))
    if not len(pairs) == len(a.groups) == len(b.groups):
        return False
    if small.linked and not large.linked:
        # Unlinked groups have unit variance, which a free slope can absorb and a Rasch one cannot.
        return not mixed
    return set(large.equal) <= {*small.equal, *small.fixed}


def _priors_agree(small: Model, large: Model) -> bool:
    return all(large.priors.get(name) == prior for name, prior in small.priors.items())
