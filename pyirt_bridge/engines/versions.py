"""Which versions are at work, as every result records them."""

import re
from importlib import metadata
from pathlib import Path

from pyirt_bridge.core.errors import SetupError
from pyirt_bridge.engines import tools
from pyirt_bridge.engines.tasks import run_r, scope

# Earlier mirt gives biased group means and a different M2 when responses are missing.
OLDEST_MIRT = (1, 44)
_r_versions: dict[str, str] = {}


def r_versions() -> dict[str, str]:
    """Versions of R, mirt, loo and posterior, asked of R once; "" for one that is missing."""
    if not _r_versions:
        with scope(checkpoint=None):
            found = run_r("installed_versions")
        _r_versions.update(zip(found["name"], found["version"], strict=True))
    return _r_versions


def versions() -> dict[str, str]:
    """Versions of this package, R, mirt, loo, posterior and CmdStan; "" for one that is missing."""
    try:
        cmdstan = cmdstan_version(tools.cmdstan_home())
    except SetupError:
        cmdstan = ""
    return {"pyirt_bridge": metadata.version("pyirt-bridge"), **r_versions(), "cmdstan": cmdstan}


def cmdstan_version(home: Path) -> str:
    found = re.search(r"CMDSTAN_VERSION := (\S+)", (home / "makefile").read_text())
    return found[1] if found else "unknown"


def require_mirt(version: str) -> None:
    """Refuse a missing mirt, or one whose results are known to be wrong."""
    if not version:
        raise tools.missing("The R package mirt", "r-mirt=1.46.1")
    if tuple(map(int, version.split(".")[:2])) < OLDEST_MIRT:
        raise SetupError(
            f"mirt {version} is too old: before 1.44, it has further faults with missing "
            f"responses. Upgrade it with: {tools.install_command('r-mirt=1.46.1')}"
        )
