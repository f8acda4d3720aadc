"""Figures of an IRT fit, or of the final fits of an invariance study."""

import math
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from pyirt_bridge.core.arrays import Floats
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.data.names import item_positions
from pyirt_bridge.irt.answers.sample import EVERYONE
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.fit import IrtFit
from pyirt_bridge.irt.model.forms import NO_FORM, Form, find_forms
from pyirt_bridge.irt.tables.scores import sum_score_counts
from pyirt_bridge.irt.tables.totals import total
from pyirt_bridge.output.plots import style
from pyirt_bridge.output.plots.sources import OWN_SCALES, all_groups, solutions
from pyirt_bridge.output.plots.style import Axes, Figure
from pyirt_bridge.studies.invariance.result import InvarianceStudy

_ABILITY = "Ability θ"
_MOST_TOTALS = 30
_UNLINKED = "The groups are not linked: each curve is on its own group's scale."


@style.public_plot
def plot_item_curves(
    result: IrtFit | InvarianceStudy, *, items: Any = None, cohort: Any = None, axes: Any = None
) -> Figure:
    """A panel an item: each group's expected score, which for 0/1 items is P(correct)."""
    (title, fit), *others = solutions(result, cohort).items()
    if others:
        raise DataError("Item curves are drawn for one cohort at a time; name it with cohort=.")
    sample, groups, theta = fit.model.sample, all_groups(result), _theta(fit)
    chosen = item_positions(items, sample.items) or list(range(len(sample.items)))
    binary = bool((sample.n_categories == 2).all() and not sample.lowest.any())
    alike = {*fit.parameters.equal_items, *fit.parameters.fixed_items}
    many = len(chosen) > 16
    figure, panels = style.panels(
        len(chosen),
        axes,
        columns=6 if many else 4,
        height=0.9 if many else 1.5,
        sharex=True,
        sharey=binary,
    )
    for panel, j in zip(panels, chosen, strict=True):
        shared = len(sample.groups) > 1 and j in alike
        if shared:
            panel.plot(theta, _curves(fit, 0, [j], theta)[0], color=style.GREY)
        for g, group in () if shared else enumerate(sample.groups):
            panel.plot(theta, _curves(fit, g, [j], theta)[0], **style.line(groups.index(group)))
        panel.set_title(style.text(sample.items[j], 14 if many else 22), pad=2)
        top = sample.n_categories[j] - 1
        panel.set_ylim(sample.lowest[j] - 0.03 * top, sample.lowest[j] + 1.03 * top)
    style.label_axes(panels, _ABILITY, "P(correct)" if binary else "Expected score")
    _group_legend(panels, groups, sample.groups, shared=bool(alike & set(chosen)))
    style.footnote(panels, title if cohort is None else f"Cohort {title}", _scale_note([fit]))
    return figure


@style.public_plot
def plot_expected_score(
    result: IrtFit | InvarianceStudy, *, cohort: Any = None, axes: Any = None
) -> Figure:
    """A panel a cohort and form: each group's expected total score along the ability scale."""
    return _test_curves(result, cohort, axes, 0, "Expected score")


@style.public_plot
def plot_information(
    result: IrtFit | InvarianceStudy, *, cohort: Any = None, axes: Any = None
) -> Figure:
    """A panel a cohort and form: each group's test information along the ability scale."""
    return _test_curves(result, cohort, axes, 1, "Test information")


