"""The `pyirt-bridge` command."""

import sys
import warnings

import typer

from pyirt_bridge.cli.demo import demo
from pyirt_bridge.cli.doctor import doctor
from pyirt_bridge.cli.invariance import invariance
from pyirt_bridge.cli.learning import learning
from pyirt_bridge.core.errors import PyirtError

app = typer.Typer(
    help="Measurement invariance with R's mirt, and within-test learning with Stan.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (invariance, learning, demo, doctor):
    app.command()(command)


def main() -> None:
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except (PyirtError, OSError) as error:
        sys.exit(f"Error: {error}")
