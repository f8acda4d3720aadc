"""`pyirt-bridge learning`."""

from pathlib import Path
from typing import Annotated

import typer

from pyirt_bridge.cli.results import run_into
from pyirt_bridge.cli.running import Checkpoint, Force, Jobs, Out, Quiet, Scheduler, running
from pyirt_bridge.data.files import read_responses
from pyirt_bridge.studies.learning import learning_study


def learning(
    file: Annotated[Path, typer.Argument(help="Responses, a row for each person.")],
    weights: Annotated[Path, typer.Option(help="Components of each item, in test order.")],
    out: Out,
    checkpoint: Checkpoint = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Compare models of learning within a test."""
    data, table = read_responses(file), read_responses(weights)
    with running(jobs, scheduler, quiet):
        run_into(out, force, checkpoint, lambda f: learning_study(data, table, checkpoint=f))