@style.public_plot
def plot_sum_scores(
    result: IrtFit | InvarianceStudy, *, cohort: Any = None, axes: Any = None
) -> Figure:
    """A panel a cohort and form: the totals of the people who answered all its items."""
    fits, groups = solutions(result, cohort), all_groups(result)
    counts = {
        _with_form(title, fit, str(form), factor): table
        for title, fit in fits.items()
        for (form, factor), table in sum_score_counts(fit.model).groupby(
            ["form", "factor"], sort=False
        )
    }
    if not any(table["n"].any() for table in counts.values()):
        raise DataError("Nobody answered every item, so there are no totals. Use fit.scores().")
    step = math.ceil(max(table["sum_score"].nunique() for table in counts.values()) / _MOST_TOTALS)
    figure, panels = _cohort_panels(len(counts), axes)
    for panel, (title, table) in zip(panels, counts.items(), strict=True):
        for group, rows in table.groupby("group", sort=False):
            bins = rows.groupby(np.arange(len(rows)) // step)[["sum_score", "n"]].mean()
            look = style.point(groups.index(group)) | _line(groups, group)
            panel.plot(bins["sum_score"], 100 * bins["n"] / rows["n"].sum(), ms=2.5, **look)
        panel.set_title(", ".join(filter(None, [title, f"n = {table['n'].sum():,}"])))
        panel.locator_params(axis="x", integer=True)
    _finish(panels, groups, "Sum score", "Share of group (%)")
    style.footnote(panels, f"A point is the mean share of {step} adjacent totals." * (step > 1))
    return figure


def _test_curves(
    result: IrtFit | InvarianceStudy, cohort: Any, axes: Any, which: int, name: str
) -> Figure:
    fits, groups = solutions(result, cohort), all_groups(result)
    lines: dict[str, list[tuple[Solution, Form]]] = {}
    for title, fit in fits.items():
        for form in find_forms(fit.model):
            factor = fit.model.structure.main[form.factor]
            lines.setdefault(_with_form(title, fit, form.label, factor), []).append((fit, form))
    figure, panels = _cohort_panels(len(lines), axes)
    for panel, (title, drawn) in zip(panels, lines.items(), strict=True):
        for fit, form in drawn:
            curve = _curves(fit, form.group, list(form.items), _theta(fit))[which]
            panel.plot(_theta(fit), curve, **_line(groups, fit.model.sample.groups[form.group]))
        panel.set_title(title)
    _finish(panels, groups, _ABILITY, name)
    style.footnote(panels, _scale_note(list(fits.values())))
    return figure


def _with_form(title: str, fit: Solution, form: str, factor: Hashable) -> str:
    name = {EVERYONE: "", NO_FORM: "all items, which nobody took"}.get(form, form)
    several = len(fit.model.factor_items) > 1
    return ", ".join(filter(None, [title, style.text(factor) * several, name]))


def _curves(fit: Solution, group: int, items: list[int], theta: Floats) -> tuple[Floats, Floats]:
    """Expected score and information, without R, so that a loaded study can be drawn anywhere."""
    fit.model.require_simple("A curve")
    found = total(fit.rows(group), fit.model.sample.types, items, theta)
    return fit.model.sample.lowest[items].sum() + found.expected, found.information


def _theta(fit: Solution) -> Floats:
    return np.linspace(*fit.model.controls.theta_range, 121)


def _line(groups: list[Hashable], group: Hashable) -> dict[str, Any]:
    return style.line(groups.index(group))


def _cohort_panels(count: int, axes: Any) -> tuple[Figure, list[Axes]]:
    columns, height = 2 if count == 4 else 4, 2.3 if count <= 2 else 1.7
    return style.panels(count, axes, columns=columns, height=height, sharex=True, sharey=True)


def _finish(panels: list[Axes], groups: list[Hashable], x: str, y: str) -> None:
    for panel in panels:
        panel.set_ylim(bottom=0)
    style.label_axes(panels, x, y)
    _group_legend(panels, groups, groups)


def _group_legend(
    panels: list[Axes], groups: list[Hashable], shown: Sequence[Hashable], shared: bool = False
) -> None:
    if len(groups) > 1:
        entries = [style.key(style.text(group), **_line(groups, group)) for group in shown]
        if shared:
            entries.append(style.key("Equal in all groups", color=style.GREY))
        style.legend(panels, entries)


def _scale_note(fits: list[Solution]) -> str:
    if len(fits) > 1:
        return OWN_SCALES
    return _UNLINKED if fits[0].model.has_several_scales else ""
