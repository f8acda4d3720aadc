"""Compiling the programs of `stan/`, once, into the user's cache folder."""

import hashlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Any

lazy from filelock import FileLock
lazy from platformdirs import user_cache_path

from pyirt_bridge.core.errors import StanError
from pyirt_bridge.engines import tools
from pyirt_bridge.engines.versions import cmdstan_version

# Never add -march=native or -mavx: Eigen would then align memory differently from the main.o that
# CmdStan has already built, and the program crashes when one frees what the other allocated.
_COMPILER_FLAGS = "-w -DSTAN_NO_RANGE_CHECKS"


def cache_folder() -> Path:
    """Where compiled programs are kept. PYIRT_BRIDGE_CACHE moves it."""
    return Path(os.environ.get("PYIRT_BRIDGE_CACHE") or user_cache_path("pyirt_bridge"), "stan")


def cmdstanpy() -> Any:
    """cmdstanpy, pointed at this environment's CmdStan and make."""
    import cmdstanpy

    if not os.environ.get("PATH", "").startswith(str(tools.PREFIX / "bin")):
        os.environ["PATH"] = tools.search_path()
    cmdstanpy.set_cmdstan_path(str(tools.cmdstan_home()))
    return cmdstanpy


def executable(program: str) -> str:
    """The path of `stan/<program>.stan` compiled for this machine. Call it inside a task."""
    source = (tools.source_folder("stan") / f"{program}.stan").read_text(encoding="utf-8")
    home = tools.cmdstan_home()
    options = {"CXX": str(tools.compiler()), "CXXFLAGS_PROGRAM": _COMPILER_FLAGS}
    key = _digest(repr((source, options, str(home), cmdstan_version(home))).encode())[:20]
    path = cache_folder() / f"{program}-{key}"
    checksum = path.with_suffix(".sha256")
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if not _is_intact(path, checksum):
            _compile(source, options, path)
            checksum.write_text(_digest(path.read_bytes()))
    return str(path)


def _is_intact(path: Path, checksum: Path) -> bool:
    return (
        checksum.exists()
        and os.access(path, os.X_OK)
        and checksum.read_bytes() == _digest(path.read_bytes()).encode()
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _compile(source: str, options: dict[str, str], target: Path) -> None:
    stan = cmdstanpy()
    with tempfile.TemporaryDirectory(dir=tools.temporary_root()) as folder, stan.disable_logging():
        file = Path(folder, "program.stan")
        file.write_text(source, encoding="utf-8")
        try:
            built = stan.compile_stan_file(file, stanc_options={"O1": True}, cpp_options=options)
        except (ValueError, RuntimeError) as error:
            raise StanError(
                f"CmdStan could not compile {target.name}. `pyirt-bridge doctor` checks the "
                f"installation. Its output ends:\n{str(error)[-3000:]}"
            ) from None
        target.unlink(missing_ok=True)
        shutil.move(built, target)
