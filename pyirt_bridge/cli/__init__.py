"""The `pyirt-bridge` command."""

import io
import sys
import warnings
from importlib import metadata
from typing import Annotated

import typer

from pyirt_bridge.cli.demo import demo
from pyirt_bridge.cli.doctor import doctor
from pyirt_bridge.cli.invariance import invariance
from pyirt_bridge.cli.learning import learning
from pyirt_bridge.cli.reading import LISTS
from pyirt_bridge.cli.validate import validate
from pyirt_bridge.core.errors import PyirtError

app = typer.Typer(
    help="Measurement invariance with R's mirt, and within-test learning with Stan.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (invariance, learning, demo, doctor, validate):
    app.command(epilog=LISTS if command in (invariance, learning) else None)(command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"pyirt-bridge {metadata.version('pyirt-bridge')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    # A label that the terminal cannot show must not cost a finished study its summary.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app()
    except (PyirtError, OSError) as error:
        sys.exit(f"Error: {error}")
