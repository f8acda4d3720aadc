"""`dif_power`: how often the two-step procedure finds biased items, and flags clean ones."""

import dataclasses
import math
import os
from collections.abc import Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, wrong
from pyirt_bridge.core.options import between, option_group, takes, whole_number
from pyirt_bridge.core.result import Record, Section, Study
from pyirt_bridge.core.storage import stored
from pyirt_bridge.data.names import by_label, item_positions
from pyirt_bridge.engines.versions import require_mirt, versions
from pyirt_bridge.irt.answers.coding import CodingOptions, make_sample
from pyirt_bridge.irt.answers.sample import EVERYONE
from pyirt_bridge.irt.items.item_types import ITEM_TYPES
from pyirt_bridge.irt.model.controls import ControlOptions
from pyirt_bridge.irt.model.factors import FactorOptions
from pyirt_bridge.irt.model.specification import MethodOptions, Model
from pyirt_bridge.irt.simulation import simulate_irt, types_in
from pyirt_bridge.studies.invariance.cohort import Cohort
from pyirt_bridge.studies.invariance.procedure import RuleOptions, Rules
from pyirt_bridge.studies.invariance.tables import flags
from pyirt_bridge.studies.simulation.conditions import distinct
from pyirt_bridge.studies.simulation.matrices_stand_in import matrices_items
from pyirt_bridge.studies.simulation.monte_carlo import averages, count_outcomes, outcome_notes
from pyirt_bridge.studies.simulation.replications import replicate
from pyirt_bridge.studies.simulation.true_items import model_options, true_items, with_bias

CONDITIONS = ["n", "bias", "slope_ratio", "group_difference"]

_finite = partial(between, low=-math.inf, high=math.inf)
_positive = partial(between, low=0, high=math.inf)


@stored
class DifPower(Study):
    """The tables `power`, `items` and `replications`. docs/simulation.md describes them."""

    def _title(self) -> str:
        return "Power of the two-step DIF procedure, in simulated data"

    def _sections(self) -> Iterable[Section]:
        rates = ["power", "power_mcse", "false_flag_rate", "false_flag_rate_mcse"]
        yield "Share of items flagged", self._tables["power"][[*CONDITIONS, "n_used", *rates]]


@option_group
class _Options(MethodOptions, RuleOptions):
    items: pd.DataFrame | None = dataclasses.field(default=None, kw_only=False)
    n: int | Iterable[int]
    biased: Any
    bias: float | Iterable[float] = 0.3
    slope_ratio: float | Iterable[float] = 1.0
    group_difference: float | Iterable[float] = 0.0
    focal_variance: float = 1.0
    focal_share: float = 0.5
    correlation: float | pd.DataFrame | None = None
    replications: int = 200
    seed: int
    checkpoint: str | os.PathLike[str] | None = None


@takes(_Options)
def dif_power(options: _Options) -> DifPower:
    """Simulate two groups of `n` people in all, and run `invariance_study`'s search for DIF.

    `items` is a table as for `simulate_irt`; by default the 26 items of `simulate_matrices`. In
    the focal group, the items in `biased` are harder by `bias` and have `slope_ratio` times the
    slope. As a dict, `biased` gives each item's multiple of `bias`. The reference group is
    N(0, 1) and the focal group N(`group_difference`, `focal_variance`). Lists for `n`, `bias`,
    `slope_ratio` and `group_difference` are crossed. `correlation` goes to `simulate_irt`.
    """
    truth = true_items(
        matrices_items() if options.items is None else options.items, options.correlation
    )
    types, biased, seed = types_in(truth), options.biased, options.seed
    names = list(types)
    chosen = [names[j] for j in item_positions(biased, names)]
    if not chosen:
        raise wrong("biased", "names no item. For false flags alone, name one and set bias=0.")
    multiples = {
        item: _finite("biased", by_label("biased", biased, names)[item])
        if isinstance(biased, Mapping)
        else 1.0
        for item in chosen
    }
    grid: dict[str, list[Any]] = {
        "n": distinct("n", options.n, whole_number),
        "bias": distinct("bias", options.bias, _finite),
        "slope_ratio": distinct("slope_ratio", options.slope_ratio, _positive),
        "group_difference": distinct("group_difference", options.group_difference, _finite),
    }
    if grid["slope_ratio"] != [1] and any(ITEM_TYPES[types[item]].unit_slope for item in chosen):
        raise wrong("slope_ratio", "does not apply to Rasch items, whose slope is always 1.")
    share = between("focal_share", options.focal_share)
    variance = _positive("focal_variance", options.focal_variance)
    if min(_sizes(min(grid["n"]), share).values()) < 1:
        raise DataError(f"n={min(grid['n'])} leaves a group empty at focal_share={share}.")
    rules = options.rules(names)
    # Without the study's other options, a change of which must not cost it its checkpoints.
    method = MethodOptions(**{name: getattr(options, name) for name in vars(MethodOptions())})
    true_model, correlation = model_options(truth), options.correlation
    trial = simulate_irt(truth, _sizes(2000, 0.5), correlation=correlation, seed=0)
    chosen_settings = _model(trial, true_model, method).settings()
    require_mirt(versions()["mirt"])
    table = replicate(
        partial(_simulate, truth, multiples, share, variance, correlation),
        partial(_search, true_model, method, rules),
        grid,
        options.replications,
        seed,
        checkpoint=options.checkpoint,
    )
    settings = grid | {
        "items": truth,
        "biased": multiples,
        "focal_variance": variance,
        "focal_share": share,
        "correlation": correlation,
        "replications": options.replications,
        **{name: chosen_settings[name] for name in vars(method)},
        **dataclasses.asdict(rules),
    }
    tables = _summarise(table, multiples)
    notes = outcome_notes(table, CONDITIONS)
    if untested := int(table["status"].isin(["undetermined", "dropped"]).sum()):
        notes.append(
            f"{untested} time(s) an item was dropped, or its test did not converge. It then "
            "counts as not flagged."
        )
    record = Record(settings=settings, versions=versions(), seed=seed, notes=tuple(notes))
    return DifPower(record=record, _tables=tables)


