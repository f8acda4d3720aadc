"""An invariance study's tables, laid out as in Helland-Riise, Norrøne and Andersson (2024)."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from typing import Any

import pandas as pd

from pyirt_bridge.irt.answers.sample import EVERYONE
from pyirt_bridge.output.plots.sources import OWN_SCALES, all_groups
from pyirt_bridge.output.reports.table import (
    BLANK,
    Table,
    interval,
    marked,
    number,
    p_value,
    records,
)
from pyirt_bridge.studies.invariance.result import InvarianceStudy, rules_of

_RMSEA = "RMSEA (2.5%, 97.5%)"
_MARKS = {"flagged": "o", "anchor": "A", "not flagged": "", "undetermined": "?", "dropped": "x"}
_NAMED_BY_FACTOR = {
    "reliability": "form",
    "information": "form",
    "impact": "group",
    "link": "group",
}
type _Cell = Callable[[dict[Any, Any]], str]


def invariance_tables(study: InvarianceStudy) -> list[Table]:
    tables, groups = study.tables, all_groups(study)
    if tables["impact"]["factor"].nunique() > 1:
        for name, column in _NAMED_BY_FACTOR.items():
            labels, factor = (tables[name][key].astype(str) for key in (column, "factor"))
            tables[name][column] = (labels + ", " + factor).mask(labels.eq(EVERYONE), factor)
    found = [
        _sample(tables, groups),
        _configural(tables["configural_fit"], study.record.settings["as_published"]),
        _reliability(tables["reliability"], groups),
        _flags(study),
        _models(tables["models"], groups),
        _information(tables["information"]),
        _impact(tables["impact"], study.record.settings["reference"]),
        *_structure(tables),
        *_linking(tables),
        *_appendix(tables),
    ]
    found = [table for table in found if table.rows]
    return found if study.record.settings["by"] is not None else list(map(_no_cohort, found))


def _no_cohort(table: Table) -> Table:
    if table.columns[0] != "Cohort":
        return table
    rows = [row[1:] for row in table.rows]
    return replace(table, columns=table.columns[1:], rows=rows, n_labels=table.n_labels - 1)


def _across(rows: pd.DataFrame, key: str, labels: list[Any], cell: _Cell) -> list[str]:
    """A cell for each of `labels`, from the row that has it in `key`."""
    cells = {row[key]: cell(row) for row in records(rows)}
    return [cells.get(label, BLANK) for label in labels]


def _limits(row: dict[Any, Any], name: str, digits: int = 2) -> str:
    return interval([row[name], row[f"{name}_low"], row[f"{name}_high"]], digits)


def _estimate(row: dict[Any, Any], leading_zero: bool = True) -> str:
    cell = interval([row["estimate"], row["conf_low"], row["conf_high"]], 2, leading_zero)
    return cell if row["converged"] else marked(cell, False)


def _share(row: dict[Any, Any]) -> str:
    return BLANK if pd.isna(row["share"]) else f"{row['share']:.0%}"


def _sample(tables: dict[str, pd.DataFrame], groups: list[Hashable]) -> Table:
    cohorts = [rows for _, rows in tables["sample"].groupby("cohort", sort=False)]
    shares = [_across(rows, "group", groups, _share) for rows in cohorts]
    rows = [["n", *(number(rows["n"].sum(), 0) for rows in cohorts)]]
    rows += [[str(group), *(column[g] for column in shares)] for g, group in enumerate(groups)]
    columns = ["Sample", *(str(rows["cohort"].iloc[0]) for rows in cohorts)]
    return Table("sample", "Sample size and each group's share.", columns, rows)


def _configural(table: pd.DataFrame, as_published: bool) -> Table:
    def unbiased(row: dict[Any, Any]) -> list[str]:
        limits = [row["srmsr_unbiased"], row["srmsr_low"], row["srmsr_high"]]
        return [] if as_published else [interval(limits, 3)]

    rows = [
        [
            *(str(row["cohort"]), marked(row["group"], row["converged"])),
            *(number(row["m2"], 3), number(row["df"], 0), p_value(row["p_value"])),
            *(_limits(row, "rmsea", 3), number(row["srmsr"], 3), *unbiased(row), row["verdict"]),
        ]
        for row in records(table)
    ]
    columns = ["Cohort", "Group", "M2", "df", "p", _RMSEA, "SRMSR", "Fit"]
    remark = (
        "Excellent: RMSEA ≤ .05 and SRMSR ≤ .027. Adequate: RMSEA ≤ .089 and SRMSR ≤ .05 "
        "(Maydeu-Olivares and Joe, 2014)."
    )
    if not as_published:
        columns.insert(-1, "Unbiased SRMSR")
        remark += (
            " A verdict needs the 95% intervals of RMSEA and of the unbiased SRMSR to lie within "
            "its limits, or for a poor fit one of them beyond; otherwise it is uncertain."
        )
    if other := sorted(set(table["m2_type"]) - {"M2", ""}):
        remark += f" For ordinal items the statistic is {' or '.join(other)}."
    return Table("configural_fit", "Fit of the model in each group.", columns, rows, 2, remark)


def _reliability(table: pd.DataFrame, groups: list[Hashable]) -> Table:
    kinds = ("test", "marginal")
    rows = []
    by_form = bool((table["form"] != EVERYONE).any())
    for (cohort, form), own in table.groupby(["cohort", "form"], sort=False):
        rows.append([str(cohort), *[str(form)] * by_form])
        for kind in kinds:
            found = own[own["coefficient"] == kind]
            rows[-1] += _across(found, "group", groups, lambda row: _estimate(row, False))
    columns = [(f"{kind.title()} reliability", str(group)) for kind in kinds for group in groups]
    labels = ["Cohort", *["Items" if table["factor"].nunique() > 1 else "Form"] * by_form]
    caption = "Reliability, with 95% intervals."
    return Table("reliability", caption, [*labels, *columns], rows, len(labels))


def _flags(study: InvarianceStudy) -> Table:
    flags, rules = study.flag_map(), rules_of(study)
    status = flags.iloc[:, :-1]
    rows = [
        [str(item), *(_MARKS.get(one, BLANK) for one in own), number(count, 0)]
        for item, own, count in zip(status.index, status.to_numpy(), flags.iloc[:, -1], strict=True)
    ]
    rows.append(["DIF", *(number(n, 0) for n in study.tables["cohorts"]["n_flagged"]), ""])
    remark = (
        f"o: flagged in step 2 (level {rules.alpha:g}, correction: {rules.step2_correction}). "
        f"A: anchor. x: dropped. ?: undetermined. {BLANK}: not given. DIF counts the flags."
    )
    columns = ["Item", *map(str, status.columns), "DIF"]
    return Table("flags", "Non-invariant items.", columns, rows, 1, remark)


def _models(table: pd.DataFrame, groups: list[Hashable]) -> Table:
    rows = []
    for _, own in table.groupby(["cohort", "model"], sort=False):
        row = records(own)[0]
        rows.append(
            [
                *(str(row["cohort"]), marked(row["model"].capitalize(), row["converged"])),
                *(number(row["aic"], 0), number(row["bic"], 0), _limits(row, "rmsea", 3)),
                number(row["rmsea_adjusted"], 3),
                *_across(own, "group", groups, lambda row: number(row["srmsr"], 3)),
            ]
        )
    columns = ["Cohort", "Model", "AIC", "BIC", _RMSEA, "Adjusted RMSEA"]
    remark = (
        "mirt's RMSEA divides by the size of all groups together. The adjusted one is multiplied "
        "by the root of the number of groups, and compares with a single group's."
    )
    srmsr = [("SRMSR", str(group)) for group in groups]
    caption = "Fit of the constrained, partially invariant and configural models."
    return Table("models", caption, [*columns, *srmsr], rows, 2, remark)


def _information(table: pd.DataFrame) -> Table:
    def span(values: pd.Series[float]) -> str:
        low, high = number(values.min()), number(values.max())
        return low if low == high else f"{low}–{high}"

    def label(group: Hashable, form: Hashable) -> str:
        return str(group) if form == EVERYONE else f"{group}, {form}"

    rows = [
        [name, label(*key), *(span(at[column]) for _, at in own.groupby("theta"))]
        for column, name in (("information", "TI"), ("std_error", "SE"))
        for key, own in table.groupby(["group", "form"], sort=False)
    ]
    levels = [("Ability θ", number(theta, 0)) for theta in sorted(set(table["theta"]))]
    remark = "TI: test information. SE: standard error."
    remark += " Ranges are between cohorts." * (table["cohort"].nunique() > 1)
    caption = "Test information and standard error along the ability scale."
    return Table("information", caption, ["", "Group", *levels], rows, 2, remark)


def _impact(table: pd.DataFrame, reference: Hashable) -> Table:
    models, rows = ["constrained", "partial"], []
    focal = table[~table["reference"].astype(bool)]
    for (cohort, group), own in focal.groupby(["cohort", "group"], sort=False):
        rows.append(
            [
                *(str(cohort), marked(group, own["converged"].all())),
                *_across(own, "model", models, lambda row: _limits(row, "mean")),
                *_across(own, "model", models, lambda row: _limits(row, "variance")),
                number(own["n_flagged"].max(), 0),
            ]
        )
    columns = [(kind, model.capitalize()) for kind in ("Mean", "Variance") for model in models]
    remark = "With 95% intervals. There is a partial model only where an item was freed."
    remark += f" {OWN_SCALES}" * (table["cohort"].nunique() > 1)
    caption = f"Latent means and variances, on the scale of the reference group ({reference})."
    return Table("impact", caption, ["Cohort", "Group", *columns, "DIF"], rows, 2, remark)


def _test(row: dict[Any, Any]) -> list[str]:
    return [number(row["statistic"]), number(row["df"], 0), p_value(row["p_value"])]


def _structure(tables: dict[str, pd.DataFrame]) -> Iterator[Table]:
    rows = [
        [
            *(str(row["cohort"]), marked(row["step"].capitalize(), row["converged"])),
            *(number(row["aic"], 0), number(row["bic"], 0), *_test(row)),
        ]
        for row in records(tables["invariance_steps"])
    ]
    columns = ["Cohort", "Step", "AIC", "BIC", "χ²", "df", "p"]
    remark = "Metric: equal slopes. Scalar: all of the items' parameters equal."
    caption = "The steps of invariance, each tested against the one before."
    yield Table("invariance_steps", caption, columns, rows, 2, remark)

    shown = ("first_eigenvalue", "second_eigenvalue", "second_limit")
    rows = [
        [str(row["cohort"]), str(row["group"]), *(number(row[k]) for k in shown), row["verdict"]]
        for row in records(tables["dimensionality"])
    ]
    eigenvalues = [("Eigenvalue", name) for name in ("First", "Second", "Limit")]
    remark = (
        "The limit is the one-factor model's 95% limit for the second eigenvalue. Essentially one: "
        "beyond it, but above what is expected by at most 5% of the first."
    )
    header: list[Any] = ["Cohort", "Group", *eigenvalues, "Factors"]
    yield Table("dimensionality", "Dimensionality in each group.", header, rows, 2, remark)


def _linking(tables: dict[str, pd.DataFrame]) -> Iterator[Table]:
    rows = [
        [
            *(str(row["cohort"]), str(row["group"]), number(row["mean"]), number(row["variance"])),
            f"{row['n_agreeing']} of {row['n_items']}",
        ]
        for row in records(tables["link"])
    ]
    columns = ["Cohort", "Group", "Mean", "Variance", "Items that agree"]
    yield Table("link", "The robust link, which needs no anchors.", columns, rows, 2)

    rows = [
        [
            *(str(row["cohort"]), str(row["item"])),
            *("yes" * row["published_anchor"], "yes" * row["anchor"], p_value(row["link_p_value"])),
        ]
        for row in records(tables["anchors"].dropna(subset="link_p_value"))
    ]
    columns = ["Cohort", "Item", "Chosen by step 1", "Anchor", "Agreement with the link, p"]
    yield Table("anchors", "The anchors against the robust link.", columns, rows, 2, folded=True)

    forms = tables["forms"].groupby(["cohort", "group", "form"], sort=False)
    rows = [
        [*map(str, key), number(own["n"].iloc[0], 0), ", ".join(map(str, own["item"]))]
        for key, own in forms
        if key[-1] != EVERYONE
    ]
    columns = ["Cohort", "Group", "Form", "n", "Items"]
    yield Table("forms", "The forms that people took.", columns, rows, 3, folded=True)


def _appendix(tables: dict[str, pd.DataFrame]) -> Iterator[Table]:
    rows = [
        [
            str(row["cohort"]),
            *_test(row),
            marked("yes" if row["rejected"] else "no", row["converged"]),
        ]
        for row in records(tables["invariance_test"])
    ]
    caption = "Likelihood-ratio test of full invariance against the configural model."
    yield Table("invariance_test", caption, ["Cohort", "χ²", "df", "p", "Rejected"], rows)

    rows = [
        [
            *(str(row["cohort"]), marked(row["item"], row["converged"])),
            *(str(row["group"]), str(row["favours"])),
            *(number(row["signed_difference"], 3), number(row["unsigned_difference"], 3)),
        ]
        for row in records(tables["contrasts"])
    ]
    columns = ["Cohort", "Item", "Group", "Favours", "Signed", "Unsigned"]
    remark = "The group's expected item score less the reference group's, at equal ability."
    yield Table("contrasts", "Direction and size of the differences.", columns, rows, 3, remark)

    rows = [
        [
            *(str(row["cohort"]), str(row["step"]), marked(row["item"], row["converged"])),
            *(*_test(row), p_value(row["p_adjusted"])),
        ]
        for row in records(tables["dif"])
    ]
    columns = ["Cohort", "Step", "Item", "χ²", "df", "p", "Adjusted p"]
    yield Table("dif", "Every item's tests.", columns, rows, 3, folded=True)

    keys = ("cohort", "group", "item", "parameter", "status")
    rows = [[*(str(row[key]) for key in keys), _estimate(row)] for row in records(tables["items"])]
    columns = ["Cohort", "Group", "Item", "Parameter", "Status", "Estimate (2.5%, 97.5%)"]
    yield Table("items", "Item parameters of the final model.", columns, rows, 4, folded=True)

    shown = ("proportion_correct", "item_rest_correlation", "missing_share")
    rows = [
        [*(str(row[key]) for key in ("cohort", "group", "item")), number(row["n"], 0)]
        + [number(row[name], 2, leading_zero=False) for name in shown]
        for row in records(tables["descriptives"])
    ]
    columns = ["Cohort", "Group", "Item", "n", "Correct", "Item-rest r", "Missing"]
    yield Table("descriptives", "Item statistics.", columns, rows, 3, folded=True)
