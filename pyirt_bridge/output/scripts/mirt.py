"""The files that repeat an IRT fit or an invariance study in R."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.memory import TooLargeError
from pyirt_bridge.engines.tools import source_folder
from pyirt_bridge.irt.checks.m2 import choose_statistic
from pyirt_bridge.irt.estimation.call import MirtCall
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.fit import IrtFit, solution_of
from pyirt_bridge.irt.items.item_types import LOCATION, STEP
from pyirt_bridge.irt.linking.link import widely_answered
from pyirt_bridge.irt.model.controls import STEEPEST
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.output.scripts.r_code import literal, numbered, script
from pyirt_bridge.studies.invariance.result import InvarianceStudy, cohort_fits, rules_of, scales_of

_SOFTWARE = ("R", "mirt")


def fit_files(fit: IrtFit) -> dict[str, str]:
    solution = solution_of(fit)
    model, sample = solution.model, solution.model.sample
    groups = [sample.groups[g] for g in sample.mirt_order]
    call = MirtCall.of(model)
    files = {"responses.csv": _responses(model, sample.items, groups)} | _prior_files(model)
    if rows := call.rows():
        table = pd.DataFrame(rows | {"est": np.where(rows["est"], "TRUE", "FALSE")})
        files["parameters.csv"] = table.to_csv(index=False, lineterminator="\n")
    files["analysis.R"] = script(
        "irt_fit.R",
        fit.record.versions,
        _SOFTWARE,
        **_shared(model, sample.items, groups, [solution]),
        call=call,
        m2=_m2(model),
        standard_errors=not (np.isnan(solution.statistics["second_order"]) or model.mends_errors),
    )
    return files


def study_files(study: InvarianceStudy) -> dict[str, str]:
    scales = scales_of(study)
    kept_by_label = {
        ", ".join(map(str, [scale, label] if len(cohort_fits(one)) > 1 else [scale]))
        if one is not study
        else str(label): kept
        for scale, one in scales.items()
        for label, kept in cohort_fits(one).items()
    }
    given, rules = next(iter(kept_by_label.values())).given, rules_of(study)
    items = list(study.record.settings["model"])
    reference = given.sample.groups[given.sample.reference]
    groups = list(dict.fromkeys([reference, *study.tables["sample"]["group"]]))
    fitted = {label: kept for label, kept in kept_by_label.items() if kept.fits}
    files, cohorts = _prior_files(given), []
    solutions: list[Solution] = []
    for number, (label, kept) in enumerate(fitted.items(), 1):
        model, file = kept.fits["constrained"].model, f"responses_{number}.csv"
        files[file] = _responses(model, items, groups)
        fits = kept.fits | {_name("G", g, groups): fit for g, fit in kept.group_fits.items()}
        solutions += fits.values()
        names = [_name("I", item, items) for item in model.sample.items]
        rare = ~(widely_answered(model.sample) | model.as_published)
        exceptions = {
            "rarely_answered": [names[j] for j in np.flatnonzero(rare)],
            "link_anchors": [names[j] for j in kept.anchors if kept.link_ranking],
        }
        usual = _settings(replace(model, controls=given.controls), names) | {
            "m2": "M2*",
            "signs": (),
        }
        changed = {
            name: {
                key: x
                for key, x in _settings(fit.model, names).items()
                if literal(x) != literal(usual[key])
            }
            for name, fit in fits.items()
        }
        cohorts.append(
            {
                "label": label,
                "file": file,
                "metric": "metric" in fits,
                "usual": usual,
                "changed": {name: settings for name, settings in changed.items() if settings},
                **{name: found for name, found in exceptions.items() if found},
            }
        )
    files["analysis.R"] = script(
        "invariance.R",
        study.record.versions,
        _SOFTWARE,
        **_shared(
            given, items, groups, solutions, any(kept.link_ranking for kept in fitted.values())
        ),
        as_published=given.as_published,
        steepest=STEEPEST,
        rules=rules,
        own_anchors=[_name("I", item, items) for item in rules.anchors],
        not_anchors=[_name("I", item, items) for item in rules.not_anchors],
        cohorts=cohorts,
        unfitted=[label for label in kept_by_label if label not in fitted],
        own_refits=any(map(_beyond_dif, solutions)),
        stated=any((one.parameters.tie >= 0).any() for one in solutions),
        n_factors=len(given.factor_items),
        mixed_rasch=any(len(set(one.model.sample.unit_slopes)) > 1 for one in solutions),
    )
    return files


def _beyond_dif(fit: Solution) -> bool:
    """Whether mirt's DIF() would refit another model, or from another start."""
    model, table = fit.model, fit.parameters
    plain = model.n_factors == 1 and not (table.has_priors or (table.tie >= 0).any())
    return not (plain and model.direction.follows_total and not model.mends_nodes)


