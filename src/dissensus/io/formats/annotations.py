"""The exports of annotation tools: COCO and LabelMe JSON, and CVAT XML."""

import io
import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, cast
from xml.etree.ElementTree import Element

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from dissensus.data.rules import label_text
from dissensus.data.sources import Layers
from dissensus.io.formats.drawing import (
    ERASER,
    Drawing,
    Painter,
    coco_polygons,
    coco_runs,
    cvat_shape,
    labelme_shape,
)
from dissensus.io.formats.source import Entry, NotAMaskError, Request, open_plain
from dissensus.io.text import decode_text
from dissensus.runtime.errors import DissensusError, listed
from dissensus.runtime.limits import check_limit, check_pixels, limit

_CVAT_AREAS = ("polygon", "box", "ellipse", "mask")
_NO_AREA = "annotations with no area of their own (points, lines, tags, bare COCO boxes) were left out."
_AS_IMAGES = "Export it as 'CVAT for images 1.1'."
_FRAME = "frame_{:06d}"
#: What listing one frame costs, against the limit on pixels.
_PIXELS_A_FRAME = 1000
_BLOCK = 1 << 22

Shapes = list[tuple[str, Painter]]


def _label(name: object) -> str:
    return label_text(name) or "unlabelled"


def _size(height: Any, width: Any, path: Path) -> tuple[int, int]:
    size = int(float(height)), int(float(width))
    check_pixels(size, path)
    return size


def _labels(images: Iterable[Shapes]) -> tuple[str, ...]:
    return tuple(sorted({label for shapes in images for label, _ in shapes} - {ERASER}))


def _case_names(files: Sequence[str], path: Path) -> list[str]:
    """The stems of the images, or their paths where stems repeat."""
    images = [PurePosixPath(file.replace("\\", "/")) for file in files]
    for names in ([i.stem for i in images], [str(i.parent / i.stem) for i in images], list(files)):
        if len(set(names)) == len(names) and all(names):
            return names
    raise DissensusError(
        f"{path} lists an image twice, or with no name: {listed(files, 4)}. Export it again."
    )


def _coco(document: Mapping[str, Any], path: Path) -> dict[str, Drawing]:
    numbers = {label_text(c["id"]): _label(c.get("name", c["id"])) for c in document.get("categories") or ()}
    images = {label_text(image["id"]): image for image in document["images"]}
    if len(images) < len(document["images"]):
        raise DissensusError(f"{path} gives one id to several images. Export it again.")
    shapes: dict[str, Shapes] = {number: [] for number in images}
    bare = set()
    for annotation in document["annotations"]:
        if "segments_info" in annotation:
            raise NotAMaskError(f"{path} only indexes panoptic PNGs. Read those, or a COCO instances file.")
        image, category = label_text(annotation["image_id"]), label_text(annotation.get("category_id", 1))
        if image not in images:
            raise DissensusError(
                f"{path} annotates the image {image}, which it does not list. Export it again."
            )
        if outline := annotation.get("segmentation"):
            flat = isinstance(outline, list) and not isinstance(outline[0], list)
            paint: Any = coco_runs if isinstance(outline, dict) else coco_polygons
            shapes[image].append(
                (numbers.get(category, category), partial(paint, [outline] if flat else outline))
            )
        else:
            bare.add(image)
    if bare and not any(shapes.values()):
        raise DissensusError(f"{path} holds boxes or points, and no masks. Export it with segmentations.")
    names = _case_names([str(image.get("file_name") or number) for number, image in images.items()], path)
    labels = _labels(shapes.values())
    return {
        name: Drawing(
            _size(image["height"], image["width"], path),
            shapes[n],
            labels,
            numbers,
            (_NO_AREA,) * (n in bare),
        )
        for name, (n, image) in zip(names, images.items(), strict=True)
    }


def _labelme(document: Mapping[str, Any], path: Path) -> Drawing:
    if not (document.get("imageHeight") and document.get("imageWidth")):
        raise DissensusError(f"{path} does not give its image's size. Open and save it in a newer LabelMe.")
    shapes: Shapes = [(_label(shape["label"]), partial(labelme_shape, shape)) for shape in document["shapes"]]
    return Drawing(_size(document["imageHeight"], document["imageWidth"], path), shapes, _labels([shapes]))


def _video_frames(root: Element, path: Path) -> dict[str, tuple[int, int]]:
    """The size of each frame of a video export. One that no track reaches was seen, and is empty."""
    frames = {int(mark.attrib["frame"]) for mark in root.findall("track/*[@frame]")}
    sizes = root.findall(".//original_size")
    if not (frames or sizes):
        return {}
    if len(sizes) != 1:
        raise DissensusError(f"{path} holds several videos, or does not give the frame size. {_AS_IMAGES}")
    first, last = (root.findtext(f"meta/*/{end}_frame") for end in ("start", "stop"))
    step = re.search(r"step\s*=\s*(\d+)", root.findtext("meta/*/frame_filter") or "")
    if first and last:
        shown = range(int(first), int(last) + 1, int(step[1]) if step else 1)
        check_limit("pixels", len(shown) * _PIXELS_A_FRAME, f"{path} claims {len(shown):,} frames")
        if all(frame in shown for frame in frames):
            frames.update(shown)
    size = _size(sizes[0].findtext("height"), sizes[0].findtext("width"), path)
    return {_FRAME.format(frame): size for frame in sorted(frames)}


