"""Item response models, fitted by mirt."""

from pyirt_bridge.irt import migrations  # noqa: F401  (registers them)
