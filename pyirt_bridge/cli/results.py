"""Writing a study into its folder."""

from collections.abc import Callable
from pathlib import Path

import typer

from pyirt_bridge.core.errors import DataError
from pyirt_bridge.core.result import Study
from pyirt_bridge.core.saving import save

_CHECKPOINT = "checkpoint"


def run_into(
    out: Path, force: bool, checkpoint: Path | None, study: Callable[[Path], Study]
) -> None:
    """Run a study with a checkpoint folder, print its summary, and write everything to `out`."""
    if not force and out.exists() and any(path.name != _CHECKPOINT for path in out.iterdir()):
        raise DataError(f"{out} already holds files. Choose another --out, or pass --force.")
    result = study(checkpoint or out / _CHECKPOINT)
    save(result, out / "study.pyirt")
    for name, table in result.tables.items():
        table.to_csv(out / f"{name}.csv", index=False)
    typer.echo(f"{result!r}\n\nResults are in {out}")
