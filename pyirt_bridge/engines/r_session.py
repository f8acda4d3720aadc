"""The R that is embedded in a worker. Only tasks call into it."""

import functools
import os
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any

lazy from threadpoolctl import threadpool_limits

from pyirt_bridge.core.errors import RError, SetupError
from pyirt_bridge.engines import tools

r_warnings: ContextVar[list[str]] = ContextVar("r_warnings")
"""Where the running task collects R's warnings, for its caller to raise."""


def call_r(name: str, /, **arguments: Any) -> Any:
    """Call a function of `r_scripts/` in this process. See `r_values` for what may cross."""
    outcome = _R_THREADS[os.getpid()].submit(_call, name, arguments).result()
    r_warnings.get().extend(outcome["warnings"])
    if outcome["missing_package"]:
        package = outcome["missing_package"][0]
        raise tools.missing(f"The R package {package}", f"r-{package.lower()}")
    if outcome["error"]:
        raise RError(f"R failed in {name}(): {outcome['error'][0]}")
    return outcome["value"]


def unserialize_in_user_session(serialized: bytes) -> Any:
    """Rebuild a mirt object in the caller's own rpy2 session, starting R if need be."""
    os.environ.setdefault("R_HOME", str(tools.r_home()))
    from rpy2 import robjects

    from pyirt_bridge.engines.r_values import to_r

    robjects.baseenv["library"]("mirt", quietly=True)
    return robjects.baseenv["unserialize"](to_r(serialized))


def _call(name: str, arguments: dict[str, Any]) -> Any:
    run_task = _start()
    from pyirt_bridge.engines.r_values import from_r, to_r

    return from_r(run_task(to_r(name), to_r(arguments)))


@functools.cache
def _start() -> Any:
    os.environ.update(tools.r_environment())
    try:
        from rpy2 import rinterface as r
        from rpy2.rinterface_lib import embedded

        with warnings.catch_warnings(action="ignore"):  # about not being on the main thread
            if not embedded.isinitialized():
                embedded.set_initoptions(("rpy2", "--quiet", "--no-save", "--no-restore"))
            r.initr(interactive=False)
    except (ImportError, OSError, RuntimeError) as error:
        raise SetupError(
            f"rpy2 could not start R ({error}). Build it again, with this environment active: "
            "pip install --force-reinstall --no-cache-dir rpy2"
        ) from error
    threadpool_limits(1)
    # A private environment, so that a user's own R objects neither mask ours nor are touched.
    scripts = r.baseenv["new.env"](parent=r.baseenv["as.environment"]("package:stats"))
    for script in sorted(tools.source_folder("r_scripts").glob("*.R")):
        r.baseenv["sys.source"](str(script), envir=scripts)
    return scripts["run_task"]


# rpy2 fails when called from several threads. A forked child needs a thread of its own.
_R_THREADS: dict[int, ThreadPoolExecutor] = {}


def _add_r_thread() -> None:
    _R_THREADS[os.getpid()] = ThreadPoolExecutor(1, thread_name_prefix="R")


_add_r_thread()
os.register_at_fork(after_in_child=_add_r_thread)
