"""NumPy and MATLAB files. A file with several arrays holds several masks of one case."""

import io
import math
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from dissensus.data.geometry import squeezed
from dissensus.data.grid import Storage
from dissensus.io.formats.source import Array, Entry, NotAMaskError, Picture, Request, extra, open_plain
from dissensus.runtime.errors import DissensusError, listed
from dissensus.runtime.limits import check_limit, check_pixels

BSDS = "groundTruth"
_NUMERIC = {"double", "single", "logical", "sparse"} | {
    f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)
}
_COLOUR_OR_DEPTH = "the last axis, of length 3 or 4, was read as depth. If it is colour, keep one channel."
_CLASSES_OR_DEPTH = (
    "the slices add up to 1 everywhere, as one-hot or softmax classes do, but were read as a volume. "
    "If they are classes, save the argmax, or one of them."
)


def _has_class_axis(values: Array) -> bool:
    shape = squeezed(values.shape)
    if len(shape) != 3 or values.dtype.kind not in "biuf" or sorted(shape)[1] <= 16 or not values.size:
        return False
    sample = np.moveaxis(values.reshape(shape), int(np.argmin(shape)), 0)[:, ::4, ::4]
    return bool(np.allclose(sample.sum(axis=0, dtype=float), 1, atol=0.01))


def _picture(values: Array, format: str) -> Picture:
    doubtful = values.ndim == 3 and values.shape[2] in (3, 4) and min(values.shape[:2]) > 16
    remarks = (_CLASSES_OR_DEPTH,) if _has_class_axis(values) else (_COLOUR_OR_DEPTH,) if doubtful else ()
    return Picture(values=values, storage=Storage(format), remarks=remarks)


def _npy_shape(file: IO[bytes], path: Path) -> tuple[int, ...] | None:
    """The shape in the header, or None if the array is not numbers."""
    first = np.lib.format.read_magic(file) == (1, 0)
    header = np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0
    shape, _, dtype = header(file)
    if dtype.hasobject:
        raise DissensusError(f"{path} holds pickled objects, which are never loaded. Save plain arrays.")
    return shape if dtype.kind in "biuf" else None


def _npy(file: IO[bytes], path: Path) -> Picture:
    if (shape := _npy_shape(file, path)) is None:
        raise DissensusError(f"{path} is not an array of numbers. Save the mask as booleans or integers.")
    check_pixels(shape, path)
    file.seek(0)
    return _picture(np.lib.format.read_array(file, allow_pickle=False), "NumPy")


def read_npy(request: Request) -> Picture:
    """Decode a .npy file."""
    with open_plain(request.path) as file:
        return _npy(file, request.path)


def _is_grid(shape: Sequence[int] | None) -> bool:
    return shape is not None and len(shape) >= 2 and min(squeezed(shape)) > 1


def _entries(names: list[str], request: Request) -> list[Entry]:
    one_variable = len({name.partition("/")[0] for name in names}) == 1
    return [
        Entry(request.path, request.format, name, rater=name.partition("/")[2] if one_variable else name)
        for name in names
    ]


def _chosen(names: list[str], request: Request) -> list[Entry]:
    path, variable = request.path, request.variable
    if not names:
        raise NotAMaskError(f"{path} holds no 2D or 3D array of numbers. Save each mask as a plain array.")
    picked = [name for name in names if variable in (None, name, name.partition("/")[0])]
    if not picked:
        raise DissensusError(f"{path} has no array {variable!r}. Give --variable one of: {listed(names)}.")
    return _entries(picked, request)


def list_npz(request: Request) -> list[Entry]:
    """The masks in a .npz file."""
    path, variable = request.path, request.variable
    with zipfile.ZipFile(path) as archive:
        names = [name[:-4] for name in archive.namelist() if name.endswith(".npy")]
        if variable in names:
            return _entries([str(variable)], request)
        grids = [name for name in names if _is_grid(_npy_shape(archive.open(f"{name}.npy"), path))]
    return _chosen(grids, request)


def read_npz(request: Request) -> Iterator[Picture]:
    """Decode the named arrays, one at a time."""
    with zipfile.ZipFile(request.path) as archive:
        for entry in request.entries:
            yield _npy(archive.open(f"{entry.array}.npy"), request.path)


