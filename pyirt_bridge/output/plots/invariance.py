"""Figures of how groups differ: flagged items, item parameters, means and variances."""

from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, require
from pyirt_bridge.irt.answers.sample import Sample
from pyirt_bridge.irt.fit import IrtFit
from pyirt_bridge.irt.items.item_types import PARAMETER_SETS
from pyirt_bridge.irt.tables.estimates import item_table
from pyirt_bridge.output.plots import style
from pyirt_bridge.output.plots.sources import OWN_SCALES, cohort_name, solutions, titled
from pyirt_bridge.output.plots.style import Axes, Figure
from pyirt_bridge.studies.invariance.result import InvarianceStudy, cohort_fits, require_one_scale

_STATUS: dict[str, dict[str, Any]] = {
    "flagged": {"marker": "o", "color": style.COLOURS[1], "markersize": 6},
    "anchor": {"marker": "s", "color": style.COLOURS[0], "markerfacecolor": "white"},
    "not flagged": {"marker": ".", "color": style.GREY, "markersize": 3},
    "undetermined": {"marker": "$?$", "color": "black", "markeredgewidth": 0.2, "markersize": 6},
    "dropped": {"marker": "x", "color": "black"},
    "not given": {"marker": "_", "color": style.GREY},
}
_MODELS = {"constrained": "All items equal", "partial": "Flagged items free"}
_MOST_NAMED = 6
_EQUAL: dict[str, Any] = style.point(0) | {"markerfacecolor": "white"}


@style.public_plot
def plot_flags(study: InvarianceStudy, *, axes: Any = None) -> Figure:
    """Items by cohorts: which were flagged, served as anchors, or were left out."""
    require(study, InvarianceStudy)
    flags = study.tables["flags"]
    cohorts = [style.text(cohort_name(study, label), 12) for label in cohort_fits(study)]
    status = flags["status"].to_numpy().reshape(len(cohorts), -1)
    items = [style.text(item, 60).replace("\n", " ") for item in flags["item"][: status.shape[1]]]
    width = max(3.5, 1 + 0.07 * max(map(len, items)) + 0.55 * len(cohorts))
    figure, [panel] = style.panels(1, axes, height=0.4 + 0.14 * len(items), width=width)
    entries = []
    for name, look in _STATUS.items():
        if (status == name).any():
            [dots] = panel.plot(*np.nonzero(status == name), linestyle="none", **look)
            entries.append((dots, name.capitalize()))
    panel.set_xticks(range(len(cohorts)), cohorts, rotation=90 if len(cohorts) > 10 else 0)
    panel.set_yticks(range(len(items)), items)
    panel.set(xlim=(-0.5, len(cohorts) - 0.5), ylim=(len(items) - 0.4, -0.6), ylabel="Item")
    panel.set_xlabel(style.text(study.record.settings["by"] or ""))
    panel.grid(axis="y", color="0.92")
    panel.tick_params(length=0)
    style.legend([panel], entries)
    return figure


@style.public_plot
def plot_impact(study: InvarianceStudy, *, axes: Any = None) -> Figure:
    """Two panels: the focal groups' means and variances, before and after items were freed."""
    require(study, InvarianceStudy)
    require_one_scale(study)
    impact = study.tables["impact"]
    is_reference = impact["reference"].astype(bool)
    focal, reference = impact[~is_reference], impact[is_reference]
    row, pairs = pd.MultiIndex.from_frame(focal[["cohort", "group", "factor"]]).factorize()
    figure, panels = style.panels(2, axes, height=0.8 + 0.3 * len(pairs), sharey=True)
    offset = 0.15 * (focal["model"].nunique() - 1)
    entries = []
    for k, (model, label) in enumerate(_MODELS.items()):
        at = (focal["model"] == model).to_numpy()
        for panel, name in zip(panels, ("mean", "variance"), strict=True):
            shown = focal.loc[at, [name, f"{name}_low", f"{name}_high"]]
            style.intervals(panel, row[at] + offset * (2 * k - 1), shown, **style.point(k))
        entries += [style.key(label, **style.point(k))] * bool(at.any())
    converged = focal["converged"].groupby(row).all()
    several = focal["factor"].nunique() > 1
    names = [
        titled(
            ", ".join(
                filter(None, [cohort_name(study, cohort), str(group), str(factor) * several])
            ),
            ok,
            30,
        )
        for (cohort, group, factor), ok in zip(pairs, converged, strict=True)
    ]
    for panel, name in zip(panels, ("mean", "variance"), strict=True):
        # The reference group's variance is estimated where all items are Rasch items.
        if reference[name].nunique() == 1:
            panel.axvline(reference[name].iloc[0], **style.GUIDE)
        panel.set_xlabel(f"Latent {name} (95% interval)")
        panel.set_yticks(range(len(names)), names)
        panel.set_ylim(len(names) - 0.5, -0.5)
    guide = style.text(f"Reference: {study.record.settings['reference']}", 40)
    style.legend(panels, [*entries, style.key(guide, **style.GUIDE)])
    style.footnote(panels, OWN_SCALES if focal["cohort"].nunique() > 1 else "")
    return figure


