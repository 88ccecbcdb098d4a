"""Loads the files of one case onto one grid."""

import hashlib
import itertools
import threading
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from dissensus.data import bits
from dissensus.data.arrays import check_spacing, size_text
from dissensus.data.geometry import squeezed
from dissensus.data.grid import Grid, Storage, common_grid, misfit, needs_turning
from dissensus.data.masks import Masks
from dissensus.data.regions import Region, joined, regions_by_value
from dissensus.data.segmentation import Segmentation, binary_labels
from dissensus.io.file_facts import OPPOSITE, FileFacts
from dissensus.io.formats.source import Array, Entry, Layers, Picture, Source, decoding
from dissensus.io.formats.table import decode, list_entries
from dissensus.io.formats.volumes import detached_voxels
from dissensus.io.options import Rules
from dissensus.io.views.masks import SeveralLabelsError, find_marks, several_labels
from dissensus.measures.polarity import inverted_masks
from dissensus.runtime.errors import DissensusError, listed
from dissensus.runtime.execution import run_tasks
from dissensus.runtime.resume import file_checksum

_MIXED_WHITES = ({("1",), ("255",)}, {("1",), ("65535",)}, {("1",), ("255",), ("65535",)})
_NO_GEOMETRY = "no geometry in the file, so its axes were taken to run like those of the other masks."
_KEPT_BYTES = 200e6
#: The regions of a case, which have no labels yet, and the facts about each file.
Loaded = tuple[Segmentation, tuple[FileFacts, ...]]


@dataclass(frozen=True, eq=False)
class Marked:
    """One mask's packed regions, by stored label, and what was learnt in reading it."""

    regions: Mapping[str, Region]
    roi: bits.Words | None
    grid: Grid
    storage: Storage
    facts: FileFacts
    #: The share of the outermost pixels that is foreground, if brightness chose it.
    border: float | None
    named_labels: bool

    @property
    def words(self) -> bits.Words:
        """All that it marks, packed."""
        words, region = bits.new_words((), self.grid.shape), joined(list(self.regions.values()))
        words.reshape(-1)[region.places] = region.words
        return words


def _border_share(pixels: Array) -> float:
    faces = [pixels[(slice(None),) * axis + (end,)] for axis in range(pixels.ndim) for end in (0, -1)]
    return float(sum(map(np.count_nonzero, faces)) / sum(face.size for face in faces))


def _marked(entry: Entry, source: Source, rules: Rules) -> Marked:
    if isinstance(source, Picture) and source.values.dtype.kind not in "biuf":
        raise DissensusError(f"{entry} is not an array of real numbers. Save the mask as plain numbers.")
    if len(shape := squeezed(source.shape)) not in (2, 3):
        raise DissensusError(
            f"{entry} has the shape {source.shape}, but a mask is a 2D or 3D grid. Save one mask to each "
            "array."
        )
    marks, regions, border = find_marks(source, rules, entry), {}, None
    if marks.label_map is not None and marks.regions:
        codes, levels = marks.label_map
        found = regions_by_value(codes, np.concatenate(list(levels.values())))
        regions = {
            label: joined([found[n] for n in own.tolist() if n in found]) for label, own in levels.items()
        }
    else:
        for label, draw in marks.regions.items():
            regions[label] = Region.of(bits.pack(pixels := draw().reshape(shape)))
            border = _border_share(pixels) if marks.by_brightness else None
    return Marked(
        regions,
        None if marks.void is None else bits.pack(~marks.void.reshape(shape)),
        source.grid,
        replace(source.storage, dark=rules.dark and marks.by_brightness),
        FileFacts(marks.how, marks.labels, source.remarks + marks.remarks, soft=marks.soft is not None),
        border,
        isinstance(source, Layers),
    )


def read_marked(entries: Sequence[Entry], rules: Rules, grid: Grid | None = None) -> list[Marked]:
    """The masks of `entries`, which are all in one file. Each is packed before the next is drawn."""
    with decoding(entries[0].path):
        sources = decode(entries, rules.variable, grid)
        return [_marked(entry, source, rules) for entry, source in zip(entries, sources, strict=True)]


def read_soft(entry: Entry, rules: Rules, grid: Grid) -> Array:
    """The probabilities of a soft map, on the grid of its case."""
    with decoding(entry.path):
        view = find_marks(next(decode([entry], rules.variable, grid)), rules, entry).soft
    if view is None:
        raise DissensusError(f"{entry} has changed while it was being read. Run again.")
    return view().reshape(grid.shape)


def on_one_grid(
    entries: Sequence[Entry],
    members: Sequence[Marked],
    rules: Rules,
    target: tuple[Entry, Grid] | None = None,
) -> tuple[list[Marked], int, Grid]:
    """The masks on their common grid or a `target`, the one that leads, and that grid."""
    first, grid = common_grid([member.grid for member in members], entries[0])
    model, grid = target or (entries[first], grid)
    placed = []
    for entry, member in zip(entries, members, strict=True):
        if problem := misfit(member.grid, entry, grid, model):
            raise DissensusError(problem)
        placed.append(read_marked([entry], rules, grid)[0] if needs_turning(member.grid, grid) else member)
    return placed, first, grid


