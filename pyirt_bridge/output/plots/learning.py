"""Figures of a learning fit. Given a study, they show its best model unless `model=` names one."""

from typing import Any

import numpy as np

from pyirt_bridge.core.options import positions
from pyirt_bridge.learning.fit import LearningFit, specification_of
from pyirt_bridge.output.plots import style
from pyirt_bridge.output.plots.sources import learning_fit, titled
from pyirt_bridge.output.plots.style import Figure
from pyirt_bridge.output.reports.table import records
from pyirt_bridge.studies.learning import LearningStudy

_BLUE, _RED = style.COLOURS[:2]
_NAMED_ITEMS = 5


@style.public_plot
def plot_difficulty(
    result: LearningFit | LearningStudy, *, model: str | None = None, axes: Any = None
) -> Figure:
    """A panel a component: its difficulty against practice, and the spread between people."""
    fit = learning_fit(result, model)
    curves, components = fit.curves(), specification_of(fit).design.components
    figure, panels = style.panels(
        len(components), axes, columns=2 if len(components) == 4 else 4, sharey=True
    )
    mean: dict[str, Any] = {"color": _BLUE, "marker": "o", "markersize": 2.5}
    band: dict[str, Any] = {"color": _BLUE, "alpha": 0.25}
    spread: dict[str, Any] = {"color": _RED, "linestyle": "--", "linewidth": 1}
    for panel, component in zip(panels, components, strict=True):
        rows = curves[(curves["component"] == component) & (curves["weight"] != 0)]
        rows = rows.drop_duplicates("practice").sort_values("practice")
        panel.plot(rows["practice"], rows["mean"], **mean)
        panel.fill_between(rows["practice"], rows["conf_low"], rows["conf_high"], lw=0, **band)
        if rows["person_sd"].any():
            panel.plot(rows["practice"], rows[["person_low", "person_high"]], **spread)
        panel.set_title(style.text(component))
        panel.locator_params(axis="x", integer=True, nbins=5)
    style.label_axes(panels, "Practice so far", "Difficulty (logits)")
    entries = [style.key("Posterior mean", **mean), style.key("95% interval", lw=7, **band)]
    if curves["person_sd"].any():
        entries.append(style.key("Middle 95% of people", **spread))
    style.legend(panels, entries)
    style.footnote(panels, titled(fit.model, fit.converged))
    return figure


@style.public_plot
def plot_intervals(
    result: LearningFit | LearningStudy, *, model: str | None = None, axes: Any = None
) -> Figure:
    """Posterior means and 95% intervals: a panel each for difficulty, practice and their SDs."""
    fit = learning_fit(result, model)
    summary, specification = fit.summary(), specification_of(fit)
    components = list(specification.design.components)
    kinds = {"Difficulty η": ["eta", "mu"]}
    if specification.has_practice:
        kinds = {"Initial difficulty α": ["alpha"], "Practice effect δ": ["delta", "mu"]}
    if len(specification.random):
        kinds["SD between people σ"] = ["sigma"]
    height = 0.4 + 0.3 * len(components)
    figure, panels = style.panels(len(kinds), axes, height=height, sharey=True)
    for panel, (name, parameters) in zip(panels, kinds.items(), strict=True):
        rows = summary[summary["parameter"].isin(parameters)]
        if "delta" in parameters:
            rows = fit.practice_effects()
        places = [components.index(component) for component in rows["component"]]
        style.intervals(panel, places, rows[["mean", "conf_low", "conf_high"]], **style.point(0))
        panel.axvline(0, **style.GUIDE)
        panel.set_yticks(range(len(components)), [style.text(one) for one in components])
        panel.set(xlabel=name, ylim=(len(components) - 0.5, -0.5))
    together = specification.has_practice and not specification.as_published
    note = f"{fit.model}: means and 95% intervals{', simultaneous for δ' * together}"
    style.footnote(panels, titled(note, fit.converged, 70))
    return figure