def _cell_names(name: str, shape: Sequence[int], path: Path) -> list[str]:
    check_limit("pixels", math.prod(shape) * 10_000, f"{path} claims {math.prod(shape):,} cells")
    return [f"{name}/{n + 1}" for n in range(math.prod(shape))]


def list_mat(request: Request) -> list[Entry]:
    """The masks in a MATLAB file: "name" for an array, and "name/n" for the nth cell."""
    from scipy.io import whosmat

    with (path := request.path).open("rb") as file:
        start = file.read(1024)
    try:
        # Listing a whole file inflates all of it, and a BSDS file shows itself in its first bytes.
        found = whosmat(io.BytesIO(start))[:1]  # type: ignore[arg-type]
    except Exception:
        found = []
    if found and found[0][0] == BSDS and found[0][2] == "cell":
        return _entries(_cell_names(BSDS, found[0][1], path), request)
    names = []
    for name, shape, kind in whosmat(path, appendmat=False):
        if kind == "cell":
            names += _cell_names(name, shape, path)
        elif kind in _NUMERIC and _is_grid(shape):
            check_pixels(shape, path)
            names.append(name)
    return _chosen([name for name in names if name.startswith(f"{BSDS}/")] or names, request)


def _field(fields: Sequence[str], variable: str | None, path: Path) -> str:
    """The field of a struct to read."""
    for name in (variable, "Boundaries", *(fields if len(fields) == 1 else ())):
        if name in fields and (name == variable or variable in (None, BSDS) or len(fields) == 1):
            return str(name)
    raise DissensusError(f"{path} holds structs. Give --variable one of their fields: {listed(fields)}.")


def read_mat(request: Request) -> Iterator[Picture]:
    """Decode the named arrays of a MATLAB file up to v7."""
    from scipy.io import loadmat

    path, members = request.path, [entry.array for entry in request.entries]
    wanted = {member.partition("/")[0] for member in members}
    content = loadmat(path, appendmat=False, variable_names=list(wanted))
    for member in members:
        name, _, cell = member.partition("/")
        values: Any = content[name].ravel(order="F")[int(cell) - 1] if cell else content[name]
        if values.dtype.names:
            values = values[_field(values.dtype.names, request.variable, path)].item()
        check_pixels(values.shape, path)
        yield _picture(
            values.toarray() if hasattr(values, "toarray") else values, "BSDS" if name == BSDS else "MATLAB"
        )


def _matlab_class(item: Any) -> str:
    kind = item.attrs.get("MATLAB_class", b"")
    return kind.decode() if isinstance(kind, bytes) else str(kind)


def list_mat73(request: Request) -> list[Entry]:
    """`list_mat` for v7.3, which is HDF5."""
    h5py = extra("h5py", path := request.path, "MATLAB v7.3")
    names = []
    with h5py.File(path, "r") as file:
        for name in file:
            if isinstance(file.get(name, getlink=True), h5py.HardLink) and hasattr(file[name], "shape"):
                if _matlab_class(file[name]) == "cell":
                    names += _cell_names(name, file[name].shape, path)
                elif _matlab_class(file[name]) in _NUMERIC and _is_grid(file[name].shape):
                    names.append(name)
    return _entries([name for name in names if name.startswith(f"{BSDS}/")], request) or _chosen(
        names, request
    )


def read_mat73(request: Request) -> Iterator[Picture]:
    """`read_mat` for v7.3, which stores the axes in reverse."""
    h5py = extra("h5py", path := request.path, "MATLAB v7.3")
    with h5py.File(path, "r") as file:
        for entry in request.entries:
            name, _, cell = entry.array.partition("/")
            item = file[file[name][()].ravel()[int(cell) - 1]] if cell else file[name]
            if isinstance(item, h5py.Group):
                item = item[_field(list(item), request.variable, path)]
            if item.external or item.is_virtual:
                raise DissensusError(f"{path} keeps its data in other files. Save it again from MATLAB.")
            check_pixels(item.shape, path)
            yield _picture(item[()].T, "BSDS" if name == BSDS else "MATLAB")
