"""A fitted learning model."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, listing, option, warn
from pyirt_bridge.core.memory import require_memory
from pyirt_bridge.core.options import flag, one_of, public
from pyirt_bridge.core.result import Result, Section
from pyirt_bridge.core.storage import stored
from pyirt_bridge.engines.processes import usable_cores
from pyirt_bridge.learning.model.design import labels
from pyirt_bridge.learning.model.numerics import BLOCK_VALUES, blocks
from pyirt_bridge.learning.model.specification import Specification
from pyirt_bridge.learning.model.terms import RESIDUAL
from pyirt_bridge.learning.sampling.chains import Plan, Posterior
from pyirt_bridge.learning.sampling.draws import Draws
from pyirt_bridge.learning.sampling.parameters import parameter_draws
from pyirt_bridge.learning.tables import criteria, difficulty, persons
from pyirt_bridge.learning.tables.differences import individual_differences
from pyirt_bridge.learning.tables.explained import rasch_difficulties
from pyirt_bridge.learning.tables.inference_data import inference_data
from pyirt_bridge.learning.tables.measures import Measures, correlations, match_measures
from pyirt_bridge.learning.tables.person_likelihood import person_log_lik
from pyirt_bridge.learning.tables.practice_effects import practice_effects
from pyirt_bridge.learning.tables.predictive import PredictiveCheck, predictive_check

_LARGE_INTEGRATION_ERROR = 1.0  # in elpd; differences under 4 are commonly read as small


@stored
class LearningFit(Result):
    """What `fit_learning` returns. docs/learning.md describes every table and column."""

    _specification: Specification
    _plan: Plan
    _posterior: Posterior

    @property
    def model(self) -> str:
        """The model's name, ending in "_const" where only some of its weights are random."""
        return self._specification.name

    @property
    def converged(self) -> bool:
        return self._posterior.converged

    def summary(self) -> pd.DataFrame:
        """A row per effect, SD, variance and correlation."""
        return self._marked(self._posterior.summary)

    def practice_effects(self) -> pd.DataFrame:
        """Each practice effect, with 95% intervals that hold for all components together."""
        return self._marked(practice_effects(self._specification, self._draws))

    def individual_differences(self) -> pd.DataFrame:
        """For each component, a test of whether people differ in its practice effect."""
        if not self._specification.has_practice:
            raise DataError(f"The {self.model} has no practice effects; fit the OSLM.")
        table, notes = individual_differences(self._specification.design)
        warn(notes)
        return table

    def items(self) -> pd.DataFrame:
        """Each item's observed (Rasch) difficulty, what the effects explain, and the rest."""
        rasch = self._once("rasch", lambda: rasch_difficulties(self._specification.design))
        return items_beside(self, rasch)

    def diagnostics(self) -> pd.DataFrame:
        """One row: the worst R-hat and ESS, divergences, tree-depth hits and E-BFMI."""
        return self._marked(pd.DataFrame([self._posterior.diagnostics()]))

    def order(self) -> pd.DataFrame:
        """The order of administration that was used, form by form."""
        return self._specification.design.order()

    def persons(self) -> pd.DataFrame:
        """Each person's ability and random weights: EAP, SD and interval."""
        return self._marked(persons.persons(self._specification, self._draws))

    def learners(self) -> pd.DataFrame:
        """For each random practice effect, the share of people in whom it is positive."""
        return self._marked(persons.learners(self._specification, self._draws))

    def curves(self) -> pd.DataFrame:
        """Each component's difficulty at each item, with the spread between people."""
        return self._marked(difficulty.curves(self._specification, self._draws))

    def correlations(self, measures: Any) -> pd.DataFrame:
        """Correlations with external measures, matched by index. This samples a second model."""
        matched = match_measures(measures, self._specification.design)
        table, notes = correlations_of(self, matched)
        warn([*matched.notes, *notes])
        return table

    @public
    def waic(self, *, unit: str = "response") -> pd.DataFrame:
        """One row of loo's WAIC, leaving out a "response", a "person" or an "item"."""
        return self._criteria(unit, criteria.WAIC)

    @public
    def loo(self, *, unit: str = "response") -> pd.DataFrame:
        """One row of loo's PSIS-LOO, leaving out a "response", a "person" or an "item"."""
        return self._criteria(unit, criteria.LOO)

    @public
    def pointwise(self, *, unit: str = "response") -> pd.DataFrame:
        """Each response's, person's or item's part of WAIC and LOO, with its Pareto k."""
        table = pointwise_of(self, unit).astype({"high_pareto_k": bool})
        return self._marked(pd.concat([self._units(unit), table], axis=1))

    def ppc(self) -> pd.DataFrame:
        """One row: the sum of the item pairs' odds ratios, observed and replicated."""
        return self._marked(pd.DataFrame([self._check().overall()]))

    def ppc_pairs(self) -> pd.DataFrame:
        """The same check for each pair of items, to show where the model fails."""
        pairs, items = self._check().pairs, self._specification.design.items
        named = {name: labels(items, pairs[name].to_numpy()) for name in ("item", "other_item")}
        return self._marked(pairs.assign(**named))

    def ppc_draws(self) -> pd.DataFrame:
        """The replicated sum of odds ratios at each draw."""
        return pd.DataFrame({"or_replicated": self._check().replicated_sums}, index=self._rows())

    def draws(self) -> pd.DataFrame:
        """Draws of the rows of `summary()`, in columns such as "alpha[CR]"."""
        named = parameter_draws(self._specification, self._draws)
        parts = [(kind, [str(name) for name in rest if name is not None]) for kind, *rest in named]
        columns = [f"{kind}[{','.join(names)}]" if names else kind for kind, names in parts]
        return pd.DataFrame(np.column_stack(list(named.values())), self._rows(), columns)

    def item_draws(self) -> pd.DataFrame:
        """Draws of each item's residual difficulty."""
        if not self._specification.item_residuals:
            raise DataError(
                f"This fit has no item residuals; fit it with {option('item_residuals', True)}."
            )
        items = labels(self._specification.design.items).rename("item")
        return pd.DataFrame(self._draws[RESIDUAL], self._rows(), items)

    def person_draws(self) -> pd.DataFrame:
        """Draws of the rows of `persons()`, in columns (person, parameter, component)."""
        design = self._specification.design
        require_memory(8 * self._draws.persons.size, "person_draws()", "persons() summarises them.")
        values = persons.person_draws(self._specification, self._draws, slice(None))
        keys = persons.person_keys(self._specification, design.people[design.kept])
        columns = pd.MultiIndex.from_frame(keys)
        return pd.DataFrame(values.reshape(len(values), -1), self._rows(), columns, copy=False)

    @public
    def log_lik(self, *, unit: str = "response") -> pd.DataFrame:
        """The log-likelihoods behind WAIC and LOO: a row per draw, columns (person, item)."""
        if unit == "item":
            raise DataError(
                "An item's prediction is integrated, and has no draws; see pointwise()."
            )
        draws, model = self._draws, self._specification.model()
        units, n_draws = self._units(one_of("unit", unit, criteria.UNITS)), len(draws.chain)
        require_memory(8 * n_draws * len(units), "log_lik()", "waic() and loo() need far less.")
        if unit == "person":
            values = person_log_lik(model, draws, self._plan.sampler.seed)[0]
        else:
            values = np.empty((n_draws, len(units)))

            def fill(block: slice) -> None:
                values[block] = model.log_lik(draws.effects[block], draws.persons[block])

            # Threads, since workers would take longer to send the values than to compute them.
            with ThreadPoolExecutor(usable_cores()) as threads:
                list(threads.map(fill, blocks(n_draws, BLOCK_VALUES // len(units))))
        return pd.DataFrame(values, self._rows(), pd.MultiIndex.from_frame(units), copy=False)

    @public
    def to_arviz(self, *, log_lik: bool = False) -> Any:
        """The draws as ArviZ's DataTree; `log_lik=True` adds each response's log-likelihood."""
        pointwise = self.log_lik().to_numpy() if flag("log_lik", log_lik) else None
        return inference_data(self._specification, self._draws, pointwise, self._units("response"))

    @property
    def _draws(self) -> Draws:
        return self._posterior.draws

    def _rows(self) -> pd.MultiIndex:
        chain = self._draws.chain
        iteration = np.arange(len(chain)) % (len(chain) // chain[-1]) + 1
        return pd.MultiIndex.from_arrays([chain, iteration], names=["chain", "iteration"])

    def _marked(self, table: pd.DataFrame) -> pd.DataFrame:
        """With the model's name in front, and whether to trust it at the end."""
        marked = table.assign(converged=table.get("converged", True) & self.converged)
        marked.insert(0, "model", self.model)
        return marked

    def _check(self) -> PredictiveCheck:
        arguments = (self._specification.model(), self._draws, self._plan.sampler.seed)
        return self._once("check", lambda: predictive_check(*arguments))

    def _units(self, unit: str) -> pd.DataFrame:
        design = self._specification.design
        people = design.people.to_flat_index()[design.kept]
        if unit == "person":
            return pd.DataFrame({"person": people, "item": labels([None] * len(people))})
        if unit == "item":
            items = labels(design.items, design.seen.any(axis=0))
            return pd.DataFrame({"person": labels([None] * len(items)), "item": items})
        person, item = np.nonzero(self._specification.model().answered)
        return pd.DataFrame({"person": people[person], "item": labels(design.items, item)})

    def _criteria(self, unit: str, names: list[str]) -> pd.DataFrame:
        totals = criteria.totals(pointwise_of(self, unit, "elpd_loo" in names), names)
        warn(criteria_notes(self.model, totals))
        return self._marked(pd.DataFrame([{"unit": unit, **totals}]))

    def _title(self) -> str:
        design = self._specification.design
        return (
            f"{self.model}{'' if self.converged else ' (NOT CONVERGED)'}: {design.size}, "
            f"{len(self._draws.chain)} draws"
        )

    def _sections(self) -> Iterable[Section]:
        if self._specification.has_practice:
            yield order_sentence(self.order())
            yield practice_section(self.practice_effects())
        yield "Parameters", brief_parameters(self.summary()).drop(columns="model")


def specification_of(fit: LearningFit) -> Specification:
    return fit._specification


def items_beside(fit: LearningFit, rasch: pd.DataFrame) -> pd.DataFrame:
    return fit._marked(difficulty.items(fit._specification, fit._draws, rasch))


def pointwise_of(fit: LearningFit, unit: str, with_loo: bool = True) -> pd.DataFrame:
    one_of("unit", unit, criteria.UNITS)
    with_loo = with_loo or (unit, True) in fit._computed
    arguments = (fit._specification.model(), fit._draws, unit, with_loo, fit._plan.sampler.seed)
    return fit._once((unit, with_loo), lambda: criteria.pointwise_criteria(*arguments))


def correlations_of(fit: LearningFit, measures: Measures) -> tuple[pd.DataFrame, tuple[str, ...]]:
    table, notes = correlations(fit._specification, fit._draws, measures, fit._plan)
    return fit._marked(table), notes


def criteria_notes(name: object, totals: Any) -> list[str]:
    """What undermines one model's WAIC or LOO."""
    notes = []
    if count := totals.get("n_high_pareto_k"):
        notes.append(
            f"{name}: {count} Pareto k values are too high for LOO to be reliable there. "
            "pointwise() shows whose."
        )
    if (error := totals["integration_error"]) > _LARGE_INTEGRATION_ERROR:
        notes.append(f"{name}: integrating people out lowers the elpd by about {error:.1f}.")
    return notes


def order_sentence(order: pd.DataFrame) -> str:
    if (n_forms := order["form"].nunique()) > 1:
        return f"Order of administration: {n_forms} forms, which the order table lists."
    return f"Order of administration: {listing(order['item'], 40)}."


def practice_section(effects: pd.DataFrame) -> Section:
    held = "for all together" if effects["simultaneous"].all() else "for each alone"
    heading = f"Practice effects in the {effects['model'].iloc[0]} (95% intervals {held})"
    heading += "" if effects["converged"].all() else ", NOT CONVERGED"
    return heading, effects[
        ["component", "mean", "conf_low", "conf_high", "supported", "detectable"]
    ]


def brief_parameters(summary: pd.DataFrame) -> pd.DataFrame:
    """The part of `summary()` that suits a screen."""
    shown = summary[~summary["parameter"].isin(["variance", "correlation"])]
    columns = ["model", "parameter", "component", "mean", "sd", "conf_low", "conf_high", "rhat"]
    return (
        shown[columns]
        .fillna({"component": ""})
        .assign(ess_bulk=shown["ess_bulk"].map("{:.0f}".format))
    )
