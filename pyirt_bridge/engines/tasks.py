"""Running tasks: on this machine's workers or the user's executor, with progress and checkpoints.

A task never starts other tasks. Whatever needs several is coordinated from the caller's process,
by `run` and `concurrently`, so no worker ever waits on the pool.
"""

import contextvars
import dataclasses
import threading
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from typing import Any

lazy from tqdm.auto import tqdm

from pyirt_bridge.core.errors import RWarning, flags, warn
from pyirt_bridge.core.options import whole_number
from pyirt_bridge.engines import processes
from pyirt_bridge.engines.checkpoints import Checkpoint
from pyirt_bridge.engines.r_session import call_r, r_warnings

_POLL_SECONDS = 0.1
_PROGRESS_AFTER_SECONDS = 2


@dataclasses.dataclass(frozen=True)
class Task[T]:
    """A module-level function and its arguments. For checkpoints, both ends must be storable."""

    function: Callable[..., T]
    arguments: dict[str, Any]
    identity: dict[str, Any] | None = None
    """What checkpoints go by in place of the arguments, where those hold pickled code."""
    flags: dict[str, str] | None = dataclasses.field(default_factory=flags.get)
    """For the messages that a worker writes."""


@dataclasses.dataclass(frozen=True)
class _Scope:
    executor: futures.Executor | None = None
    quiet: bool = False
    checkpoint: Checkpoint | None = None
    cancelled: tuple[threading.Event, ...] = ()


_DEFAULT_SCOPE = _Scope()
_scope = contextvars.ContextVar("scope", default=_DEFAULT_SCOPE)


@contextmanager
def scope(**changes: Any) -> Iterator[None]:
    """Change how tasks run inside a `with` block."""
    token = _scope.set(dataclasses.replace(_scope.get(), **changes))
    try:
        yield
    finally:
        _scope.reset(token)


@contextmanager
def workers(executor: int | futures.Executor) -> Iterator[None]:
    """Run the block's work on at most so many local processes, or on any `Executor`."""
    with ExitStack() as stack:
        if not isinstance(executor, futures.Executor):
            count = whole_number("workers", executor)
            executor = stack.enter_context(futures.ThreadPoolExecutor(count))
        stack.enter_context(scope(executor=executor))
        yield


@contextmanager
def quiet() -> Iterator[None]:
    """Show no progress bars inside the block."""
    with scope(quiet=True):
        yield


def r_task(name: str, /, **arguments: Any) -> Task[Any]:
    """The task that calls one function of `r_scripts/`."""
    return Task(_call_named, {"name": name, "arguments": arguments})


def _call_named(name: str, arguments: dict[str, Any]) -> Any:
    return call_r(name, **arguments)


def run_r(name: str, /, **arguments: Any) -> Any:
    """Call one function of `r_scripts/` in a worker."""
    return run([r_task(name, **arguments)], label="R")[0]


def run[T](tasks: Sequence[Task[T]], *, label: str) -> list[T]:
    """Run tasks side by side and return their results in order. One failure stops them all."""
    return run_tolerating((), tasks, label=label)


def run_tolerating(
    errors: tuple[type[Exception], ...], tasks: Sequence[Task[Any]], *, label: str
) -> list[Any]:
    """Like `run`, but one of `errors` stands in for its task's result, and is not checkpointed."""
    saved = _scope.get().checkpoint
    keys = [saved.key(t.function, t.identity or t.arguments) for t in tasks] if saved else []
    outcomes = {i: found for i, key in enumerate(keys) if saved and (found := saved.get(key))}
    waiting = {i: task for i, task in enumerate(tasks) if i not in outcomes}
    with closing(_progress(label, len(waiting))) as bar, closing(_finish(waiting, bar)) as finished:
        for i, outcome in finished:
            try:
                outcomes[i] = outcome()
            except errors as error:
                outcomes[i] = error, []
            else:
                if saved:
                    saved.put(keys[i], outcomes[i])
    warn(dict.fromkeys(text for i in range(len(tasks)) for text in outcomes[i][1]), RWarning)
    return [outcomes[i][0] for i in range(len(tasks))]


def concurrently[T](jobs: Iterable[Callable[[], T]]) -> list[T]:
    """Let several functions that `run` tasks share the workers. Returns their results in order."""
    jobs = list(jobs)
    if len(jobs) < 2 or _runs_here():
        return [job() for job in jobs]
    cancel = threading.Event()
    with (
        scope(cancelled=(*_scope.get().cancelled, cancel)),
        futures.ThreadPoolExecutor(len(jobs)) as threads,
    ):
        try:
            started = [threads.submit(contextvars.copy_context().run, job) for job in jobs]
            for future in futures.as_completed(started):
                future.result()
        finally:
            cancel.set()
    return [future.result() for future in started]


def _runs_here() -> bool:
    return _scope.get().executor is None and processes.works_in_process()


def _finish(tasks: dict[int, Task[Any]], bar: Any) -> Any:
    """Yield (number, a call that gives the outcome) as tasks end. Closing early stops the rest."""
    current, job = _scope.get(), uuid.uuid4().hex
    if _runs_here():
        yield from ((number, partial(_perform, task)) for number, task in tasks.items())
        return
    executor = current.executor or processes.pool().queue
    pending: dict[futures.Future[Any], int] = {}
    try:
        for number, task in tasks.items():
            pending[executor.submit(_dispatch, task, job)] = number
        while pending:
            if any(event.is_set() for event in current.cancelled):
                raise futures.CancelledError
            done, _ = futures.wait(pending, _POLL_SECONDS, futures.FIRST_COMPLETED)
            bar.update(len(done))
            for future in done:
                yield pending.pop(future), future.result
    finally:
        if pending:
            for future in pending:
                future.cancel()
            processes.pool().stop(job)


def _dispatch(task: Task[Any], job: str) -> Any:
    """What an executor runs: hand the task to a worker of its machine, where it may have one."""
    if processes.works_in_process():
        return _perform(task)
    return processes.pool().call(job, _perform, task)


def _perform[T](task: Task[T]) -> tuple[T, list[str]]:
    messages: list[str] = []
    context = contextvars.copy_context()
    context.run(r_warnings.set, messages)
    context.run(flags.set, task.flags)
    return context.run(task.function, **task.arguments), messages


def _progress(label: str, total: int) -> Any:
    # In a notebook without ipywidgets the bar is text, which is no cause for a warning.
    warnings.filterwarnings("ignore", "IProgress not found")
    # None leaves the bar out where nobody is watching.
    disable = True if _scope.get().quiet or _runs_here() else None
    return tqdm(
        desc=label, total=total, disable=disable, leave=False, delay=_PROGRESS_AFTER_SECONDS
    )
