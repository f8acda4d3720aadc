"""How an invariance study's conclusions depend on its anchors."""

import dataclasses
from collections.abc import Hashable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, option
from pyirt_bridge.core.options import as_list, flag, public, whole_number
from pyirt_bridge.core.result import Record, Section, Study
from pyirt_bridge.core.storage import migration, stored
from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.tables.estimates import group_table
from pyirt_bridge.studies.invariance import procedure
from pyirt_bridge.studies.invariance.declaration import Rows, assemble
from pyirt_bridge.studies.invariance.result import InvarianceStudy, cohort_fits, rules_of

_AS_CHOSEN = "as chosen"
_COUNTS = "n_anchors n_flagged n_changed"
_SHIFTS = "mean_shift variance_shift"
_COLUMNS = {
    "flags": ["variant", "item", "anchor", "p_adjusted", "flagged", "changed", "converged"],
    "impact": f"variant {_COUNTS} group mean variance {_SHIFTS} converged factor".split(),
}


@stored
class AnchorSensitivity(Study):
    """The tables `impact` and `flags`, for each variant of the anchor set."""

    def _title(self) -> str:
        return "Sensitivity to the choice of anchors"

    def _sections(self) -> Iterable[Section]:
        yield "Focal groups under each variant", self._tables["impact"]
        changed = self._tables["flags"].query("changed")[["cohort", "variant", "item", "flagged"]]
        yield ("Flags that changed", changed) if len(changed) else "No flag changed."


@migration("studies.AnchorSensitivity", to_format=4)
def _of_one_factor(fields: dict[str, Any]) -> dict[str, Any]:
    tables = fields["_tables"]
    return fields | {"_tables": tables | {"impact": tables["impact"].assign(factor="F1")}}


@public
def anchor_sensitivity(
    study: InvarianceStudy, *, n_anchors: Any = (1, 3, 8), fast: bool | None = None
) -> AnchorSensitivity:
    """Repeat step 2 with each anchor left out in turn, and with other numbers of anchors.

    `fast` is the study's own setting unless given.
    """
    if not isinstance(study, InvarianceStudy):
        raise DataError("anchor_sensitivity() takes the result of pb.invariance_study().")
    counts = [whole_number("n_anchors", count) for count in as_list(n_anchors)]
    fast = study.record.settings["fast"] if fast is None else flag("fast", fast)
    cohorts = cohort_fits(study)
    labels = [label for label, kept in cohorts.items() if kept.final and kept.anchors]
    if not labels:
        raise DataError(
            "This study used no anchors, since full invariance was not rejected. Run it with "
            f"{option('always_test_items', True)}."
        )
    found = concurrently(partial(_cohort, study, label, counts, fast) for label in labels)
    tables = assemble(dict(zip(labels, found, strict=True)), _COLUMNS)
    notes = [f"Cohort {label} used no anchors." for label in cohorts if label not in labels]
    if not tables["impact"]["converged"].all():
        notes.append("Some fits did NOT converge: see the `converged` column.")
    settings = study.record.settings | {"n_anchors": counts, "fast": fast}
    record = Record(settings=settings, versions=versions(), notes=tuple(notes))
    return AnchorSensitivity(record=record, _tables=tables)


def _cohort(study: InvarianceStudy, label: Hashable, counts: Sequence[int], fast: bool) -> Rows:
    kept, rules, dif = cohort_fits(study)[label], rules_of(study), study.tables["dif"]
    constrained, dif = kept.fits["constrained"], dif[dif["cohort"] == label]
    constrained = dataclasses.replace(constrained, model=constrained.model.with_fast(fast))
    items, chosen = constrained.model.sample.items, list(kept.anchors)
    model = dataclasses.replace(constrained.model, controls=kept.given.controls).with_fast(fast)

    ranked, from_link = list(kept.link_ranking) or chosen, bool(kept.link_ranking)
    if max(counts, default=0) * len(model.factor_items) > len(chosen) and not from_link:
        first = (
            procedure.step_one(constrained, rules, range(len(items)))
            if rules.anchors
            else dif.query("step == 1").reset_index(drop=True)
        )
        candidates = procedure.anchor_candidates(constrained, first, rules)
        ranked = list(dict.fromkeys(chosen + candidates))
    variants = {f"without {items[j]}": [k for k in chosen if k != j] for j in chosen}
    for count in counts:
        anchors = model.first_of_each_factor(ranked, count)
        variants[f"{len(anchors)} anchor(s)"] = anchors
    variants = {
        name: anchors
        for name, anchors in variants.items()
        if anchors != chosen and all(set(anchors) & set(own) for own in model.factor_items)
    }

    def repeat(anchors: list[int]) -> tuple[pd.DataFrame, Solution]:
        _, tests = procedure.step_two(model, anchors, rules, from_link)
        final = procedure.partial_model(model, tests, rules, from_link)
        return tests, solve(final, standard_errors=False)

    second = dif.query("step == 2").set_axis([j for j in range(len(items)) if j not in chosen])
    outcomes = [(second, kept.fits[kept.final])]
    outcomes += concurrently(partial(repeat, anchors) for anchors in variants.values())
    flags, impacts = [], []
    for name, (tests, final) in zip([_AS_CHOSEN, *variants], outcomes, strict=True):
        positions = np.arange(len(items))
        rows = pd.DataFrame({"variant": name, "item": labelled(items, positions)}).assign(
            anchor=~np.isin(positions, tests.index),
            p_adjusted=tests["p_adjusted"],
            flagged=np.isin(positions, tests.query("flagged").index),
            converged=~np.isin(positions, tests.query("not converged").index),
        )
        flags.append(rows)
        rows["changed"] = rows["flagged"] != flags[0]["flagged"]
        groups = group_table(final).query("not reference")
        impact = groups[["group", "mean", "variance", "converged", "factor"]]
        impacts.append(impact)
        impact[["mean_shift", "variance_shift"]] = (
            impact[["mean", "variance"]] - impacts[0][["mean", "variance"]]
        )
        impact["variant"] = name
        impact[_COUNTS.split()] = rows[["anchor", "flagged", "changed"]].sum().tolist()
    return [("flags", pd.concat(flags)), ("impact", pd.concat(impacts))]
