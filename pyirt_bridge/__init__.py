"""R's exact IRT results as pandas DataFrames."""

from pyirt_bridge.core.errors import (
    DataError,
    PyirtError,
    PyirtWarning,
    RError,
    RWarning,
    SetupError,
    StanError,
)
from pyirt_bridge.data.datasets import load_dataset
from pyirt_bridge.engines.tasks import quiet, workers

__all__ = [
    "DataError",
    "PyirtError",
    "PyirtWarning",
    "RError",
    "RWarning",
    "SetupError",
    "StanError",
    "load_dataset",
    "quiet",
    "workers",
]
