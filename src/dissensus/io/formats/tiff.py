"""TIFF. Tifffile reads the tags and the plain pages; Pillow has the Group 4, LZW and JPEG codecs."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from dissensus.data.grid import Storage
from dissensus.io.formats.raster import from_pillow, from_samples, opened, stacked, upright
from dissensus.io.formats.source import Picture, Request, Source, channel_layers, open_plain
from dissensus.runtime.errors import DissensusError
from dissensus.runtime.limits import check_pixels

_STORAGE = Storage("TIFF")
_PHOTOMETRIC = tifffile.PHOTOMETRIC
_COMPRESSION = tifffile.COMPRESSION
_BUILT_IN = (_COMPRESSION.NONE, _COMPRESSION.ADOBE_DEFLATE, _COMPRESSION.DEFLATE, _COMPRESSION.LZMA)
_LOSSY = (_COMPRESSION.JPEG, _COMPRESSION.OJPEG)
_MICRONS = ("\u00b5m", "\u03bcm", r"\u00B5m", "um", "micron", "microns")
_NANOMETRES = {"pm": 1e-3, "Å": 0.1, "nm": 1, "mm": 1e6, "cm": 1e7, "m": 1e9} | dict.fromkeys(_MICRONS, 1e3)
#: The steps along each axis, and their unit.
_Spacing = tuple[tuple[float, ...], str | None]
_WRITTEN_FROM_BOOLEANS = (
    "min-is-white, so True is shown, and was read, as black. Tifffile saves boolean arrays so; "
    "if True is the mask, save it with photometric='minisblack' or use --foreground dark."
)


def _negative(picture: Picture) -> Picture:
    values = picture.values
    return replace(picture, values=1 - values if values.dtype.kind == "f" else ~values)


def _is_plain(page: Any) -> bool:
    """Whether tifffile decodes the page with no optional codec."""
    return (
        page.compression in _BUILT_IN
        and page.predictor in (1, 2)
        and page.bitspersample in (1, 8, 16, 32, 64)
        and page.photometric <= _PHOTOMETRIC.PALETTE
    )


def _plain_page(page: Any, samples: Any) -> Picture:
    if page.axes == "SYX":
        samples = np.moveaxis(samples, 0, -1)
    picture = from_samples(upright(samples, page.tags.valueof("Orientation", 1)), _STORAGE)
    if page.photometric == _PHOTOMETRIC.PALETTE:
        colours = page.colormap.T >> (8 if page.colormap.max() > 255 else 0)
        palette = np.column_stack([colours, np.full(len(colours), 255)]).astype(np.uint8)
        return replace(picture, values=picture.values.astype(np.uint16), palette=palette)
    return _negative(picture) if page.photometric == _PHOTOMETRIC.MINISWHITE else picture


def _coded_pages(path: Path, pages: list[Any]) -> list[Picture]:
    pictures = []
    with opened(path) as image:
        for page in pages:
            if page.samplesperpixel > 1 and page.bitspersample > 8:
                raise DissensusError(
                    f"{path} has 16-bit colour under {page.compression.name} compression, which would lose "
                    "its low bits. Save it as grey, or with Deflate."
                )
            image.seek(page.index)
            picture = replace(from_pillow(image, _STORAGE), lossy=page.compression in _LOSSY)
            # Pillow applies min-is-white only up to 8 bits.
            negative = page.photometric == _PHOTOMETRIC.MINISWHITE and page.bitspersample > 8
            pictures.append(_negative(picture) if negative else picture)
    return pictures


def _in_last_unit(sizes: list[float], units: list[str]) -> _Spacing:
    """Each axis may have a unit of its own. One that is no length is taken as it stands."""
    lengths = [_NANOMETRES.get(unit) for unit in units]
    spacing = tuple(
        size * length / lengths[-1] if length and lengths[-1] and length != lengths[-1] else size
        for size, length in zip(sizes, lengths, strict=True)
    )
    return spacing, _MICRONS[0] if units[-1] in _MICRONS else units[-1] if lengths[-1] else None


def _stack_spacing(tiff: Any) -> _Spacing | None:
    """The voxel size that ImageJ or OME recorded, in the unit of the x axis."""
    if tiff.is_ome:
        from defusedxml.ElementTree import fromstring

        pixels = fromstring(tiff.ome_metadata.encode()).find(".//{*}Pixels")
        fields = {} if pixels is None else pixels.attrib
        if not all(fields.get(f"PhysicalSize{axis}") for axis in "ZYX"):
            return None
        return _in_last_unit(
            [float(fields[f"PhysicalSize{axis}"]) for axis in "ZYX"],
            [fields.get(f"PhysicalSize{axis}Unit", "µm") for axis in "ZYX"],
        )
    details = tiff.imagej_metadata or {}
    if "spacing" not in details and "unit" not in details:
        return None
    across, down = tiff.pages.first.resolution
    return _in_last_unit(
        [abs(float(details.get("spacing", 1))), 1 / down, 1 / across],
        [str(details.get(f"{axis}unit", details.get("unit"))) for axis in ("z", "y", "")],
    )


def read_tiff(request: Request) -> Source:
    """Decode a TIFF as it is displayed. Several pages are a volume."""
    with open_plain(path := request.path) as file, tifffile.TiffFile(file, _multifile=False) as tiff:
        spacing, unit = _stack_spacing(tiff) or (None, None)
        pages: list[Any] = [page for page in tiff.pages if not page.aspage().is_reduced]
        pages = [page.aspage() for page in pages]
        for page in pages:
            check_pixels((len(pages), page.imagedepth, page.imagelength, page.imagewidth), path)
        series: Any = tiff.series[0]
        axes = {axis: size for axis, size in zip(series.axes, series.shape, strict=True) if size > 1}
        stack = [size for axis, size in axes.items() if axis not in "YXS"]
        check_pixels((*stack, pages[0].imagelength, pages[0].imagewidth), path)
        details = (tiff.shaped_metadata or [{}])[0]
        if "C" in axes and series.axes.endswith("YX"):
            channels = np.moveaxis(series.asarray(), series.axes.index("C"), 0)
            return channel_layers(
                channels, details.get("channels"), storage=_STORAGE, spacing=spacing, unit=unit
            )
        if len(stack) > 1:
            raise DissensusError(f"{path} has the axes {series.axes}. Save one 2D or 3D mask to a file.")
        first = pages[0]
        if tiff.is_shaped and first.axes == "SYX" and len(pages) == 1 and "axes" not in details:
            # Tifffile stores an array of three or four slices as the planes of one colour image.
            remark = "the colour planes were read as the slices of a volume."
            return Picture(values=first.asarray(), storage=_STORAGE, remarks=(remark,))
        if not all(map(_is_plain, pages)):
            pictures = _coded_pages(path, pages)
        elif len(pages) == 1 and stack:
            pictures = [_plain_page(first, samples) for samples in series.asarray()]
        else:
            pictures = [_plain_page(page, page.asarray()) for page in pages]
        if stack and len(pictures) < stack[0]:
            raise EOFError(f"{len(pictures)} of {stack[0]} pages")
        _check_last_page(tiff)
        doubtful = tiff.is_shaped and first.bitspersample == 1 and first.photometric == 0
    return replace(
        stacked(pictures, path),
        spacing=spacing if len(pictures) > 1 else None,
        unit=unit,
        remarks=(_WRITTEN_FROM_BOOLEANS,) if doubtful else (),
    )


def _check_last_page(tiff: Any) -> None:
    """Tifffile only logs a chain of pages that breaks off, which would be a volume with slices missing."""
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    link = tiff.filehandle.read(tiff.tiff.offsetsize)
    if any(link):
        raise EOFError("the list of pages breaks off")
