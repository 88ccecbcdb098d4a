"""The ``dissensus`` command."""

from typing import Annotated

import typer

from dissensus.cli.command import register_modules
from dissensus.cli.interrupt import watch_for_interrupt
from dissensus.runtime.version import __version__

_FIRST = (
    "report",
    "demo",
    "inspect",
    "agreement",
    "explain",
    "objects",
    "tree",
    "consensus",
    "lattice",
    "compare",
    "fuse",
    "rank",
    "check",
    "boundaries",
)

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"dissensus {__version__}")
        raise typer.Exit


@app.callback()
def dissensus(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Who agrees with whom, where and why. Start with: dissensus report FOLDER"""


register_modules("dissensus.cli.commands", app, first=_FIRST)


def main() -> None:
    """Run the command line."""
    watch_for_interrupt()
    app(prog_name="dissensus")
