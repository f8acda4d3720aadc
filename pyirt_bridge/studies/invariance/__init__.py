"""The two-step study of measurement invariance."""

from pyirt_bridge.studies.invariance import tables  # noqa: F401  (declares them)
