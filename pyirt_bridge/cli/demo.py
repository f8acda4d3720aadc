"""`pyirt-bridge demo`."""

from pathlib import Path
from typing import Any

import typer

from pyirt_bridge.cli.flags import with_flags_of
from pyirt_bridge.cli.results import run_into, was_interrupted
from pyirt_bridge.cli.running import FolderFlags, Out, running
from pyirt_bridge.data.datasets import load_dataset
from pyirt_bridge.studies.invariance.study import invariance_study
from pyirt_bridge.studies.learning import learning_study


@with_flags_of(FolderFlags)
def demo(out: Out = Path("demo-output"), **flags: Any) -> None:
    """Run both studies on real data."""
    force = flags.pop("force", False)
    with running(**flags):
        typer.echo("FIMS mathematics test (R package TAM): sex within each country\n")
        run_into(
            out / "invariance",
            # A demo that was killed in its second study had finished this one.
            force or was_interrupted(out / "learning"),
            None,
            lambda folder: invariance_study(
                load_dataset("fims"), group="sex", reference=1, by="country", checkpoint=folder
            ),
        )
        typer.echo(
            "\nFraction subtraction (R package CDM). The order of its columns is not confirmed to "
            "be the order\nof administration, so the practice effects are an illustration.\n"
        )
        run_into(
            out / "learning",
            force,
            None,
            lambda folder: learning_study(
                load_dataset("fraction"),
                load_dataset("fraction_weights"),
                models=["LLTM", "OSLM"],
                random=["QT4"],
                seed=1,
                checkpoint=folder,
            ),
        )
