"""`dimensionality`: the evidence on how many factors a set of items measures."""

from collections.abc import Hashable, Iterable
from functools import partial

import pandas as pd

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.options import option_group, takes, whole_number
from pyirt_bridge.core.result import Record, Section, Study
from pyirt_bridge.core.storage import stored
from pyirt_bridge.data.remarks import reading_notes
from pyirt_bridge.engines.tasks import concurrently
from pyirt_bridge.engines.versions import versions
from pyirt_bridge.irt.answers.coding import CodingOptions, make_sample
from pyirt_bridge.irt.answers.sample import labelled
from pyirt_bridge.irt.checks.eigenvalues import eigenvalue_tables, one_free_factor
from pyirt_bridge.irt.estimation.solving import solve
from pyirt_bridge.irt.model.controls import ControlOptions
from pyirt_bridge.irt.model.factors import FactorOptions
from pyirt_bridge.irt.model.screening import require_estimable
from pyirt_bridge.irt.model.specification import MethodOptions, Model
from pyirt_bridge.irt.model.structure import Structure
from pyirt_bridge.irt.tables.estimates import statistics_table

_CRITERIA = ["log_lik", "n_parameters", "aic", "bic", "converged"]


@stored
class Dimensionality(Study):
    """The tables `summary`, `eigenvalues` and `models`. docs/factors.md describes them."""

    def _title(self) -> str:
        return f"Dimensionality of {len(self.record.settings['model'])} items"

    def _sections(self) -> Iterable[Section]:
        summary = self._tables["summary"]
        yield "Verdict", summary.drop(columns="reason")
        yield from dict.fromkeys(filter(None, summary["reason"]))
        yield "Eigenvalues", self._tables["eigenvalues"].query("number <= 8")
        yield "Exploratory models", self._tables["models"]


@option_group
class _Options(CodingOptions):
    max_factors: int = 2
    fast: bool = False
    as_published: bool = False


@takes(_Options)
def dimensionality(options: _Options) -> Dimensionality:
    """Whether the items measure "one" factor, "essentially one" or "several", in each group.

    The eigenvalues of their correlations are set against those of the fitted one-factor model.
    Exploratory models of up to `max_factors` factors give AIC and BIC. The other options are those
    of `fit_irt`.
    """
    most, sample = whole_number("max_factors", options.max_factors), make_sample(options)
    method = MethodOptions(fast=options.fast, as_published=options.as_published)
    model = one_free_factor(method.specify(sample, ControlOptions(), Structure()))
    model = model.with_merged(range(len(sample.items)))
    alone = [model.on(model.sample.only_group(g)) for g in range(len(sample.groups))]
    notes = [*reading_notes(options.data), *model.sample.notes()]
    models: list[Model] = []
    for one in alone:
        require_estimable(one)
        models.append(one)
        for count in range(2, most + 1):
            structure = FactorOptions(factors=count).structure(one.sample, "none")
            wider = method.specify(one.sample, ControlOptions(), structure)
            try:
                require_estimable(wider)
            except DataError as error:
                notes.append(f"There is no model of {count} or more factors. {error}")
                break
            models.append(wider)
    fits = concurrently(partial(solve, one, standard_errors=False) for one in models)
    found = [eigenvalue_tables(fit) for fit in fits if fit.model.n_factors == 1]
    groups: list[Hashable] = [one.sample.groups[0] for one in models]
    criteria = pd.concat(map(statistics_table, fits), ignore_index=True)[_CRITERIA]
    criteria.insert(0, "group", labelled(groups, range(len(groups))))
    criteria.insert(1, "n_factors", [one.n_factors for one in models])
    eigenvalues, summary = (pd.concat(own, ignore_index=True) for own in zip(*found, strict=True))
    settings = model.settings() | {"max_factors": most}
    return Dimensionality(
        record=Record(settings=settings, versions=versions(), notes=tuple(dict.fromkeys(notes))),
        _tables={"summary": summary, "eigenvalues": eigenvalues, "models": criteria},
    )
