"""What a reader of the study must know before trusting its conclusions."""

from collections.abc import Iterable, Iterator

import pandas as pd

from pyirt_bridge.core.errors import listing, option
from pyirt_bridge.irt.linking.link import FEWEST_ITEMS, widely_answered
from pyirt_bridge.irt.model.forms import form_notes
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.declaration import Rows
from pyirt_bridge.studies.invariance.screen import NOT_GIVEN

_OMISSION_GAP = 0.02
_NOT_NESTED = "Rasch items beside other types leave the two models not nested"


def cohort_notes(cohort: Cohort, rows: Rows) -> Iterator[str]:
    if cohort.failure:
        yield f"The study FAILED here. {cohort.failure}"
    yield from _anchor_notes(cohort)
    yield from cohort.model.sample.notes()
    yield from form_notes(cohort.model)
    yield from cohort.model.corrections()
    for item, reason in zip(cohort.given.sample.items, cohort.reasons, strict=True):
        if reason and reason != NOT_GIVEN:
            yield f"Item {listing([item])} was dropped: {reason}."
    wanted = cohort.anchors_wanted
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
        if name == "dimensionality" and cohort.model.n_factors == 1:
            yield from _factor_notes(table)


def _anchor_notes(cohort: Cohort) -> Iterator[str]:
    sample, link = cohort.model.sample, cohort.link
    if not cohort.anchors or cohort.model.as_published:
        return

    def named(items: Iterable[int]) -> str:
        return listing(sample.items[j] for j in sorted(items))

    if rare := named(j for j in cohort.published_anchors if not widely_answered(sample)[j]):
        yield f"Too few people answered {rare} for an anchor."
    if link is None:
        if min(map(len, cohort.model.factor_items)) >= FEWEST_ITEMS:
            yield "The anchors could not be checked, since the groups' own fits did not converge."
        return
    agree = f"that {len(link.agreeing)} of {len(link.items)} items agree on"
    if cohort.link_ranking:
        cause = "No item passed step 1"
        if cohort.published_anchors:
            cause = f"Step 1's anchors ({named(cohort.published_anchors)}) disagree with it"
        yield (
            f"The anchors ({named(cohort.anchors)}) come from the robust link, the one {agree}. "
            f"{cause}, as happens where bias runs one way."
        )
        if 2 in cohort.steps and (model := cohort.partial_model()):
            tests = cohort.steps[2].query("converged and not flagged")
            if suspects := named(set(tests.index) - set(model.parameters.equal_items)):
                yield (
                    f"The partial model also frees {suspects}. An item that differs before the "
                    "correction is not flagged, but would bend the groups' means if held equal."
                )
    elif cohort.rules.anchors and link.is_clear and not link.supports(cohort.anchors):
        yield f"The anchors that you named disagree with the link {agree}: see the table anchors."
    if doubt := link.doubt():
        yield f"{doubt} The flags and the groups' means rest on the choice of anchors."


def _factor_notes(table: pd.DataFrame) -> Iterator[str]:
    for group in table["group"][table["verdict"] == "several"]:
        yield (
            f"The items measure more than one factor in group {listing([group])}, so flags may "
            f"reflect a difference on another. Name them with {option('scales')}, "
            f"{option('factors')} or {option('testlets')}."
        )


def _table_notes(name: str, table: pd.DataFrame) -> Iterator[str]:
    if table.empty:
        return
    first = table.iloc[0]
    if name == "configural_fit" and first["verdict"] == "poor":
        yield (
            f"The model fits group {listing([first['group']])} poorly (RMSEA {first['rmsea']:.3f}, "
            f"SRMSR {first['srmsr']:.3f}), so flags may reflect misfit rather than bias."
        )
    if name == "configural_fit" and first["verdict"] == "uncertain":
        yield (
            f"The sample is too small to tell whether the model fits group "
            f"{listing([first['group']])} adequately (RMSEA {first['rmsea_low']:.3f} to "
            f"{first['rmsea_high']:.3f}, SRMSR {first['srmsr_low']:.3f} to "
            f"{first['srmsr_high']:.3f})."
        )
    if name in ("configural_fit", "models") and pd.isna(first["m2"]):
        what = (
            f"group {listing([first['group']])}"
            if "verdict" in first
            else f"the {first['model']} model"
        )
        yield f"M2 is left out for {what}. {first['reason']}"
    if name == "local_dependence":
        worst = table.sort_values("statistic", key=abs, na_position="first").iloc[-1]
        yield (
            f"In group {listing([first['group']])}, {len(table)} pair(s) of items depend strongly "
            f"on each other, most of all {listing([worst['item'], worst['other_item']])} (residual "
            f"correlation {worst['residual_correlation']:.2f})."
        )
    if name == "sample":
        low, high = table["omitted_share"].min(), table["omitted_share"].max()
        if high - low > _OMISSION_GAP:
            yield (
                f"The groups omit between {low:.1%} and {high:.1%} of their items, which can be "
                "the whole difference between them: compare the results under both values of "
                f"{option('omitted')}."
            )
