"""What a reader of the study must know before trusting its conclusions."""

from collections.abc import Iterator

import pandas as pd

from pyirt_bridge.core.options import listing
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.screen import NOT_GIVEN
from pyirt_bridge.studies.invariance.tables import Rows

_OMISSION_GAP = 0.02
_NOT_NESTED = "Rasch items beside other types leave the two models not nested"


def cohort_notes(cohort: Cohort, rows: Rows) -> Iterator[str]:
    if cohort.failure:
        yield f"The study FAILED here. {cohort.failure}"
    yield from cohort.model.sample.notes()
    for item, reason in zip(cohort.given.sample.items, cohort.reasons, strict=True):
        if reason and reason != NOT_GIVEN:
            yield f"Item {listing([item])} was dropped: {reason}."
    wanted = len(cohort.rules.anchors) or cohort.rules.n_anchors
    if 0 < len(cohort.anchors) < wanted:
        yield f"The link rests on {len(cohort.anchors)} anchor(s), not the {wanted} asked for."
    if cohort.invariance_test is not None and cohort.invariance_test["p_value"].isna().all():
        converged = cohort.invariance_test["converged"].all()
        reason = _NOT_NESTED if converged else "the configural model did not converge"
        yield f"Full invariance has no test, since {reason}. The items were tested all the same."
    for step, tests in cohort.steps.items():
        if names := listing(tests["item"][~tests["converged"]]):
            yield f"Step {step} has no test of {names}: the refit did NOT converge."
    groups = cohort.model.sample.groups
    fits = {f"{name.capitalize()} model": fit for name, fit in sorted(cohort.fits.items())}
    fits |= {f"Group {listing([groups[g]])}": fit for g, fit in sorted(cohort.group_fits.items())}
    for name, fit in fits.items():
        yield from (f"{name}: {problem}" for problem in fit.problems())
    yield from dict.fromkeys(note for fit in fits.values() for note in fit.safeguards())
    if not cohort.failure:
        yield from cohort.fits[cohort.final_name].suspect_keys()
    for name, table in rows:
        yield from _table_notes(name, table)


def _table_notes(name: str, table: pd.DataFrame) -> Iterator[str]:
    if table.empty:
        return
    first = table.iloc[0]
    if name == "configural_fit" and first["verdict"] == "poor":
        yield (
            f"The model fits group {listing([first['group']])} poorly (RMSEA {first['rmsea']:.3f}, "
            f"SRMSR {first['srmsr']:.3f}), so flags may reflect misfit rather than bias."
        )
    if name in ("configural_fit", "models") and first["reason"]:
        what = (
            f"group {listing([first['group']])}"
            if "verdict" in first
            else f"the {first['model']} model"
        )
        yield f"M2 is left out for {what}. {first['reason']}"
    if name == "local_dependence":
        worst = table.sort_values("q3", key=abs).iloc[-1]
        yield (
            f"In group {listing([first['group']])}, {len(table)} pair(s) of items depend strongly "
            f"on each other, most of all {listing([worst['item'], worst['other_item']])} (Q3 "
            f"{worst['q3']:.2f})."
        )
    if name == "sample":
        low, high = table["omitted_share"].min(), table["omitted_share"].max()
        if high - low > _OMISSION_GAP:
            yield (
                f"The groups omit between {low:.1%} and {high:.1%} of their items, which can be "
                "the whole difference between them: compare the results under both values of "
                "omitted=."
            )
