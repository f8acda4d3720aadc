"""Writing a study into its folder.

A ledger there lists the files that are ours, and whether the run that wrote them finished. It
names a file before the file appears, so a run may be killed at any point.
"""

import json
import shutil
from collections.abc import Callable
from pathlib import Path

import typer

from pyirt_bridge.core.errors import DataError, listing
from pyirt_bridge.core.saving import save
from pyirt_bridge.output.csv_text import write_csv
from pyirt_bridge.output.reports.report import FORMATS, report
from pyirt_bridge.studies.invariance.result import InvarianceStudy
from pyirt_bridge.studies.learning import LearningStudy

_CHECKPOINT = "checkpoint"
_LEDGER = ".pyirt-bridge.json"
_DRAFTS = ".pyirt-bridge-drafts"


def run_into(
    out: Path,
    force: bool,
    checkpoint: Path | None,
    study: Callable[[Path], InvarianceStudy | LearningStudy],
) -> None:
    """Run a study with a checkpoint folder, print its summary, and write everything to `out`."""
    checkpoint = checkpoint or out / _CHECKPOINT
    ours = _claim(out, force, checkpoint)
    result = study(checkpoint)

    drafts = out / _DRAFTS
    shutil.rmtree(drafts, ignore_errors=True)
    save(result, drafts / "study.pyirt")
    for name, table in result.tables.items():
        write_csv(table, drafts / f"{name}.csv")
    for ending in FORMATS:
        report(result, drafts / f"report{ending}")
    _publish(out, ours)
    typer.echo(f"{result!r}\n\nResults are in {out}; start with {out / 'report.html'}")


def was_interrupted(out: Path) -> bool:
    """Whether the last run into `out` stopped before its end."""
    return not _read_ledger(out)[1]


def _claim(out: Path, force: bool, checkpoint: Path) -> set[str]:
    """Make sure that `out` may and can be written, and return the names of our files in it."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        names, finished = _read_ledger(out)
        present = {
            path.name
            for path in out.iterdir()
            if not path.name.startswith(".")
            and path.name != _CHECKPOINT
            and not checkpoint.resolve().is_relative_to(path.resolve())
        }
        if present and finished and not force:
            raise DataError(f"{out} already holds files. Choose another --out, or pass --force.")
        ours = names & present
        # Whole results stay protected until the new ones are ready.
        _write_ledger(out, ours, finished=finished and bool(ours))
    except OSError as error:
        raise DataError(
            f"Results cannot be written to {out} ({error.strerror}). Choose another --out."
        ) from error
    return ours


def _publish(out: Path, ours: set[str]) -> None:
    """Replace our earlier files with the drafts."""
    drafts = out / _DRAFTS
    new = {path.name for path in drafts.iterdir()}
    if taken := sorted(name for name in new - ours if (out / name).exists()):
        shutil.rmtree(drafts)
        raise DataError(
            f"{out} holds {listing(taken)}, which no earlier run wrote and which the results would "
            "replace. Move that away and run the command again: the finished fits are kept."
        )
    _write_ledger(out, ours | new, finished=False)
    for name in ours:
        (out / name).unlink(missing_ok=True)
    for name in new:
        (drafts / name).replace(out / name)
    drafts.rmdir()
    _write_ledger(out, new, finished=True)


def _read_ledger(out: Path) -> tuple[set[str], bool]:
    """Without a readable ledger, no file counts as ours and no run as interrupted."""
    try:
        ledger = json.loads((out / _LEDGER).read_text())
        return set(ledger["files"]), bool(ledger["finished"])
    except OSError, ValueError, KeyError, TypeError:
        return set(), True


def _write_ledger(out: Path, names: set[str], *, finished: bool) -> None:
    draft = out / f"{_LEDGER}.draft"
    draft.write_text(json.dumps({"files": sorted(names), "finished": finished}))
    draft.replace(out / _LEDGER)
