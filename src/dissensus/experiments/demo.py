"""The demo's study: real segmenters, run on images that ship inside scikit-image."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from skimage import data, segmentation

from dissensus.data.masks import Masks
from dissensus.data.study import Study
from dissensus.io.mask_writer import mask_file
from dissensus.io.output import Content
from dissensus.methods.binarize import binarize
from dissensus.report.make import report_of
from dissensus.report.result import Report
from dissensus.runtime.execution import run_tasks, running

CANDIDATE = "Chan-Vese"


def _segment(image: NDArray[np.uint8], objects_are_bright: bool, window: int) -> Masks:
    ink = 255 - image if objects_are_bright else image
    found = {"Otsu": binarize(ink, method="otsu")}
    for name in ("Niblack", "Sauvola", "Wolf"):
        found[name] = binarize(ink, method=name.lower(), window=window)
    found[CANDIDATE] = segmentation.morphological_chan_vese(ink, 24, init_level_set=found["Sauvola"]) > 0
    return Masks(found)


@dataclass(frozen=True)
class Demo:
    """Each image, and the masks that five segmenters made of its objects."""

    images: dict[str, NDArray[Any]]
    study: Study

    def report(self) -> Report:
        """The report, with the one segmenter that is no binariser as the candidate."""
        title = "Five segmenters on six images"
        return report_of(
            self.study, "dissensus demo", {}, title=title, roles={"candidate": CANDIDATE}, images=self.images
        )

    def files(self) -> dict[str, Content]:
        """The masks in a folder for each case, and the images."""
        files: dict[str, Content] = {}
        for case, image in self.images.items():
            masks = self.study[case]
            files |= dict(mask_file(f"masks/{case}/{name}", masks[name], like=masks) for name in masks.names)
            files[f"images/{case}.png"] = Image.fromarray(image).save
        return files


def make_demo() -> Demo:
    """Segment the images. Each has a window that is wider than its objects."""
    cases = {
        "coins": (data.coins(), True, 101),
        "page": (data.page(), False, 25),
        "handwriting": (data.text(), False, 41),
        "cameraman": (data.camera()[40:360, 40:440], False, 301),
        "bricks": (data.brick()[:300, :380], True, 51),
        "tissue": (data.immunohistochemistry()[:300, :380, 2], False, 151),
    }
    # scikit-image's Chan-Vese alternates two smoothers through a global, so the same result on every run
    # takes one thread and an even number of steps.
    with running(1):
        masks = list(run_tasks(_segment, list(cases.values()), "Segmenting", local=True))
    return Demo({name: case[0] for name, case in cases.items()}, Study(dict(zip(cases, masks, strict=True))))
