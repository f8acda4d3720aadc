"""`replicate`: simulate and analyse, many times over, in every condition."""

import inspect
import os
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyirt_bridge.core.errors import DataError, RError, SetupError, listing, warn
from pyirt_bridge.core.memory import TooLargeError
from pyirt_bridge.core.options import public, whole_number
from pyirt_bridge.engines.resume import resumable
from pyirt_bridge.engines.tasks import Task, run_tolerating, scope
from pyirt_bridge.engines.user_code import Parcel, pack
from pyirt_bridge.studies.simulation.conditions import BOOKKEEPING, Condition, expand

type Outcome = tuple[pd.DataFrame, str, str]
"""The analysis; "ok", "refused" or "failed"; and the warnings or the error."""

# Warnings are caught for a whole process, so the threads of a Dask worker must take turns.
_one_at_a_time = threading.RLock()


class _Failure(Exception):
    """A replication's error as text, since the user's own exception may not survive a pickle."""


@public
def replicate(
    simulate: Callable[..., Any],
    analyse: Callable[[Any], pd.DataFrame],
    conditions: Any,
    replications: int,
    seed: int,
    *,
    checkpoint: str | os.PathLike[str] | None = None,
) -> pd.DataFrame:
    """Run `analyse(simulate(rng, **condition))` so many times in each condition, on the workers.

    `conditions` is a dict of lists, which are crossed, or a DataFrame or list of dicts with a row
    for each. The table holds the condition, `replication`, the columns from `analyse`, `outcome`
    ("ok", "refused" or "failed") and `message`. docs/simulation.md has the details.
    """
    grid = expand(conditions)
    _require_callable("simulate", simulate, "rng, **condition", grid[0])
    _require_callable("analyse", analyse, "data", {})
    functions = pack((simulate, analyse), "simulate or analyse")
    parcels = [pack(condition, "A condition") for condition in grid]
    count, seed = whole_number("replications", replications), whole_number("seed", seed, 0)
    streams = [(c, r) for c in range(len(grid)) for r in range(1, count + 1)]
    tasks = [
        Task(
            _replication,
            {"functions": functions, "condition": parcels[c], "seed": seed, "stream": (c, r)},
            identity={"of": (functions.digest, parcels[c].digest, seed, c, r)},
        )
        for c, r in streams
    ]
    with resumable(checkpoint):
        # An RError from here means that the worker's process died.
        found = run_tolerating((_Failure, RError), tasks, label="Replications")
    outcomes: list[Outcome] = [
        (pd.DataFrame(), "failed", str(one)) if isinstance(one, Exception) else one for one in found
    ]
    if lost := [message for _, outcome, message in outcomes if outcome != "ok"]:
        count_lost = f"{len(lost)} of {len(outcomes)} replications failed or were refused"
        warn([f"{count_lost}; the columns outcome and message say which. The first: {lost[0]}"])
    return _tidy(grid, streams, outcomes)


def _require_callable(name: str, function: Any, form: str, condition: Condition) -> None:
    try:
        inspect.signature(function).bind(None, **condition)
    except TypeError as error:
        names = f" The conditions are {listing(condition)}." if condition else ""
        raise DataError(f"{name} must be a function {name}({form}): {error}.{names}") from error
    except ValueError:
        return  # A built-in function may have no signature to check.


def _replication(
    functions: Parcel, condition: Parcel, seed: int, stream: tuple[int, int]
) -> Outcome:
    # Opened anew each time, so that nothing one replication changes can reach the next.
    (simulate, analyse), values = functions.open(), condition.open()
    rng = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=stream))
    with _one_at_a_time, scope(checkpoint=None), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            table = analyse(simulate(rng, **values))
        except SetupError:
            raise
        except Exception as error:
            if isinstance(error, DataError) and not isinstance(error, TooLargeError):
                return pd.DataFrame(), "refused", str(error)
            raise _Failure(f"{type(error).__name__}: {error}") from None
    if not isinstance(table, pd.DataFrame):
        raise DataError(
            f"analyse must return a DataFrame, not {type(table).__name__}. For one row, return "
            'pd.DataFrame([{"estimate": value}]).'
        )
    if table.columns.has_duplicates or table.columns.nlevels > 1:
        raise DataError("analyse must return a table with one row of distinct column names.")
    has_labels = any(table.index.names) or not pd.api.types.is_integer_dtype(table.index)
    repeated = set(table.index.names) <= set(table.columns)
    table = table.reset_index(drop=table.empty or repeated or not has_labels)
    return table, "ok", " ".join(dict.fromkeys(str(warning.message) for warning in caught))


def _tidy(
    grid: list[Condition], streams: list[tuple[int, int]], outcomes: Sequence[Outcome]
) -> pd.DataFrame:
    """A replication with no rows of its own keeps one, so that it can be counted."""
    tables, kinds, messages = zip(*outcomes, strict=True)
    sizes = [max(len(table), 1) for table in tables]
    ends = np.cumsum(sizes)
    filled = [
        table.set_axis(range(end - len(table), end))
        for table, end in zip(tables, ends, strict=True)
        if len(table)
    ]
    results = pd.concat(filled or [pd.DataFrame()])
    if len(results) < ends[-1]:
        results = results.astype(dict.fromkeys(results.select_dtypes(bool), "boolean"))
    results = results.reindex(range(ends[-1]))
    taken = {*grid[0], *BOOKKEEPING}
    results.columns = pd.Index([f"{name}_result" if name in taken else name for name in results])
    condition, replication = np.repeat(streams, sizes, axis=0).T
    labels = pd.DataFrame(grid, index=range(len(grid))).take(condition).reset_index(drop=True)
    return pd.concat([labels.assign(replication=replication), results], axis=1).assign(
        outcome=np.repeat(kinds, sizes), message=np.repeat(np.array(messages, dtype=object), sizes)
    )
