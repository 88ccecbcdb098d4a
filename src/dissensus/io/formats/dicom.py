"""DICOM SEG, through highdicom, as slices, rows and columns."""

from functools import partial
from typing import Any

import numpy as np

from dissensus.data.grid import Storage
from dissensus.io.formats.source import Array, Entry, Layers, NotAMaskError, Request, extra, open_plain
from dissensus.io.formats.volumes import LPS_TO_RAS, checked_geometry
from dissensus.io.options import label_text
from dissensus.runtime.errors import DissensusError
from dissensus.runtime.limits import check_pixels

#: The SOP classes of bitmap and label map segmentations, which the file's first bytes name.
_SEGMENTATIONS = (b"1.2.840.10008.5.1.4.1.1.66.4", b"1.2.840.10008.5.1.4.1.1.66.7")


def list_segmentation(request: Request) -> list[Entry]:
    """The one mask of a DICOM file, which must be a segmentation, and not a scan or a set of contours."""
    with open_plain(path := request.path) as file:
        start = file.read(1024)
    if not any(uid in start for uid in _SEGMENTATIONS):
        raise NotAMaskError(f"{path} is DICOM, but not a segmentation (SEG). Convert it to SEG or NIfTI.")
    return [Entry(path, request.format)]


def _segment(segmentation: Any, number: int) -> Array:
    volume = segmentation.get_volume(segment_numbers=[number], allow_missing_positions=True)
    values = np.asarray(volume.array[..., 0])
    return values if segmentation.SegmentationType == "FRACTIONAL" else values > 0


def read_segmentation(request: Request) -> Layers:
    """One region for each segment. The grid spans the slices that the file holds."""
    path = request.path
    highdicom, pydicom = (extra(module, path, "DICOM SEG") for module in ("highdicom", "pydicom"))
    with open_plain(path) as file:
        dataset = pydicom.dcmread(file)
    check_pixels((dataset.get("NumberOfFrames", 1), dataset.Rows, dataset.Columns), path)
    segmentation = highdicom.seg.Segmentation.from_dataset(dataset, copy=False)
    grid = segmentation.get_volume_geometry(allow_missing_positions=True)
    if grid is None:
        raise DissensusError(f"{path} has slices that are not evenly spaced. Resample it to a regular grid.")
    check_pixels(grid.spatial_shape, path)
    geometry = checked_geometry(grid.spatial_shape, LPS_TO_RAS @ grid.affine, path, cropped=True)
    names = {
        n: label_text(segmentation.get_segment_description(n).segment_label)
        for n in segmentation.segment_numbers
    }
    if len(set(names.values())) < len(names) or not all(names.values()):
        names = {number: str(number) for number in names}
    return Layers(
        size=geometry.shape,
        regions={name: partial(_segment, segmentation, number) for number, name in names.items()},
        labels=tuple(names.values()),
        numbers={str(number): name for number, name in names.items()},
        soft=segmentation.SegmentationType == "FRACTIONAL",
        storage=Storage("DICOM SEG"),
        geometry=geometry,
    )
