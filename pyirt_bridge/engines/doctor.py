"""Looking for every tool that the package needs."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from importlib import metadata
from typing import Any

from pyirt_bridge.core.errors import PyirtError
from pyirt_bridge.engines import tools
from pyirt_bridge.engines.tasks import run_r
from pyirt_bridge.engines.versions import cmdstan_version, require_mirt


@dataclass(frozen=True)
class Finding:
    tool: str
    version: str = ""
    path: str = ""
    problem: str = ""
    """What is wrong and the command that mends it; "" if nothing is."""


def examine() -> list[Finding]:
    """Start R and the compiler for real, and report on each tool whatever the others do."""

    @cache
    def in_r() -> Any:
        tools.r_home()
        return run_r("installed_versions").set_index("name")

    def r_part(name: str) -> tuple[str, str]:
        version, path = in_r().loc[name]
        if name == "mirt":
            require_mirt(version)
        if not version:
            raise tools.missing(f"The R package {name}", f"r-{name}")
        return version, path

    checks: dict[str, Callable[[], tuple[str, str]]] = {
        "pyirt_bridge": lambda: (metadata.version("pyirt-bridge"), str(tools.PACKAGE)),
        **{name: partial(r_part, name) for name in ("R", "mirt", "loo", "posterior")},
        "CmdStan": lambda: (cmdstan_version(tools.cmdstan_home()), str(tools.cmdstan_home())),
        "compiler": lambda: _version_of(str(tools.compiler()), "cxx-compiler"),
        "make": lambda: _version_of("make", "make"),
    }
    return [_check(name, check) for name, check in checks.items()]


def _check(name: str, check: Callable[[], tuple[str, str]]) -> Finding:
    try:
        return Finding(name, *check())
    except PyirtError as error:
        return Finding(name, problem=str(error))


def _version_of(program: str, package: str) -> tuple[str, str]:
    path = shutil.which(program, path=tools.search_path())
    answer = path and subprocess.run(
        [path, "--version"], capture_output=True, text=True, check=False
    )
    if not (path and answer and answer.returncode == 0 and answer.stdout):
        raise tools.missing(f"A working {program}", package)
    return answer.stdout.splitlines()[0].split()[-1], path
