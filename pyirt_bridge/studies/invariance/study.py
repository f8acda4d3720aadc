"""`invariance_study` and its result."""

import dataclasses
import os
from collections.abc import Hashable, Iterable
from functools import partial
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from pyirt_bridge.core.errors import DataError, listing, option, warn, wrong
from pyirt_bridge.core.options import choice, flagged, one_of, option_group, takes
from pyirt_bridge.core.result import Record, Section, Study
from pyirt_bridge.core.storage import migration, stored
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.data.responses import as_frame
from pyirt_bridge.engines.resume import resumable
from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.fit import IrtFit, as_fit
from pyirt_bridge.irt.model.categories import describe_categories
from pyirt_bridge.irt.model.coding import CodingOptions, make_sample
from pyirt_bridge.irt.model.controls import ControlOptions
from pyirt_bridge.irt.model.sample import EVERYONE, Sample
from pyirt_bridge.irt.model.screening import require_no_derived_item
from pyirt_bridge.irt.model.specification import MethodOptions, Model
from pyirt_bridge.irt.tables.estimates import item_table
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.declaration import COLUMNS, assemble
from pyirt_bridge.studies.invariance.notes import cohort_notes
from pyirt_bridge.studies.invariance.procedure import RuleOptions, Rules
from pyirt_bridge.studies.invariance.schedule import analyse


@stored
class CohortFits:
    """What a study keeps of one cohort, beside its rows in the tables."""

    given: Model
    """With every item of the data, and the controls that the user set."""
    fits: dict[str, Solution]
    group_fits: dict[Hashable, Solution]
    final: str
    anchors: tuple[int, ...]
    link_ranking: tuple[int, ...] = ()
    """The robust link's candidates, if the anchors are the first of these."""


@stored
class InvarianceStudy(Study):
    """The tables and fits of an invariance study. docs/invariance.md describes them."""

    _cohorts: dict[Hashable, CohortFits]
    _rules: Rules

    def fit(
        self, model: str = "final", *, cohort: Hashable | None = None, group: Hashable | None = None
    ) -> IrtFit:
        """The "final", "constrained", "partial", "baseline" or "configural" fit of a cohort.

        With `group`, the configural fit of that group alone.
        """
        if cohort is None and len(self._cohorts) > 1:
            raise DataError(f"Name a cohort with cohort=, from {listing(self._cohorts)}.")
        label = next(iter(self._cohorts)) if cohort is None else cohort
        found = self._cohorts[one_of("cohort", label, self._cohorts)]
        fits = found.fits | ({"final": found.fits[found.final]} if found.final else {})
        if group is None:
            solution = fits[choice("model of this cohort", model, fits)]
        elif model == "configural":
            solution = found.group_fits[choice("group", group, found.group_fits)]
        else:
            raise DataError('Only the configural model has a fit per group: pass "configural".')
        return as_fit(solution, self.record.versions, self.record.call)

    def flag_map(self) -> pd.DataFrame:
        """Items by cohorts: "flagged", "not flagged", "anchor", "undetermined", "dropped" or "not
        given", and in how many cohorts each item is flagged."""
        flags = self._tables["flags"]
        status = flags["status"].to_numpy().reshape(len(self._cohorts), -1).T
        items = pd.Index(flags["item"][: len(status)])
        table = pd.DataFrame(
            status, index=items, columns=pd.Index(list(self._cohorts), dtype=object)
        )
        return table.assign(n_flagged=(status == "flagged").sum(axis=1))

    def _title(self) -> str:
        settings = self.record.settings
        within = "" if settings["by"] is None else f", within each {settings['by']}"
        return f"Invariance by {settings['group']} (reference: {settings['reference']}){within}"

    def _sections(self) -> Iterable[Section]:
        tables = self._tables
        yield "Outcome", tables["cohorts"].drop(columns="failure")
        samples = (
            kept.fits["constrained"].model.sample for kept in self._cohorts.values() if kept.fits
        )
        yield from filter(None, dict.fromkeys(map(describe_categories, samples)))
        columns = ["cohort", "group", "n", "m2", "df", "rmsea", "srmsr", "srmsr_unbiased"]
        yield "Configural fit", tables["configural_fit"][[*columns, "verdict"]]
        yield "Test of full invariance", tables["invariance_test"].drop(columns="converged")
        for label, rows in tables["flags"].groupby("cohort", sort=False):
            for status, heading in (("anchor", "Anchors"), ("flagged", "Flagged")):
                if items := ", ".join(map(str, rows["item"][rows["status"] == status])):
                    yield f"{heading}{'' if len(self._cohorts) == 1 else f' in {label}'}: {items}"
        impact = tables["impact"][~tables["impact"]["reference"].astype(bool)]
        columns = ["cohort", "model", "group", "mean", "mean_low", "mean_high", "variance"]
        yield "Focal groups, on the reference group's scale", impact[columns]
        if len(tables["link"]):
            yield "The same by the robust link, which needs no anchors", tables["link"]
        if len(self._cohorts) > 1:
            yield "Each cohort has its own scale, so these means are no trend in ability."


