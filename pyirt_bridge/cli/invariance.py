"""`pyirt-bridge invariance`."""

from pathlib import Path
from typing import Annotated

import typer

from pyirt_bridge.cli.results import run_into
from pyirt_bridge.cli.running import Checkpoint, Force, Jobs, Out, Quiet, Scheduler, running
from pyirt_bridge.data.files import read_responses
from pyirt_bridge.studies.invariance.study import invariance_study


def invariance(
    file: Annotated[Path, typer.Argument(help="Responses, a row for each person.")],
    group: Annotated[str, typer.Option(help="The column of groups.")],
    out: Out,
    by: Annotated[str | None, typer.Option(help="The column of cohorts.")] = None,
    fast: Annotated[bool, typer.Option("--fast", help="Start mirt at the maximum.")] = False,
    checkpoint: Checkpoint = None,
    force: Force = False,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
    quiet: Quiet = False,
) -> None:
    """Find the items that work differently between groups."""
    data = read_responses(file)
    with running(jobs, scheduler, quiet):
        run_into(
            out,
            force,
            checkpoint,
            lambda folder: invariance_study(data, group=group, by=by, fast=fast, checkpoint=folder),
        )
