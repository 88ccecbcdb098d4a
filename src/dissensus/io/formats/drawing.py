"""Turns the shapes of annotation exports into pixels, each as its own tool does."""

import base64
import io
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from dissensus.data.grid import Storage
from dissensus.data.sources import Array, Layers
from dissensus.io.formats.source import extra
from dissensus.runtime.limits import check_pixels

#: LabelMe's name for shapes that rub out what was drawn before them.
ERASER = "_background_"
_LABELME_LINE_WIDTH, _LABELME_POINT_RADIUS = 10, 5

#: Draws one shape onto a boolean canvas. It is given the file's path, for its errors.
Painter = Callable[[Array, Path], None]


@dataclass(frozen=True)
class Drawing:
    """The shapes on one image, in the order drawn."""

    shape: tuple[int, int]
    shapes: Sequence[tuple[str, Painter]]
    labels: tuple[str, ...]
    numbers: Mapping[str, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    tool: str = ""

    def layers(self, path: Path) -> Layers:
        """One region for each label on this image."""
        check_pixels(self.shape, path)
        regions = {label: partial(self._region, label, path) for label, _ in self.shapes if label != ERASER}
        return Layers(
            size=self.shape,
            regions=regions,
            labels=self.labels,
            numbers=self.numbers,
            storage=Storage(self.tool),
            remarks=self.remarks,
        )

    def _region(self, wanted: str, path: Path) -> Array:
        canvas = np.zeros(self.shape, bool)
        for label, paint in self.shapes:
            if label == wanted:
                paint(canvas, path)
            elif label == ERASER:
                paint(erased := np.zeros(self.shape, bool), path)
                canvas &= ~erased
        return canvas


def _points(coordinates: Any, canvas: Array) -> Array:
    """Rows of (x, y). Rasterisers walk along every edge, so a point far outside is refused."""
    points = np.array(coordinates, float).reshape(-1, 2)
    if not (np.abs(points) <= 10 * max(canvas.shape) + 1000).all():
        raise ValueError("a point lies far outside the image, or is not a number")
    return points


def _from_runs(runs: Sequence[int], size: int) -> Array:
    """Pixels from the lengths of alternating runs, background first."""
    if any(run != int(run) or run < 0 for run in runs) or sum(runs) != size:
        raise ValueError(f"run lengths do not add up to the {size:,} pixels of their mask")
    return np.repeat(np.arange(len(runs)) % 2 == 1, np.array(runs, np.int64))


def _unpacked_runs(text: str) -> list[int]:
    """COCO's compressed counts: signed groups of five bits, and from the fourth on, differences.

    The decoder of pycocotools is C that does not check its input, and this one needs no extra.
    """
    runs: list[int] = []
    value = shift = 0
    for code in (letter - 48 for letter in text.encode("ascii")):
        if not 0 <= code < 64 or shift > 60:
            raise ValueError("run lengths hold a stray character")
        value |= (code & 31) << shift
        shift += 5
        if not code & 32:
            runs.append(value - ((1 << shift) if code & 16 else 0) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def coco_runs(rle: Mapping[str, Any], canvas: Array, path: Path) -> None:
    """Either form of COCO's run lengths, which go down the columns."""
    if tuple(rle["size"]) != canvas.shape:
        raise ValueError(f"a mask of size {rle['size']} is on an image of size {list(canvas.shape)}")
    counts = rle["counts"]
    runs = _unpacked_runs(counts) if isinstance(counts, str) else counts
    canvas |= _from_runs(runs, canvas.size).reshape(canvas.shape, order="F")


def coco_polygons(polygons: Sequence[Any], canvas: Array, path: Path) -> None:
    """COCO polygons, by the rasteriser that defines them."""
    tools = extra("pycocotools.mask", path, "a COCO polygon")
    outlines = [_points(polygon, canvas).ravel().tolist() for polygon in polygons]
    if outlines := [outline for outline in outlines if len(outline) >= 6]:
        rle = tools.merge(tools.frPyObjects(outlines, *canvas.shape))
        coco_runs({"size": rle["size"], "counts": rle["counts"].decode()}, canvas, path)


def _paste(patch: Array, left: int, top: int, canvas: Array) -> None:
    patch = patch[max(0, -top) :, max(0, -left) :]
    window = canvas[max(0, top) :, max(0, left) :][: patch.shape[0], : patch.shape[1]]
    window |= patch[: window.shape[0], : window.shape[1]]


def labelme_shape(shape: Mapping[str, Any], canvas: Array, path: Path) -> None:
    """A LabelMe shape, with its outline, and lines and points as thick as LabelMe exports them."""
    kind = shape.get("shape_type") or "polygon"
    points = [(x, y) for x, y in _points(shape["points"], canvas).tolist()]
    if kind == "mask":
        with Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as patch:
            check_pixels(patch.size[::-1], path)
            _paste(np.asarray(patch.convert("L")) > 0, int(points[0][0]), int(points[0][1]), canvas)
        return
    sheet = Image.new("L", canvas.shape[::-1])
    pen = ImageDraw.Draw(sheet)
    if kind in ("polygon", "oriented_rectangle"):
        pen.polygon(points, outline=1, fill=1)
    elif kind == "rectangle":
        pen.rectangle([*np.min(points, axis=0), *np.max(points, axis=0)], outline=1, fill=1)
    elif kind in ("line", "linestrip"):
        pen.line(points, fill=1, width=_LABELME_LINE_WIDTH)
    elif kind in ("circle", "point", "points"):
        radius = math.dist(*points) if kind == "circle" else _LABELME_POINT_RADIUS
        for x, y in points[:1] if kind == "circle" else points:
            pen.ellipse([x - radius, y - radius, x + radius, y + radius], outline=1, fill=1)
    else:
        raise ValueError(f"unknown shape type {kind!r}")
    canvas |= np.asarray(sheet) > 0


def cvat_shape(kind: str, fields: Mapping[str, str], canvas: Array, path: Path) -> None:
    """A CVAT mask, or the pixels whose centres lie in a polygon, a box or an ellipse."""
    from skimage.draw import ellipse, polygon

    def point(x: str, y: str) -> Array:
        return np.asarray(_points([fields[x], fields[y]], canvas)[0])

    angle = math.radians(float(fields.get("rotation") or 0))
    if kind == "mask":
        (left, top), (width, height) = point("left", "top").astype(int), point("width", "height").astype(int)
        check_pixels((height, width), path)
        runs = [int(run) for run in fields["rle"].split(",")]
        if sum(runs) == (width + 1) * (height + 1):  # Early exports gave each side one too short.
            width, height = width + 1, height + 1
        elif (rest := int(width * height) - sum(runs)) > 0:  # The last run of background may be left out.
            runs += [0] * (len(runs) % 2) + [rest]
        _paste(_from_runs(runs, int(height * width)).reshape(height, width), left, top, canvas)
    elif kind == "ellipse":
        (x, y), (across, down) = point("cx", "cy") - 0.5, point("rx", "ry")
        if min(across, down) > 0:
            canvas[ellipse(y, x, down, across, canvas.shape, -angle)] = True
    else:
        if kind == "box":
            first, last = point("xtl", "ytl"), point("xbr", "ybr")
            turn = np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]])
            corners = (first + last) / 2 + ((last - first) / 2 * [[-1, -1], [1, -1], [1, 1], [-1, 1]]) @ turn
        else:
            corners = _points([pair.split(",") for pair in fields["points"].split(";")], canvas)
        canvas[polygon(corners[:, 1] - 0.5, corners[:, 0] - 0.5, canvas.shape)] = True
