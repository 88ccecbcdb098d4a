"""Tells a file's format from its content, lists the masks in it, and decodes them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from dissensus.core.errors import DissensusError
from dissensus.core.inputs import note_inputs
from dissensus.core.limits import check_limit
from dissensus.io.formats import arrays, raster, volumes
from dissensus.io.formats.decoded import Decoded, NotAMaskError, decoding, open_plain

if TYPE_CHECKING:
    from dissensus.io.formats.drawing import Drawing

_SIGNATURES = {
    "PNG": rb"\x89PNG\r\n",
    "TIFF": rb"II[*+]\x00|MM\x00[*+]",
    "DICOM": rb".{128}DICM",
    "BMP": rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\x00\x00\x00",
    "GIF": rb"GIF8[79]a",
    "JPEG": rb"\xff\xd8\xff",
    "WebP": rb"RIFF....WEBP",
    "PNM": rb"P[1-6f]\s+[#\d]",
    "NumPy": rb"\x93NUMPY",
    "NumPy archive": rb"PK\x03\x04.{26}[^\x00]{1,200}?\.npy",
    "MATLAB v7.3": rb"MATLAB 7\.3",
    "MATLAB": rb"MATLAB 5|.{124}(\x00\x01IM|\x01\x00MI)",
    "NIfTI": rb".{344}n\+1\x00|....n\+2\x00",
    "NRRD": rb"NRRD000",
    "MetaImage": rb"(\w+ *=[^\n]*\n)*NDims *=",
    "JSON": rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\x00]*[{\[][\s\x00]*[\"{}\[\]]",
    "XML": rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\x00]*<",
}
#: A file with one of these endings and no known content is damaged; any other is merely not a mask.
_ENDING = re.compile(
    r"\.(png|tiff?|bmp|gif|jpe?g|webp|p[bgpn]m|np[yz]|mat|nii|nrrd|nhdr|mh[ad]|dcm|json|xml)(\.gz)?$", re.I
)


@dataclass(frozen=True)
class Entry:
    """One mask in one file."""

    path: Path
    format: str
    #: The array, in a file that can hold several.
    array: str = ""
    #: The shapes that an annotation tool exported for one image.
    drawing: "Drawing | None" = None
    #: What tells it from the other masks of the file: a rater for arrays, and a case for exports.
    rater: str = ""
    case: str = ""

    def __str__(self) -> str:
        part = self.rater or self.case
        return f"{self.path} [{part}]" if part else str(self.path)


def stem(name: str) -> str:
    """A file name without its ending, which may be double, as in .nii.gz."""
    return re.sub(r"(\.ome|\.seg(?=\.nrrd))?\.[A-Za-z]\w{1,3}(\.gz)?$", "", name, flags=re.I) or name


def has_mask_ending(name: str) -> bool:
    """Whether a name ends like that of a mask file."""
    return bool(_ENDING.search(name))


def identify(path: Path) -> str:
    """The format of a file, whatever its name."""
    with decoding(path), open_plain(path) as file:
        start = file.read(1024)
    for format, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            size = path.stat().st_size
            check_limit("file_bytes", size, f"{path} has {size:,} bytes")
            return format
    if not has_mask_ending(path.name):
        raise NotAMaskError(f"{path} is not in a mask format. Save masks as PNG, TIFF or NIfTI, for example.")
    if start.startswith(b"version https://git-lfs"):
        raise DissensusError(f"{path} is a Git LFS pointer, not the file itself. Run: git lfs pull")
    cause = "its content is in no known format" if start else "it is empty"
    raise DissensusError(f"{path} is unreadable: {cause}. Copy or export it again.")


def list_entries(path: Path, variable: str | None = None) -> list[Entry]:
    """The masks in a file, found without decoding their pixels."""
    try:
        entries = _entries(path, variable)
    except DissensusError as error:
        note_inputs({} if isinstance(error, NotAMaskError) else {path: None})
        raise
    note_inputs({path: None})
    return entries


def _entries(path: Path, variable: str | None) -> list[Entry]:
    format = identify(path)
    listers = {"NumPy archive": arrays.list_npz, "MATLAB": arrays.list_mat, "MATLAB v7.3": arrays.list_mat73}
    with decoding(path):
        if format in listers:
            names = listers[format](path, variable)
            one_variable = len({name.partition("/")[0] for name in names}) == 1
            raters = [name.partition("/")[2] if one_variable else name for name in names]
            return [Entry(path, format, name, rater=rater) for name, rater in zip(names, raters, strict=True)]
        if format in ("JSON", "XML"):
            from dissensus.io.formats.annotations import read_export

            tool, drawings = read_export(path, format)
            return [Entry(path, tool, drawing=drawing, case=case) for case, drawing in drawings.items()]
        if format in volumes.ITK_IO:
            volumes.data_file(path)  # Raises if the voxels are not where they may be.
        if format == "DICOM":
            from dissensus.io.formats.dicom import require_segmentation

            require_segmentation(path)
    return [Entry(path, format)]


def _decode_one(entry: Entry) -> Decoded:
    if entry.drawing is not None:
        return entry.drawing.layers(entry.path, entry.format)
    if entry.format == "TIFF":
        from dissensus.io.formats.tiff import read_tiff

        return read_tiff(entry.path)
    if entry.format == "DICOM":
        from dissensus.io.formats.dicom import read_segmentation

        return read_segmentation(entry.path)
    if entry.format == "NumPy":
        return arrays.read_npy(entry.path)
    if entry.format == "NIfTI":
        return volumes.read_nifti(entry.path)
    if entry.format in volumes.ITK_IO:
        return volumes.read_itk(entry.path, entry.format)
    return raster.read_raster(entry.path, entry.format)


def decode(entries: Sequence[Entry], variable: str | None = None) -> Iterator[Decoded]:
    """The content of each of `entries`, which are all in one file."""
    path, format, names = entries[0].path, entries[0].format, [entry.array for entry in entries]
    with decoding(path):
        if format == "NumPy archive":
            yield from arrays.read_npz(path, names)
        elif format == "MATLAB":
            yield from arrays.read_mat(path, names, variable)
        elif format == "MATLAB v7.3":
            yield from arrays.read_mat73(path, names, variable)
        else:
            yield from map(_decode_one, entries)
