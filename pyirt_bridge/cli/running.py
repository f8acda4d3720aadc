"""The options that say where a command runs, and where its results go."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from pyirt_bridge.cli.results import run_into
from pyirt_bridge.core.errors import DataError, SetupError
from pyirt_bridge.core.options import flagged, option_group
from pyirt_bridge.engines import tasks

Out = Annotated[Path, typer.Option(help="Folder for the tables and the report.", metavar="DIR")]


@option_group
class WorkerFlags:
    jobs: int | None = flagged(None, "Most local processes [default: the cores].", "N", min=1)
    quiet: bool = flagged(False, "Show no progress bars.")


@option_group
class FolderFlags(WorkerFlags):
    force: bool = flagged(False, "Replace results already in the folder.")


@option_group
class RunningFlags(FolderFlags):
    checkpoint: Path | None = flagged(
        None, "Keep finished fits here [default: inside --out].", "DIR"
    )
    scheduler: str | None = flagged(None, "Run on this Dask cluster.", "ADDRESS")


@contextmanager
def running(jobs: int | None = None, quiet: bool = False, scheduler: Any = None) -> Iterator[None]:
    if jobs and scheduler:
        raise DataError("--jobs counts local processes, so it does not go with --scheduler.")
    with ExitStack() as stack:
        if quiet:
            stack.enter_context(tasks.quiet())
        if jobs:
            stack.enter_context(tasks.workers(jobs))
        if scheduler:
            try:
                from distributed import Client
            except ImportError as error:
                raise SetupError("--scheduler needs Dask: pip install distributed") from error
            client = stack.enter_context(Client(scheduler))
            stack.enter_context(tasks.workers(client.get_executor(pure=False)))
        yield


def run_study(context: typer.Context, study: Callable[..., Any], arguments: dict[str, Any]) -> None:
    own = context.params
    checkpoint = own["checkpoint"] and Path(own["checkpoint"])
    with running(own["jobs"], own["quiet"], own["scheduler"]):
        run_into(
            Path(own["out"]),
            own["force"],
            checkpoint,
            lambda kept: study(**arguments, checkpoint=kept),
        )
