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
from pyirt_bridge.irt.model.item_types import ITEM_TYPES
from pyirt_bridge.studies.invariance.study import StudyOptions, invariance_study

_TYPE = str(StudyOptions.model)
_MODEL = f"{', '.join(ITEM_TYPES)} [default: {_TYPE}]. Repeat it as ITEMS=TYPE for a mixed test."
_PRIORS = "An item prior, such as slope=lognormal,0,0.5. Repeat it for another parameter."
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
    return {
        "data": found.data,
        "items": found.items,
        **found.columns,
        "reference": options["reference"] and found.label("group", options["reference"]),
        "model": _item_model(options["model"], found.items),
        "anchors": picked("item", options["anchors"], found.items),
        "not_anchors": picked("item", options["not_anchors"], found.items),
        "priors": {
            name: tuple(map(number_or_word, split([prior]) or ())) for name, prior in priors.items()
        },
    }


def _item_model(entries: Texts, items: list[Hashable]) -> str | dict[Hashable, str]:
    """One type for all items, and ITEMS=TYPE for the exceptions."""
    general, *surplus = [entry for entry in entries or () if "=" not in entry] or [_TYPE]
    if surplus:
        raise wrong("model", "takes one type for all items, and ITEMS=TYPE for the exceptions.")
    own = pairs("model", [entry for entry in entries or () if "=" in entry], "q9:q12=graded")
    types = {
        item: kind for names, kind in own.items() for item in picked("item", [names], items) or ()
    }
    return dict.fromkeys(items, general) | types if types else general
