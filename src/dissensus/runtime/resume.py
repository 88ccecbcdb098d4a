"""Keeps finished results in a folder, so that an interrupted run goes on where it stopped."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from dissensus.runtime.errors import DissensusError
from dissensus.runtime.execution import Tasks, resume_folder, run_tasks
from dissensus.runtime.serialize import FORMAT, plain, restored
from dissensus.runtime.version import __version__

Result = TypeVar("Result")


def file_checksum(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise DissensusError(f"{path} cannot be read: {error.strerror}. Check the path.") from None


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _path(folder: Path, key: Mapping[str, Any]) -> Path:
    return folder / f"{_digest(plain(key))[:32]}.json"


def stored_result(folder: Path, key: Mapping[str, Any]) -> Any:
    """The plain result that `folder` holds under `key`; None if there is none or it is damaged."""
    try:
        saved = json.loads(_path(folder, key).read_bytes())
        whole = saved["format"] == FORMAT and saved["sha256"] == _digest(saved["result"])
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return saved["result"] if whole else None


def _store(folder: Path, key: Mapping[str, Any], result: Any) -> None:
    """A file that is cut off fails its checksum and is written again, so it needs no draft."""
    header = {"format": FORMAT, "kind": "resume", "version": __version__, "parameters": plain(key)}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _path(folder, key).write_text(json.dumps({**header, "sha256": _digest(result), "result": result}))
    except OSError as error:
        raise DissensusError(
            f"{folder} cannot keep results: {error.strerror}. Free space, or choose another folder."
        ) from None


def run_resumably(
    function: Callable[..., Result], tasks: Tasks, keys: Iterable[Mapping[str, Any]], kind: Any, label: str
) -> Iterator[Result]:
    """`run_tasks`, reusing the results of type `kind` that the run's resume folder holds, if it has one.

    A task's key must hold everything that its result depends on. The file is named after the key,
    so a result is never reused once any of that has changed.
    """
    if (folder := resume_folder()) is None:
        yield from run_tasks(function, tasks, label)
        return
    keys = list(keys)
    missing = [stored_result(folder, key) is None for key in keys]
    todo = [task for task, needed in zip(tasks, missing, strict=True) if needed]
    with closing(run_tasks(function, todo, label)) as fresh:
        for key, needed in zip(keys, missing, strict=True):
            if needed:
                _store(folder, key, plain(result := next(fresh)))
            yield result if needed else restored(kind, stored_result(folder, key))


def refuse_resuming() -> None:
    """Raise if a resume folder was given for a table, where it would do nothing."""
    if resume_folder() is not None:
        raise DissensusError("A table of labels is one piece of work, so it cannot resume. Leave that out.")
