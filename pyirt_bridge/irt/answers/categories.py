"""Ordinal items' categories: merging unused ones, writing them down, and spotting a false one."""

import dataclasses
import re
from collections.abc import Hashable, Iterable
from itertools import chain

import numpy as np

from pyirt_bridge.core.arrays import Bools, Floats
from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.data.answers import codes_for
from pyirt_bridge.irt.answers.sample import FEWEST_ANSWERS, Categories, Sample

_PLAINLY = 4  # standard errors
_FEWEST_TAKERS = 5
_RELATED = 0.5  # of an item's highest correlation


def merge_unused(sample: Sample, items: Iterable[int]) -> Sample:
    """Where a group never uses a category of one of `items`, merge it with a neighbour for all."""
    merged = {}
    for j in items:
        if not sample.types[j].ordered or sample.types[j].shared:
            continue  # Its categories have no neighbours, or are those of other items too.
        answers = sample.category_counts[:, j].sum(axis=1)
        if (answers[answers > 0] < FEWEST_ANSWERS).any():
            continue  # A handful of answers would cost every group its categories.
        codes = list(sample.categories_of(j))
        counts = list(sample.category_counts[sample.given[:, j], j, : len(codes)].T)
        while len(codes) > 1 and (unused := [k for k, n in enumerate(counts) if not n.all()]):
            beside = [k for k in (unused[0] - 1, unused[0] + 1) if 0 <= k < len(codes)]
            low = min(unused[0], min(beside, key=lambda k: counts[k].sum()))
            codes[low : low + 2] = [codes[low] + codes[low + 1]]
            counts[low : low + 2] = [counts[low] + counts[low + 1]]
        if 1 < len(codes) < sample.n_categories[j]:
            merged[sample.items[j]] = tuple(codes)
    return dataclasses.replace(sample, categories=sample.categories | merged) if merged else sample


def as_text(categories: Categories) -> str:
    """Such as "1|2|3|4+5", where 4 and 5 are merged. No reader takes it for a number."""
    return "|".join("+".join(map(str, codes)) for codes in categories)


def from_text(text: object, item: Hashable) -> Categories:
    if isinstance(text, str) and re.fullmatch(r"\d+([|+]\d+)+", text):
        found = tuple(tuple(map(int, codes.split("+"))) for codes in text.split("|"))
        if (np.diff(list(chain(*found))) == 1).all():
            return found
    raise DataError(
        f"In {option('fixed')}, item {listing([item])} has the categories {listing([text])}. Write "
        'its codes from lowest to highest, as in "1|2|3|4|5".'
    )


def describe_categories(sample: Sample) -> str:
    """The ordinal items by their categories; "" if there is none."""
    items: dict[str, list[Hashable]] = {}
    for j, item in enumerate(sample.items):
        if sample.types[j].ordinal and sample.given[:, j].any():
            items.setdefault(as_text(sample.categories_of(j)), []).append(item)
    parts = [
        f"{text} ({'all items' if len(labels) == len(sample.items) else listing(labels)})"
        for text, labels in items.items()
    ]
    for words in dict.fromkeys(sample.words.values()):
        if codes_for(words) != list(words):
            parts.append(", ".join(map("{} = {}".format, codes_for(words), words, strict=True)))
    return f"Categories: {'; '.join(parts)}." if parts else ""


def require_ordered_ends(sample: Sample) -> None:
    """Refuse an end code whose takers are plainly not at that end on the other items."""
    if not all(item_type.ordered for item_type in sample.types):
        return
    undeclared = (j for j, item in enumerate(sample.items) if item not in sample.words)
    items = [j for j in undeclared if len(sample.codes_of(j)) > 2]
    for outward, end in ((-1, 0), (1, -1)):
        for code in sorted({sample.codes_of(j)[end] for j in items}):
            having = [j for j in items if sample.codes_of(j)[end] == code]
            found = _misplaced(sample, having, code, outward)
            cause = (
                "on the other items, those who give it lie nearer the middle than those who give "
                f"{code - outward}"
            )
            if _all_or_nothing(sample.responses.values[:, having], code):
                found, cause = having, "whoever gives it once gives it throughout"
            if found:
                raise DataError(
                    f"Code {code} is no {'top' if outward > 0 else 'bottom'} category of "
                    f"{listing(sample.items[j] for j in found)}: {cause}. If it means no answer "
                    f'or "don\'t know", pass {option("missing", [code])}. If it is an answer, '
                    "recode it to where it belongs."
                )