def _cvat(root: Element, path: Path) -> dict[str, Drawing]:
    images = root.findall("image")
    names = _case_names([image.attrib["name"] for image in images], path)
    sizes = {
        name: _size(i.attrib["height"], i.attrib["width"], path)
        for name, i in zip(names, images, strict=True)
    }
    marks = defaultdict(list)
    for name, image in zip(names, images, strict=True):
        marks[name] = [(mark.get("label", ""), mark) for mark in image]
    if not images:
        sizes = _video_frames(root, path)
        for track in root.findall("track"):
            for mark in track.findall("*[@frame]"):
                if mark.get("outside") != "1":
                    marks[_FRAME.format(int(mark.attrib["frame"]))].append((track.get("label", ""), mark))
    elif root.find("track") is not None:
        raise DissensusError(f"{path} holds both images and tracks. {_AS_IMAGES}")
    shapes: dict[str, Shapes] = {
        name: [
            (_label(label), partial(cvat_shape, m.tag, m.attrib))
            for label, m in marks[name]
            if m.tag in _CVAT_AREAS
        ]
        for name in sizes
    }
    labels = _labels(shapes.values())
    return {
        name: Drawing(
            size, shapes[name], labels, remarks=(_NO_AREA,) * (len(shapes[name]) < len(marks[name]))
        )
        for name, size in sizes.items()
    }


def _content(path: Path) -> bytes:
    most, size = limit("text_bytes"), path.stat().st_size
    check_limit("text_bytes", size, f"{path} has {size:,} bytes")
    content = bytearray()
    with open_plain(path) as file:
        while len(content) <= most and (block := file.read(_BLOCK)):
            content += block
    check_limit("text_bytes", len(content), f"{path} unzips to {len(content):,} bytes or more")
    return bytes(content)


def read_json(path: Path, encoding: str | None) -> Any:
    """A JSON file, within the limits on size and depth."""
    text = decode_text(_content(path), path, encoding)
    brackets = np.frombuffer(
        re.sub(r'"(?:[^"\\]++|\\.)*+"?|[^][{}"]++', "", text, flags=re.S).encode(), np.uint8
    )
    depth = int(np.cumsum(np.where(np.isin(brackets, list(b"[{")), 1, -1)).max(initial=0))
    check_limit("nesting", depth, f"{path} is nested {depth:,} deep")
    return json.loads(text)


def _xml(path: Path) -> Element:
    depth, most = 0, limit("nesting")
    try:
        for event, element in iterparse(io.BytesIO(_content(path)), ("start", "end")):
            if not depth and element.tag != "annotations":
                raise NotAMaskError(f"{path} is XML, but no CVAT export. {_AS_IMAGES}")
            if (depth := depth + (1 if event == "start" else -1)) > most:
                check_limit("nesting", depth, f"{path} is nested {depth:,} deep or more")
    except DefusedXmlException:
        raise DissensusError(
            f"{path} defines XML entities, which are never expanded. Remove its DOCTYPE."
        ) from None
    return cast(Element, element)


def _entries(request: Request, tool: str, read: Callable[[], dict[str, Drawing]]) -> list[Entry]:
    path = request.path
    try:
        drawings = read()
    except KeyError as error:
        raise DissensusError(f"{path} lacks the field {error}. Export it again.") from None
    if not drawings:
        raise NotAMaskError(
            f"{path} is no COCO, LabelMe or CVAT export with images in it. Export one of those."
        )
    return [
        Entry(path, request.format, drawing=replace(one, tool=tool), case=case)
        for case, one in drawings.items()
    ]


def list_xml(request: Request) -> list[Entry]:
    """The images of a CVAT export."""
    return _entries(request, "CVAT", lambda: _cvat(_xml(request.path), request.path))


def list_json(request: Request) -> list[Entry]:
    """The images of a COCO export, or the one of a LabelMe file."""
    path, document = request.path, read_json(request.path, request.encoding)
    keys = set(document) if isinstance(document, dict) else set()
    if "shapes" in keys:
        return _entries(request, "LabelMe", lambda: {"": _labelme(document, path)})
    return _entries(
        request, "COCO", lambda: _coco(document, path) if {"images", "annotations"} <= keys else {}
    )


def read_drawing(request: Request) -> Layers:
    """One region for each label on an image."""
    drawing = request.entries[0].drawing
    assert drawing is not None
    return drawing.layers(request.path)
