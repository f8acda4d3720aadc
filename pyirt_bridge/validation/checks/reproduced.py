"""Published estimates, reproduced from the real responses."""

from collections.abc import Iterator

import pandas as pd

from pyirt_bridge.data.datasets import load_dataset
from pyirt_bridge.irt.fitting import fit_irt
from pyirt_bridge.learning.fitting import fit_learning
from pyirt_bridge.validation.checks.rounding import middle, rows, span
from pyirt_bridge.validation.checks.verdicts import Verdict, judge
from pyirt_bridge.validation.published import classics
from pyirt_bridge.validation.table_check import check_table

# mirt's own results move this much between processors.
_BETWEEN_MACHINES = 1e-3
# A posterior mean and a Laplace approximation's maximum are not the same estimator.
_LARGEST_GAP, _LARGEST_ERROR_RATIO = 0.25, 0.1


def lsat7() -> Iterator[Verdict]:
    fit = fit_irt(load_dataset("lsat7"))
    yield _tables(
        "LSAT 7, 2PL: slopes and intercepts (mirt's manual)", (fit.items(), classics.LSAT7_ITEMS)
    )
    yield _tables(
        "LSAT 7, 2PL: log-likelihood, AIC, BIC, M2, RMSEA and SRMSR (mirt's manual)",
        (fit.fit_stats(), classics.LSAT7_FIT),
        (fit.m2(level=0.9), classics.LSAT7_M2),
    )


def lsat6() -> Iterator[Verdict]:
    data = load_dataset("lsat6")
    fit = fit_irt(data)
    # The allowance is for mirt's own parameters. A difficulty of -3 magnifies it sixfold.
    theirs = pd.DataFrame(rows(classics.LSAT6_ITEMS))
    theirs["d"] = [
        f"{-middle(span(a)) * middle(span(b)):.4f}" for a, b in theirs[["a", "b"]].values
    ]
    yield _tables(
        "LSAT 6, 2PL: slopes and their standard errors, intercepts, log-likelihood, AIC, BIC (ltm)",
        (fit.items(), theirs.drop(columns="b")),
        (fit.fit_stats(), classics.LSAT6_FIT),
    )
    # The Rasch model's ability SD is the common slope of a model whose ability SD is 1.
    rasch = fit_irt(data, model="Rasch")
    overall = rasch.m2().assign(
        log_lik=rasch.fit_stats()["log_lik"], common_slope=rasch.groups()["variance"] ** 0.5
    )
    yield _tables(
        "LSAT 6, one slope: estimates, log-likelihood, M2 and SRMSR (mirt's manual)",
        (rasch.items(), classics.LSAT6_1PL_ITEMS),
        (overall, classics.LSAT6_1PL_FIT),
    )


def _tables(check: str, *pairs: tuple[pd.DataFrame, pd.DataFrame | str]) -> Verdict:
    checked = [check_table(ours, theirs, tolerance=_BETWEEN_MACHINES) for ours, theirs in pairs]
    cells = pd.concat(one.cells() for one in checked)
    count = len(cells) + sum(len(one.unmatched()) for one in checked)
    return judge(
        check,
        all(one.agrees for one in checked),
        f"{cells['agrees'].sum()} of {count} within rounding + {_BETWEEN_MACHINES}; largest "
        f"difference {cells['difference'].abs().max():.4f}",
    )


def verbal_aggression() -> Iterator[Verdict]:
    data, weights = load_dataset("aggression"), load_dataset("aggression_weights")
    fit = fit_learning(data, weights, model="LLTM", as_published=True, ability_sd="free", seed=1)
    theirs = pd.DataFrame(classics.VERBAL_AGGRESSION, index=["easiness", "std_error"]).T
    ours = fit.summary().set_index("component").loc[theirs.index]
    gap = ((-ours["mean"] - theirs["easiness"]) / theirs["std_error"]).abs().max(skipna=False)
    ratio = (ours["sd"] / theirs["std_error"] - 1).abs().max(skipna=False)
    yield judge(
        "Verbal aggression, LLTM: five effects and their standard errors (eirm)",
        fit.converged and gap < _LARGEST_GAP and ratio < _LARGEST_ERROR_RATIO,
        f"Within {gap:.2f} standard errors (limit {_LARGEST_GAP}); SDs within {ratio:.0%} (limit "
        f"{_LARGEST_ERROR_RATIO:.0%}){'' if fit.converged else '; NOT converged'}",
    )
