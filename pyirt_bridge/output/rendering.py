"""Filling the files in templates/."""

from collections.abc import Callable, Mapping
from typing import Any

lazy import jinja2


def render(template: str, filters: Mapping[str, Callable[..., str]], /, **values: Any) -> str:
    """HTML is escaped throughout; the other languages escape through their `filters`."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pyirt_bridge.output"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(filters)
    return environment.get_template(f"{template}.jinja").render(values)
