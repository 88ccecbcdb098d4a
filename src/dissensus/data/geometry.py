"""Where a volume lies in space, and how to turn it onto another that covers the same voxels."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: Two voxel centres are one place if they are closer than this share of a voxel.
_TOLERANCE = 0.01
_CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


def kept_axes(shape: Sequence[int]) -> list[int]:
    """The axes that remain once those of length 1 are dropped, as long as two are left."""
    kept = list(range(len(shape)))
    for axis in (len(shape) - 1, *range(len(shape) - 1)):
        if len(kept) > 2 and shape[axis] == 1:
            kept.remove(axis)
    return kept


def squeezed(shape: Sequence[int]) -> tuple[int, ...]:
    """`shape` with only its `kept_axes`."""
    return tuple(int(shape[axis]) for axis in kept_axes(shape))


@dataclass(frozen=True, eq=False)
class Geometry:
    """A grid of three axes, and the affine map from its indices to RAS+ millimetres."""

    shape: tuple[int, ...]
    affine: NDArray[np.float64]
    #: Whether the file may leave out empty slices at either end, as DICOM SEG does.
    cropped: bool = False

    @property
    def steps(self) -> NDArray[np.float64]:
        """The length of a step along each of the three axes."""
        return np.asarray(np.linalg.norm(self.affine[:3, :3], axis=0))

    @property
    def spacing(self) -> tuple[float, ...]:
        """The steps of the squeezed grid. Headers hold single precision, in which 0.8 is 0.80000001."""
        return tuple(float(f"{self.steps[axis]:.7g}") for axis in kept_axes(self.shape))

    @property
    def orientation(self) -> str:
        """The side of the patient that each axis runs toward, as in "RAS"."""
        return "".join(
            "RASLPI"[(n := int(np.abs(d).argmax())) + 3 * int(d[n] < 0)] for d in self.affine[:3, :3].T
        )

    @property
    def sheared(self) -> bool:
        """Whether the axes are not at right angles."""
        directions = (self.affine[:3, :3] / self.steps)[:, kept_axes(self.shape)]
        return not np.allclose(directions.T @ directions, np.eye(directions.shape[1]), atol=1e-3)

    def _corners(self) -> NDArray[np.float64]:
        indices = _CORNERS * (np.array(self.shape) - 1)
        return np.asarray(indices @ self.affine[:3, :3].T + self.affine[:3, 3]).reshape(2, 2, 2, 3)

    def turn_onto(self, target: "Geometry") -> tuple[tuple[int, ...], tuple[int, ...]] | None:
        """The order of axes, and the axes then to flip, that give `target`; None if none do."""
        mine, theirs = self._corners(), target._corners()
        tolerance = _TOLERANCE * min(target.spacing)
        for order in itertools.permutations(range(3)):
            if tuple(self.shape[axis] for axis in order) == target.shape:
                for flipped in _CORNERS:
                    flips = tuple(np.flatnonzero(flipped).tolist())
                    if np.abs(np.flip(mine.transpose(*order, 3), flips) - theirs).max() <= tolerance:
                        return order, flips
        return None

    def same_as(self, other: "Geometry") -> bool:
        """Whether equal indices of the squeezed grids are the same place."""
        if (turn := self.turn_onto(other)) is None:
            return False
        long_axes = [axis for axis in turn[0] if self.shape[axis] > 1]
        return not turn[1] and long_axes == sorted(long_axes)

    def covering(self, other: "Geometry") -> tuple["Geometry", list[tuple[int, int]]]:
        """This grid with slices added along its first axis to reach over `other`, and that padding."""
        offsets = other._corners().reshape(-1, 3) - self.affine[:3, 3]
        slices = np.round(np.linalg.solve(self.affine[:3, :3], offsets.T)[0])
        before, after = max(0, -int(slices.min())), max(0, int(slices.max()) - self.shape[0] + 1)
        affine = self.affine.copy()
        affine[:, 3] -= before * affine[:, 0]
        shape = (self.shape[0] + before + after, *self.shape[1:])
        return replace(self, shape=shape, affine=affine), [(before, after), (0, 0), (0, 0)]

    def fits(self, target: "Geometry") -> bool:
        """Whether `move` can put values of this grid on `target`."""
        return (self.covering(target)[0] if self.cropped else self).turn_onto(target) is not None

    def move(self, values: NDArray[Any], target: "Geometry") -> NDArray[Any]:
        """The `values` of this grid on a `target` that it `fits`. Nothing is interpolated."""
        grid, values = self, values.reshape(self.shape)
        if self.cropped:
            grid, padding = self.covering(target)
            values = np.pad(values, padding)
        turn = grid.turn_onto(target)
        assert turn is not None
        return np.flip(values.transpose(turn[0]), turn[1]).reshape(squeezed(target.shape))

    def __str__(self) -> str:
        def numbers(values: NDArray[np.float64]) -> str:
            return "(" + ", ".join(f"{value + 0.0:.6g}" for value in values.round(6)) + ")"

        directions = (self.affine[:3, :3] / self.steps).T
        axes = self.orientation
        if np.abs(directions).max(axis=1).min() < 1 - 1e-8:
            axes += " tilted to " + " ".join(map(numbers, directions))
        return (
            f"{'x'.join(map(str, self.shape))}, spacing {numbers(self.steps)} mm, "
            f"origin {numbers(self.affine[:3, 3])}, axes {axes}"
        )
