"""The link between groups that most items agree on. It needs no anchors.

After Halpin (2024, Psychometrika 89): each item's own estimates in two groups imply a difference
between their scales, and Tukey's bisquare finds the centre of these.
"""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
lazy from scipy.linalg import block_diag
lazy from scipy.special import chdtrc, chdtri

from pyirt_bridge.core.arrays import Bools, Floats, Ints
from pyirt_bridge.core.errors import listing
from pyirt_bridge.irt.answers.sample import Sample, labelled
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.items.item_types import SLOPE
from pyirt_bridge.irt.linking.own_fits import OwnFits, fit_apart
from pyirt_bridge.irt.model.screening import SMALLEST_GROUP, first_gap

DEFAULT_ANCHORS = 5
FEWEST_ITEMS = 3
_LEVEL = 0.05
_BISQUARE_LEVEL = 0.01  # an item further from the centre than this has no weight
_ROUNDS = 30
_AS_LARGE = 0.75
# The noncentrality that a wrong scale may lend a clean item's test.
_HARMLESS_SHIFT = 0.4
_ENOUGH_ANSWERS = 200


class _Pair:
    """A focal group's item parameters less those that the reference's imply.

    A link is a change to the focal mean and SD of a linked fit, as a rule the fully invariant one.
    """

    def __init__(self, values: Floats, covariance: Floats, design: Floats, item: Ints) -> None:
        self._values, self._covariance, self._design = values, covariance, design
        self._member = item == np.unique(item)[:, None]
        self.df = self._member.sum(axis=1)
        n_items = len(self.df)
        # What all items share, such as the luck of the sample's mean, is the link's own error.
        shared = design @ self.estimator(np.ones(n_items, dtype=bool)) @ covariance
        own = (covariance - shared) * n_items / (n_items - 1)
        self._weight = block_diag(*(np.linalg.pinv(own[np.ix_(m, m)]) for m in self._member))

    def estimator(self, items: Bools) -> Floats:
        """The matrix that gives the link when `items` are held equal."""
        rows = self._member[items].any(axis=0)
        weighted = np.linalg.solve(self._covariance[np.ix_(rows, rows)], self._design[rows]).T
        found = np.zeros(self._design.T.shape)
        found[:, rows] = np.linalg.pinv(weighted @ self._design[rows]) @ weighted
        return found

    def _sizes(self, residuals: Floats) -> Floats:
        return np.asarray((residuals * (residuals @ self._weight)) @ self._member.T)

    def statistics(self, links: Floats) -> Floats:
        """Each item's χ² against a link, or against each of several."""
        return self._sizes(self._values - links @ self._design.T)

    def centre(self, items: Bools) -> Floats:
        """The bisquare's best link for `items`, from a start at each one's own."""
        weighted = self._weight @ self._design
        precision = np.einsum("jr,rp,rq->jpq", self._member, self._design, weighted)
        pull = self._member @ (weighted * self._values[:, None])
        closeness = np.eye(len(items))[items]
        for _ in range(_ROUNDS):
            inverse = np.linalg.pinv(np.tensordot(closeness**2, precision, 1))
            links = np.einsum("spq,sq->sp", inverse, closeness**2 @ pull)
            distance = self.statistics(links) / chdtri(self.df, _BISQUARE_LEVEL)
            closeness = np.maximum(1 - distance, 0) * items
        return np.asarray(links[(closeness**3).sum(axis=1).argmax()])

    def difference_p(self, items: Bools, others: Bools) -> float:
        """The test of whether two sets of items give the same link."""
        contrast = self.estimator(items) - self.estimator(others)
        gap, covariance = contrast @ self._values, contrast @ self._covariance @ contrast.T
        return float(chdtrc(len(gap), gap @ np.linalg.pinv(covariance, hermitian=True) @ gap))

    def harm(self, items: Bools) -> float:
        """What the fit's own scale adds, on average, to the χ² of items that are unbiased."""
        return float(self._sizes(self._design @ self.estimator(items) @ self._values)[items].mean())


