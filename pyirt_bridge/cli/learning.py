"""`pyirt-bridge learning`."""

from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from pyirt_bridge.cli import reading
from pyirt_bridge.cli.results import run_into
from pyirt_bridge.cli.running import Checkpoint, Force, Jobs, Out, Quiet, Scheduler, running
from pyirt_bridge.cli.values import Entries, given, number_or_word, option, pairs, picked, split
from pyirt_bridge.cli.wording import in_flags, with_flags
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.data.names import align
from pyirt_bridge.data.number_tables import read_measures, read_weights
from pyirt_bridge.learning.model.specification import MODELS, PRIORS
from pyirt_bridge.studies.learning import learning_study

_ORDER = (
    "The order of administration: 'data', 'weights', or a list of the items. With --form, repeat "
    "it as FORM=LIST."
)
_PRIORS = f"Change a prior: {', '.join(f'{k}={v:g}' for k, v in PRIORS.items())}."
_UNIT = "What WAIC and LOO leave out [default: item; response without item residuals]."
_AS_PUBLISHED = (
    "The paper's models and rules, for checking its tables: no intercept, no item residuals, an "
    "ability SD of 1. They read what the components miss as practice."
)
_Decimal = Annotated[str | None, option(".|,", "That file's decimal mark [default: detected].")]