def _label_remarks(entries: Sequence[Entry], members: Sequence[Marked], rules: Rules) -> dict[int, str]:
    """Files that each hold one label, but not the same one, may not mark the same thing."""
    marking = {n: member.facts.labels for n, member in enumerate(members) if member.facts.labels}
    if rules.each and not rules.labels and set(marking.values()) in _MIXED_WHITES:
        return dict.fromkeys(
            marking, "1 and white were read as two labels. If they are one, give --threshold 0."
        )
    if rules.labels or rules.each or len(set(marking.values())) < 2:
        return {}
    named = sorted({label for member in members if member.named_labels for label in member.facts.labels})
    if len(named) > 1:
        raise several_labels(f"The case of {listed((entries[n] for n in marking), 4)}", named)
    values = sorted({labels for n, labels in marking.items() if not members[n].named_labels})
    if len(values) < 2:
        return {}
    remark = (
        f"different values ({listed(labels[0] for labels in values)}) were all read as foreground. "
        "If they are different labels, give --label each."
    )
    return dict.fromkeys(marking, remark)


def _polarity_remarks(found: Segmentation, members: Sequence[Marked], *, dark: bool) -> dict[int, str]:
    if all(member.border is None for member in members):
        return {}
    masks = found.structure(found.structures[0], reach=0)
    areas, words = masks.areas, masks.words
    opposed = inverted_masks(areas, masks.pixel_count, lambda n: bits.count_rows(words & words[n]))
    cure = "bright, drop" if dark else "dark, as ink is, use"
    filled = (
        f"the foreground fills most of the image, which looks inverted. If it is {cure} --foreground dark."
    )
    return {
        n: OPPOSITE if opposed[n] else filled
        for n, member in enumerate(members)
        if member.border is not None
        and (opposed[n] or (0.5 < areas[n] / masks.pixel_count < 1 and member.border > 0.75))
    }


def _stamp(path: Path) -> tuple[int, ...]:
    with decoding(path):
        status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Kept:
    """The loaded cases of a study, as many as fit in a fixed memory. A pickled copy keeps none."""

    def __init__(self, room: float = _KEPT_BYTES) -> None:
        self._cases: dict[object, Loaded] = {}
        self._room, self._lock = room, threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Kept, (0,)

    def load(self, files: "CaseFiles") -> Loaded:
        """The case, read again only if it did not fit or its files have changed."""
        key = files, *map(_stamp, files.sources)
        if (loaded := self._cases.get(key)) is None:
            loaded = files.read()
            with self._lock:
                if (size := loaded[0].size) <= self._room:
                    self._cases[key], self._room = loaded, self._room - size
        return loaded


