"""A study whose masks are in files."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from dissensus.data.grid import Grid, misfit, needs_turning
from dissensus.data.labels import LabelSet
from dissensus.data.masks import Masks, as_masks
from dissensus.data.segmentation import Segmentation, binary_labels
from dissensus.data.study import Part, Study, with_case
from dissensus.io.discovery.files import natural
from dissensus.io.discovery.layout import Layout
from dissensus.io.file_facts import OPPOSITE, FileFacts, describe_grids, notes_of
from dissensus.io.formats.source import Entry
from dissensus.io.label_names import LabelNames
from dissensus.io.loading import CaseFiles, read_soft
from dissensus.io.views.masks import SeveralLabelsError
from dissensus.runtime.errors import DissensusError, listed, warn
from dissensus.runtime.resume import run_resumably
from dissensus.runtime.wording import counted

Skipped = tuple[tuple[Path, str], ...]
_VOID = "255 is read as a structure. If it marks pixels that do not count, give --ignore 255."


@dataclass(frozen=True)
class Seen:
    """The facts of a case's files; none if they hold `several` labels against the rules, or are damaged."""

    facts: tuple[FileFacts, ...] = ()
    several: bool = False


def _look_at(files: CaseFiles) -> Seen:
    try:
        return Seen(files.kept.load(files)[1])
    except DissensusError as error:
        # Any other fault is raised when its case is used, so that the others can be.
        return Seen(several=isinstance(error, SeveralLabelsError))


def _look(files: Mapping[str, CaseFiles]) -> Iterator[Seen]:
    keys = ({"analysis": "reading", "inputs": own.inputs()} for own in files.values())
    return run_resumably(_look_at, [(own,) for own in files.values()], keys, Seen, "Reading")


def _read(files: CaseFiles, skipped: Skipped) -> Segmentation:
    found, facts = files.kept.load(files)
    notes = notes_of(zip(files.entries.values(), facts, strict=True))
    return replace(found, blank=found.blank.replace(notes=tuple(notes.values()), skipped=skipped))


def _read_onto(files: CaseFiles, model: Entry, grid: Grid) -> Segmentation:
    return files.read((model, grid))[0]


def _read_together(parts: Sequence[Part], raters: Sequence[str]) -> Segmentation:
    return Segmentation.merged([part.load() for part in parts], raters)


def _inputs_of(parts: Sequence[Part]) -> list[object]:
    return [[part.labels, part.inputs()] for part in parts]


def _held(seen: Sequence[Seen]) -> set[str]:
    return {label for one in seen for facts in one.facts for label in facts.labels}


