"""What a report was made from: its files, their checksums, and the options that read them."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dissensus.runtime.execution import run_tasks
from dissensus.runtime.inputs import Inputs
from dissensus.runtime.resume import file_checksum


@dataclass(frozen=True)
class Provenance:
    """What a report was made from, and how to make it again. `checksums` are SHA-256, by file."""

    title: str
    command: str
    checksums: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=dict)


def checksums_of(files: Iterable[Path]) -> dict[Path, str]:
    """The SHA-256 of each file."""
    distinct = list(dict.fromkeys(files))
    return dict(
        zip(
            distinct,
            run_tasks(file_checksum, [(file,) for file in distinct], "Checksums", local=True),
            strict=True,
        )
    )


def short_names(checksums: Mapping[Path, str]) -> dict[str, str]:
    """Files by their place below the folder that they share, so that no home folder is passed on."""
    if not checksums:
        return {}
    root = os.path.commonpath([file.absolute().parent for file in checksums])
    return {file.absolute().relative_to(root).as_posix(): checksum for file, checksum in checksums.items()}


def files_of(option: Any) -> list[Path]:
    """The files at or under an option's value, if that is a path."""
    path = Path(option) if isinstance(option, str | os.PathLike) else None
    return [] if path is None else sorted(filter(Path.is_file, [path, *path.rglob("*")]))