class FactorLink:
    """Of one main factor. `own` has some of the constrained fit's items, free in each group."""

    def __init__(self, constrained: Solution, factor: int, own: OwnFits) -> None:
        self._constrained, self._factor = constrained, factor
        self.items = np.intersect1d(own.items, constrained.model.factor_items[factor])
        sample = constrained.model.sample
        self._focal = [g for g in range(len(sample.groups)) if g != sample.reference]
        self._pairs = [self._pair(own, g) for g in self._focal]
        everything = np.ones(len(self.items), dtype=bool)
        self._centres = [pair.centre(everything) for pair in self._pairs]
        self.p_values = self._p_values(self._centres)
        self._agrees = self.p_values >= _LEVEL

    def _pair(self, own: OwnFits, group: int) -> _Pair:
        groups = (self._constrained.model.sample.reference, group)
        (rows, first), (focal, second) = (own.estimates(g, self.items) for g in groups)
        mean, variance = self._constrained.distribution(group, self._factor)
        item, is_slope = rows.item, rows.kind == SLOPE
        # An intercept moves by the slope times the mean; one that sums k steps, by k times that.
        steps, slopes = own.moves(rows), self._constrained.slopes[item]
        to_focal = np.diag(np.where(is_slope, np.sqrt(variance), 1))
        to_focal += mean * steps[:, None] * ((item[:, None] == item) & is_slope)
        implied = to_focal @ rows.value + mean * steps * (not is_slope.any())
        design = np.column_stack([steps * slopes, is_slope * slopes][: 1 + is_slope.any()])
        covariance = to_focal @ first @ to_focal.T + second
        return _Pair(focal.value - implied, covariance, design, item)

    def _p_values(self, links: Sequence[Floats]) -> Floats:
        """Of each item's agreement, with Bonferroni's correction over the focal groups."""
        found = [
            chdtrc(pair.df, pair.statistics(link))
            for pair, link in zip(self._pairs, links, strict=True)
        ]
        return np.asarray(np.minimum(np.min(found, axis=0) * len(found), 1))

    @property
    def agreeing(self) -> list[int]:
        return list(map(int, self.items[self._agrees]))

    @property
    def has_majority(self) -> bool:
        """Counted at the stricter level, so that a few chance rejections do not cost it."""
        return bool((self.p_values >= _BISQUARE_LEVEL).mean() > 0.5)

    @cached_property
    def rivals(self) -> list[int]:
        """The other items' largest cluster, if it is about as large as the link's."""
        if (~self._agrees).sum() < 2:
            return []
        links = [pair.centre(~self._agrees) for pair in self._pairs]
        first = self.p_values >= _BISQUARE_LEVEL
        cluster = (self._p_values(links) >= _BISQUARE_LEVEL) & ~first
        as_large = cluster.sum() >= max(2, _AS_LARGE * first.sum())
        return self.items[cluster].tolist() if as_large else []

    @property
    def is_clear(self) -> bool:
        return len(self.agreeing) >= FEWEST_ITEMS and not self.rivals

    def doubt(self) -> str:
        """Why the link is weak; "" if most items agree on it and no other rivals it."""
        labels = self._constrained.model.sample.items
        if self.rivals:
            one, other = (listing(labels[j] for j in c) for c in (self.agreeing, self.rivals))
            return (
                f"Two sets of items of about equal size agree on different links ({one}; and "
                f"{other}), and the data cannot choose between them."
            )
        which = self._constrained.model.of_factor(self._factor)
        count = (
            f"Only {len(self.agreeing)} of {len(self.items)} items{which} agree on any one link."
        )
        return "" if self.has_majority and self.is_clear else count

    def supports(self, anchors: Sequence[int]) -> bool:
        """Whether the anchors agree with the link, each alone and all together."""
        chosen = np.isin(self.items, anchors)
        if not self._agrees[chosen].all():
            return False
        if not chosen.any() or (chosen == self._agrees).all():
            return True
        lowest = min(pair.difference_p(chosen, self._agrees) for pair in self._pairs)
        return lowest * len(self._pairs) >= _LEVEL

    def supports_the_fit(self) -> bool:
        """Whether the bias of the fit's equal items cancels well enough for its scale to serve."""
        equal = self.p_values[np.isin(self.items, self._constrained.parameters.equal_items)]
        if (equal * len(equal) >= _BISQUARE_LEVEL).all() or not self._agrees.any():
            return True
        return all(pair.harm(self._agrees) < _HARMLESS_SHIFT for pair in self._pairs)

    def ranked(self) -> list[int]:
        """The agreeing items that may be anchors, steepest and then closest first."""
        steepness = np.abs(self._constrained.slopes[self.items])
        order = np.lexsort((-self.p_values, -steepness))
        enough = widely_answered(self._constrained.model.sample)
        return [int(j) for j in self.items[order[self._agrees[order]]] if enough[j]]

    def table(self) -> pd.DataFrame:
        """A row for each focal group. With Rasch items alone, the variance is the fit's."""
        fit, factor = self._constrained, self._factor
        mean, variance = np.transpose([fit.distribution(g, factor) for g in self._focal])
        changes = np.array([np.append(centre, 0)[:2] for centre in self._centres])
        return pd.DataFrame(
            {
                "group": labelled(self._constrained.model.sample.groups, self._focal),
                "mean": mean + changes[:, 0],
                "variance": (np.sqrt(variance) + changes[:, 1]) ** 2,
                "n_items": len(self.items),
                "n_agreeing": len(self.agreeing),
                "n_rivals": len(self.rivals),
                "factor": labelled(fit.model.structure.main, [factor] * len(mean)),
            }
        )


