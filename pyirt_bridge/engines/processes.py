"""This machine's worker processes: started one by one as needed, and kept warm."""

import atexit
import multiprocessing
import multiprocessing.util
import os
import signal
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

lazy from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from pyirt_bridge.core.errors import RError
from pyirt_bridge.engines.tools import temporary_root

_IDLE_SECONDS = 600
_WORKER_VARIABLES = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    # A roomier heap from the start spares mirt about a tenth of its time in garbage collection.
    "R_NSIZE": "3M",
    "R_VSIZE": "160M",
    # loky would take R's heap for a leak, and restart a warm worker.
    "LOKY_MAX_MEMORY_LEAK_SIZE": "1e15",
}
_is_worker = False


def usable_cores() -> int:
    return int(cpu_count())


def works_in_process() -> bool:
    """True in our own workers, and where a process may not have children."""
    return _is_worker or multiprocessing.current_process().daemon


class _Worker:
    """One process, with a temporary folder that goes when it does."""

    def __init__(self) -> None:
        self.folder = tempfile.TemporaryDirectory(
            prefix="pyirt-", dir=temporary_root(), ignore_cleanup_errors=True
        )
        self.process = ProcessPoolExecutor(
            1,
            timeout=_IDLE_SECONDS,
            initializer=_become_worker,
            env=_WORKER_VARIABLES | {"TMPDIR": self.folder.name},
        )

    def kill(self) -> None:
        self.process.shutdown(kill_workers=True)
        self.folder.cleanup()


def _become_worker() -> None:
    global _is_worker
    _is_worker = True
    # Ctrl-C reaches the whole process group; the caller decides which workers must go.
    signal.signal(signal.SIGINT, signal.SIG_IGN)


class Pool:
    """Lends each call a process of its own, so that a crash or Ctrl-C costs no other call."""

    def __init__(self) -> None:
        # One for all callers, so that tasks start in the order in which they were sent.
        self.queue = ThreadPoolExecutor(usable_cores())
        self._cores = threading.Semaphore(usable_cores())
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: dict[_Worker, str] = {}
        self._stopped: set[str] = set()
        # Dropped while loky still stands, or it prints an error as the interpreter ends.
        atexit.register(self._idle.clear)
        # A process of the user's own pool waits for its children before any atexit hook runs.
        if multiprocessing.parent_process():
            multiprocessing.util.Finalize(None, self._dismiss, exitpriority=100)

    def _dismiss(self) -> None:
        while self._idle:
            self._idle.pop().kill()

    def call(self, job: str, function: Callable[..., Any], *arguments: Any) -> Any:
        """Run a function in a worker, and once more in a new one if that worker dies."""
        with self._cores:
            for _ in range(2):
                try:
                    return self._call_once(job, function, arguments)
                except BrokenProcessPool as error:
                    cause = error
        raise RError(
            "A worker process died twice on the same task. The usual cause is too little memory: "
            "try `with pb.workers(1):`, or fewer items or draws."
        ) from cause

    def _call_once(self, job: str, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        worker = None
        try:
            with self._lock:
                if job in self._stopped:
                    raise InterruptedError
                worker = self._idle.pop() if self._idle else _Worker()
                self._busy[worker] = job
                future = worker.process.submit(function, *arguments)
            return future.result()
        except BrokenProcessPool:
            with self._lock:
                if worker and self._busy.pop(worker, None):
                    worker.kill()
            raise
        finally:
            with self._lock:
                if worker and self._busy.pop(worker, None):
                    self._idle.append(worker)

    def stop(self, job: str) -> None:
        """Kill the workers that are busy with `job`, with their child processes."""
        with self._lock:
            self._stopped.add(job)
            for worker in [worker for worker, owner in self._busy.items() if owner == job]:
                del self._busy[worker]
                worker.kill()


_POOLS: dict[int, Pool] = {}


def pool() -> Pool:
    """This process's pool. A forked child must not touch the one it inherited."""
    return _POOLS.get(os.getpid()) or _POOLS.setdefault(os.getpid(), Pool())
