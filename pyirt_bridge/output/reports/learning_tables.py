"""A learning study's tables, laid out as in Lozano, Embretson and Revuelta (2025)."""

from dataclasses import replace
from typing import Any

import pandas as pd

from pyirt_bridge.learning.fit import specification_of
from pyirt_bridge.output.reports.table import Table, interval, marked, number, p_value, records
from pyirt_bridge.studies.learning import LearningStudy, best_with_practice, ranked

_SYMBOLS = {"theta": "θ", "eta": "η", "delta": "δ"}
_POSTERIOR = {"EAP": "mean", "SD": "sd", "2.5%": "conf_low", "97.5%": "conf_high"}
_RANGE = "(2.5%, 97.5%)"


def learning_tables(study: LearningStudy) -> list[Table]:
    """The best model's first. None of them has a row for a person."""
    tables, best, practised = study.tables, ranked(study)[0].model, best_with_practice(study)

    def of_model(name: str) -> list[Table]:
        parameters, correlations = (
            tables[key][tables[key]["model"] == name] for key in ("parameters", "correlations")
        )
        own = [
            _parameters(parameters, name, specification_of(study.fits[name]).has_practice),
            _other_parameters(parameters, name),
            _within_model(correlations, name),
            _of_eaps(correlations, name),
        ]
        return [replace(one, name=f"{one.name}_{name}", folded=name != best) for one in own]

    found = [
        _comparison(tables["comparison"]),
        *([_practice(practised.practice_effects())] if practised else []),
        _differences(tables["individual_differences"]),
        *of_model(best),
        _items(tables["items"][tables["items"]["model"] == best], best),
        _learners(tables["learners"]),
        _diagnostics(tables["diagnostics"]),
        *(table for name in study.fits if name != best for table in of_model(name)),
    ]
    return [table for table in found if table.rows]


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


def _practice(table: pd.DataFrame) -> Table:
    rows = [
        [
            marked(row["component"], row["converged"]),
            interval([row["mean"], row["conf_low"], row["conf_high"]], 3),
            "yes" if row["supported"] else "no",
            number(row["detectable"], 3),
        ]
        for row in records(table)
    ]
    held = "all components together" if table["simultaneous"].all() else "each component alone"
    remark = (
        f"The 95% intervals hold for {held}. A positive δ means that practice makes a component "
        "easier. A detectable effect would be supported four times in five."
    )
    columns = ["Component", "δ (interval)", "Supported", "Detectable"]
    caption = f"Practice effects in the {table['model'].iloc[0]}."
    return Table("practice_effects", caption, columns, rows, 1, remark)


def _differences(table: pd.DataFrame) -> Table:
    rows = [
        [
            *(marked(row["component"], row["converged"]), number(row["statistic"])),
            *(p_value(row[name]) for name in ("p_value", "p_order", "p_adjusted")),
        ]
        for row in records(table)
    ]
    caption = "Tests of whether people differ in their practice effects."
    remark = (
        "One-sided score tests of each variance. One that is significant is also set against "
        "made-up orders of the items. The adjusted p takes the larger of the two."
    )
    return Table(
        "differences",
        caption,
        ["Component", "t", "p", "p of the order", "Adjusted p"],
        rows,
        1,
        remark,
    )


def _items(table: pd.DataFrame, model: str) -> Table:
    rows = [
        [
            *(marked(row["item"], row["converged"]), number(row["n"], 0), number(row["observed"])),
            interval([row["explained"], row["conf_low"], row["conf_high"]]),
            number(row["residual"]),
        ]
        for row in records(table)
    ]
    columns = ["Item", "n", "Observed", f"Explained {_RANGE}", "Residual"]
    caption = f"The items' Rasch difficulties, and the part that the {model} explains."
    return Table("items", caption, columns, rows, folded=True)


def _posterior(row: dict[Any, Any]) -> list[str]:
    return [number(row[column], 3) for column in _POSTERIOR.values()]


def _parameters(table: pd.DataFrame, model: str, has_practice: bool) -> Table:
    blocks = {"Difficulty η": ["eta", "mu"]}
    if has_practice:
        blocks = {"Initial difficulty α": ["alpha"], "Practice effect δ": ["delta", "mu"]}
    remark = (
        "Each interval holds alone; conclude from the table of practice effects." * has_practice
    )
    if (table["parameter"] == "variance").any():
        blocks["Variance between people σ²"] = ["variance"]
        remark += " Where a weight has a variance, the estimate before it is its mean μ."
    found = [
        {row["component"]: _posterior(row) for row in records(table) if row["parameter"] in kinds}
        for kinds in blocks.values()
    ]
    rows = [
        [marked(component, table["converged"].all())]
        + [cell for block in found for cell in block.get(component, [""] * len(_POSTERIOR))]
        for component in found[0]
    ]
    columns = [(block, name) for block in blocks for name in _POSTERIOR]
    caption = f"Posterior means (EAP), SDs and intervals of the {model}."
    return Table("parameters", caption, ["Component", *columns], rows, 1, remark)


def _other_parameters(table: pd.DataFrame, model: str) -> Table:
    names = {
        "intercept": "Intercept",
        "residual_sd": "SD of the item residuals τ",
        "ability_sd": "SD of ability",
        "correlation": "Correlation of {} and {}",
    }
    rows = [
        [
            marked(name.format(row["component"], row["other_component"]), row["converged"]),
            *_posterior(row),
        ]
        for row in records(table)
        if (name := names.get(row["parameter"]))
    ]
    return Table("more", f"Further parameters of the {model}.", ["Parameter", *_POSTERIOR], rows)


def _person_parameter(row: dict[Any, Any]) -> str:
    return (
        "θ" if row["parameter"] == "theta" else f"{_SYMBOLS[row['parameter']]} {row['component']}"
    )


def _within_model(table: pd.DataFrame, model: str) -> Table:
    rows = [
        [
            *(_person_parameter(row), marked(row["measure"], row["converged"])),
            interval([row["estimate"], row["conf_low"], row["conf_high"]], 3, leading_zero=False),
            number(row["n_model"], 0),
        ]
        for row in records(table)
    ]
    caption = f"Correlations with the external measures, estimated within the {model}."
    columns = ["Parameter", "Measure", f"r {_RANGE}", "n"]
    return Table("measures", caption, columns, rows, 2, "The conclusions rest on these.")


def _of_eaps(table: pd.DataFrame, model: str) -> Table:
    def starred(row: dict[Any, Any]) -> str:
        r, stars = number(row["r"], 3, False), sum(row["p_value"] < level for level in (0.05, 0.01))
        return f"{r} {'*' * stars}" if stars else r

    rows = [
        [marked(measure, own["converged"].all()), number(own["n"].iloc[0], 0)]
        + [starred(row) for row in records(own)]
        for measure, own in table.groupby("measure", sort=False)
    ]
    columns = ["Measure", "n", *dict.fromkeys(map(_person_parameter, records(table)))]
    remark = (
        "** p < .01, * p < .05. Do not conclude from these: the EAP of a weight borrows from "
        "ability, so it correlates with measures that are related to ability alone."
    )
    caption = f"Pearson correlations of the {model}'s EAPs with the external measures."
    return Table("eap_correlations", caption, columns, rows, 1, remark)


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
    remark = (
        "These mean little unless people differ in that effect. EAPs shrink to the mean, which "
        "pushes their share towards 0 or 100."
    )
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
