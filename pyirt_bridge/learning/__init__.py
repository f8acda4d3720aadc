"""Within-test learning: Stan fits, and all that follows from one."""

from pyirt_bridge.learning import migrations  # noqa: F401  (registers them)