class FileStudy(Study):
    """A study whose masks are in files. Its structures are known once every file has been looked at."""

    def __init__(
        self, layout: Layout, files: Mapping[str, CaseFiles], names: LabelNames, skipped: Skipped
    ) -> None:
        self.layout, self.files, self.label_names = layout, files, names
        self.slots, self.named, self.notes, self.skipped = (
            layout.slots,
            layout.named,
            tuple(layout.notes),
            skipped,
        )
        self.threshold = next(iter(files.values())).rules.threshold
        self._told: set[str] = set()
        self._arrange([self._part(name, binary_labels()) for name in files])

    def _part(self, name: str, labels: LabelSet, facts: Sequence[FileFacts] = ()) -> Part:
        files, place = self.files[name], self.layout.place(name)
        if place.structure:
            own = (
                [place.structure]
                if len(labels.names) == 1
                else [f"{place.structure}/{n}" for n in labels.names]
            )
            labels = replace(labels, names=tuple(own))
        read = partial(_read, files, self.skipped)
        return Part(
            name,
            place.case,
            place.patient,
            tuple(files.entries),
            read,
            files.inputs,
            labels,
            files.rules.each,
            soft={
                rater: partial(read_soft, entry, files.rules)
                for (rater, entry), own in zip(files.entries.items(), facts, strict=False)
                if own.soft
            },
        )

    def check_labels(self) -> None:
        """Raise if a label that was asked for is in no file. It reads only until all have been found."""
        held: set[str] = set()
        whole, wanted = True, set(next(iter(self.files.values())).rules.labels)
        with closing(_look(self.files)) as looks:  # type: ignore[type-var]
            for seen in looks:
                held, whole = held | _held([seen]), whole and bool(seen.facts)
                if held >= wanted:
                    return
        if whole:
            self.label_names.check_held(held, self._where)

    @property
    def _where(self) -> str:
        return listed((entry for files in self.files.values() for entry in files.entries.values()), 1)

    @cached_property
    def _seen(self) -> dict[str, Seen]:
        """Look at every file. Label maps among them make every file a label map."""
        seen: list[Seen] = []
        with closing(_look(self.files)) as looks:  # type: ignore[type-var]
            for one in looks:
                seen.append(one)
                if one.several:
                    break
        chosen = next(iter(self.files.values())).rules
        named = self.label_names.are_several(_held(seen)) and not (
            chosen.labels or chosen.each or self.layout.places
        )
        if seen[-1].several or named:
            self.files = {
                name: replace(own, rules=replace(own.rules, each=True)) for name, own in self.files.items()
            }
            seen = list(_look(self.files))
        return dict(zip(self.files, seen, strict=True))

    @cached_property
    def parts(self) -> tuple[Part, ...]:
        """What is loaded at a time. The first use reads every file, and gives each kind of warning once."""
        seen, names = self._seen, self.label_names
        by_structure: dict[str, list[Seen]] = {}
        for name, one in seen.items():
            by_structure.setdefault(self.layout.place(name).structure, []).append(one)
        each, whole = next(iter(self.files.values())).rules.each, all(one.facts for one in seen.values())
        of_files = replace(names, regions={}) if self.layout.places else names
        labels = {kind: of_files.label_set(_held(own), each=each) for kind, own in by_structure.items()}
        parts = [
            self._part(name, labels[self.layout.place(name).structure], seen[name].facts)
            for name in self.files
        ]
        if self.layout.places:
            parts += self._region_parts(parts)
        elif whole:
            names.check_held(_held(by_structure[""]), self._where)
        if whole:
            logging.getLogger("dissensus").info("%s", self._summary(parts))
        for note in self._file_notes():
            warn(note)
        return tuple(parts)

    def _region_parts(self, parts: Sequence[Part]) -> Iterator[Part]:
        """The regions that join the files of structures, for the raters who drew all that a case has."""
        regions = LabelNames(regions=self.label_names.regions)
        regions.check_held({name for part in parts for name in part.structures}, self._where)
        patients: dict[str, list[Part]] = {}
        for part in parts:
            patients.setdefault(part.patient, []).append(part)
        for region, members in regions.regions.items():
            for patient, own in patients.items():
                chosen = [part for part in own if set(part.structures) & set(members)]
                raters = tuple(r for r in self.raters if chosen and all(r in part.raters for part in chosen))
                if raters:
                    case = patient if own[0].case == patient else f"{patient}_{region}"
                    read, inputs = partial(_read_together, chosen, raters), partial(_inputs_of, chosen)
                    name = case if case != patient else f"{patient}/{region}"
                    yield Part(
                        name,
                        case,
                        patient,
                        raters,
                        read,
                        inputs,
                        LabelSet((region,), (members,)),
                        derived=True,
                    )

    def facts(self) -> list[tuple[str, str, Entry, FileFacts]]:
        """The part, the rater, the file and the facts of every mask that can be read."""
        return [
            (name, *item, facts)
            for name, seen in self._seen.items()
            for item, facts in zip(self.files[name].entries.items(), seen.facts, strict=False)
        ]

    def _file_notes(self) -> list[str]:
        notes = list(notes_of((entry, facts) for *_, entry, facts in self.facts()).values())
        rules, by_case = (
            next(iter(self.files.values())).rules,
            [_held([seen]) for seen in self._seen.values()],
        )
        held = sorted(set().union(*by_case), key=natural)
        # Among greys such as 85 and 170, white is one more label.
        if rules.each and not rules.labels and held[-1:] == ["255"] and held[1:] and len(held[-2]) < 3:
            notes.append(_VOID)
        if not (rules.labels or rules.each or self.layout.places) and len(held) > max(map(len, by_case)):
            notes.append(
                f"The cases hold different labels, all read as foreground: {listed(held)}. See --label."
            )
        return notes

    @property
    def warnings(self) -> tuple[str, ...]:
        """The warnings of the layout and of all cases, with those that are alike put together."""
        return (*self.notes, *self._file_notes())

    def _summary(self, parts: Sequence[Part]) -> str:
        facts = [facts for *_, facts in self.facts()]
        who = f"{counted(len(self), 'case')} x {counted(len(self.raters), 'slot' if self.slots else 'rater')}"
        if len(facts) != len(self) * len(self.raters):
            who += f" ({counted(len(facts), 'mask')})"
        if len(structures := dict.fromkeys(name for part in parts for name in part.structures)) > 1:
            who += f", {len(structures):,} structures ({listed(structures, 6)})"
        (_, _, entry, first), *others = self.facts()
        stack = not others and entry.format == "NumPy" and len(first.shape) == 3
        hint = f"\n{entry} is one volume. If it is a stack of masks, save it with np.savez(path, *stack)."
        return f"{who}, {describe_grids(facts)}{hint if stack else ''}"

    @property
    def summary(self) -> str:
        """What was read, in a line such as "20 cases x 2 raters, 584x565, foreground 9%"."""
        return self._summary(self.parts)

    def __getitem__(self, case: str) -> Masks:
        self.raters_of(case)
        files = self.files.get(case)
        if (
            "parts" in vars(self)
            or files is None
            or files.rules.each
            or self.label_names.declared
            or len(self) == 1
            or _look_at(files).several
        ):
            return super().__getitem__(case)
        # A binary case needs no look at the others.
        for remark, note in notes_of(
            zip(files.entries.values(), files.kept.load(files)[1], strict=True)
        ).items():
            if remark not in self._told or remark == OPPOSITE:
                self._told.add(remark)
                warn(note)
        return self._part(case, binary_labels()).load().masks()

    def pooled(self) -> Masks:
        """Every mask of every case in one collection, named "case/rater". The grids must match."""
        cases, remarks = list(self.map(as_masks, label="Packing")), []
        shapes = {masks.shape for masks in cases}
        turned = [
            n
            for n, masks in enumerate(cases)
            if masks.storage.format == "BSDS"
            and masks.shape[0] > masks.shape[1]
            and masks.shape[::-1] in shapes
        ]
        for n in turned:
            cases[n] = cases[n].transposed()
        if count := sum(len(cases[n]) for n in turned):
            remarks.append(
                f"{counted(count, 'portrait BSDS map')} were transposed, so that all share one grid."
            )
        parts, grid = {part.case: part for part in self.parts}, cases[0].grid
        first = next(iter(next(iter(self.files.values())).entries.values()))
        for n, (case, masks) in enumerate(zip(self.cases, cases, strict=True)):
            files = self.files.get(case)
            if problem := misfit(
                masks.grid, next(iter(files.entries.values())) if files else case, grid, first
            ):
                raise DissensusError(problem)
            if files and needs_turning(masks.grid, grid):
                masks = replace(parts[case], read=partial(_read_onto, files, first, grid)).load().masks()
            cases[n] = with_case(masks if needs_turning(masks.grid, grid) else masks.replace(grid=grid), case)
        if len({None if masks.roi_words is None else masks.roi_words.tobytes() for masks in cases}) > 1:
            remarks.append("The cases leave out different pixels. Pooled, only those that count in all do.")
        pool = Masks.concatenate(cases)
        for remark in remarks:
            warn(remark)
        return pool.replace(notes=(*self.warnings, *remarks), skipped=self.skipped)
