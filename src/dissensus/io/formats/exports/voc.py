"""Pascal VOC's XML, of which there is a file for each image."""

from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from dissensus.data.shapes import Shape, box_shape
from dissensus.io.formats.drawing import Drawing, Mark, label_of, of_one_file

VOC = "Pascal VOC"


def _trace(corners: list[str | None], label: str) -> Shape:
    return box_shape(label, corners)


def _mark(number: int, element: Element) -> Mark:
    corners = [element.findtext(f"bndbox/{name}") for name in ("xmin", "ymin", "xmax", "ymax")]
    trace = None if element.find("bndbox") is None else partial(_trace, corners)
    return Mark(label_of(element.findtext("name")), f"object {number}", None, trace)


def voc_drawings(root: Element, path: Path) -> list[Drawing]:
    """The one of a file. Its corners are taken as written, as the tools that export it do."""
    if all(root.find(tag) is None for tag in ("object", "size", "filename")):
        return []
    sides = [(root.findtext(f"size/{side}") or "").strip().removesuffix(".0") for side in ("height", "width")]
    size = tuple(map(int, sides)) if all(side.isdecimal() and int(side) for side in sides) else ()
    marks = [_mark(n, element) for n, element in enumerate(root.findall("object"), 1)]
    return of_one_file([Drawing(size, marks)], VOC, maskless=True, lists_images=False)
