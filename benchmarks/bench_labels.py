"""Label maps with 100 labels beside the same with 10: three raters, 256 x 256 x 200 voxels."""

import tempfile
from pathlib import Path

import nibabel
import numpy as np
from scipy import ndimage

from benchmarks.harness import Row, ceiling, run_command, seconds

SHAPE = (256, 256, 200)


def write_case(folder, labels):
    """A body that is filled with organs, whose every border each rater moves by smooth noise."""
    folder.mkdir()
    random = np.random.default_rng(labels)
    seeds = np.zeros(SHAPE, np.uint8)
    seeds[tuple(random.integers(40, np.subtract(SHAPE, 40), (labels, 3)).T)] = np.arange(1, labels + 1)
    organs = seeds[
        tuple(ndimage.distance_transform_edt(seeds == 0, return_distances=False, return_indices=True))
    ]
    axes = np.ogrid[tuple(slice(-1, 1, size * 1j) for size in SHAPE)]
    organs[sum(axis**2 for axis in axes) > 0.8] = 0
    for rater in ("ann", "bo", "cy"):
        places = []
        for index, size in zip(np.indices(SHAPE, sparse=True), SHAPE, strict=True):
            noise = ndimage.zoom(random.normal(0, 1.5, (8, 8, 8)), np.divide(SHAPE, 8), np.float32, order=1)
            places.append((index + noise).round().astype(np.int16).clip(0, size - 1))
        nibabel.Nifti1Image(organs[tuple(places)], np.diag([0.8, 0.8, 1.5, 1])).to_filename(
            folder / f"{rater}.nii.gz"
        )


def run():
    with tempfile.TemporaryDirectory() as scratch:
        few, many, out = (Path(scratch, name) for name in ("few", "many", "out"))
        write_case(few, 10)
        write_case(many, 100)
        jobs = {
            "report": ["-o", out / "report.html"],
            "compare": ["--candidate", "ann", "-o", out],
            "fuse": ["-o", out],
        }
        for job, options in jobs.items():
            (base, _), (ours, peak) = (
                min(run_command(job, case, *options) for _ in range(2)) for case in (few, many)
            )
            ratio, name = ours / base, f"`dissensus {job}`, 100 labels"
            yield Row(
                name,
                seconds(ours),
                f"10 labels: {seconds(base)}",
                f"{ratio:.1f}x the time",
                "3x at most",
                ratio <= 3,
            )
            yield ceiling("its peak", peak, 1000)
