"""What a decoder is asked, the source that it gives, and the helpers that all decoders share."""

import gzip
import importlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from dissensus.data.geometry import Geometry, kept_axes, squeezed
from dissensus.data.grid import Grid, Storage
from dissensus.runtime.errors import DissensusError

if TYPE_CHECKING:
    from dissensus.io.formats.drawing import Drawing

Array = NDArray[Any]
GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Entry:
    """One mask in one file."""

    path: Path
    format: str
    #: The array, in a file that can hold several.
    array: str = ""
    #: The shapes that an annotation tool exported for one image.
    drawing: "Drawing | None" = None
    #: What tells it from the other masks of the file: a rater for arrays, and a case for exports.
    rater: str = ""
    case: str = ""

    def __str__(self) -> str:
        part = self.rater or self.case
        return f"{self.path} [{part}]" if part else str(self.path)


@dataclass(frozen=True)
class Request:
    """A file, the `entries` that are wanted from it, and a reference `grid` for its decoder."""

    path: Path
    format: str
    entries: Sequence[Entry] = ()
    variable: str | None = None
    encoding: str | None = None
    grid: Grid | None = None


@dataclass(frozen=True, kw_only=True)
class Source(ABC):
    """One rater's decoded file, undigested. A remark is a warning that will follow the file's name."""

    storage: Storage
    geometry: Geometry | None = None
    #: Where there is no geometry.
    spacing: tuple[float, ...] | None = None
    unit: str | None = None
    remarks: tuple[str, ...] = ()

    @property
    @abstractmethod
    def shape(self) -> tuple[int, ...]:
        """Its grid as stored, with any axes of length 1."""

    @abstractmethod
    def _changed(self, change: Callable[[Array], Array], shape: tuple[int, ...]) -> Self:
        """The same source with `change`, which gives `shape`, applied to each of its arrays."""

    @property
    def grid(self) -> Grid:
        """Its grid, without axes of length 1."""
        shape = squeezed(self.shape)
        if self.geometry:
            return Grid(shape, self.geometry.spacing, "mm", self.geometry)
        if self.spacing and len(self.spacing) == len(self.shape):
            return Grid(shape, tuple(self.spacing[axis] for axis in kept_axes(self.shape)), self.unit)
        return Grid(shape, (1.0,) * len(shape))

    def turned_onto(self, grid: Grid | None) -> Self:
        """The source flipped, permuted and padded onto `grid`, if both lie in space and that is enough."""
        mine, target = self.geometry, grid and grid.geometry
        if not (mine and target and mine.fits(target)) or mine.same_as(target):
            return self
        return replace(
            self._changed(partial(mine.move, target=target), squeezed(target.shape)), geometry=target
        )


@dataclass(frozen=True, kw_only=True)
class Picture(Source):
    """One value for each pixel: a number, an index into `palette`, or if `colour` a last axis of RGB."""

    values: Array
    colour: bool = False
    alpha: Array | None = None
    #: RGBA rows.
    palette: Array | None = None
    #: Whether the values are brightnesses on a screen, and not plain numbers.
    displayed: bool = False
    lossy: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape[:-1] if self.colour else self.values.shape

    def _changed(self, change: Callable[[Array], Array], shape: tuple[int, ...]) -> Self:
        return replace(self, values=change(self.values))

    def squeezed(self) -> Self:
        """The picture without axes of length 1."""
        shape = squeezed(self.shape)
        values = self.values.reshape(*shape, *([3] if self.colour else []))
        return replace(self, values=values, alpha=None if self.alpha is None else self.alpha.reshape(shape))


@dataclass(frozen=True, kw_only=True)
class Layers(Source):
    """Named regions that may overlap, each drawn on demand, as booleans or as probabilities."""

    size: tuple[int, ...]
    regions: Mapping[str, Callable[[], Array]]
    #: Every label in use in the file, which may hold other images too.
    labels: tuple[str, ...]
    #: The label that each category or segment number stands for.
    numbers: Mapping[str, str] = field(default_factory=dict)
    soft: bool = False

    @property
    def shape(self) -> tuple[int, ...]:
        return self.size

    def _changed(self, change: Callable[[Array], Array], shape: tuple[int, ...]) -> Self:
        def changed(draw: Callable[[], Array]) -> Array:
            return change(draw())

        return replace(
            self, size=shape, regions={name: partial(changed, draw) for name, draw in self.regions.items()}
        )


class NotAMaskError(DissensusError):
    """A sound file of another kind, which a folder may hold beside its masks."""


@contextmanager
def decoding(path: Path) -> Iterator[None]:
    """Turn whatever a library raises on a damaged file into an error that names it."""
    try:
        yield
    except (DissensusError, MemoryError):
        raise
    except PermissionError:
        raise DissensusError(f"{path} may not be read. Change its permissions.") from None
    except Exception as error:
        cause = " ".join(str(error).split())[-200:] or type(error).__name__
        raise DissensusError(f"{path} is unreadable or cut off ({cause}). Copy or export it again.") from None


def open_plain(path: Path) -> IO[bytes]:
    """The bytes of a file, unzipped on the way if it is gzipped."""
    with path.open("rb") as file:
        zipped = file.read(2) == GZIP
    return cast(IO[bytes], gzip.open(path)) if zipped else path.open("rb")


def extra(module: str, path: Path, format: str) -> Any:
    """A module of the `formats` extra."""
    try:
        return importlib.import_module(module)
    except ImportError:
        raise DissensusError(
            f"{path}: {format} needs {module}. Install it with: pip install 'dissensus[formats]'"
        ) from None


def narrowed(values: Array) -> Array:
    """Wide numbers in a small type: whole numbers exactly, and fractions in single precision."""
    if values.dtype.itemsize == 1 or values.dtype.kind not in "iuf":
        return values
    low, high = values.min(), values.max()
    for small in (np.uint8, np.int16, np.int32):
        if np.iinfo(small).min <= float(low) and float(high) <= np.iinfo(small).max:
            whole = values.astype(small)
            if values.dtype.kind != "f" or low == high == whole.flat[0] or np.array_equal(whole, values):
                return whole
            return values.astype(np.float32, copy=False)
    return values


def channel_layers(channels: Array, names: list[str] | None = None, **details: Any) -> Layers:
    """An array with one channel for each label along its first axis. They are numbered from 1."""
    numbers = [str(n + 1) for n in range(len(channels))]
    labels = names if names and len(set(names)) == len(channels) else numbers
    regions = {label: channel.view for label, channel in zip(labels, channels, strict=True)}
    soft = any(
        len(np.unique(channel)) > 2 for channel in channels if channel.max() != 1 or channel.dtype.kind == "f"
    )
    return Layers(size=channels.shape[1:], regions=regions, labels=tuple(labels), soft=soft, **details)
