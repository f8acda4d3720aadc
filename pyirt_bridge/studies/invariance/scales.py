"""From each scale's cohorts to its study, and from several scales' studies to one."""

import dataclasses
from collections.abc import Collection, Hashable
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, warn
from pyirt_bridge.core.result import Record
from pyirt_bridge.data.labels import code_labels
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.irt.answers.sample import EVERYONE, Sample, labelled
from pyirt_bridge.irt.model.screening import require_no_derived_item
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.declaration import COLUMNS, Rows, assemble
from pyirt_bridge.studies.invariance.notes import cohort_notes
from pyirt_bridge.studies.invariance.procedure import Rules
from pyirt_bridge.studies.invariance.result import CohortFits, InvarianceStudy


class ScalePlan:
    """The screened cohorts of one scale."""

    def __init__(
        self,
        data: pd.DataFrame,
        by: Hashable | None,
        model: Model,
        rules: Rules,
        scale: Hashable | None = None,
    ) -> None:
        self._by, self._scale, self._notes = by, scale, list(reading_notes(data))
        # Cohorts may hold different items, and would then each choose a direction of their own.
        keying = dict(zip(model.sample.items, model.direction.signs.tolist(), strict=True))
        self._model, self._rules = dataclasses.replace(model, keying=keying), rules
        samples: dict[Hashable, Sample] = {EVERYONE: model.sample}
        if by is not None:
            labels, codes = code_labels(data, by)
            if not labels:
                raise DataError(f"Column {listing([by])} is empty; name another in {option('by')}.")
            samples = {label: model.sample.take(codes == i) for i, label in enumerate(labels)}
            if unplaced := int((codes < 0).sum()):
                self._notes.append(f"{unplaced} row(s) with no {by} were left out.")
        self.part = "scale" if by is None else by
        self.cohorts = [
            Cohort(label, self._model.on(sample), rules, may_fail=(by, scale) != (None, None))
            for label, sample in samples.items()
        ]
        for cohort in self.cohorts:
            require_no_derived_item(cohort.model.sample)
            cohort.attempt(cohort.require_fittable)

    def failures(self) -> list[str]:
        names = (
            [self._scale] * (self._scale is not None) + [c.label] * (self._by is not None)
            for c in self.cohorts
        )
        return [f"{listing(n)}: {c.failure}" for n, c in zip(names, self.cohorts, strict=True)]

    def study(self, found: list[Rows]) -> InvarianceStudy:
        by, scale, notes = self._by, self._scale, list(self._notes)
        for cohort, rows in zip(self.cohorts, found, strict=True):
            prefix = "" if by is None else f"{by} {cohort.label}: "
            notes += [prefix + note for note in cohort_notes(cohort, rows)]
            if cohort.failure or not all(fit.converged for fit in cohort.fits.values()):
                problem = cohort.failure or "A fit did not converge; see the study's notes."
                warn([f"Scale {scale}: " * (scale is not None) + prefix + problem])
        labels = [cohort.label for cohort in self.cohorts]
        tables = assemble(dict(zip(labels, found, strict=True)), COLUMNS)
        name = [EVERYONE if scale is None else scale]
        settings = self._model.settings() | {"by": by, "scale": scale} | vars(self._rules)
        return InvarianceStudy(
            record=Record(settings=settings, versions=versions(), notes=tuple(notes)),
            _tables={
                key: t.assign(scale=labelled(name, [0] * len(t))) for key, t in tables.items()
            },
            _cohorts={cohort.label: _kept(cohort) for cohort in self.cohorts},
            _rules=self._rules,
        )


def require_a_cohort_left(plans: Collection[ScalePlan]) -> None:
    if all(cohort.failure for plan in plans for cohort in plan.cohorts):
        failures = " ".join(failure for plan in plans for failure in plan.failures())
        raise DataError(f"The study failed in every {next(iter(plans)).part}. {failures}")


def joined(
    studies: dict[Hashable, InvarianceStudy], settings: dict[str, Any], rules: Rules
) -> InvarianceStudy:
    """A note that every scale has is given once."""
    records = [study.record for study in studies.values()]
    common = [note for note in records[0].notes if all(note in one.notes for one in records)]
    own = [
        f"Scale {name}: {note}"
        for name, study in studies.items()
        for note in study.record.notes
        if note not in common
    ]
    parts = [study.tables for study in studies.values()]
    tables = {
        name: pd.concat(
            [part[name] for part in parts if len(part[name])] or [parts[0][name]], ignore_index=True
        )
        for name in COLUMNS
    }
    record = Record(
        settings=settings,
        versions=versions(),
        notes=(*(f"Every scale: {note}" for note in common), *own),
    )
    return InvarianceStudy(
        record=record, _tables=tables, _cohorts={}, _rules=rules, _scales=studies
    )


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
