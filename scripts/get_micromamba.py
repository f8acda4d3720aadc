"""Install micromamba from conda-forge into the given folder, on a machine that has only Python."""

import asyncio
import os
import sys
from pathlib import Path

import rattler


async def install(folder: Path) -> None:
    packages = await rattler.solve(
        ["conda-forge"], ["micromamba"], virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(packages, folder, show_progress=False)


asyncio.run(install(Path(sys.argv[1]).resolve()))
# rattler's background threads can crash the interpreter as it shuts down.
os._exit(0)