def _prior_files(model: Model) -> dict[str, str]:
    return {"priors.R": _source("mirt_priors.R")} if model.mended_priors else {}


def _source(name: str) -> str:
    return (source_folder("r_scripts") / name).read_text(encoding="utf-8")


def _ours(solutions: Sequence[Solution], from_link: bool) -> Iterator[str]:
    """What is not plain mirt's. No label of the user's may enter these, which become comments."""
    models = [solution.model for solution in solutions]
    yield "Test and marginal reliability, RMSD, and the tests of local dependence."
    yield "ECV and ω, dimensionality, and the curves and effect sizes of several factors."
    if models[0].as_published:
        return
    yield "The unbiased SRMSR with the verdict, and a study's robust link."
    if any(model.mends_gaps for model in models):
        yield (
            "M2, RMSEA and SRMSR, which mirt gets wrong with missing answers, so the script leaves "
            "them out. Also outfit z, the signed and unsigned differences, and "
            "whatever is given for each form."
        )
    if from_link:
        yield "`link_anchors`, which the robust link chose. The script takes them as given."
    if models[0].mended_priors:
        yield "What rests on a beta or lognormal prior. The script repeats this through priors.R."
    if any(model.mends_nodes for model in models):
        yield "The place of the quasi-Monte Carlo nodes. The script repeats this in with_nodes()."
    if any(model.mends_errors for model in models):
        yield "Standard errors, which mirt gets wrong under quasi-Monte Carlo. Use none from here."
    if models[0].structure.rotate:
        yield "Scores, for which mirt rotates to the wrong slopes, so the script leaves them out."
    if any(not model.direction.follows_total for model in models):
        yield "The slopes' starting values, which set the direction of the scale."
    if any(
        len(codes) > 1 for m in models for item in m.sample.categories.values() for codes in item
    ):
        yield "The merging of categories that a group never used. The data files hold the result."
    if not all(solution.converged for solution in solutions):
        yield "`converged`, which is also false where a slope ran away or a variance reached zero."


def _shared(
    model: Model,
    items: Sequence[Hashable],
    groups: Sequence[Hashable],
    solutions: Sequence[Solution],
    from_link: bool = False,
) -> dict[str, Any]:
    return {
        "ours": list(_ours(solutions, from_link)),
        "mended_priors": model.mended_priors,
        "mirt_call": _source("mirt_call.R"),
        "item_labels": numbered("I", items),
        "group_labels": numbered("G", groups),
        "omitted": model.sample.omitted,
    }


def _name(prefix: str, label: Hashable, labels: Sequence[Hashable]) -> str:
    return f"{prefix}{labels.index(label) + 1}"


def _responses(model: Model, items: Sequence[Hashable], groups: Sequence[Hashable]) -> str:
    """Without the index, which identifies people."""
    sample, people = model.sample, dict(MirtCall.of(model).people or {})
    table = pd.DataFrame(people.pop("data"), columns=[_name("I", j, items) for j in sample.items])
    names = np.array([_name("G", sample.groups[g], groups) for g in sample.mirt_order])
    table = table.where(table >= 0).astype("Int16")
    people["group"] = names[people["group"] - 1]
    return pd.DataFrame(people).join(table).to_csv(index=False, lineterminator="\n")


def _m2(model: Model) -> str:
    with suppress(TooLargeError):
        return "" if model.mends_gaps else choose_statistic(model)[0]
    return ""


def _settings(model: Model, names: list[str]) -> dict[str, Any]:
    """Of one of a study's fits. The script finds for itself which items are equal."""
    call, table = MirtCall.of(model, model.parameters), model.parameters
    found = {key: value for key, value in call.arguments.items() if key != "invariance"}
    signs = () if model.direction.follows_total else tuple(model.direction.signs)
    if (table.tie >= 0).any():
        own = (table.group == 0) & ((table.tie >= 0) | table.where(kind=[STEP, LOCATION]))
        rows = call.rows() or {"tie": np.full(len(own), np.nan), "value": np.full(len(own), np.nan)}
        found["stated"] = {
            "item": [[*names, "GROUP"][j] for j in table.item[own]],
            "name": table.name[own],
            "est": table.free[own],
            **{key: rows[key][own] for key in ("tie", "value")},
        }
    return found | {"mends_nodes": model.mends_nodes, "m2": _m2(model), "signs": signs}
