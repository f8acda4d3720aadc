"""`pyirt-bridge doctor`."""

import typer

from pyirt_bridge.engines.doctor import examine


def doctor() -> None:
    """Show which R, mirt, loo, CmdStan and compiler are in use, and how to mend what is missing."""
    findings = examine()
    for found in findings:
        typer.echo(f"{found.tool:<13} {found.version or 'MISSING':<9} {found.path}".rstrip())
    problems = dict.fromkeys(found.problem for found in findings if found.problem)
    typer.echo("\n" + ("\n".join(problems) or "Everything is in place."))
    raise typer.Exit(1 if problems else 0)
