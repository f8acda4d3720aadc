"""Which items of a cohort can enter the study, and their descriptive statistics."""

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import listing
from pyirt_bridge.irt.answers.sample import Sample, labelled
from pyirt_bridge.irt.model.screening import first_gap

NOT_GIVEN = "not given"


def reasons_to_drop(sample: Sample, max_p: float | None) -> list[str]:
    """For each item, why it is left out; "" if it stays."""
    proportions = _proportions(sample)

    def reason(j: int) -> str:
        if not sample.category_counts[:, j].any():
            return NOT_GIVEN
        easiest = int(np.nanargmax(proportions[:, j]))
        if max_p is not None and proportions[easiest, j] > max_p and not first_gap(sample, j):
            where = listing([sample.groups[easiest]])
            return f"{proportions[easiest, j]:.1%} in group {where} passed it, above max_p"
        return first_gap(sample, j)

    return [reason(j) for j in range(len(sample.items))]


def _proportions(sample: Sample) -> Floats:
    """Groups × items: the mean score as a share of the highest."""
    counts = sample.category_counts
    with np.errstate(invalid="ignore"):
        mean = counts @ np.arange(counts.shape[2]) / counts.sum(axis=2)
    return np.asarray(mean / (sample.n_categories - 1))


def _omissions(sample: Sample) -> tuple[Floats, Floats]:
    """Groups × items: how many people omitted the item, and how many were shown it."""
    omitted = sample.presented & ~sample.responses.answered
    rows = np.array([sample.rows(g) for g in range(len(sample.groups))], dtype=float)
    return rows @ omitted, rows @ sample.presented


def sample_table(everyone: Sample, analysed: Sample) -> pd.DataFrame:
    """Group sizes. `analysed` has the same rows and groups, and only the items that stay."""
    groups, sizes = range(len(everyone.groups)), analysed.sizes
    omitted, shown = _omissions(analysed)
    rows = np.bincount(everyone.membership[everyone.membership >= 0], minlength=len(groups))
    return pd.DataFrame(
        {
            "group": labelled(everyone.groups, groups),
            "reference": np.arange(len(groups)) == everyone.reference,
            "n": sizes,
            "share": pd.Series(sizes) / sizes.sum(),
            "n_left_out": rows - sizes,
            "omitted_share": pd.Series(omitted.sum(axis=1)) / shown.sum(axis=1),
        }
    )


def descriptives_table(sample: Sample, reasons: list[str]) -> pd.DataFrame:
    stays = np.array([not reason for reason in reasons])
    steps = sample.scored - sample.lowest
    correlations = []
    for g in range(len(sample.groups)):
        items = pd.DataFrame(steps[sample.rows(g)])
        counted = items.where(np.broadcast_to(stays, items.shape))
        # The mean of the other answers: a total would depend on how many were given.
        others = counted.notna().rsub(counted.count(axis=1), axis=0)
        rest = counted.fillna(0).rsub(counted.sum(axis=1), axis=0) / others
        with np.errstate(invalid="ignore", divide="ignore"):
            usable = (items.notna() & rest.notna()).sum() > 1
            correlations += items.loc[:, usable].corrwith(rest).reindex(items.columns).tolist()
    group, item = np.indices((len(sample.groups), len(sample.items))).reshape(2, -1)
    omitted, shown = (counts.ravel() for counts in _omissions(sample))
    reason = np.array(reasons)[item]
    return pd.DataFrame(
        {
            "group": labelled(sample.groups, group),
            "item": labelled(sample.items, item),
            "n": sample.category_counts.sum(axis=2).ravel(),
            "proportion_correct": _proportions(sample).ravel(),
            "item_rest_correlation": correlations,
            "missing_share": 1 - pd.Series(shown - omitted) / sample.sizes[group],
            "omitted_share": pd.Series(omitted) / shown,
            "dropped": (reason != "") & (reason != NOT_GIVEN),
            "reason": reason,
        }
    )
