"""The options that say where a command runs, and where its results go."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from pyirt_bridge.core.errors import DataError, SetupError
from pyirt_bridge.engines import tasks

Out = Annotated[Path, typer.Option(help="Folder for the tables and the report.", metavar="DIR")]
Force = Annotated[bool, typer.Option("--force", help="Replace results already in the folder.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Most local processes [default: the cores].")]
Scheduler = Annotated[str | None, typer.Option(help="Run on this Dask cluster.", metavar="ADDRESS")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Show no progress bars.")]
Checkpoint = Annotated[
    Path | None,
    typer.Option(help="Keep finished fits here [default: inside --out].", metavar="DIR"),
]


@contextmanager
def running(jobs: int | None, scheduler: str | None, quiet: bool) -> Iterator[None]:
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