def learning(
    context: typer.Context,
    file: reading.File,
    weights: Annotated[
        Path, option("FILE", "A row for each item in test order, a column for each component.")
    ],
    out: Out,
    id: reading.Id = None,
    long: reading.Long = None,
    sequence: reading.Sequence = None,
    items: reading.Items = None,
    not_items: reading.NotItems = None,
    key: reading.Key = None,
    missing: reading.Missing = None,
    not_presented: reading.NotPresented = None,
    missing_labels: reading.MissingLabels = None,
    keep_labels: reading.KeepLabels = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    weights_columns: Annotated[
        list[str] | None, option("LIST", "The components [default: all columns].")
    ] = None,
    weights_sheet: reading.Sheet = None,
    weights_encoding: reading.Encoding = None,
    weights_decimal: _Decimal = None,
    measures: Annotated[
        Path | None, option("FILE", "External scores to correlate, matched to people by ID.")
    ] = None,
    measures_id: Annotated[
        str | None, option("COLUMN", "Its column of IDs [default: named as in the responses].")
    ] = None,
    measures_columns: Annotated[
        list[str] | None, option("LIST", "The measures [default: all other columns].")
    ] = None,
    measures_missing: Annotated[
        list[str] | None, option("LIST", "Codes for an unknown score, such as -99.")
    ] = None,
    measures_sheet: reading.Sheet = None,
    measures_encoding: reading.Encoding = None,
    measures_decimal: _Decimal = None,
    models: Annotated[list[str] | None, option("LIST", f"[default: {','.join(MODELS)}]")] = None,
    random: Annotated[
        list[str] | None, option("LIST", "Add a model in which only these practice effects vary.")
    ] = None,
    unit: Annotated[str | None, option("item|response|person", _UNIT)] = None,
    as_published: Annotated[bool, typer.Option("--as-published", help=_AS_PUBLISHED)] = False,
    intercept: Annotated[bool | None, typer.Option(help="An intercept [default: on].")] = None,
    item_residuals: Annotated[
        bool | None, typer.Option(help="A residual difficulty for each item [default: on].")
    ] = None,
    ability_sd: Annotated[
        str | None, option("X|free", "The SD of ability [default: free].")
    ] = None,
    practice: Annotated[
        str | None, option("linear|log|power", "How practice pays off [default: linear].")
    ] = None,
    exponent: Annotated[float | None, option("X", "The exponent of --practice power.")] = None,
    interactions: Annotated[
        list[str] | None, option("A:B", "Add the products of these components.")
    ] = None,
    priors: Annotated[list[str] | None, option("NAME=X", _PRIORS)] = None,
    order: Annotated[list[str] | None, option("ORDER", _ORDER)] = None,
    form: Annotated[str | None, option("COLUMN", "The column of each person's test form.")] = None,
    seed: Annotated[int | None, option("N", "Repeats a run [default: drawn, and shown].")] = None,
    chains: Annotated[int | None, option("N", "Chains for each model.")] = None,
    iter_warmup: Annotated[int | None, option("N", "Warm-up iterations in a chain.")] = None,
    iter_sampling: Annotated[int | None, option("N", "Sampling iterations in a chain.")] = None,
    thin: Annotated[int | None, option("N", "Keep every Nth draw.")] = None,
    adapt_delta: Annotated[float | None, option("P", "Stan's target acceptance rate.")] = None,
    max_treedepth: Annotated[int | None, option("N", "Stan's deepest tree.")] = None,
    checkpoint: Checkpoint = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Compare models of learning within a test.

    Example: pyirt-bridge learning scores.csv --id pupil --weights rules.csv --out results

    Unless a sampler option (--chains to --max-treedepth) is set, a fit that falls short of
    convergence is sampled again.
    """
    with in_flags(context):
        arguments = _study_arguments(context)
        with running(jobs, scheduler, quiet):
            run_into(
                out,
                force,
                checkpoint,
                lambda kept: with_flags(learning_study(**arguments, checkpoint=kept), context),
            )


def _study_arguments(context: typer.Context) -> dict[str, Any]:
    options, found = context.params, reading.read(context, "form")
    with in_flags(context, "weights_"):
        weights = read_weights(options["weights"], **_file_options(context, "weights_"))
    if not pd.api.types.is_numeric_dtype(weights.index):
        weights.index = pd.Index(align(weights.index, found.items), name=weights.index.name)
    terms = [align(term.split(":"), weights) for term in split(options["interactions"]) or ()]
    components = [*weights.columns, *(":".join(map(str, term)) for term in terms)]
    priors = pairs("priors", split(options["priors"]), "effect_sd=5")
    return {
        "data": found.data,
        "weights": weights,
        "measures": _measures(context, found.data.index),
        "items": found.items,
        **found.columns,
        "order": _order(options["order"], found),
        "models": split(options["models"]),
        "random": picked("component", options["random"], components),
        "interactions": terms,
        "ability_sd": options["ability_sd"] and number_or_word(options["ability_sd"]),
        "priors": {name: number_or_word(value) for name, value in priors.items()},
        **given(context, "as_published", "intercept", "item_residuals"),
        **given(context, "unit", "practice", "exponent", "seed", "chains", "iter_warmup"),
        **given(context, "iter_sampling", "thin", "adapt_delta", "max_treedepth"),
    }


def _file_options(context: typer.Context, prefix: str) -> dict[str, Any]:
    """The options given for one file, under the names that its reader has for them."""
    return {
        name.removeprefix(prefix): value if isinstance(value, str) else split(value)
        for name, value in context.params.items()
        if name.startswith(prefix) and value
    }


def _measures(context: typer.Context, people: "pd.Index[Any]") -> pd.DataFrame | None:
    options = _file_options(context, "measures_")
    if context.params["measures"] is None:
        if options:
            raise DataError(f"measures_{next(iter(options))}= applies only with measures=.")
        return None
    if people.name is None and pd.api.types.is_numeric_dtype(people):
        raise DataError("Measures are matched to people by ID. Name the responses' IDs with id=.")
    options.setdefault("id", people.name)
    with in_flags(context, "measures_"):
        return read_measures(context.params["measures"], **options)


def _order(entries: Entries, found: reading.Reading) -> Any:
    def items(*lists: str) -> list[Hashable] | None:
        return picked("item", lists, found.items)

    if entries and found.columns["form"] is not None:
        by_form = pairs("order", entries, "A=q1:q20")
        return {found.label("form", form): items(names) for form, names in by_form.items()}
    if entries and list(entries) in (["data"], ["weights"]):
        return entries[0]
    return items(*entries or ())