@style.public_plot
def plot_item_parameters(
    result: IrtFit | InvarianceStudy,
    *,
    group: Hashable | None = None,
    cohort: Any = None,
    axes: Any = None,
) -> Figure:
    """Slopes and intercepts of each focal group (or of `group`) against the reference group's."""
    fits = solutions(result, cohort)
    known = [g for fit in fits.values() for g in _focal_groups(fit.model.sample)]
    if not known:
        raise DataError("This figure compares groups: fit the model with group=.")
    if group is not None:
        choice("focal group", group, dict.fromkeys(known))
    pairs = [
        (title, fit, focal)
        for title, fit in fits.items()
        for focal in _focal_groups(fit.model.sample)
        if group is None or focal == group
    ]
    columns, height = (2, 2.7) if len(pairs) <= 3 else (4, 1.8)
    figure, panels = style.panels(
        2 * len(pairs), axes, columns=columns, height=height, in_pairs=True
    )
    for k, (title, fit, focal) in enumerate(pairs):
        sample, table = fit.model.sample, item_table(fit)
        reference = sample.groups[sample.reference]
        for panel, kind in zip(panels[2 * k :], ("slope", "intercept"), strict=False):
            rows = table[table["parameter"].str.startswith(PARAMETER_SETS[kind])]
            _against(panel, rows[rows["group"] == reference], rows[rows["group"] == focal])
            panel.set_title(f"{title}: {kind}s" if title else f"{kind.capitalize()}s")
            panel.set(xlabel=style.text(reference), ylabel=style.text(focal))
    equal, free = style.key("Held equal", **_EQUAL), style.key("Free to differ", **style.point(1))
    style.legend(panels, [equal, free])
    if not all(fit.parameters.linked for fit in fits.values()):
        style.footnote(panels, "The groups are not linked: ability also moves items off the line.")
    return figure


def _focal_groups(sample: Sample) -> list[Hashable]:
    return [sample.groups[g] for g in sample.mirt_order[1:]]


def _against(panel: Axes, reference: pd.DataFrame, focal: pd.DataFrame) -> None:
    x, y = reference["estimate"].to_numpy(), focal["estimate"].to_numpy()
    free = focal["status"].isin(["free", "shared"]).to_numpy()
    panel.plot(x[~free], y[~free], **_EQUAL)
    panel.plot(x[free], y[free], **style.point(1))
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    margin = 0.2 * (high - low) or 0.5
    limits = (low - margin, high + margin)
    panel.plot(limits, limits, zorder=0, **style.GUIDE)
    panel.set(xlim=limits, ylim=limits)
    # The items farthest from the line are named, as long as the names stay clear of each other.
    named: list[int] = []
    distance = np.abs(y - x) / (high - low + margin)
    for j in [j for j in np.argsort(-distance) if distance[j] > 0.08][:_MOST_NAMED]:
        apart = np.abs([x[named] - x[j], y[named] - y[j]]) / (high - low + margin)
        if ((apart[0] > 0.3) | (apart[1] > 0.09)).all():
            named.append(j)
            name, offset = style.text(focal["item"].iloc[j], 16), (0, 4 if y[j] > x[j] else -10)
            where: dict[str, Any] = {"textcoords": "offset points", "ha": "center"}
            panel.annotate(name, (x[j], y[j]), offset, fontsize=7, **where).set_in_layout(False)
