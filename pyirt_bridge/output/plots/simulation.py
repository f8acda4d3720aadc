"""Figures of power and recovery studies. Error bars are 95% Monte Carlo intervals."""

from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import choice, require
from pyirt_bridge.output.plots import style
from pyirt_bridge.output.plots.style import Figure
from pyirt_bridge.studies.simulation.power import CONDITIONS, DifPower
from pyirt_bridge.studies.simulation.recovery import KEYS, Recovery

_Z = NormalDist().inv_cdf(0.975)
_NAMES = {
    "n": "People",
    "bias": "Bias in difficulty",
    "slope_ratio": "Slope ratio",
    "group_difference": "Group difference",
}
_RATES = {"power": "Biased items flagged", "false_flag_rate": "Clean items flagged"}
_MEASURES = {"bias": ("Bias", 0), "rmse": ("RMSE", 0), "coverage": ("Coverage", 0.95)}


@style.public_plot
def plot_power(study: DifPower, *, x: str | None = None, axes: Any = None) -> Figure:
    """Power and false-flag rate against `x`: by default, the first condition that varies."""
    require(study, DifPower)
    table = study.tables["power"]
    varying = [name for name in CONDITIONS if table[name].nunique() > 1]
    x = choice("condition", x or (varying or CONDITIONS)[0], CONDITIONS)
    others = [name for name in varying if name != x]
    labels = [
        ", ".join(f"{_NAMES[name]} {row[name]:g}" for name in others) for _, row in table.iterrows()
    ]
    figure, panels = style.panels(len(_RATES), axes, height=2.2)
    entries = {}
    for panel, (rate, title) in zip(panels, _RATES.items(), strict=True):
        by_series = table.assign(series=labels).groupby("series", sort=False)
        for series, (label, rows) in enumerate(by_series):
            rows = rows.sort_values(x)
            look = style.point(series) | style.line(series)
            bars = panel.errorbar(rows[x], rows[rate], _Z * rows[f"{rate}_mcse"], **look)
            entries[str(label)] = bars.lines[0]
        top = 1.03 if rate == "power" else min(1.03, max(panel.get_ylim()[1], 0.01))
        panel.set(xlabel=_NAMES[x], ylabel=title, xticks=table[x].unique(), ylim=(-0.03 * top, top))
    if others:
        style.legend(panels, [(mark, label) for label, mark in entries.items()])
    return figure


@style.public_plot
def plot_recovery(study: Recovery, *, axes: Any = None) -> Figure:
    """Each parameter's bias, RMSE and coverage, with a series for each sample size."""
    require(study, Recovery)
    table = study.tables["recovery"]
    if table.empty:
        raise DataError("No fit of this study converged, so there is nothing to draw.")
    table = table.iloc[np.argsort(pd.factorize(table["parameter"])[0], kind="stable")]
    place, names = pd.factorize(table[KEYS].astype(str).agg(" ".join, axis=1))
    sizes = sorted(table["n"].unique())
    height = max(1.5, (0.12 + 0.04 * len(sizes)) * len(names))
    figure, panels = style.panels(len(_MEASURES), axes, height=height, sharey=True)
    entries = {}
    for panel, (measure, (title, ideal)) in zip(panels, _MEASURES.items(), strict=True):
        panel.axvline(ideal, color=style.GREY, linewidth=0.6)
        for series, n in enumerate(sizes):
            at = (table["n"] == n).to_numpy()
            rows, offset = table[at], 0.7 * ((series + 0.5) / len(sizes) - 0.5)
            error = _Z * rows[f"{measure}_mcse"]
            bars = panel.errorbar(
                rows[measure], place[at] + offset, xerr=error, **style.point(series)
            )
            entries[f"{n:,} people"] = bars.lines[0]
        panel.set(xlabel=title, ylim=(len(names) - 0.5, -0.5), yticks=range(len(names)))
        panel.tick_params(labelleft=panel is panels[0])
    panels[0].set_yticklabels([style.text(name, 40) for name in names])
    style.legend(panels, [(mark, label) for label, mark in entries.items()])
    return figure
