"""The result of an invariance study."""

from collections.abc import Hashable, Iterable
from dataclasses import field
from typing import Any

import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option
from pyirt_bridge.core.options import choice, one_of
from pyirt_bridge.core.result import Section, Study
from pyirt_bridge.core.storage import migration, stored
from pyirt_bridge.irt.answers.categories import describe_categories
from pyirt_bridge.irt.answers.sample import EVERYONE
from pyirt_bridge.irt.estimation.solution import Solution
from pyirt_bridge.irt.fit import IrtFit, as_fit
from pyirt_bridge.irt.items.item_types import SLOPE
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.tables.estimates import item_table
from pyirt_bridge.studies.invariance.declaration import COLUMNS
from pyirt_bridge.studies.invariance.procedure import Rules


@stored
class CohortFits:
    """What a study keeps of one cohort, beside its rows in the tables."""

    given: Model
    """With every item of the data, and the controls that the user set."""
    fits: dict[str, Solution]
    group_fits: dict[Hashable, Solution]
    final: str
    anchors: tuple[int, ...]
    link_ranking: tuple[int, ...] = ()
    """The robust link's candidates, if the anchors are the first of these."""


@stored
class InvarianceStudy(Study):
    """The tables and fits of an invariance study. docs/invariance.md describes them."""

    _cohorts: dict[Hashable, CohortFits]
    _rules: Rules
    _scales: dict[Hashable, InvarianceStudy] = field(default_factory=dict)
    """With `scales=`, each one's study. Those then hold the cohorts."""

    def scale(self, name: Hashable) -> InvarianceStudy:
        """The study of one of the `scales`, with its fits."""
        if not self._scales:
            raise DataError(f"This study has one scale; {option('scales')} gives it several.")
        return self._scales[choice("scale", name, self._scales)]

    def fit(
        self, model: str = "final", *, cohort: Hashable | None = None, group: Hashable | None = None
    ) -> IrtFit:
        """The "final", "constrained", "partial", "baseline", "metric" or "configural" fit.

        With `group`, the configural fit of that group alone.
        """
        if len(cohort_fits(self)) > 1 and cohort is None:
            raise DataError(f"Name a cohort with cohort=, from {listing(self._cohorts)}.")
        label = next(iter(self._cohorts)) if cohort is None else cohort
        found = self._cohorts[one_of("cohort", label, self._cohorts)]
        fits = found.fits | ({"final": found.fits[found.final]} if found.final else {})
        if group is None:
            solution = fits[choice("model of this cohort", model, fits)]
        elif model == "configural":
            solution = found.group_fits[choice("group", group, found.group_fits)]
        else:
            raise DataError('Only the configural model has a fit per group: pass "configural".')
        return as_fit(solution, self.record.versions, self.record.call)

    def flag_map(self) -> pd.DataFrame:
        """Items by cohorts: "flagged", "not flagged", "anchor", "undetermined", "dropped" or "not
        given", and in how many cohorts each item is flagged."""
        if self._scales:
            maps = {name: study.flag_map() for name, study in self._scales.items()}
            return pd.concat(maps, names=["scale"])
        flags = self._tables["flags"]
        status = flags["status"].to_numpy().reshape(len(self._cohorts), -1).T
        items = pd.Index(flags["item"][: len(status)])
        table = pd.DataFrame(
            status, index=items, columns=pd.Index(list(self._cohorts), dtype=object)
        )
        return table.assign(n_flagged=(status == "flagged").sum(axis=1))

    def _title(self) -> str:
        settings = self.record.settings
        within = "" if settings["by"] is None else f", within each {settings['by']}"
        of = "" if settings.get("scale") is None else f" of scale {settings['scale']}"
        return f"Invariance{of} by {settings['group']} (reference: {settings['reference']}){within}"

    def _sections(self) -> Iterable[Section]:
        tables, studies = self._tables, list(scales_of(self).values())
        several = len(studies[0]._cohorts) > 1
        keys = [*["scale"] * bool(self._scales), "cohort"]
        group = ["group", *["factor"] * (tables["impact"]["factor"].nunique() > 1)]

        def shown(name: str, *columns: str) -> pd.DataFrame:
            return tables[name][[*keys, *columns]]

        yield "Outcome", shown("cohorts", *COLUMNS["cohorts"][:-1])
        cohorts = (kept for study in studies for kept in study._cohorts.values() if kept.fits)
        samples = (kept.fits["constrained"].model.sample for kept in cohorts)
        yield from filter(None, dict.fromkeys(map(describe_categories, samples)))
        columns = ["group", "n", "m2", "df", "rmsea", "srmsr", "srmsr_unbiased", "verdict"]
        yield "Configural fit", shown("configural_fit", *columns)
        if len(tables["invariance_steps"]):
            columns = ["step", "aic", "bic", "statistic", "df", "p_value"]
            yield "Each step against the one before", shown("invariance_steps", *columns)
        yield "Test of full invariance", shown("invariance_test", *COLUMNS["invariance_test"][:-1])
        for (scale, label), rows in tables["flags"].groupby(["scale", "cohort"], sort=False):
            where = f" of {scale}" * bool(self._scales) + f" in {label}" * several
            for status, heading in (("anchor", "Anchors"), ("flagged", "Flagged")):
                if items := ", ".join(map(str, rows["item"][rows["status"] == status])):
                    yield f"{heading}{where}: {items}"
        impact = shown("impact", "model", *group, "mean", "mean_low", "mean_high", "variance")
        focal = ~tables["impact"]["reference"].astype(bool)
        yield "Focal groups, on the reference group's scale", impact[focal]
        if len(tables["link"]):
            link = shown("link", *group, *COLUMNS["link"][1:-1])
            yield "The same by the robust link, which needs no anchors", link
        if several:
            yield "Each cohort has its own scale, so these means are no trend in ability."


def scales_of(study: InvarianceStudy) -> dict[Hashable, InvarianceStudy]:
    """Each scale's study; the study itself if it has only one."""
    return study._scales or {EVERYONE: study}


def require_one_scale(study: InvarianceStudy) -> None:
    if study._scales:
        first = listing([next(iter(study._scales))])
        raise DataError(f"This study has several scales. Take one, as in study.scale({first}).")


def cohort_fits(study: InvarianceStudy) -> dict[Hashable, CohortFits]:
    require_one_scale(study)
    return study._cohorts


def rules_of(study: InvarianceStudy) -> Rules:
    return study._rules


@migration("studies.InvarianceStudy", to_format=3)
def _with_forms(fields: dict[str, Any]) -> dict[str, Any]:
    """Its one form is the whole test."""
    tables = {name: table.assign(form=EVERYONE) for name, table in fields["_tables"].items()}
    finals = [kept.fits[kept.final] for kept in fields["_cohorts"].values() if kept.final]
    tables["items"]["categories"] = [
        text for fit in finals for text in item_table(fit)["categories"]
    ]
    return fields | {"_tables": tables}


@migration("studies.InvarianceStudy", to_format=4)
def _with_todays_tables(fields: dict[str, Any]) -> dict[str, Any]:
    """It has one scale and one factor. What it did not compute is empty."""
    tables = {
        name: fields["_tables"]
        .get(name, pd.DataFrame())
        .assign(factor="F1", scale=EVERYONE)
        .reindex(columns=["cohort", *columns, "scale"])
        for name, columns in COLUMNS.items()
    }
    items = tables["items"]
    items["factor"] = items["factor"].where(items["parameter"] == SLOPE)
    return fields | {"_tables": tables}
