"""`pyirt-bridge invariance`."""

from collections.abc import Hashable
from typing import Annotated, Any

import typer

from pyirt_bridge.cli.flags import given, in_flags, with_flags_of
from pyirt_bridge.cli.reading import File, ReadingFlags, read
from pyirt_bridge.cli.running import Out, RunningFlags, run_study
from pyirt_bridge.cli.values import Texts, number_or_word, pairs, picked, split
from pyirt_bridge.core.errors import wrong
from pyirt_bridge.core.options import flagged, option_group
from pyirt_bridge.irt.items.item_types import ITEM_TYPES, item_types
from pyirt_bridge.studies.invariance.study import StudyOptions, invariance_study

_TYPE = str(StudyOptions.model)
_MODEL = f"{', '.join(ITEM_TYPES)} [default: {_TYPE}]. Repeat it as ITEMS=TYPE for a mixed test."
_PRIORS = "An item prior, such as slope=lognormal,0,0.5. Repeat it for another parameter."
_SET = "NAME=ITEMS"
_Group = Annotated[str, typer.Option(help="The column of the groups to compare.", metavar="COLUMN")]


@option_group
class _Flags:
    """Those whose text has to be matched to the data, or parsed."""

    reference: str | None = flagged(None, "The reference group [default: the first].", "GROUP")
    by: str | None = flagged(None, "Run the study within each cohort.", "COLUMN")
    model: Texts = flagged(None, _MODEL, "TYPE")
    anchors: Texts = flagged(None, "Anchor items of your own.")
    not_anchors: Texts = flagged(None, "Items barred from anchoring.")
    priors: Texts = flagged(None, _PRIORS, "NAME=PRIOR")
    scales: Texts = flagged(None, "A subscale, studied on its own. Repeat it.", _SET)
    factors: Texts = flagged(None, "One of several correlated factors. Repeat it.", _SET)
    testlets: Texts = flagged(None, "Items that share a passage or a task. Repeat it.", _SET)
    syntax: str | None = flagged(None, "The model in mirt's syntax, with ; between lines.", "TEXT")
    guessing: Texts = flagged(None, "Known guessing. Repeat it as ITEMS=P for exceptions.", "P")
    reverse: Texts = flagged(None, "Items that are worded in reverse.")
    categories: Texts = flagged(None, "The possible answers, from the lowest to the highest.")


@with_flags_of(_Flags, StudyOptions, ReadingFlags, RunningFlags)
def invariance(context: typer.Context, file: File, group: _Group, out: Out, **_: Any) -> None:
    """Find the items that work differently between groups.

    Example: pyirt-bridge invariance scores.csv --id pupil --group sex --by year --out results
    """
    with in_flags(context):
        run_study(
            context, invariance_study, _study_arguments(context) | given(context, StudyOptions)
        )


def _study_arguments(context: typer.Context) -> dict[str, Any]:
    options, found = context.params, read(context, "group", "by")
    priors = pairs("priors", options["priors"], "slope=lognormal,0,0.5")
    model = _by_item("model", options["model"], found.items, _TYPE, "graded")
    guessing = _by_item("guessing", options["guessing"], found.items, None, "0.25")
    if isinstance(guessing, dict) and any("=" not in entry for entry in options["guessing"]):
        types = zip(found.items, item_types(model, found.items), strict=True)
        guessing = {item: guessing[item] for item, name in types if not ITEM_TYPES[name].ordinal}
    return {
        "data": found.data,
        "items": found.items,
        **found.columns,
        "reference": options["reference"] and found.label("group", options["reference"]),
        "model": model,
        "guessing": guessing,
        **{name: _sets(name, options[name]) for name in ("scales", "factors", "testlets")},
        "syntax": options["syntax"],
        "reverse": split(options["reverse"]),
        "categories": split(options["categories"]),
        "anchors": picked("item", options["anchors"], found.items),
        "not_anchors": picked("item", options["not_anchors"], found.items),
        "priors": {
            name: tuple(map(number_or_word, split([prior]) or ())) for name, prior in priors.items()
        },
    }


def _sets(name: str, entries: Texts) -> dict[str, Texts] | None:
    return {key: split([items]) for key, items in pairs(name, entries, "A=a1:a4").items()} or None


def _by_item(name: str, entries: Texts, items: list[Hashable], usual: Any, example: str) -> Any:
    """One value for all items, and ITEMS=VALUE for the exceptions."""
    plain = [number_or_word(entry) for entry in entries or () if "=" not in entry]
    general, *surplus = plain or [usual]
    if surplus:
        kind = "type" if usual else "value"
        raise wrong(
            name, f"takes one {kind} for all items, and ITEMS={kind.upper()} for the exceptions."
        )
    own = pairs(name, [entry for entry in entries or () if "=" in entry], f"q9:q12={example}")
    values = {
        item: number_or_word(value)
        for names, value in own.items()
        for item in picked("item", [names], items) or ()
    }
    return dict.fromkeys(items * (general is not None), general) | values if values else general
