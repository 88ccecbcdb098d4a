"""Reads the images that masks were drawn on, and finds the file that goes with each case."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from dissensus.data.arrays import size_text
from dissensus.data.geometry import squeezed
from dissensus.data.grid import Grid
from dissensus.io.discovery.files import as_paths, walk
from dissensus.io.discovery.naming import runs
from dissensus.io.formats.source import Array, Picture
from dissensus.io.formats.table import decode, identify, list_entries, stem
from dissensus.io.options import Location, Rules
from dissensus.runtime.errors import DissensusError, listed
from dissensus.runtime.inputs import note_inputs

_IMAGE_WORDS = {"image", "images", "img", "imaging", "ct", "photo", "page", "scan", "original"}


def _displayed(picture: Picture) -> tuple[Array, bool]:
    """The values as a viewer shows them on a white page, and whether they are colour."""
    values, alpha, colour = picture.values, picture.alpha, picture.colour
    if picture.palette is not None:
        shown = picture.palette[values]
        values, alpha, colour = shown[..., :3], shown[..., 3], True
    if values.dtype == np.bool_:
        values = values.astype(np.uint8) * np.uint8(255)
    if alpha is not None and values.dtype.kind == "u" and alpha.min() < (white := np.iinfo(values.dtype).max):
        opacity = (alpha[..., None] if colour else alpha) / np.float32(white)
        values = np.round(values * opacity + white * (1 - opacity)).astype(values.dtype)
    if colour and (values == values[..., :1]).all():
        return values[..., 0], False
    return values, colour


def read_image(path: Location, like: Grid | None = None) -> Array:
    """A photograph, scan or volume as displayed: grey, or with a last axis of RGB.

    With `like`, it must lie on that grid, and a volume is turned to match it.
    """
    (file,) = as_paths(path)
    if file.is_dir():
        raise DissensusError(f"{file} is a folder. Give one image file.")
    entries = list_entries(file, Rules())
    picture = next(decode(entries[:1], grid=like))
    if len(entries) > 1 or not isinstance(picture, Picture) or picture.values.dtype.kind not in "biuf":
        raise DissensusError(f"{file} is not a single image. Give a picture or a volume.")
    values, colour = _displayed(picture)
    if not picture.displayed and not picture.geometry and values.ndim == 3 and values.shape[2] == 3:
        colour = like is None or like.shape != values.shape
    shape = squeezed(values.shape[:-1] if colour else values.shape)
    if len(shape) not in (2, 3):
        raise DissensusError(f"{file} has the shape {values.shape}. Give a 2D image or a 3D volume.")
    values = values.reshape(*shape, *([3] if colour else []))
    if like and like.geometry and picture.geometry and not picture.geometry.fits(like.geometry):
        raise DissensusError(
            f"{file} lies on {picture.geometry}, but the masks on {like.geometry}. Resample it to their grid."
        )
    if like is not None and shape != like.shape:
        raise DissensusError(
            f"{file} is {size_text(shape)} but the masks are {size_text(like.shape)}. "
            "Give the image that they were drawn on."
        )
    return values


def _fit(case: Sequence[str], name: Sequence[str], folders: Sequence[str]) -> tuple[int, bool] | None:
    """How well a file goes with a case: higher is better, and None is not at all."""

    def holds(whole: Sequence[str], part: Sequence[str]) -> bool:
        """Whether `whole` has `part` in it, and before that no other number."""
        starts = (n for n in range(len(whole)) if whole[n : n + len(part)] == part)
        return bool(part) and any(not any(run.isdigit() for run in whole[:n]) for n in starts)

    tests = (
        case in (name, [*folders, *name]),
        holds(name, case),
        holds([*folders, *name], case),
        # One scan serves all the structures of a case: case_38/imaging for case_38_kidney.
        any(holds(case, own) and any(map(str.isdigit, own)) for own in (name, folders)),
    )
    return (-tests.index(True), bool(_IMAGE_WORDS & {*name, *folders})) if any(tests) else None


def _readable(path: Path) -> bool:
    try:
        return path.is_file() and identify(path) not in ("JSON", "XML")
    except DissensusError:
        return False


def find_files(folder: Path, cases: Iterable[str]) -> dict[str, Path]:
    """The file under `folder` whose name goes with each case. Cases with none are left out."""
    cases = list(cases)
    files = list(filter(_readable, walk(folder)))
    by_run: dict[str, list[tuple[Path, list[str], list[str]]]] = {}
    for file in files:
        name, folders = runs(stem(file.name)), runs(file.parent.relative_to(folder).as_posix())
        for run in {*name, *folders}:
            by_run.setdefault(run, []).append((file, name, folders))
    found = {}
    for case in cases:
        own = runs(case)
        keys = [run for run in own if run.isdigit()] or own
        near = [candidate for run in keys for candidate in by_run.get(run, ())]
        fits = {
            file: (fit, stem(file.name) == case)
            for file, name, folders in near
            if (fit := _fit(own, name, folders))
        }
        best = [file for file, fit in fits.items() if fit == max(fits.values())]
        if len(best) > 1:
            raise DissensusError(
                f"{listed(best, 4)} all go with case {case!r}. Keep one of them in {folder}."
            )
        if best or len(files) == len(cases) == 1:
            found[case] = (best or files)[0]
    return found


def find_images(source: Location, cases: Iterable[str]) -> dict[str, Path]:
    """The image of each case, in a file or a folder. Cases with none are left out, but some must have one."""
    (path,) = as_paths(source)
    cases = list(cases)
    if path.is_dir():
        found = find_files(path, cases)
    else:
        name, folder = runs(stem(path.name)), runs(path.parent.name)
        found = {
            case: path
            for case in cases
            if len(cases) == 1 or _fit(runs(case), name, []) or _fit(runs(case), name, folder)
        }
    note_inputs(dict.fromkeys(found.values()))
    if not found:
        raise DissensusError(
            f"{path} has no image for any case. Name each after its case: {listed(cases, 4)}."
        )
    return found
