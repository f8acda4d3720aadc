"""The figure that compares models."""

from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import require
from pyirt_bridge.output.plots import style
from pyirt_bridge.output.plots.sources import cohort_name, titled
from pyirt_bridge.output.plots.style import Axes, Figure
from pyirt_bridge.studies.invariance.result import InvarianceStudy, require_one_scale
from pyirt_bridge.studies.learning import LearningStudy


@style.public_plot
def plot_comparison(
    result: LearningStudy | InvarianceStudy | pd.DataFrame, *, axes: Any = None
) -> Figure:
    """How far each model of a study, or of `compare()`, is from the best: by LOO or AIC and BIC."""
    require(result, LearningStudy, InvarianceStudy, pd.DataFrame)
    if isinstance(result, InvarianceStudy):
        require_one_scale(result)
        models = result.tables["models"].drop_duplicates(["cohort", "model"])
        cohorts = models.groupby("cohort", sort=False)
        return _criteria({cohort_name(result, label): rows for label, rows in cohorts}, axes)
    table = result.tables["comparison"] if isinstance(result, LearningStudy) else result
    if {"model", "converged", "elpd_diff", "se_diff", "unit"} <= set(table):
        return _loo(table, axes)
    if {"model", "converged", "aic", "bic"} <= set(table):
        return _criteria({"": table}, axes)
    raise DataError("This table is no comparison of models; pass what pb.compare() returned.")


def _loo(table: pd.DataFrame, axes: Any) -> Figure:
    table = table.sort_values("elpd_diff", ascending=False)
    figure, [panel] = style.panels(1, axes, height=0.2 + 0.3 * len(table), width=4.5)
    values = table["elpd_diff"].to_numpy()[:, None] + np.outer(table["se_diff"], [0, -2, 2])
    style.intervals(panel, range(len(table)), values, **style.point(0))
    _name_models(panel, table)
    panel.set_xlabel("Difference in elpd from the best (± 2 SE)")
    style.footnote([panel], f"Leaving out one {table['unit'].iloc[0]} at a time")
    return figure


def _criteria(tables: dict[str, pd.DataFrame], axes: Any) -> Figure:
    height = 0.4 + 0.3 * max(map(len, tables.values()))
    figure, panels = style.panels(len(tables), axes, columns=3, height=height)
    for panel, (title, table) in zip(panels, tables.items(), strict=True):
        for k, name in enumerate(("aic", "bic")):
            rows = np.arange(len(table)) + 0.24 * k - 0.12
            panel.plot(table[name] - table[name].min(), rows, **style.point(k))
        _name_models(panel, table)
        panel.set_title(style.text(title))
    style.label_axes(panels, "Difference from the lowest")
    style.legend(panels, [style.key("AIC", **style.point(0)), style.key("BIC", **style.point(1))])
    return figure


def _name_models(panel: Axes, table: pd.DataFrame) -> None:
    panel.set_yticks(
        range(len(table)), list(map(titled, table["model"], table["converged"], strict=True))
    )
    panel.set_ylim(len(table) - 0.5, -0.5)
    panel.axvline(0, zorder=0, **style.GUIDE)
