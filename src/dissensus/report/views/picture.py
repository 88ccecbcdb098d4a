"""A case's pixels in the form that the page draws: an image of vote patterns, and what each one holds."""

import base64
import io
import math
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import fromarray

from dissensus.data import bits
from dissensus.data.arrays import size_text
from dissensus.data.grid import Grid
from dissensus.data.masks import Masks
from dissensus.data.votes import Votes
from dissensus.io.formats.dicom.series import Series
from dissensus.io.images import read_image
from dissensus.measures.dilation import widened
from dissensus.measures.window import Window
from dissensus.plots.consensus import thickest_axis
from dissensus.runtime.errors import DissensusError, holding_warnings

Image = Path | Series | NDArray[Any]

_MOST_PIXELS, _MOST_VOXELS = 2_000_000, 12_000_000
_MARGIN = 12
_OUTSIDE = 3


def _deflated(values: NDArray[Any]) -> dict[str, Any]:
    narrow = values.astype(np.min_scalar_type(int(values.max(initial=0))).newbyteorder("<"))
    return {"bytes": narrow.itemsize, "data": base64.b64encode(zlib.compress(narrow.tobytes())).decode()}


def _part_with_marks(masks: Masks, across: int) -> tuple[Masks, tuple[slice, ...]]:
    """A volume cut down to its marks and a margin, and that box on the whole grid."""
    margins = [1 if axis == across else _MARGIN for axis in range(3)]
    window = Window.around(masks, margins)
    pixels = bits.unpack(window.crop(masks.words), window.width)
    columns = np.flatnonzero(pixels.any(axis=(0, 1, 2, 3)))
    first, last = (int(columns[0]), int(columns[-1])) if columns.size else (0, 0)
    keep = slice(max(first - margins[2], 0), min(last + margins[2] + 1, window.width))
    roi = bits.unpack(window.valid, window.width)[..., keep]
    pixels = pixels[:, 0, ..., keep] if masks.channels is None else pixels[..., keep]
    with holding_warnings():  # A part of a mask may look inverted where the whole does not.
        part = Masks(
            pixels, masks.names, masks.spacing, channels=masks.channels, roi=roi if roi.any() else None
        )
    start = window.box[2].start * 64
    return part, (*window.box[:2], slice(start + keep.start, start + keep.stop))


def backdrops(image: NDArray[Any], height: int, width: int) -> list[str]:
    """Each slice as a grey JPEG, so that colour is left to the marks."""
    grey = image.astype(np.float32).mean(axis=3) if image.ndim == 4 else image.astype(np.float32)
    grey = np.nan_to_num(grey, posinf=0, neginf=0)
    low, high = (0, 255) if image.dtype == np.uint8 else np.percentile(grey, [0.5, 99.5])
    sources = []
    for plane in (np.clip((grey - low) / (high - low or 1), 0, 1) * 255).astype(np.uint8):
        out = io.BytesIO()
        fromarray(plane).resize((width, height)).save(out, "JPEG", quality=70, optimize=True)
        sources.append("data:image/jpeg;base64," + base64.b64encode(out.getvalue()).decode())
    return sources


def picture_under(grid: Grid, image: Image) -> NDArray[Any]:
    """The pixels of the image that masks on `grid` were drawn on."""
    pixels = image if isinstance(image, np.ndarray) else read_image(image, like=grid)
    if pixels.shape[: len(grid.shape)] != grid.shape or pixels.ndim > len(grid.shape) + 1:
        raise DissensusError(
            f"A picture is {size_text(pixels.shape)} but its masks are {size_text(grid.shape)}. "
            "Give the pictures that the masks were drawn on."
        )
    return pixels[..., :3] if pixels.ndim > len(grid.shape) else pixels


def _shrink(priority: NDArray[Any], factor: int) -> tuple[NDArray[np.intp], ...]:
    """The place of the highest `priority` in each block of a slice, so that thin marks survive."""
    depth, height, width = priority.shape
    padded = np.pad(priority, ((0, 0), (0, -height % factor), (0, -width % factor)))
    blocks = padded.reshape(depth, -(-height // factor), factor, -1, factor).transpose(0, 1, 3, 2, 4)
    dy, dx = np.divmod(blocks.reshape(*blocks.shape[:3], -1).argmax(axis=3), factor)
    z, y, x = np.indices(dy.shape, sparse=True)
    return z, y * factor + dy, x * factor + dx


def case_picture(masks: Masks, panel: list[int], radius: float, under: NDArray[Any] | None) -> dict[str, Any]:
    """The data behind a case's pictures. Only the raters of `panel` count for consensus and ambiguity."""
    grown, notes = widened(masks, radius), []
    axes, origin, spacing = [0, 1, 2], [0, 0, 0], (1.0, *masks.spacing)[-3:]
    both = Masks.concatenate([grown, masks], names=map(str, range(2 * len(masks)))) if radius else masks
    if volume := len(masks.shape) == 3:
        axes.insert(0, axes.pop(thickest_axis(masks.spacing, masks.shape)))
        both, box = _part_with_marks(both, axes[0])
        origin, under = [side.start for side in box], None if under is None else under[box]
        notes.append("Only the part of the volume around the marks is shown.")

    def as_slices(values: NDArray[Any]) -> NDArray[Any]:
        return np.moveaxis(values, axes[0], 0) if volume else values[None]

    votes = Votes.from_masks(both)
    # One more row, in which nobody gave any label, for the pixels outside the region of interest.
    table = np.vstack(
        [votes.patterns.astype(np.uint8).toarray(), np.zeros(votes.patterns.shape[1], np.uint8)]
    )
    table = table.reshape(len(table), len(both), -1)
    marks = table[:, panel, 1:] > 0
    contested = np.asarray((marks != marks[:, :1]).any(axis=(1, 2)))
    parts = np.where(contested, 1, 2 * marks.any(axis=(1, 2)))
    parts[-1] = _OUTSIDE
    outvoted = np.maximum(len(panel) - table[:, panel].sum(axis=1, dtype=np.intp).max(axis=1), 1)
    most_outvoted = max(len(panel) - math.ceil(len(panel) / len(votes.labels)), 1)
    ambiguity = (contested * np.ceil(255 * np.minimum(outvoted / most_outvoted, 1))).astype(np.uint8)

    index = as_slices(votes.pattern_index)
    factor = math.ceil(math.sqrt(max(index[0].size / _MOST_PIXELS, index.size / _MOST_VOXELS)))
    if factor > 1:
        priority = np.maximum(ambiguity, table[:, :, 1:].any(axis=(1, 2)))
        index = index[_shrink(priority[index], factor)]
        notes.append(f"Shown at 1/{factor} size: each dot is the most contested of {factor}x{factor} pixels.")
    per_slice = [(int(contested[plane].sum()), int((parts[plane] == 2).sum())) for plane in index]
    depth, height, width = index.shape
    return {
        "depth": depth,
        "height": height,
        "width": width,
        "aspect": spacing[axes[1]] / spacing[axes[2]],
        "origin": [origin[axis] for axis in axes],
        "axes": axes,
        "factor": factor,
        "opening": per_slice.index(max(per_slice)),
        "outside": bool((index == len(table) - 1).any()),
        "note": " ".join(notes),
        "index": _deflated(index),
        "given": _deflated(table[:, : len(masks)]),
        "drawn": _deflated(table[:, -len(masks) :]),
        "ambiguity": _deflated(ambiguity),
        "consensus": _deflated(parts),
        "backdrops": [] if under is None else backdrops(as_slices(under), height, width),
    }
