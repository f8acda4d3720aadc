"""`pyirt-bridge invariance`."""

from collections.abc import Hashable
from typing import Annotated, Any

import typer

from pyirt_bridge.cli import reading
from pyirt_bridge.cli.results import run_into
from pyirt_bridge.cli.running import Checkpoint, Force, Jobs, Out, Quiet, Scheduler, running
from pyirt_bridge.cli.values import Entries, given, number_or_word, option, pairs, picked, split
from pyirt_bridge.cli.wording import in_flags, with_flags
from pyirt_bridge.core.errors import DataError
from pyirt_bridge.irt.dif.item_tests import CORRECTIONS
from pyirt_bridge.irt.model.item_types import ITEM_TYPES
from pyirt_bridge.studies.invariance.study import invariance_study

_MODEL = f"{', '.join(ITEM_TYPES)} [default: 2PL]. Repeat it as ITEMS=TYPE for a mixed test."
_STEP_1 = f"For the tests that choose anchors: {', '.join(CORRECTIONS)} [default: none]."
_PRIORS = "An item prior, such as slope=lognormal,0,0.5. Repeat it for another parameter."


def invariance(
    context: typer.Context,
    file: reading.File,
    group: Annotated[str, option("COLUMN", "The column of the groups to compare.")],
    out: Out,
    reference: Annotated[
        str | None, option("GROUP", "The reference group [default: the first].")
    ] = None,
    by: Annotated[str | None, option("COLUMN", "Run the study within each cohort.")] = None,
    id: reading.Id = None,
    long: reading.Long = None,
    items: reading.Items = None,
    not_items: reading.NotItems = None,
    key: reading.Key = None,
    missing: reading.Missing = None,
    not_presented: reading.NotPresented = None,
    missing_labels: reading.MissingLabels = None,
    keep_labels: reading.KeepLabels = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    omitted: Annotated[
        str | None, option("ignore|wrong", "How omitted answers count [default: ignore].")
    ] = None,
    model: Annotated[list[str] | None, option("TYPE", _MODEL)] = None,
    n_anchors: Annotated[int | None, option("N", "Anchors to choose [default: 5].")] = None,
    anchors: Annotated[list[str] | None, option("LIST", "Anchor items of your own.")] = None,
    not_anchors: Annotated[list[str] | None, option("LIST", "Items barred from anchoring.")] = None,
    alpha: Annotated[float | None, option("P", "The tests' level [default: 0.05].")] = None,
    step1_correction: Annotated[str | None, option("NAME", _STEP_1)] = None,
    step2_correction: Annotated[
        str | None, option("NAME", "For the tests that flag items [default: bonferroni].")
    ] = None,
    always_test_items: Annotated[
        bool, typer.Option("--always-test-items", help="Even if full invariance is not rejected.")
    ] = False,
    max_p: Annotated[
        float | None, option("P", "Drop items that more than this share of a group passed.")
    ] = None,
    priors: Annotated[list[str] | None, option("NAME=PRIOR", _PRIORS)] = None,
    nodes: Annotated[int | None, option("N", "Quadrature nodes [default: 61].")] = None,
    theta_range: Annotated[
        tuple[float, float] | None, option("LOW HIGH", "The nodes' range [default: -6 6].")
    ] = None,
    tolerance: Annotated[float | None, option("X", "When mirt stops [default: 0.0001].")] = None,
    max_cycles: Annotated[int | None, option("N", "Most EM cycles in a fit.")] = None,
    fast: Annotated[
        bool, typer.Option("--fast", help="Start mirt at the maximum; its last digits may differ.")
    ] = False,
    as_published: Annotated[
        bool, typer.Option("--as-published", help="The paper's rules and plain mirt's numbers.")
    ] = False,
    checkpoint: Checkpoint = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Find the items that work differently between groups.

    Example: pyirt-bridge invariance scores.csv --id pupil --group sex --by year --out results
    """
    with in_flags(context):
        arguments = _study_arguments(context)
        with running(jobs, scheduler, quiet):
            run_into(
                out,
                force,
                checkpoint,
                lambda kept: with_flags(invariance_study(**arguments, checkpoint=kept), context),
            )


def _study_arguments(context: typer.Context) -> dict[str, Any]:
    options, found = context.params, reading.read(context, "group", "by")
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
        **given(context, "omitted", "n_anchors", "alpha", "step1_correction", "step2_correction"),
        **given(context, "always_test_items", "max_p", "nodes", "theta_range", "tolerance"),
        **given(context, "max_cycles", "fast", "as_published"),
    }


def _item_model(entries: Entries, items: list[Hashable]) -> str | dict[Hashable, str]:
    """One type for all items, and ITEMS=TYPE for the exceptions."""
    general, *surplus = [entry for entry in entries or () if "=" not in entry] or ["2PL"]
    if surplus:
        raise DataError("model= takes one type for all items, and ITEMS=TYPE for the exceptions.")
    own = pairs("model", [entry for entry in entries or () if "=" in entry], "q9:q12=graded")
    types = {
        item: kind for names, kind in own.items() for item in picked("item", [names], items) or ()
    }
    return dict.fromkeys(items, general) | types if types else general
