"""IRT results of earlier file formats, as today's."""

from typing import Any

from pyirt_bridge.core.storage import migration


@migration("irt.Model", to_format=3)
def _plain_mirt(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"as_published": True}