@dataclass(frozen=True, eq=False)
class CaseFiles:
    """Everything needed to load one case, on this machine or another that sees the same files."""

    entries: Mapping[str, Entry]
    rules: Rules
    roi: Path | Array | None = None
    spacing: float | tuple[float, ...] | None = None
    unit: str | None = None
    kept: Kept = field(default_factory=Kept)

    @property
    def sources(self) -> tuple[Path, ...]:
        """The files that it reads."""
        paths = [entry.path for entry in self.entries.values()]
        return tuple(dict.fromkeys([*paths, *([self.roi] if isinstance(self.roi, Path) else [])]))

    def inputs(self) -> dict[str, Any]:
        """All that its masks depend on."""
        checksums = {path: file_checksum(path) for path in self.sources}
        files = [
            [checksums[entry.path], entry.array, entry.case, *map(file_checksum, detached_voxels(entry))]
            for entry in self.entries.values()
        ]
        roi = checksums[self.roi] if isinstance(self.roi, Path) else array_checksum(self.roi)
        return {"files": files, "rules": self.rules, "roi": roi, "spacing": self.spacing, "unit": self.unit}

    def _by_file(self) -> list[list[Entry]]:
        return [
            list(group) for _, group in itertools.groupby(self.entries.values(), lambda entry: entry.path)
        ]

    def read(self, target: tuple[Entry, Grid] | None = None) -> Loaded:
        """Read the files, onto the grid of another case if that is the `target`."""
        entries, tasks = list(self.entries.values()), [(group, self.rules) for group in self._by_file()]
        members = list(itertools.chain.from_iterable(run_tasks(read_marked, tasks, "Reading", local=True)))
        members, first, grid = on_one_grid(entries, members, self.rules, target)
        roi = self._counted(members, entries[0], grid)
        if self.spacing is not None:
            grid = replace(grid, spacing=check_spacing(self.spacing, len(grid.shape)))
        if self.spacing is None and self.unit and grid.unit not in (None, self.unit):
            raise DissensusError(
                f"{entries[first]} gives its spacing in {grid.unit}, not {self.unit}. Drop --unit, or give "
                "--spacing too."
            )
        blank = Masks([[[0]]]).replace(
            words=bits.new_words((len(members), 0), grid.shape),
            grid=replace(grid, unit=self.unit or grid.unit),
            names=tuple(self.entries),
            roi_words=roi,
            storage=members[first].storage,
        )
        regions = tuple(
            {label: region if roi is None else region.within(roi) for label, region in member.regions.items()}
            for member in members
        )
        found = Segmentation(blank, regions, binary_labels())
        unplaced = [n for n, member in enumerate(members) if grid.geometry and not member.grid.geometry]
        remarks = [
            dict.fromkeys(unplaced, _NO_GEOMETRY),
            _label_remarks(entries, members, self.rules),
            _polarity_remarks(found, members, dark=self.rules.dark),
        ]
        return found, tuple(
            replace(
                member.facts,
                shape=grid.shape,
                spacing=grid.spacing,
                share=sum(bits.count_bits(region.words) for region in regions[n].values())
                / blank.pixel_count,
                remarks=member.facts.remarks + tuple(kind[n] for kind in remarks if n in kind),
            )
            for n, member in enumerate(members)
        )

    def _counted(self, members: Sequence[Marked], first: Entry, grid: Grid) -> bits.Words | None:
        """The pixels that are void for no rater, and inside the region of interest."""
        parts = [member.roi for member in members if member.roi is not None]
        if isinstance(self.roi, Path):
            parts.append(_read_roi(self.roi, first, grid))
        elif self.roi is not None:
            if (shape := squeezed(self.roi.shape)) != grid.shape:
                raise DissensusError(
                    f"The region of interest is {size_text(shape)} but {first} is {size_text(grid.shape)}. "
                    "Give --roi on the grid of the masks."
                )
            parts.append(bits.pack(self.roi.reshape(shape)))
        roi = np.bitwise_and.reduce(parts) if parts else None
        if roi is not None and not roi.any():
            cause = (
                self.roi
                if isinstance(self.roi, Path)
                else "--ignore"
                if self.roi is None
                else "The region of interest"
            )
            raise DissensusError(f"{cause} leaves no pixel of {first}. Mark the pixels that count in white.")
        return roi

    def unusable(self) -> dict[str, str]:
        """Why each rater's file cannot be used: it is damaged, or on another grid than most."""
        grids: dict[str, Grid] = {}
        bad: dict[str, str] = {}
        for entries in self._by_file():
            if len(entries) > 1:  # Decode a file of several masks once, unless one of them is bad.
                with suppress(DissensusError):
                    grids |= {
                        str(e): m.grid for e, m in zip(entries, read_marked(entries, self.rules), strict=True)
                    }
        groups: list[list[str]] = []

        def clash(one: str, other: str) -> str | None:
            a, b = (self.entries[rater] for rater in (one, other))
            grid = common_grid([grids[str(a)], grids[str(b)]], a)[1]
            return misfit(grids[str(b)], b, grid, a) or misfit(grids[str(a)], a, grid, b)

        for rater, entry in self.entries.items():
            try:
                grids[str(entry)] = grids.get(str(entry)) or read_any(entry, self.rules).grid
            except DissensusError as error:
                bad[rater] = str(error)
                continue
            if (group := next((group for group in groups if not clash(group[0], rater)), None)) is None:
                groups.append(group := [])
            group.append(rater)
        usual = max(groups, key=len, default=[])
        return bad | {
            rater: clash(usual[0], rater) or "" for group in groups if group != usual for rater in group
        }


def read_any(entry: Entry, rules: Rules) -> Marked:
    """One mask: binary if it is so, and else with each of its labels."""
    try:
        return read_marked([entry], rules)[0]
    except SeveralLabelsError:
        return read_marked([entry], replace(rules, each=True))[0]


def array_checksum(mask: Array | None) -> str | None:
    """The SHA-256 of a binary array."""
    if mask is None:
        return None
    return (
        "sha256:" + hashlib.sha256(repr(mask.shape).encode() + np.packbits(mask != 0).tobytes()).hexdigest()
    )


def _read_roi(path: Path, first: Entry, grid: Grid) -> bits.Words:
    entries = list_entries(path, Rules())
    if len(entries) > 1:
        raise DissensusError(f"{path} holds {len(entries):,} masks. Give --roi a file with one.")
    try:
        (found,) = read_marked(entries, Rules(), grid)
    except SeveralLabelsError:
        raise DissensusError(f"{path} holds several labels. Give --roi a mask with two values.") from None
    if problem := misfit(found.grid, path, grid, first):
        raise DissensusError(problem)
    return found.words
