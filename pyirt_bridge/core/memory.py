"""Refusing work that cannot fit in memory, before it starts."""

import resource
from pathlib import Path

import psutil

from pyirt_bridge.core.errors import DataError

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


class TooLargeError(DataError):
    """The work needs more memory than there is."""


def usable_memory() -> int:
    """Bytes that one process may still take: free memory, or less under a cap."""
    limits = [psutil.virtual_memory().available, resource.getrlimit(resource.RLIMIT_AS)[0]]
    if _CONTAINER_LIMIT.exists() and (cap := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(cap))
    return min(limit for limit in limits if limit >= 0)


def require_memory(needed: float, work: str, remedy: str) -> None:
    """Raise `TooLargeError` with the estimate unless `needed` bytes are there."""
    if needed > (usable := usable_memory()):
        raise TooLargeError(
            f"{work} needs about {needed / 1e9:.1f} GB of memory, and {usable / 1e9:.1f} GB is "
            f"available. {remedy}"
        )
