"""A learning study's tables, laid out as in Lozano, Embretson and Revuelta (2025)."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from pyirt_bridge.output.sources import best_model
from pyirt_bridge.output.table import Table, interval, marked, number, p_value, records
from pyirt_bridge.studies.learning import LearningStudy

_SYMBOLS = {
    "alpha": "α",
    "eta": "η",
    "delta": "δ",
    "mu": "μ",
    "sigma": "σ",
    "variance": "σ²",
    "correlation": "ρ",
    "theta": "θ",
    "ability_sd": "SD of θ",
}
_MEANINGS = {
    "alpha": "initial difficulty",
    "eta": "difficulty",
    "delta": "practice effect (positive: easier with practice)",
    "mu": "mean of a weight that varies by person",
    "sigma": "its SD",
    "variance": "its variance",
    "correlation": "correlation between two such weights",
}
_RANGE = "(2.5%, 97.5%)"


def learning_tables(study: LearningStudy) -> list[Table]:
    """The best model's first. None of them has a row for a person."""
    tables, best = study._tables, best_model(study)

    def of_model(name: str, folded: bool) -> Iterator[Table]:
        yield _parameters(tables["parameters"][tables["parameters"]["model"] == name], folded)
        if len(rows := tables["correlations"][tables["correlations"]["model"] == name]):
            yield _measures(rows, folded)

    found = [
        _comparison(tables["comparison"]),
        *of_model(best, False),
        _learners(tables["learners"]),
        _diagnostics(tables["diagnostics"]),
        *(table for name in study.fits if name != best for table in of_model(name, True)),
    ]
    return [table for table in found if table.rows]


def _components(row: dict[Any, Any]) -> str:
    labels = [row["component"], row.get("other_component")]
    return ", ".join(str(label) for label in labels if not pd.isna(label))


def _comparison(table: pd.DataFrame) -> Table:
    criteria = {"WAIC": ["elpd_waic", "p_waic", "waic"]}
    criteria["LOO"] = ["elpd_loo", "p_loo", "looic", "elpd_diff", "se_diff"]
    rows = [
        [
            marked(row["model"], row["converged"]),
            *(number(row[name], 1) for names in criteria.values() for name in names),
            number(row["or_observed"]),
            f"{number(row['or_replicated'])} ({number(row['or_replicated_sd'])})",
            number(row["p_post"], 3, leading_zero=False),
        ]
        for row in records(table.sort_values("elpd_loo", ascending=False))
    ]
    columns = [(group, name) for group, names in criteria.items() for name in names]
    columns += [("Odds ratios", name) for name in ("Observed", "Simulated (SD)", "p_post")]
    remark = (
        f"WAIC and LOO leave out one {table['unit'].iloc[0]} at a time. The odds ratios are summed "
        "over all pairs of items."
    )
    return Table("comparison", "Goodness of fit.", ["Model", *columns], rows, 1, remark)


def _parameters(table: pd.DataFrame, folded: bool) -> Table:
    model = table["model"].iloc[0]
    rows = [
        [
            _SYMBOLS[row["parameter"]],
            marked(_components(row), row["converged"]),
            *(number(row[name], 3) for name in ("mean", "sd", "conf_low", "conf_high", "rhat")),
            number(row["ess_bulk"], 0),
        ]
        for row in records(table)
    ]
    kinds = set(table["parameter"])
    remark = " ".join(
        f"{_SYMBOLS[kind]}: {text}." for kind, text in _MEANINGS.items() if kind in kinds
    )
    columns = ["Parameter", "Component", "EAP", "SD", "2.5%", "97.5%", "R-hat", "ESS"]
    caption = f"Posterior means (EAP), SDs and intervals of the {model}."
    return Table(f"parameters_{model}", caption, columns, rows, 2, remark, folded)


def _measures(table: pd.DataFrame, folded: bool) -> Table:
    model = table["model"].iloc[0]
    rows = [
        [
            f"{_SYMBOLS[row['parameter']]} {_components(row)}".strip(),
            marked(row["measure"], row["converged"]),
            interval([row["estimate"], row["conf_low"], row["conf_high"]], 3, leading_zero=False),
            number(row["n_model"], 0),
            *(number(row["r"], 3, leading_zero=False), p_value(row["p_value"])),
            number(row["n"], 0),
        ]
        for row in records(table)
    ]
    columns = [("Within the model", name) for name in (f"r {_RANGE}", "n")]
    columns += [("Of the EAPs", name) for name in ("r", "p", "n")]
    remark = (
        "Rely on the estimate within the model. The EAP of a weight borrows from ability, so it "
        "correlates with measures that are related to ability alone."
    )
    caption = f"Correlations of the {model}'s person parameters with the external measures."
    headings: list[str | tuple[str, str]] = ["Parameter", "Measure", *columns]
    return Table(f"correlations_{model}", caption, headings, rows, 2, remark, folded)


def _learners(table: pd.DataFrame) -> Table:
    rows = [
        [
            *(marked(row["model"], row["converged"]), str(row["component"])),
            interval([100 * row[name] for name in ("share_positive", "conf_low", "conf_high")], 0),
            number(100 * row["share_positive_eap"], 0),
        ]
        for row in records(table)
    ]
    columns = ["Model", "Component", f"By the model {_RANGE}", "By the EAPs"]
    remark = "EAPs shrink to the mean, which pushes their share towards 0 or 100."
    caption = "Percentage of people whose practice effect is positive."
    return Table("learners", caption, columns, rows, 2, remark)


def _diagnostics(table: pd.DataFrame) -> Table:
    shown = {
        "Draws": ("n_draws", 0),
        "Highest R-hat": ("max_rhat", 3),
        "Lowest bulk ESS": ("min_ess_bulk", 0),
        "Lowest tail ESS": ("min_ess_tail", 0),
        "Divergences": ("n_divergent", 0),
        "Tree-depth hits": ("n_max_treedepth", 0),
        "Lowest E-BFMI": ("min_ebfmi", 2),
    }
    rows = [
        [marked(row["model"], row["converged"])]
        + [number(row[name], digits) for name, digits in shown.values()]
        for row in records(table)
    ]
    remark = "R-hat and ESS are those of the effects and SDs, without the correlations."
    return Table("diagnostics", "Convergence of the sampler.", ["Model", *shown], rows, 1, remark)