def _all_or_nothing(values: Floats, code: int) -> bool:
    """Whether the code marks whole rows. A real end would also be reached on some items alone."""
    given = (values == code).sum(axis=1)
    throughout = ((given > 2) & (given == (~np.isnan(values)).sum(axis=1))).sum()
    return bool(throughout >= _FEWEST_TAKERS and throughout > 0.95 * (given > 0).sum())


def _misplaced(sample: Sample, items: list[int], code: int, outward: int) -> list[int]:
    """Those of `items` on which the code is out of place: each alone, or else all together."""
    values = sample.responses.values
    # Without the bulk of the answers, the rest would not show the scale.
    if (values[:, items] == code).sum() > sample.responses.answered[:, items].sum() / 2:
        return []
    coded = (values == code) & np.isin(range(values.shape[1]), items)
    # Someone who skips many items must not look extreme for that.
    without, known = _positions(sample, np.where(coded, np.nan, values), items)
    # That hides those who are extreme throughout, so look again, given how often each gave it.
    within, _ = _positions(sample, values, items)
    count = coded.sum(axis=1, keepdims=True, dtype=float) - coded[:, items]
    count -= count.mean(axis=0)
    within -= count * (count * within).sum(axis=0) / np.maximum((count**2).sum(axis=0), 1)
    takers, neighbours = ((values[:, items] == c) & known for c in (code, code - outward))

    def misplaced(some: list[int]) -> bool:
        return all(
            _nearer_the_middle(outward * position[:, some], takers[:, some], neighbours[:, some])
            for position in (without, within)
        )

    alone = [j for k, j in enumerate(items) if misplaced([k])]
    return alone or items * misplaced(list(range(len(items))))


def _positions(sample: Sample, values: Floats, items: list[int]) -> tuple[Floats, Bools]:
    """People × `items`: where they lie on the others that each is most related to, since the items
    need not all measure one thing; and whether they answered any of those."""
    responses = dataclasses.replace(sample.responses, values=values)
    rest = dataclasses.replace(sample, responses=responses, omitted="ignore", categories={})
    centred, answered = np.zeros(values.shape), responses.answered & rest.used[:, None]
    for g in range(len(sample.groups)):
        centred[rest.rows(g)] = rest.centred(g)
    products = centred.T @ centred
    related = products / np.sqrt(np.diag(products) + 1)[:, None] * (1 - np.eye(len(products)))
    signs = (np.sign(related) * (np.abs(related) >= _RELATED * np.abs(related).max(0)))[:, items]
    others = answered @ np.abs(signs)
    return centred @ signs / np.maximum(others, 1), others > 0


def _nearer_the_middle(position: Floats, takers: Bools, neighbours: Bools) -> bool:
    """All are people × items. A person's several answers count as one in the standard error."""
    if min(takers.any(axis=1).sum(), neighbours.any(axis=1).sum()) < _FEWEST_TAKERS:
        return False
    means: list[float] = []
    variances: list[float] = []
    for cells in (takers, neighbours):
        means.append(position[cells].mean())
        by_person = ((position - means[-1]) * cells).sum(axis=1)
        # A few people may be alike by chance, so they are taken to vary as much as others.
        least = position[takers | neighbours].var() / cells.any(axis=1).sum()
        variances.append(max(float(by_person @ by_person / cells.sum() ** 2), float(least)))
    shows_the_end = means[1] > _PLAINLY * np.sqrt(variances[1])
    shortfall = means[1] - means[0]
    return bool(shows_the_end and shortfall > max(_PLAINLY * np.sqrt(sum(variances)), means[1] / 2))
