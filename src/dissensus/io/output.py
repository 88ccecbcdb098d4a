"""Writes files whole or not at all, and never over an input."""

import os
import platform
import re
import secrets
import time
import zlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from dissensus.runtime.errors import DissensusError
from dissensus.runtime.inputs import file_identity, tracked_inputs

#: Text, bytes, or a function that writes to the path it is given, which ends like the final name.
Content = str | bytes | Callable[[Path], object]

_open_drafts: set[Path] = set()
_MACHINE = f"{zlib.crc32(platform.node().encode()):08x}"
_DRAFT = re.compile(r"\.dissensus-([0-9a-f]{8})-(\d{1,9})-[0-9a-f]{8}-.*", re.DOTALL)
#: Whether another machine's run still lives cannot be asked, so its drafts are left for this many seconds.
_LONGEST_RUN = 7 * 24 * 3600


def discard_drafts(drafts: Iterable[Path] = _open_drafts) -> None:
    """Delete unfinished files: by default all of them, before the process is ended."""
    for draft in list(drafts):
        with suppress(OSError):
            draft.unlink()


def _clear_dead_drafts(folder: Path) -> None:
    """Delete the unfinished files of runs that were killed."""
    with suppress(OSError):
        for path in folder.glob(".dissensus-*"):
            if found := _DRAFT.fullmatch(path.name):
                import psutil

                old = time.time() - path.stat().st_mtime > _LONGEST_RUN
                if old or (found[1] == _MACHINE and not psutil.pid_exists(int(found[2]))):
                    discard_drafts([path])


def _protect_inputs(paths: Iterable[Path]) -> None:
    existing = {identity: path for path in paths if (identity := file_identity(path))}
    for source in tracked_inputs() if existing else ():
        if (identity := file_identity(source)) in existing:
            path = existing[identity]
            alias = "" if path.absolute() == source else f" as {source}"
            raise DissensusError(
                f"The results would replace {path}, which this run read{alias}. Choose another output path."
            )


def file_stems(names: Iterable[str]) -> dict[str, str]:
    """A safe file name for each of users' names, distinct even where the file system ignores case."""
    stems: dict[str, str] = {}
    taken = set()
    for name in names:
        stem = "".join(c if c.isalnum() or c in " .-_" else quote(c, "", errors="replace") for c in name)
        stem = stem[:60].lstrip(".") or "_"
        while stem.casefold() in taken:
            stem += "_"
        taken.add(stem.casefold())
        stems[name] = stem
    return stems


def check_output(path: Path, *, folder: bool) -> None:
    """Raise now, before any long work, if `path` cannot become a file or a folder."""
    if path.exists() and path.is_dir() != folder:
        wanted, found = ("folder", "file") if folder else ("file", "folder")
        raise DissensusError(f"{path} is a {found}, but the output is a {wanted}. Choose another path.")
    existing = next(place for place in (path, *path.absolute().parents) if place.exists())
    if existing != path and not existing.is_dir():
        raise DissensusError(f"{path} cannot be made, as {existing} is a file. Choose another path.")
    if not os.access(existing, os.W_OK):
        raise DissensusError(f"{path} cannot be written: {existing} is read-only. Choose another path.")


def _fill(path: Path, content: Content) -> None:
    if callable(content):
        content(path)
    else:
        path.write_bytes(content.encode(errors="backslashreplace") if isinstance(content, str) else content)


def write_files(files: Mapping[Path, Content] | Iterable[tuple[Path, Content]]) -> None:
    """Write every file or none. Each is finished under a hidden name before any replaces an old one.

    Pairs are written as they come, so a generator need not hold them all.
    """
    drafts: dict[Path, Path] = {}
    new_folders: list[Path] = []
    asked: list[Path] = []
    cleared: set[Path] = set()
    path = Path()
    try:
        for path, content in files.items() if isinstance(files, Mapping) else files:
            check_output(path, folder=False)
            if path.exists() and not path.is_file():
                # A device or a pipe, such as /dev/stdout, must not be replaced.
                _fill(path, content)
                continue
            target = path.resolve()
            new_folders += [folder for folder in reversed(target.parents) if not folder.exists()]
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.parent not in cleared:
                cleared.add(target.parent)
                _clear_dead_drafts(target.parent)
            owner = f"{_MACHINE}-{os.getpid()}-{secrets.token_hex(4)}"
            discard_drafts([drafts[target]] if target in drafts else [])
            drafts[target] = target.with_name(f".dissensus-{owner}-{path.name[-50:]}")
            asked.append(path)
            _open_drafts.add(drafts[target])
            _fill(drafts[target], content)
        # Only now, since making the files may have read more.
        _protect_inputs(asked)
        for path, draft in drafts.items():
            draft.replace(path)
    except BaseException as error:
        discard_drafts(drafts.values())
        for folder in reversed(new_folders):
            with suppress(OSError):
                folder.rmdir()
        if isinstance(error, OSError):
            raise DissensusError(
                f"{path} cannot be written: {error.strerror or error}. Free space, or choose another path."
            ) from None
        raise
    finally:
        _open_drafts.difference_update(drafts.values())
