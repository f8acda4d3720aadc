"""The files that repeat an IRT fit or an invariance study in R."""

from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.memory import TooLargeError
from pyirt_bridge.engines.tools import source_folder
from pyirt_bridge.irt.estimation.solving import Solution
from pyirt_bridge.irt.fit import IrtFit
from pyirt_bridge.irt.linking.link import widely_answered
from pyirt_bridge.irt.model.controls import MOST_CYCLES, STEEPEST, Controls
from pyirt_bridge.irt.model.sample import Sample
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.tables.m2 import choose_statistic
from pyirt_bridge.output.scripts.r_code import literal, numbered, script
from pyirt_bridge.studies.invariance.study import InvarianceStudy

_SOFTWARE = ("R", "mirt")


def fit_files(fit: IrtFit) -> dict[str, str]:
    solution = fit._solution
    model, sample = solution.model, solution.model.sample
    groups = [sample.groups[g] for g in sample.mirt_order]
    invariance = [f"I{j + 1}" for j in model.equal]
    invariance += ["free_means", "free_var"] * model.frees_groups
    files = {"responses.csv": _responses(model, sample.items, groups)} | _prior_files(model)
    if model.fixed:
        rows = [(f"I{j + 1}", *one) for j, known in model.fixed.items() for one in known.items()]
        files["fixed.csv"] = pd.DataFrame(rows, columns=["item", "name", "value"]).to_csv(
            index=False, lineterminator="\n"
        )
    files["analysis.R"] = script(
        "irt_fit.R",
        fit.record.versions,
        _SOFTWARE,
        **_shared(model, groups, [solution]),
        categories=sample.n_categories.tolist() * model.lacks_categories,
        syntax=_syntax(model),
        itemtype=_item_types(sample),
        grouped=len(groups) > 1,
        invariance=invariance or "",
        settings=_settings(solution),
        fixed=bool(model.fixed),
        standard_errors=not np.isnan(solution.statistics["second_order"]),
    )
    return files


def study_files(study: InvarianceStudy) -> dict[str, str]:
    given, rules = next(iter(study._cohorts.values())).given, study._rules
    items = given.sample.items
    reference = given.sample.groups[given.sample.reference]
    groups = list(dict.fromkeys([reference, *study._tables["sample"]["group"]]))
    usual = _grid(given.controls) | {"m2": "M2*", "signs": ()}
    fitted = {label: kept for label, kept in study._cohorts.items() if kept.fits}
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
        changed = {
            name: {key: value for key, value in _settings(fit).items() if value != usual[key]}
            for name, fit in fits.items()
        }
        cohorts.append(
            {
                "label": str(label),
                "file": file,
                "model": _syntax(model),
                "itemtype": _item_types(model.sample),
                "changed": {name: settings for name, settings in changed.items() if settings},
                **{name: found for name, found in exceptions.items() if found},
            }
        )
    types = set(given.sample.item_types)
    files["analysis.R"] = script(
        "invariance.R",
        study.record.versions,
        _SOFTWARE,
        **_shared(given, groups, solutions, any(kept.link_ranking for kept in fitted.values())),
        as_published=given.as_published,
        steepest=STEEPEST,
        rules=rules,
        own_anchors=[_name("I", item, items) for item in rules.anchors],
        not_anchors=[_name("I", item, items) for item in rules.not_anchors],
        usual=usual,
        cohorts=cohorts,
        unfitted=[str(label) for label in study._cohorts if label not in fitted],
        priors=bool(given.priors),
        mixed_rasch="Rasch" in types and len(types) > 1,
    )
    return files


def _prior_files(model: Model) -> dict[str, str]:
    if not model.mended_priors:
        return {}
    return {"priors.R": (source_folder("r_scripts") / "mirt_priors.R").read_text(encoding="utf-8")}


def _ours(solutions: Sequence[Solution], from_link: bool) -> Iterator[str]:
    """What is not plain mirt's. No label of the user's may enter these, which become comments."""
    models = [solution.model for solution in solutions]
    yield "Test and marginal reliability, RMSD, and the tests of local dependence."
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
    if any(not model.direction.follows_total for model in models):
        yield "The slopes' starting values, which set the direction of the scale."
    if any(
        len(codes) > 1 for m in models for item in m.sample.categories.values() for codes in item
    ):
        yield "The merging of categories that a group never used. The data files hold the result."
    if not all(solution.converged for solution in solutions):
        yield "`converged`, which is also false where a slope ran away or a variance reached zero."


def _shared(
    model: Model, groups: Sequence[Hashable], solutions: Sequence[Solution], from_link: bool = False
) -> dict[str, Any]:
    return {
        "ours": list(_ours(solutions, from_link)),
        "mended_priors": model.mended_priors,
        "directed": any(not one.model.direction.follows_total for one in solutions),
        "item_labels": numbered("I", model.sample.items),
        "group_labels": numbered("G", groups),
        "omitted": model.sample.omitted,
        "tolerance": model.controls.tolerance,
        # A fit that converges within mirt's own limit takes the same path under the higher one.
        "cycles": model.controls.max_cycles or MOST_CYCLES,
    }


def _name(prefix: str, label: Hashable, labels: Sequence[Hashable]) -> str:
    return f"{prefix}{labels.index(label) + 1}"


def _responses(model: Model, items: Sequence[Hashable], groups: Sequence[Hashable]) -> str:
    """Without the index, which identifies people."""
    sample = model.sample
    columns = [_name("I", item, items) for item in sample.items]
    table = pd.DataFrame(model.responses(), columns=columns)
    names = np.array([_name("G", group, groups) for group in sample.groups])
    table.insert(0, "group", names[sample.membership[sample.used]])
    return table.to_csv(index=False, float_format="%d", lineterminator="\n")


def _item_types(sample: Sample) -> str | tuple[str, ...]:
    return sample.item_types if len(set(sample.item_types)) > 1 else sample.item_types[0]


def _syntax(model: Model) -> int | str:
    """mirt's `model` argument: one factor, with any priors."""
    if (priors := model.prior_rows()) is None:
        return 1
    terms = [
        f"({', '.join(map(str, rows['item']))}, {name}, {family}, {literal(a)}, {literal(b)})"
        for (name, family, a, b), rows in priors.groupby(["name", "type", "first", "second"])
    ]
    return f"F1 = 1-{len(model.sample.items)}\nPRIOR = {', '.join(terms)}"


def _grid(controls: Controls) -> dict[str, Any]:
    return {"quadpts": controls.nodes, "theta_lim": controls.theta_range}


def _settings(solution: Solution) -> dict[str, Any]:
    model, statistic = solution.model, ""
    with suppress(TooLargeError):
        statistic = "" if model.mends_gaps else choose_statistic(model)[0]
    signs = () if model.direction.follows_total else tuple(model.direction.signs)
    return _grid(model.controls) | {"m2": statistic, "signs": signs}