def cohort_fits(study: InvarianceStudy) -> dict[Hashable, CohortFits]:
    return study._cohorts


def rules_of(study: InvarianceStudy) -> Rules:
    return study._rules


@migration("studies.InvarianceStudy", to_format=3)
def _with_todays_tables(fields: dict[str, Any]) -> dict[str, Any]:
    """Its one form is the whole test. What it did not compute is empty."""
    tables = {
        name: fields["_tables"]
        .get(name, pd.DataFrame())
        .assign(form=EVERYONE)
        .reindex(columns=["cohort", *columns])
        for name, columns in COLUMNS.items()
    }
    finals = [kept.fits[kept.final] for kept in fields["_cohorts"].values() if kept.final]
    tables["items"]["categories"] = [
        text for fit in finals for text in item_table(fit)["categories"]
    ]
    return fields | {"_tables": tables}


@option_group
class StudyOptions(ControlOptions, MethodOptions, RuleOptions, CodingOptions):
    group: Hashable = dataclasses.field()
    by: Hashable | None = None
    max_p: float | None = flagged(
        None, "Drop items that more than this share of a group passed.", "P"
    )
    checkpoint: str | os.PathLike[str] | None = None


@takes(StudyOptions)
def invariance_study(options: StudyOptions) -> InvarianceStudy:
    """Find the items that work differently between groups, and what that does to their means.

    In each cohort (`by`): screen the items, fit each group, test full invariance, choose
    `n_anchors` (5) anchors unless `anchors` names them, check those against the robust link, test
    the other items against them, and fit the partially invariant model. `as_published` keeps to the
    paper's rules and plain mirt's numbers. docs/invariance.md describes the options and tables.
    """
    data, by = as_frame(options.data), options.by
    if options.group is None or options.group == by:
        raise wrong(
            "group", f"must name the column of groups, and {option('by')} a different column."
        )
    sample = make_sample(options, by)
    rules = options.rules(sample.items, options.max_p)
    everyone = options.specify(sample, options.controls())
    # Cohorts may hold different items, and would then each choose a direction of their own.
    keying = dict(zip(sample.items, everyone.direction.signs.tolist(), strict=True))
    everyone = dataclasses.replace(everyone, keying=keying)
    cohorts, notes = _cohorts(data, by, everyone, rules)
    _require_a_cohort_left(cohorts, by)  # before R starts
    # The workers have every core, and an idle BLAS thread here would spin on one.
    with resumable(options.checkpoint), threadpool_limits(1):
        found = concurrently(partial(analyse, cohort) for cohort in cohorts)
    _require_a_cohort_left(cohorts, by)
    for cohort, rows in zip(cohorts, found, strict=True):
        prefix = "" if by is None else f"{by} {cohort.label}: "
        notes += [prefix + note for note in cohort_notes(cohort, rows)]
        if cohort.failure or not all(fit.converged for fit in cohort.fits.values()):
            warn([prefix + (cohort.failure or "A fit did not converge; see the study's notes.")])
    settings = everyone.settings() | {"by": by} | dataclasses.asdict(rules)
    return InvarianceStudy(
        record=Record(settings=settings, versions=versions(), notes=tuple(notes)),
        _tables=assemble({c.label: rows for c, rows in zip(cohorts, found, strict=True)}, COLUMNS),
        _cohorts={cohort.label: _kept(cohort) for cohort in cohorts},
        _rules=rules,
    )


def _cohorts(
    data: pd.DataFrame, by: Hashable | None, everyone: Model, rules: Rules
) -> tuple[list[Cohort], list[str]]:
    """The screened cohorts, and a note on rows that belong to none."""
    samples: dict[Hashable, Sample] = {EVERYONE: everyone.sample}
    notes = list(reading_notes(data))
    if by is not None:
        labels, codes = code_labels(data, by)
        if not labels:
            raise DataError(f"Column {listing([by])} is empty; name another in {option('by')}.")
        samples = {label: everyone.sample.take(codes == i) for i, label in enumerate(labels)}
        if unplaced := int((codes < 0).sum()):
            notes.append(f"{unplaced} row(s) with no {by} were left out.")
    cohorts = [
        Cohort(label, everyone.on(sample), rules, may_fail=by is not None)
        for label, sample in samples.items()
    ]
    for cohort in cohorts:
        require_no_derived_item(cohort.model.sample)
        cohort.attempt(cohort.require_fittable)
    return cohorts, notes


def _require_a_cohort_left(cohorts: list[Cohort], by: Hashable | None) -> None:
    if all(cohort.failure for cohort in cohorts):
        failures = " ".join(f"{listing([c.label])}: {c.failure}" for c in cohorts)
        raise DataError(f"The study failed in every {by}. {failures}")


def _kept(cohort: Cohort) -> CohortFits:
    groups = cohort.model.sample.groups
    return CohortFits(
        given=cohort.given,
        fits=dict(sorted(cohort.fits.items())),
        group_fits={groups[g]: fit for g, fit in sorted(cohort.group_fits.items())},
        final=cohort.final_name,
        anchors=tuple(cohort.anchors),
        link_ranking=tuple(cohort.link_ranking),
    )
