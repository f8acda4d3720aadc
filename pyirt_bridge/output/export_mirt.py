"""The files that repeat an IRT fit or an invariance study in R."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.memory import TooLargeError
from pyirt_bridge.irt.controls import MOST_CYCLES, Controls
from pyirt_bridge.irt.estimation import Solution
from pyirt_bridge.irt.fit import IrtFit
from pyirt_bridge.irt.m2 import choose_statistic
from pyirt_bridge.irt.model import Model
from pyirt_bridge.irt.sample import Sample
from pyirt_bridge.output.r_code import literal, numbered, script
from pyirt_bridge.studies.invariance.study import InvarianceStudy

_SOFTWARE = ("R", "mirt")


def fit_files(fit: IrtFit) -> dict[str, str]:
    solution = fit._solution
    model, sample = solution.model, solution.model.sample
    groups = [sample.groups[g] for g in sample.mirt_order]
    invariance = [f"I{j + 1}" for j in model.equal]
    invariance += ["free_means", "free_var"] * model.frees_groups
    files = {"responses.csv": _responses(sample, sample.items, groups)}
    if model.fixed:
        rows = [(f"I{j + 1}", *one) for j, known in model.fixed.items() for one in known.items()]
        files["fixed.csv"] = pd.DataFrame(rows, columns=["item", "name", "value"]).to_csv(
            index=False, lineterminator="\n"
        )
    files["analysis.R"] = script(
        "irt_fit.R",
        fit.record.versions,
        _SOFTWARE,
        **_shared(model, groups),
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
    usual = _grid(given.controls) | {"m2": "M2*"}
    fitted = {label: kept for label, kept in study._cohorts.items() if kept.fits}
    files, cohorts = {}, []
    for number, (label, kept) in enumerate(fitted.items(), 1):
        model, file = kept.fits["constrained"].model, f"responses_{number}.csv"
        files[file] = _responses(model.sample, items, groups)
        fits = kept.fits | {_name("G", g, groups): fit for g, fit in kept.group_fits.items()}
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
            }
        )
    types = set(given.sample.item_types)
    files["analysis.R"] = script(
        "invariance.R",
        study.record.versions,
        _SOFTWARE,
        **_shared(given, groups),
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


def _shared(model: Model, groups: Sequence[Hashable]) -> dict[str, Any]:
    return {
        "item_labels": numbered("I", model.sample.items),
        "group_labels": numbered("G", groups),
        "omitted": model.sample.omitted,
        "tolerance": model.controls.tolerance,
        # A fit that converges within mirt's own limit takes the same path under the higher one.
        "cycles": model.controls.max_cycles or MOST_CYCLES,
    }


def _name(prefix: str, label: Hashable, labels: Sequence[Hashable]) -> str:
    return f"{prefix}{labels.index(label) + 1}"


def _responses(sample: Sample, items: Sequence[Hashable], groups: Sequence[Hashable]) -> str:
    """Without the index, which identifies people."""
    columns = [_name("I", item, items) for item in sample.items]
    table = pd.DataFrame(sample.scored[sample.used], columns=columns)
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
    try:
        statistic, _ = choose_statistic(solution.model)
    except TooLargeError:
        statistic = ""
    return _grid(solution.model.controls) | {"m2": statistic}
