"""IRT results of earlier file formats, as today's."""

from typing import Any

from pyirt_bridge.core.storage import migration, without_caches
from pyirt_bridge.irt.model.compiling import compile_table
from pyirt_bridge.irt.model.specification import Model
from pyirt_bridge.irt.model.structure import Structure


@migration("irt.Model", to_format=3)
def _plain_mirt(fields: dict[str, Any]) -> dict[str, Any]:
    return fields | {"as_published": True}


@migration("irt.Model", to_format=4)
def _with_table(fields: dict[str, Any]) -> dict[str, Any]:
    equal, fixed = fields.pop("equal"), fields.pop("fixed")
    table = compile_table(fields["sample"], Structure(), fields["priors"])
    model = Model(**fields, parameters=table)
    return without_caches(model.with_fixed(fixed).with_equal(equal))


@migration("irt.Solution", to_format=4)
def _estimates_alone(fields: dict[str, Any]) -> dict[str, Any]:
    estimates, columns = (fields["parameters"][name].to_numpy() for name in ("value", "column"))
    del fields["parameters"]
    return fields | {"estimates": estimates, "columns": columns}
