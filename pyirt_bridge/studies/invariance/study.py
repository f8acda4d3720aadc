"""`invariance_study`."""

import dataclasses
import os
from collections.abc import Hashable, Mapping
from functools import partial
from typing import Any

from threadpoolctl import threadpool_limits

from pyirt_bridge.core.errors import DataError, option, wrong
from pyirt_bridge.core.options import flagged, option_group, takes
from pyirt_bridge.data.names import by_label, named_sets, select
from pyirt_bridge.data.responses import as_frame, item_columns
from pyirt_bridge.engines.resume import resumable
from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.irt.answers.coding import CodingOptions, make_sample
from pyirt_bridge.irt.answers.sample import EVERYONE, Sample
from pyirt_bridge.irt.model.controls import ControlOptions
from pyirt_bridge.irt.model.factors import FactorOptions
from pyirt_bridge.irt.model.specification import MethodOptions
from pyirt_bridge.irt.model.structure import Structure
from pyirt_bridge.studies.invariance.procedure import RuleOptions
from pyirt_bridge.studies.invariance.result import InvarianceStudy
from pyirt_bridge.studies.invariance.scales import ScalePlan, joined, require_a_cohort_left
from pyirt_bridge.studies.invariance.schedule import analyse


@option_group
class StudyOptions(ControlOptions, MethodOptions, RuleOptions, FactorOptions, CodingOptions):
    group: Hashable = dataclasses.field()
    by: Hashable | None = None
    scales: Mapping[Any, Any] | None = None
    max_p: float | None = flagged(
        None, "Drop items that more than this share of a group passed.", "P"
    )
    checkpoint: str | os.PathLike[str] | None = None


@takes(StudyOptions)
def invariance_study(options: StudyOptions) -> InvarianceStudy:
    """Find the items that work differently between groups, and what that does to their means.

    In each cohort (`by`): screen the items, fit each group, test full invariance, choose
    `n_anchors` (5) anchors unless `anchors` names them, check those against the robust link, test
    the other items against them, and fit the partially invariant model. `scales` names each
    subscale's items, and does all this for each. `as_published` keeps to the paper's rules and
    plain mirt's numbers. docs/invariance.md describes the options and tables.
    """
    data, by = as_frame(options.data), options.by
    if options.group is None or options.group == by:
        raise wrong(
            "group", f"must name the column of groups, and {option('by')} a different column."
        )
    columns = item_columns(data, options.items, [options.group, by])
    scales = named_sets("scales", options.scales, columns)
    if scales:
        options = _for_members(options, columns, {item for own in scales.values() for item in own})
    sample = make_sample(options, by)
    rules = options.rules(sample.items, options.max_p)
    whole = options.specify(sample, options, _structure(options, sample))
    plans = {}
    for name, items in scales.items():
        part = sample.take(columns=[one in items for one in sample.items])
        model = whole.on(part)
        usual = options.controls(model.structure.dimensions, bool(model.structure.testlets))
        model = dataclasses.replace(model, controls=usual).with_fast(whole.controls.fast)
        plans[name] = ScalePlan(data, by, model, rules.on(items, name), name)
    plans = plans or {EVERYONE: ScalePlan(data, by, whole, rules)}
    cohorts = [cohort for plan in plans.values() for cohort in plan.cohorts]
    require_a_cohort_left(plans.values())  # before R starts
    # The workers have every core, and an idle BLAS thread here would spin on one.
    with resumable(options.checkpoint), threadpool_limits(1):
        found = iter(concurrently(partial(analyse, cohort) for cohort in cohorts))
    require_a_cohort_left(plans.values())
    studies = {
        name: plan.study([next(found) for _ in plan.cohorts]) for name, plan in plans.items()
    }
    if not scales:
        return studies[EVERYONE]
    return joined(studies, whole.settings() | {"by": by, "scales": scales} | vars(rules), rules)


def _for_members(
    options: StudyOptions, columns: list[Hashable], members: set[Hashable]
) -> StudyOptions:
    """Without what the options say of columns that are in no scale."""
    changes: dict[str, Any] = {"items": [one for one in columns if one in members]}
    changes["reverse"] = [one for one in select("item", options.reverse, columns) if one in members]
    for name in ("model", "categories", "guessing"):
        if isinstance(given := getattr(options, name), Mapping):
            values = by_label(name, given, columns)
            changes[name] = {item: value for item, value in values.items() if item in members}
    return dataclasses.replace(options, **changes)


def _structure(options: StudyOptions, sample: Sample) -> Structure:
    if options.scales is not None and (options.factors or options.syntax):
        other = option("factors" if options.factors else "syntax")
        raise wrong("scales", f"fits each scale alone, and {other} all together. Keep one.")
    if isinstance(options.factors, int) and options.factors > 1:
        raise wrong("factors", 'must name each factor\'s items here, as in {"N": "N*", "E": "E*"}.')
    structure = options.structure(sample)
    if not structure.is_simple:
        raise DataError("The study needs each item on one factor, beside any testlet. Use fit_irt.")
    by_group = any(statement.groups for statement in structure.statements)
    if by_group or structure.says("CONSTRAINB", "FREE", "FIXED", "START"):
        raise wrong(
            "syntax",
            "may hold factors, COV, CONSTRAIN and PRIOR here, for all groups: the study itself "
            "decides what is equal or free. For other models, use fit_irt.",
        )
    return structure
