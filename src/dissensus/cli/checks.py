"""The option that gives a person's answers to spot checks."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import dissensus as ds
from dissensus.cli.reading import Reading

if TYPE_CHECKING:
    import pandas as pd

Checks = Annotated[
    list[Path] | None,
    typer.Option("--checks", help="A person's answers to the questions of 'dissensus check'. Repeatable."),
]


def load_checks(paths: Sequence[Path] | None, reading: Reading) -> "pd.DataFrame | None":
    """The answers in the files of --checks, or None if there are none."""
    return ds.read_checks(paths, encoding=reading["encoding"]) if paths else None
