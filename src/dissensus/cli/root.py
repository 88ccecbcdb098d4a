"""What ``dissensus`` takes before the name of a command."""

from typing import Annotated

import typer

from dissensus.runtime.version import __version__


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"dissensus {__version__}")
        raise typer.Exit


def _dissensus(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Who agrees with whom, where and why. Start with: dissensus report FOLDER"""


def new_root() -> typer.Typer:
    """The command line, with no commands yet."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback()(_dissensus)
    return app