@style.public_plot
def plot_item_difficulty(
    result: LearningFit | LearningStudy, *, model: str | None = None, axes: Any = None
) -> Figure:
    """Each item's observed difficulty against what the model's effects explain."""
    fit = learning_fit(result, model)
    kept = result.tables["items"] if isinstance(result, LearningStudy) else None
    items = fit.items() if kept is None or kept.empty else kept[kept["model"] == fit.model]
    items = items.dropna(subset="observed")
    figure, [panel] = style.panels(1, axes, height=3.4, width=4.5)
    panel.plot(items["explained"], items["observed"], **style.point(0))
    panel.axline((0, 0), slope=1, zorder=0, **style.GUIDE)
    for row in records(items.loc[items["residual"].abs().nlargest(_NAMED_ITEMS).index]):
        place = (row["explained"], row["observed"])
        panel.annotate(style.text(row["item"]), place, (4, 2), textcoords="offset points", size=7)
    panel.set(xlabel="Explained difficulty (logits)", ylabel="Observed difficulty (logits)")
    note = f"{fit.model}: the items furthest from the line are named"
    style.footnote([panel], titled(note, fit.converged, 70))
    return figure


@style.public_plot
def plot_ppc(
    result: LearningFit | LearningStudy, *, model: str | None = None, axes: Any = None
) -> Figure:
    """A panel a model: the replicated sums of item-pair odds ratios, and the observed sum."""
    fits = [learning_fit(result, model)]
    if isinstance(result, LearningStudy) and model is None:
        fits = list(result.fits.values())
    figure, panels = style.panels(
        len(fits), axes, columns=2 if len(fits) == 4 else 3, height=1.6, sharex=True, sharey=True
    )
    bars: dict[str, Any] = {"color": _BLUE, "alpha": 0.6}
    draws = [fit.ppc_draws()["or_replicated"].to_numpy() for fit in fits]
    edges = np.histogram_bin_edges(np.concatenate(draws), 40).tolist()
    for panel, fit, sums in zip(panels, fits, draws, strict=True):
        check = fit.ppc().iloc[0]
        panel.hist(sums, edges, weights=np.full(len(sums), 100 / len(sums)), **bars)
        panel.axvline(check["or_observed"], color=_RED)
        panel.set_title(titled(f"{fit.model}, p = {check['p_post']:.3f}", fit.converged, 40))
    style.label_axes(panels, "Sum of odds ratios", "Share of draws (%)")
    style.legend(panels, [style.key("Replicated", lw=7, **bars), style.key("Observed", color=_RED)])
    return figure


@style.public_plot
def plot_traces(
    result: LearningFit | LearningStudy,
    *,
    model: str | None = None,
    parameters: Any = None,
    axes: Any = None,
) -> Figure:
    """Each chain's draws of the effects and SDs, or of the columns of `draws()` in `parameters`."""
    fit = learning_fit(result, model)
    draws, summary = fit.draws(), fit.summary()
    main = np.flatnonzero(~summary["parameter"].isin(["variance", "correlation"])).tolist()
    chosen = positions("parameter", parameters, draws.columns) or main
    figure, panels = style.panels(len(chosen), axes, columns=3, height=1.15, sharex=True)
    chains = [chain.to_numpy() for _, chain in draws.groupby(level="chain")]
    colours = [style.line(k)["color"] for k in range(len(chains))]
    for panel, column in zip(panels, chosen, strict=True):
        for chain, colour in zip(chains, colours, strict=True):
            steps = np.arange(1, len(chain) + 1)
            panel.plot(steps, chain[:, column], color=colour, lw=0.4, alpha=0.7, rasterized=True)
        name = f"{draws.columns[column]}, R-hat {summary['rhat'].iloc[column]:.3f}"
        panel.set_title(style.text(name, 34), fontsize=8, pad=2)
    style.label_axes(panels, "Draw after warm-up", "Value")
    style.legend(panels, [style.key(f"Chain {k}", color=c) for k, c in enumerate(colours, 1)])
    style.footnote(panels, titled(fit.model, fit.converged))
    return figure
