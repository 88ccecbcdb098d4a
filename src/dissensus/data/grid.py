"""The grid that masks lie on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dissensus.data.arrays import size_text
from dissensus.data.geometry import Geometry, kept_axes, squeezed
from dissensus.runtime.limits import check_pixels

_CURE = "Resample or crop them to one grid"


@dataclass(frozen=True, eq=False)
class Grid:
    """The shape of some masks, the size of their pixels, and where they lie in space.

    Attributes
    ----------
    shape, spacing : tuple
        The number of pixels along each axis, and the size of one.
    unit : str or None
        That of the spacing, such as "mm". None where nothing says.
    geometry : optional
        The map from indices to a place in the scanner, where a file gives one.

    Examples
    --------
    >>> Grid((64, 64, 20), (0.5, 0.5, 4.0), "mm").pixel_volume
    (0.001, 'ml')
    """

    shape: tuple[int, ...]
    spacing: tuple[float, ...]
    unit: str | None = None
    geometry: Geometry | None = None

    @property
    def orientation(self) -> str | None:
        """The side of the patient that each axis runs toward, as in "RAS"."""
        if self.geometry is None:
            return None
        return "".join(self.geometry.orientation[axis] for axis in kept_axes(self.geometry.shape))

    @property
    def origin(self) -> tuple[float, ...] | None:
        """The centre of the first voxel, in RAS+ millimetres."""
        return None if self.geometry is None else tuple(self.geometry.affine[:3, 3].tolist())

    @property
    def pixel_volume(self) -> tuple[float, str]:
        """The volume of a voxel, or the area of a pixel, and its unit: ml for a volume in mm."""
        size, axes = math.prod(self.spacing), len(self.shape)
        if (self.unit, axes) == ("mm", 3):
            return size / 1000, "ml"
        if self.unit is None and set(self.spacing) == {1}:
            return 1.0, "pixels" if axes == 2 else "voxels"
        return size, (self.unit or "units") + (
            "\N{SUPERSCRIPT TWO}" if axes == 2 else "\N{SUPERSCRIPT THREE}"
        )


@dataclass(frozen=True, eq=False)
class Storage:
    """How masks were stored, so that a result can be written in the same way."""

    format: str = ""
    #: The NIfTI header, whose codes and units an overlay must repeat.
    header: Any = None
    dark: bool = False


def _has_spacing(grid: Grid) -> bool:
    return grid.geometry is not None or set(grid.spacing) != {1}


def common_grid(grids: Sequence[Grid], name: object) -> tuple[int, Grid]:
    """The grid that all will take, and its position: the first that says most about where it lies."""
    placed = [(n, grid.geometry) for n, grid in enumerate(grids) if grid.geometry]
    if not placed:
        return next((pair for pair in enumerate(grids) if _has_spacing(pair[1])), (0, grids[0]))
    first, geometry = next((pair for pair in placed if not pair[1].cropped), placed[0])
    if not geometry.cropped:
        return first, grids[first]
    for _, other in placed:
        geometry = geometry.covering(other)[0]
    check_pixels(geometry.shape, f"The span of {name} and the other masks of its case")
    return first, Grid(squeezed(geometry.shape), geometry.spacing, "mm", geometry)


def misfit(grid: Grid, name: object, target: Grid, other: object) -> str | None:
    """Why the mask `name` cannot be put on the grid of `other` without resampling; None if it can."""
    if grid.geometry and target.geometry:
        if grid.geometry.fits(target.geometry):
            return None
        return f"{name} lies on {grid.geometry}, but {other} on {target.geometry}. {_CURE}."
    if grid.shape != target.shape:
        return (
            f"{name} is {size_text(grid.shape)} but {other} is {size_text(target.shape)}. {_CURE}, "
            "or if they are different cases, say so with --pattern."
        )
    if _has_spacing(grid) and _has_spacing(target) and not np.allclose(grid.spacing, target.spacing, 1e-4, 0):
        return f"{name} has the spacing {grid.spacing} but {other} has {target.spacing}. {_CURE}."
    return None


def needs_turning(grid: Grid, target: Grid) -> bool:
    """Whether equal indices on the two grids are different places."""
    mine, theirs = grid.geometry, target.geometry
    return bool(mine and theirs and mine is not theirs and not mine.same_as(theirs))
