"""The `checkpoint=` option of a study."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pyirt_bridge.core import storage
from pyirt_bridge.engines import tools
from pyirt_bridge.engines.checkpoints import Checkpoint
from pyirt_bridge.engines.tasks import scope
from pyirt_bridge.engines.versions import versions


@contextmanager
def resumable(folder: str | os.PathLike[str] | None) -> Iterator[None]:
    """Keep every task that the block finishes in `folder`, and reuse those already there.

    A task is reused only when its arguments are the same, so draw a random seed in a task too.
    """
    if folder is None:
        yield
        return
    Path(folder).mkdir(parents=True, exist_ok=True)
    sources = [
        *tools.PACKAGE.rglob("*.py"),
        *tools.source_folder("r_scripts").glob("*.R"),
        *tools.source_folder("stan").glob("*.stan"),
    ]
    software = storage.fingerprint((versions(), [path.read_bytes() for path in sorted(sources)]))
    with scope(checkpoint=Checkpoint(Path(folder), software)):
        yield
