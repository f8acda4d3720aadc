"""The look that every figure shares. matplotlib is imported only when one is drawn.

A plot function is marked `@public_plot`, gets its axes from `panels`, and passes each of the
user's labels through `text`.
"""

import functools
import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
lazy import matplotlib
lazy from matplotlib import artist, figure
lazy from matplotlib.axes import Axes as Panel
lazy from matplotlib.lines import Line2D

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import public
lazy from pyirt_bridge.output.plots.canvas import NotebookFigure

type Artist = artist.Artist
type Axes = Panel
type Figure = figure.Figure

# Okabe and Ito's palette, which stays distinct under colour blindness, without its faint yellow.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": ":", "linewidth": 0.9}
PAGE_WIDTH = 7.0
"""Inches across two columns of a journal."""

_DASHES = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)), (0, (8, 2)))
_MARKERS = "os^Dv"
_BELOW: dict[str, Any] = {"ha": "center", "va": "top", "fontsize": 8}
_SETTINGS: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.labelsize": 9,
    "figure.titlesize": 9,
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.3,
    "lines.markersize": 4,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    # `text` relies on these two.
    "text.usetex": False,
    "text.parse_math": True,
}


def public_plot[**P, R](draw: Callable[P, R]) -> Callable[P, R]:
    """Draw in the house style, and leave the user's matplotlib settings as they were."""

    @functools.wraps(draw)
    def within(*args: P.args, **kwargs: P.kwargs) -> R:
        with matplotlib.rc_context(_SETTINGS):
            return draw(*args, **kwargs)

    return public(within)


def text(label: object, width: int = 24) -> str:
    """A user's label, wrapped, and with dollar signs that start no mathematics."""
    return textwrap.fill(str(label), width).replace("$", r"\$")


def line(series: int) -> dict[str, Any]:
    """Colour and dashes, so that series can be told apart in grey print too."""
    return {"color": COLOURS[series % len(COLOURS)], "linestyle": _DASHES[series % len(_DASHES)]}


def point(series: int) -> dict[str, Any]:
    """Colour and marker."""
    colour, marker = COLOURS[series % len(COLOURS)], _MARKERS[series % len(_MARKERS)]
    return {"color": colour, "marker": marker, "linestyle": "none"}


def panels(
    count: int,
    axes: Any = None,
    *,
    columns: int = 4,
    height: float = 1.9,
    width: float = 3.5,
    sharex: Any = False,
    sharey: Any = False,
    in_pairs: bool = False,
) -> tuple[Figure, list[Axes]]:
    """The caller's `axes`, or a new figure with `count` panels of at most `width` inches.

    The rows are filled evenly, unless the panels come `in_pairs` that must stay side by side.
    """
    if axes is not None:
        given = list(np.ravel(axes))
        if len(given) != count or not all(isinstance(one, Panel) for one in given):
            raise DataError(f"This figure has {count} panel(s), so axes= needs {count} Axes.")
        return given[0].get_figure(root=True), given
    rows = math.ceil(count / columns)
    columns = columns if rows > 1 and in_pairs else math.ceil(count / rows)
    size = (min(PAGE_WIDTH, width * columns), height * rows + 0.8)
    figure = NotebookFigure(figsize=size, dpi=150, layout="constrained")
    grid = list(figure.subplots(rows, columns, sharex=sharex, sharey=sharey, squeeze=False).flat)
    for spare in range(count, len(grid)):
        grid[spare].remove()
        grid[spare - columns].xaxis.set_tick_params(labelbottom=True)
    return figure, grid[:count]


def label_axes(axes: Sequence[Axes], x: str = "", y: str = "") -> None:
    """Name the axes of the panels that have none below them, or none to their left."""
    corners = [panel.get_position(original=True).p0.round(3) for panel in axes]
    for panel, (left, bottom) in zip(axes, corners, strict=True):
        if x and not any(a == left and b < bottom for a, b in corners):
            panel.set_xlabel(x)
        if y and not any(b == bottom and a < left for a, b in corners):
            panel.set_ylabel(y)


def legend(axes: Sequence[Axes], entries: Iterable[tuple[Artist, str]], title: str = "") -> None:
    """Above the panels of a figure from `panels`; in the first of the caller's own axes."""
    handles, labels = zip(*entries, strict=True)
    figure = axes[0].get_figure(root=True)
    if not isinstance(figure, NotebookFigure):
        axes[0].legend(handles, labels, title=title or None)
        return
    longest = max(len(row) for label in labels for row in label.split("\n"))
    fitting = max(1, int(figure.get_figwidth() / (0.55 + 0.055 * longest)))
    columns = math.ceil(len(labels) / math.ceil(len(labels) / fitting))
    figure.legend(handles, labels, title=title or None, loc="outside upper center", ncols=columns)


def key(label: str, **appearance: Any) -> tuple[Artist, str]:
    """An entry for `legend` that looks like a line drawn with `appearance`."""
    return Line2D([], [], **appearance), label


def footnote(axes: Sequence[Axes], *notes: str) -> None:
    """What must be read with the figure: below ours, or below the last of the caller's axes."""
    figure = axes[0].get_figure(root=True)
    ours = isinstance(figure, NotebookFigure)
    inches = figure.get_figwidth() if isinstance(figure, NotebookFigure) else 3
    note = "\n".join(textwrap.fill(note, int(16 * inches)) for note in notes if note)
    if note and figure and ours:
        figure.supxlabel(note, fontsize=8)
    elif note:
        axes[-1].annotate(note, (0.5, 0), (0, -36), "axes fraction", "offset points", **_BELOW)


def intervals(panel: Axes, rows: Any, values: Any, **appearance: Any) -> None:
    """Horizontal intervals at `rows`, from a table with three columns: estimate, low and high."""
    estimate, low, high = np.asarray(values, dtype=float).T
    panel.plot(estimate, rows, **appearance)
    panel.hlines(rows, low, high, color=appearance["color"], linewidth=1.1)
