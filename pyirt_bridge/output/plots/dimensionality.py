"""The figure of `dimensionality`."""

from typing import Any

from pyirt_bridge.core.options import require
from pyirt_bridge.irt.dimensionality import Dimensionality
from pyirt_bridge.output.plots import style
from pyirt_bridge.output.plots.style import Figure

_MOST_SHOWN = 12


@style.public_plot
def plot_dimensionality(result: Dimensionality, *, axes: Any = None) -> Figure:
    """A panel a group: the first eigenvalues, and the most that one factor gives by chance."""
    require(result, Dimensionality)
    summary, table = result.tables["summary"], result.tables["eigenvalues"]
    figure, panels = style.panels(len(summary), axes, height=2.3, sharex=True, sharey=True)
    observed = style.point(0) | style.line(0)
    groups = table[table["number"] <= _MOST_SHOWN].groupby("group", sort=False)
    for panel, (group, rows), verdict in zip(panels, groups, summary["verdict"], strict=True):
        panel.plot(rows["number"], rows["eigenvalue"], **observed)
        panel.plot(rows["number"][1:], rows["limit"][1:], **style.line(1))
        named = f"{style.text(group)}: " * (len(summary) > 1)
        panel.set_title(f"{named}{verdict}" if named else f"Factors: {verdict}")
        panel.locator_params(axis="x", integer=True)
    style.label_axes(panels, "Number", "Eigenvalue")
    limit = style.key("95% limit under one factor", **style.line(1))
    style.legend(panels, [style.key("Observed", **observed), limit])
    return figure
