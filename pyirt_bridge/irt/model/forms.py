"""The sets of items that people took, to which totals, test curves and reliability belong."""

import dataclasses
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pyirt_bridge.core.arrays import Bools, Ints
from pyirt_bridge.irt.answers.sample import EVERYONE, Sample, distinct_patterns, labelled
from pyirt_bridge.irt.model.screening import SMALLEST_GROUP
from pyirt_bridge.irt.model.specification import Model

NO_FORM = "none"
"""All of a group's items, where no set of them is common enough to be a form."""
_LEAST_SHARE = 0.01
_SHARE_IN_FORMS = 0.9
# An undeclared form inside a longer one needs this share of people, and of the items at most.
_SHORT_FORM = (0.2, 0.75)


@dataclasses.dataclass(frozen=True)
class Form:
    group: int
    label: str
    items: Ints
    rows: Bools
    """The rows of the sample that took it."""
    factor: int = 0
    """Each main factor has a total of its own, and `items` are only that factor's."""


def find_forms(model: Model) -> list[Form]:
    """Each group's forms. The same items have the same label in every group."""
    sample, everything = model.sample, tuple(range(len(model.sample.items)))
    found = [
        _group_forms(sample, g) if model.mends_gaps else {everything: sample.rows(g)}
        for g in range(len(sample.groups))
    ]
    parts = sorted({items for forms in found for items in forms} - {everything})
    labels = {everything: EVERYONE} | {items: f"form {k}" for k, items in enumerate(parts, 1)}
    whole = [
        form
        for g, forms in enumerate(found)
        for form in [
            Form(g, labels[items], np.array(items, dtype=int), forms[items])
            for items in sorted(forms)
        ]
        or [Form(g, NO_FORM, np.flatnonzero(sample.given[g]), sample.rows(g))]
    ]
    return [
        dataclasses.replace(form, items=own, factor=f)
        for form in whole
        for f, items in enumerate(model.factor_items)
        # A cohort that has no item left still has its one, empty form.
        if len(own := form.items[np.isin(form.items, items)]) or not (f or len(form.items))
    ]


def _group_forms(sample: Sample, group: int) -> dict[tuple[int, ...], Bools]:
    rows = sample.rows(group)
    shown, answered = sample.presented[rows], ~np.isnan(sample.scored[rows])
    sets, taken = _common(shown)
    if len(sets) == 1 and (taken == 0).all():
        sets, taken = _booklets(answered) or _never_together(answered) or (sets, taken)
    place = np.full(len(rows), -1)
    place[rows] = taken
    return {tuple(np.flatnonzero(items).tolist()): place == k for k, items in enumerate(sets)}


def _common(items: Bools) -> tuple[Bools, Ints]:
    """The rows that enough people share, and each person's position among them or -1."""
    sets, positions = distinct_patterns(items.astype(float))
    common = np.bincount(positions) >= max(SMALLEST_GROUP, _LEAST_SHARE * len(items))
    return sets[common] > 0, np.where(common, common.cumsum() - 1, -1)[positions]


def _booklets(answered: Bools) -> tuple[Bools, Ints] | None:
    """Undeclared forms: a few largest sets, one of which holds nearly anyone's answers."""
    sets, taken = _common(answered)
    shares = np.bincount(taken + 1, minlength=len(sets) + 1)[1:] / len(taken)
    short = (shares >= _SHORT_FORM[0]) & (sets.mean(axis=1) <= _SHORT_FORM[1])
    sets = sets[short | (_within(sets, sets).sum(axis=1) == 1)]
    sets = sets[np.argsort(sets.sum(axis=1), kind="stable")]
    inside = _within(answered, sets)
    if len(sets) < 2 or inside.any(axis=1).mean() < _SHARE_IN_FORMS:
        return None
    return sets, np.where(inside.any(axis=1), inside.argmax(axis=1), -1)


def _never_together(answered: Bools) -> tuple[Bools, Ints] | None:
    """Where omissions blur the forms, items that nobody answered together still part them."""
    together = ~_within(answered.T, ~answered.T)
    given = np.diag(together)
    if together[np.ix_(given, given)].all():
        return None
    possible = _within(answered, together)
    is_form = (_within(possible, together) == possible).all(axis=1)
    sets, taken = _common(possible[is_form])
    place = np.full(len(answered), -1)
    place[is_form] = taken
    return sets, place


def _within(rows: Bools, sets: Bools) -> Bools:
    """Rows × sets: whether the set holds all that the row does."""
    return np.asarray(rows.astype(np.float32) @ (~sets).T.astype(np.float32) == 0)


def form_columns(model: Model, forms: Sequence[Form], repeats: Ints | int = 1) -> pd.DataFrame:
    """`group`, `form` and `factor`, with so many rows for each."""
    groups, factors = np.repeat([(form.group, form.factor) for form in forms], repeats, axis=0).T
    return pd.DataFrame(
        {
            "group": labelled(model.sample.groups, groups),
            "form": np.repeat([form.label for form in forms], repeats).astype(str),
            "factor": labelled(model.structure.main, factors),
        }
    )


def form_table(model: Model) -> pd.DataFrame:
    forms = find_forms(model)
    lengths = np.array([len(form.items) for form in forms])
    return form_columns(model, forms, lengths).assign(
        n=np.repeat([form.rows.sum() for form in forms], lengths),
        item=labelled(model.sample.items, np.concatenate([form.items for form in forms])),
    )


def form_notes(model: Model) -> list[str]:
    forms, notes = find_forms(model), []
    if labels := {form.label for form in forms} - {EVERYONE, NO_FORM}:
        others = model.sample.used.sum() - np.any([form.rows for form in forms], axis=0).sum()
        notes.append(
            f"People took different items, so totals, test curves and reliability are given for "
            f"each form. There are {len(labels)} short of the whole test."
            + f" {others:,} people took a set too rare to count as one."
            * bool(others)
        )
    if any(form.label == NO_FORM for form in forms):
        notes.append(
            f'Too few people took any one set of items. Rows with the form "{NO_FORM}" describe '
            "all the items, a test that nobody took, and have only an empirical reliability."
        )
    return notes
