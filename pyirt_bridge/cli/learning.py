"""`pyirt-bridge learning`."""

from collections.abc import Hashable
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import typer

from pyirt_bridge.cli.flags import given, in_flags, with_flags_of
from pyirt_bridge.cli.reading import ENCODING, SHEET, File, Reading, ReadingFlags, read
from pyirt_bridge.cli.running import Out, RunningFlags, run_study
from pyirt_bridge.cli.values import Texts, number_or_word, pairs, picked, split
from pyirt_bridge.core.errors import DataError, option, wrong
from pyirt_bridge.core.options import flagged, option_group
from pyirt_bridge.data.names import align
from pyirt_bridge.data.number_tables import read_measures, read_weights
from pyirt_bridge.learning.model.specification import MODELS, PRIORS
from pyirt_bridge.studies.learning import StudyOptions, learning_study

_ORDER = (
    "The order of administration: 'data', 'weights', or a list of the items. With --form, repeat "
    "it as FORM=LIST."
)
_PRIORS = f"Change a prior: {', '.join(f'{k}={v:g}' for k, v in PRIORS.items())}."
_PRACTICE = str(StudyOptions.practice)
_DECIMAL = ("That file's decimal mark [default: detected].", ".|,")
_WEIGHTS = "A row for each item in test order, a column for each component."
_Weights = Annotated[Path, typer.Option(help=_WEIGHTS, metavar="FILE")]


@option_group
class _Flags:
    """Those whose text has to be matched to the data, or parsed."""

    sequence: str | None = flagged(
        None, "With --long, the trial number or time: each person's order.", "COLUMN"
    )
    weights_columns: Texts = flagged(None, "The components [default: all columns].")
    weights_sheet: str | None = flagged(None, *SHEET)
    weights_encoding: str | None = flagged(None, *ENCODING)
    weights_decimal: str | None = flagged(None, *_DECIMAL)
    measures: Path | None = flagged(None, "External scores to correlate, matched by ID.", "FILE")
    measures_id: str | None = flagged(None, "Its IDs [default: as in the responses].", "COLUMN")
    measures_columns: Texts = flagged(None, "The measures [default: all other columns].")
    measures_missing: Texts = flagged(None, "Codes for an unknown score, such as -99.")
    measures_sheet: str | None = flagged(None, *SHEET)
    measures_encoding: str | None = flagged(None, *ENCODING)
    measures_decimal: str | None = flagged(None, *_DECIMAL)
    models: Texts = flagged(None, f"[default: {','.join(MODELS)}]")
    random: Texts = flagged(None, "Add a model in which only these practice effects vary.")
    ability_sd: str | None = flagged(None, "The SD of ability [default: free].", "X|free")
    practice: str = flagged(_PRACTICE, "How practice pays off.", "linear|log|power")
    interactions: Texts = flagged(None, "Add the products of these components.", "A:B")
    priors: Texts = flagged(None, _PRIORS, "NAME=X")
    order: Texts = flagged(None, _ORDER, "ORDER")
    form: str | None = flagged(None, "The column of each person's test form.", "COLUMN")


@with_flags_of(_Flags, StudyOptions, ReadingFlags, RunningFlags)
def learning(context: typer.Context, file: File, weights: _Weights, out: Out, **_: Any) -> None:
    """Compare models of learning within a test.

    Example: pyirt-bridge learning scores.csv --id pupil --weights rules.csv --out results

    Unless a sampler option (--chains to --max-treedepth) is set, a fit that falls short of
    convergence is sampled again.
    """
    with in_flags(context):
        run_study(context, learning_study, _study_arguments(context) | given(context, StudyOptions))


def _study_arguments(context: typer.Context) -> dict[str, Any]:
    options, found = context.params, read(context, "form")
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
        "practice": options["practice"],
    }


def _file_options(context: typer.Context, prefix: str) -> dict[str, Any]:
    """The options given for one file, under the names that its reader has for them."""
    return {
        name.removeprefix(prefix): value if isinstance(value, str) else split(value)
        for name, value in context.params.items()
        if name.startswith(prefix) and value
    }


def _measures(context: typer.Context, people: pd.Index[Any]) -> pd.DataFrame | None:
    options = _file_options(context, "measures_")
    if context.params["measures"] is None:
        if options:
            raise wrong(f"measures_{min(options)}", f"applies only with {option('measures')}.")
        return None
    if people.name is None and pd.api.types.is_numeric_dtype(people):
        raise DataError(
            f"Measures are matched to people by ID. Name the responses' IDs with {option('id')}."
        )
    options.setdefault("id", people.name)
    with in_flags(context, "measures_"):
        return read_measures(context.params["measures"], **options)


def _order(entries: Texts, found: Reading) -> Any:
    def items(*lists: str) -> list[Hashable] | None:
        return picked("item", list(lists), found.items)

    if entries and found.columns["form"] is not None:
        by_form = pairs("order", entries, "A=q1:q20")
        return {found.label("form", form): items(names) for form, names in by_form.items()}
    if entries and list(entries) in (["data"], ["weights"]):
        return entries[0]
    return items(*entries or ())