def _sizes(n: int, focal_share: float) -> dict[str, int]:
    return {"reference": n - round(n * focal_share), "focal": round(n * focal_share)}


def _simulate(
    truth: pd.DataFrame,
    multiples: dict[Hashable, float],
    focal_share: float,
    focal_variance: float,
    correlation: Any,
    rng: np.random.Generator,
    *,
    n: int,
    bias: float,
    slope_ratio: float,
    group_difference: float,
) -> pd.DataFrame:
    focal = with_bias(truth, {item: bias * times for item, times in multiples.items()}, slope_ratio)
    return simulate_irt(
        pd.concat([truth.assign(group="reference"), focal.assign(group="focal")]),
        _sizes(n, focal_share),
        mean={"focal": group_difference},
        variance={"focal": focal_variance},
        correlation=correlation,
        seed=rng,
    )


def _model(data: pd.DataFrame, true_model: dict[str, Any], method: MethodOptions) -> Model:
    factors = dict(true_model)
    coding = CodingOptions(data, model=factors.pop("model"), group="group", reference="reference")
    sample = make_sample(coding)
    return method.specify(sample, ControlOptions(), FactorOptions(**factors).structure(sample))


def _search(
    true_model: dict[str, Any], method: MethodOptions, rules: Rules, data: pd.DataFrame
) -> pd.DataFrame:
    cohort = Cohort(EVERYONE, _model(data, true_model, method), rules)
    cohort.require_fittable()
    cohort.choose_anchors()
    cohort.test_other_items()
    assert cohort.invariance_test is not None
    return flags(cohort).assign(invariance_rejected=cohort.invariance_test["rejected"].item())


def _summarise(table: pd.DataFrame, multiples: dict[Hashable, float]) -> dict[str, pd.DataFrame]:
    counts = count_outcomes(table, CONDITIONS)
    counts["n_used"] = counts["replications"] - counts["n_refused"] - counts["n_failed"]
    shift = table["bias"] * [multiples.get(item, np.nan) for item in table["item"]]
    is_biased = shift.notna() & (shift.ne(0) | table["slope_ratio"].ne(1))
    table.insert(len(CONDITIONS) + 2, "biased", is_biased)
    used = table[table["outcome"] == "ok"]
    flagged, anchor = (used["status"].eq(word).astype(float) for word in ("flagged", "anchor"))
    biased = used["biased"]
    each = used[[*CONDITIONS, "replication"]].assign(
        power=flagged.where(biased),
        false_flag_rate=flagged.mask(biased),
        all_found=flagged.where(biased),
        any_false_flag=flagged.mask(biased),
        biased_anchor=anchor.where(biased),
        invariance_rejected=used["invariance_rejected"].astype(float),
    )
    # Flags within a replication hang together, so each replication first becomes one number.
    how = dict.fromkeys(each.columns[len(CONDITIONS) + 1 :], "mean")
    how |= {"all_found": "min", "any_false_flag": "max", "biased_anchor": "max"}
    rates = each.groupby([*CONDITIONS, "replication"], sort=False).agg(how).droplevel(-1)
    keys = [*CONDITIONS, "item", "biased"]
    by_item = used[keys].assign(
        flag_rate=flagged,
        anchor_rate=anchor,
        untested_rate=used["status"].isin(["undetermined", "dropped"]),
    )
    return {
        "power": counts.merge(averages(rates.reset_index(), CONDITIONS), how="left"),
        "items": averages(by_item, keys),
        "replications": table,
    }