class Link:
    """Every main factor's together."""

    def __init__(self, constrained: Solution, own: OwnFits) -> None:
        factors = range(len(constrained.model.factor_items))
        self._links = links = [FactorLink(constrained, f, own) for f in factors]
        items = np.concatenate([link.items for link in links])
        self.items = np.sort(items)
        self.p_values = np.concatenate([link.p_values for link in links])[np.argsort(items)]
        self.agreeing = sorted(j for link in links for j in link.agreeing)
        self.rivals = sorted(j for link in links for j in link.rivals)
        self.has_majority = all(link.has_majority for link in links)
        self.is_clear = all(link.is_clear for link in links)

    def doubt(self) -> str:
        return " ".join(filter(None, (link.doubt() for link in self._links)))

    def supports(self, anchors: Sequence[int]) -> bool:
        return all(link.supports(anchors) for link in self._links)

    def supports_the_fit(self) -> bool:
        return all(link.supports_the_fit() for link in self._links)

    def ranked(self) -> list[int]:
        return [j for link in self._links for j in link.ranked()]

    def table(self) -> pd.DataFrame:
        return pd.concat([link.table() for link in self._links], ignore_index=True)


def find_link(constrained: Solution, configural: Solution | None = None) -> Link | None:
    """From the items that every group can estimate; None if too few, or no convergence."""
    model, sample = constrained.model, constrained.model.sample
    items = [j for j in range(len(sample.items)) if not first_gap(sample, j)]
    fewest = min(len(set(own).intersection(items)) for own in model.factor_items)
    if fewest < FEWEST_ITEMS or not model.structure.is_simple:
        return None
    own = fit_apart(constrained, configural, items)
    return Link(constrained, own) if own else None


def widely_answered(sample: Sample) -> Bools:
    """The items that enough of every group answered. Any test passes one that a handful did."""
    counts = sample.category_counts.sum(axis=2)
    usual = np.quantile(counts, 0.75, axis=1, keepdims=True)
    return np.asarray((counts >= np.clip(usual / 4, SMALLEST_GROUP, _ENOUGH_ANSWERS)).all(axis=0))
