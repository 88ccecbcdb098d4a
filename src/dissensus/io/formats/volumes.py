"""NIfTI through nibabel, in its (i, j, k) order; NRRD and MetaImage through SimpleITK, in (k, j, i)."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.data.geometry import Geometry
from dissensus.data.grid import Storage
from dissensus.io.formats.source import (
    Array,
    Entry,
    Picture,
    Request,
    Source,
    channel_layers,
    extra,
    narrowed,
    open_plain,
)
from dissensus.runtime.errors import DissensusError
from dissensus.runtime.inputs import note_inputs
from dissensus.runtime.limits import check_pixels

#: ITK and DICOM point x to the left and y to the back. This matrix is its own inverse.
LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])
ITK_IO = {"NRRD": "NrrdImageIO", "MetaImage": "MetaImageIO"}
_MILLIMETRES = {"meter": 1e3, "m": 1e3, "cm": 10.0, "micron": 1e-3, "microns": 1e-3, "um": 1e-3, "nm": 1e-6}
_NIFTI_MILLIMETRES = {1: 1e3, 3: 1e-3}
_SLAB_VOXELS = 1 << 20
_SHEARED = "the axes are not at right angles, and distances are measured as if they were."


def checked_geometry(shape: tuple[int, ...], affine: Array, path: Path, *, cropped: bool = False) -> Geometry:
    """The geometry of a header, which must place each voxel somewhere of its own."""
    if not np.isfinite(affine).all() or np.linalg.matrix_rank(affine[:3, :3]) < 3:
        raise DissensusError(f"{path} has a spacing or direction that is 0 or NaN. Repair its header.")
    return Geometry(tuple(map(int, shape)), affine, cropped)


def _volume(channels: Array, geometry: Geometry, storage: Storage) -> Source:
    remarks = (_SHEARED,) if geometry.sheared else ()
    if len(channels) == 1:
        return Picture(values=channels[0], storage=storage, geometry=geometry, remarks=remarks)
    return channel_layers(channels, storage=storage, geometry=geometry, remarks=remarks)


def _in_slabs(proxy: Any) -> Array:
    """The voxels in a small type. Masks are often stored as doubles, eight times the size needed."""
    count = math.prod(proxy.shape)
    flat = proxy.reshape((count,))
    values: Array = np.empty(count, np.uint8)
    for start in range(0, count, _SLAB_VOXELS):
        slab = narrowed(flat[start : start + _SLAB_VOXELS])
        if not np.can_cast(slab.dtype, values.dtype):
            wider = np.empty(count, np.result_type(slab, values))
            wider[:start] = values[:start]
            values = wider
        values[start : start + _SLAB_VOXELS] = slab
    return values


def read_nifti(request: Request) -> Source:
    """Decode NIfTI-1 or NIfTI-2. A fourth axis is one channel for each label."""
    import nibabel

    with open_plain(path := request.path) as file:
        kind = nibabel.Nifti2Image if file.read(8)[4:7] == b"n+2" else nibabel.Nifti1Image
        file.seek(0)
        image: Any = kind.from_stream(file)  # type: ignore[arg-type]
        check_pixels(image.shape, path)
        if image.get_data_dtype().kind not in "biuf" or len(image.shape) < 2:
            raise DissensusError(f"{path} is not a 2D or 3D grid of plain numbers. Save it as a label map.")
        values = _in_slabs(image.dataobj)
        file.read(1)  # Reaching the end makes gzip test its checksum.
    affine = np.array(image.affine, float)
    affine[:3] *= _NIFTI_MILLIMETRES.get(int(image.header["xyzt_units"]) & 7, 1)
    geometry = checked_geometry((*image.shape, 1)[:3], affine, path)
    channels = np.moveaxis(values.reshape((*geometry.shape, -1), order="F"), -1, 0)
    return _volume(channels, geometry, Storage("NIfTI", image.header))


def _text_header(path: Path) -> str:
    with path.open("rb") as file:
        return re.split(r"\r?\n\r?\n", file.read(1 << 18).decode("latin-1"))[0]


def _data_file(path: Path) -> Path | None:
    """The file in which a detached NRRD or MetaImage header keeps its voxels."""
    found = re.search(r"^(?:data ?file *:|ElementDataFile *=) *(.*?)\s*$", _text_header(path), re.M | re.I)
    if not found or found[1].upper() == "LOCAL":
        return None
    name = Path(found[1])
    if name.is_absolute() or ".." in name.parts or found[1].startswith("LIST"):
        raise DissensusError(f"{path} takes its voxels from {found[1]}. Keep them in one file beside it.")
    return path.parent / name


def detached_voxels(entry: Entry) -> list[Path]:
    """The other file that an entry is read from, if it has one."""
    found = _data_file(entry.path) if entry.format in ITK_IO else None
    return [found] if found else []


def list_itk(request: Request) -> list[Entry]:
    """The one mask of a NRRD or MetaImage file, whose voxels must be where they may be."""
    note_inputs({_data_file(request.path) or request.path: None})
    return [Entry(request.path, request.format)]


def read_itk(request: Request) -> Source:
    """Decode NRRD or MetaImage. The components of a vector image are one channel for each label."""
    path, format = request.path, request.format
    itk = extra("SimpleITK", path, format)
    reader = itk.ImageFileReader()
    reader.SetImageIO(ITK_IO[format])
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    size, components = reader.GetSize(), reader.GetNumberOfComponents()
    check_pixels((*size[::-1], *([components] if components > 1 else [])), path)
    if components > 1 and reader.HasMetaDataKey("Segment0_Layer"):
        raise DissensusError(f"{path} holds overlapping segments in layers. Export it as a label map.")
    axes = min(len(size), 3)
    affine = np.eye(4)
    directions = np.reshape(reader.GetDirection(), (len(size), len(size))) * reader.GetSpacing()
    affine[:axes, :axes], affine[:axes, 3] = directions[:axes, :axes], reader.GetOrigin()[:axes]
    if unit := re.search(r'^(?:space )?units: *"(\w+)"', _text_header(path), re.M):
        affine[:3] *= _MILLIMETRES.get(unit[1], 1)
    geometry = checked_geometry((*size, 1)[2::-1], (LPS_TO_RAS @ affine)[:, [2, 1, 0, 3]], path)
    values = narrowed(itk.GetArrayFromImage(reader.Execute()))
    channels = np.moveaxis(values, -1, 0) if components > 1 else values
    return _volume(channels.reshape(-1, *geometry.shape), geometry, Storage(format))
