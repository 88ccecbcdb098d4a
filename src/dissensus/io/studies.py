"""Reads a study: finds its files, lays them out as cases by raters, and loads each case on demand."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from contextvars import Context
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

import numpy as np

from dissensus.core.arrays import as_binary
from dissensus.core.errors import DissensusError, listed, warn
from dissensus.core.execution import run_tasks
from dissensus.core.masks import Masks
from dissensus.core.study import Case, Result, Study
from dissensus.core.wording import counted
from dissensus.io.bystanders import Sampler, set_field_of_view_aside, set_photographs_aside
from dissensus.io.finding import Finder, as_paths, earlier_results, natural, walk
from dissensus.io.formats.decoded import Array
from dissensus.io.grids import moved, transposed
from dissensus.io.images import find_files
from dissensus.io.journal import FileFacts, Journal, notes_of
from dissensus.io.layout import (
    Layout,
    absolute,
    common_folder,
    compile_pattern,
    infer_layout,
    make_items,
    pattern_layout,
)
from dissensus.io.loading import CaseFiles
from dissensus.io.manifests import is_manifest, manifest_layout
from dissensus.io.options import ReadingOptions, Rules, Source, check_options

Skipped = tuple[tuple[Path, str], ...]
Reader = Callable[[], tuple[Masks, list[FileFacts]]]


def _read(files: CaseFiles, skipped: Skipped, alone: bool) -> tuple[Masks, list[FileFacts]]:
    masks, facts = files.load()
    if alone:
        _check_labels_exist(files.rules, facts)
    return masks._replace(notes=notes_of(facts), skipped=skipped), facts


def _analyse(function: Callable[[Masks], Result], read: Reader) -> tuple[Result, list[FileFacts]]:
    masks, facts = read()
    return function(masks), facts


def _load(case: str, read: Reader, journal: Journal) -> Masks:
    masks, facts = read()
    for note in journal.record({case: facts}, urgent=journal.is_copy):
        if journal.is_copy:
            warn(note)
        else:
            # They are about the whole study, so they must not be lost with the task that ended last.
            Context().run(warn, note)
    return masks


def _check_labels_exist(rules: Rules, facts: Sequence[FileFacts]) -> None:
    held = sorted({label for fact in facts for label in fact.labels}, key=natural)
    if rules.labels and not set(rules.labels) & set(held):
        raise DissensusError(
            f"The label {listed(rules.labels)} is in none of {listed((fact.entry for fact in facts), 2)}. "
            f"Give --label one of: {listed(held, 20) or 'none, as they are blank'}."
        )


class FileStudy(Study):
    """A study whose masks are in files."""

    def __init__(
        self, files: Mapping[str, CaseFiles], *, slots: bool, notes: Iterable[str], skipped: Skipped
    ) -> None:
        self._files = files
        self._journal = Journal(
            {case: tuple(own.entries) for case, own in files.items()},
            slots,
            next(iter(files.values())).rules,
        )
        self._readers = {case: partial(_read, own, skipped, len(files) == 1) for case, own in files.items()}
        cases = {}
        for case, own in files.items():
            paths = tuple(entry.path for entry in own.entries.values())
            load = partial(_load, case, self._readers[case], self._journal)
            cases[case] = Case(tuple(own.entries), load, paths if len(set(paths)) > 1 else paths[:1])
        super().__init__(cases, slots=slots)
        self.notes, self.skipped = tuple(notes), skipped

    def _record(self, cases: Mapping[str, Sequence[FileFacts]]) -> None:
        for note in self._journal.record(cases, urgent=True):
            warn(note)

    def __getitem__(self, case: str) -> Masks:
        self._case(case)
        masks, facts = self._readers[case]()
        self._record({case: facts})
        return masks

    def map(self, function: Callable[[Masks], Result], *, label: str = "Cases") -> Iterator[Result]:
        """Yield `function` of each case's masks, in order. Cases load and run in parallel."""
        tasks = [(function, read) for read in self._readers.values()]
        heard: dict[str, list[FileFacts]] = {}
        try:
            with closing(run_tasks(_analyse, tasks, label)) as results:
                for case, (result, facts) in zip(self.cases, results, strict=True):
                    heard[case] = facts
                    if len(heard) == len(self):
                        self._record(heard)  # The caller may never ask for more than the last result.
                    yield result
        finally:
            if len(heard) < len(self):
                self._record(heard)

    def _facts(self) -> list[FileFacts]:
        """How every mask was read. This loads only the cases that have not been loaded yet."""
        waiting = [case for case in self._files if case not in self._journal.facts]
        loaded = run_tasks(CaseFiles.load, [(self._files[case],) for case in waiting], "Reading")
        self._record({case: facts for case, (_, facts) in zip(waiting, loaded, strict=True)})
        return self._journal.all_facts()

    def pooled(self) -> Masks:
        """Every mask of every case in one collection, named "case/rater". The grids must match."""
        loaded = list(run_tasks(CaseFiles.load, [(files,) for files in self._files.values()], "Reading"))
        facts = [fact for _, own in loaded for fact in own]
        _check_labels_exist(next(iter(self._files.values())).rules, facts)
        parts = [masks._replace(names=(str(own[0].entry), *masks.names[1:])) for masks, own in loaded]
        remarks = []
        shapes = {part.shape for part in parts}
        turned = [
            part._storage.format == "BSDS" and part.shape[0] > part.shape[1] and part.shape[::-1] in shapes
            for part in parts
        ]
        if any(turned):
            count = sum(len(part) for part, turn in zip(parts, turned, strict=True) if turn)
            parts = [transposed(part) if turn else part for part, turn in zip(parts, turned, strict=True)]
            remarks.append(
                f"{counted(count, 'portrait BSDS map')} were transposed, so that all share one grid."
            )
        if len({None if part._roi is None else part._roi.tobytes() for part in parts}) > 1:
            remarks.append("The cases leave out different pixels. Pooled, only those that count in all do.")
        masks = Masks.concatenate(
            [moved(part, parts[0]) for part in parts],
            names=[f"{case}/{rater}" for case in self for rater in self.raters_of(case)],
            cases=[case for case in self for _ in self.raters_of(case)],
        )
        self._record({case: own for case, (_, own) in zip(self, loaded, strict=True)})
        for remark in remarks:
            warn(remark)
        return masks._replace(notes=(*reading_notes(self), *remarks), skipped=self.skipped)


def describe(study: Study) -> str:
    """What was read from files, in a line such as "20 cases x 2 raters, 584x565, foreground 9%"."""
    assert isinstance(study, FileStudy)
    study._facts()
    return study._journal.summary()


def reading_notes(study: Study) -> tuple[str, ...]:
    """The warnings of the layout and of all cases, with those that are alike put together."""
    if not isinstance(study, FileStudy):
        return study.notes
    return (*study.notes, *notes_of(study._facts()), *study._journal.label_notes())


def _find_layout(paths: list[Path], options: ReadingOptions, rules: Rules, finder: Finder) -> Layout:
    pattern, roi = options.get("pattern"), options.get("roi")
    if len(paths) == 1 and is_manifest(paths[0]):
        if pattern:
            raise DissensusError(f"{paths[0]} is a manifest, which names its own cases. Drop --pattern.")
        return manifest_layout(paths[0], finder)
    root = common_folder(paths)
    named = [path for path in paths if not path.is_dir()]
    files = [file for path in paths for file in (walk(path) if path.is_dir() else [path])]
    if isinstance(roi, str | Path) and (region := absolute(Path(roi))) not in (root, *root.parents):
        files = [file for file in files if file in named or not absolute(file).is_relative_to(region)]
    if pattern:
        expression = compile_pattern(pattern)
        matches = {file: found for file in files if (found := expression.search(absolute(file).as_posix()))}
        if files and not matches:
            raise DissensusError(
                f"No masks match the pattern {pattern!r}. The files are: {listed(files, 4)}."
            )
        finder.leave_out([file for file in files if file not in matches], "no match for the pattern.")
        entries = finder.entries(matches, named)
        return pattern_layout(((matches[file], own) for file, own in entries.items()), root.name or "case")
    earlier = earlier_results([file for file in files if file not in named], paths)
    finder.leave_out(earlier, "the results of an earlier run. To read them, name them as paths.")
    entries = finder.entries((file for file in files if file not in earlier), named)
    if not named:
        set_photographs_aside(entries, root, finder)
    if not entries:
        return Layout()
    sampler = Sampler(rules)
    layout = infer_layout(
        make_items(entries[file] for file in files if file in entries), paths, sampler.likeness
    )
    if not named:
        set_field_of_view_aside(layout, sampler, finder)
    return layout


def _regions(options: ReadingOptions, cases: Sequence[str]) -> Mapping[str, Path | Array | None]:
    roi = options.get("roi")
    if not isinstance(roi, str | Path):
        return dict.fromkeys(cases, None if roi is None else as_binary(roi, "The region of interest"))  # type: ignore[arg-type]
    (path,) = as_paths(roi)
    if not path.is_dir():
        return dict.fromkeys(cases, path)
    found = find_files(path, cases)
    if missing := [case for case in cases if case not in found]:
        raise DissensusError(
            f"{path} has no file for case {listed(missing)}. Name each --roi file after its case."
        )
    return found


def _surveyed(files: dict[str, CaseFiles], rules: Rules, finder: Finder) -> dict[str, CaseFiles]:
    """The cases without their bad files and with one set of channels. This takes a pass over all files."""
    tasks = [(own, finder.skip_bad) for own in files.values()]
    labels: set[str] = set()
    kept = {}
    for (case, own), (bad, held) in zip(
        files.items(), run_tasks(CaseFiles.survey, tasks, "Checking"), strict=True
    ):
        labels.update(held)
        for rater, message in bad.items():
            finder.fail(own.entries[rater].path, message)
        if entries := {rater: entry for rater, entry in own.entries.items() if rater not in bad}:
            kept[case] = replace(own, entries=entries)
    channels = (rules.labels or tuple(sorted(labels, key=natural)) or ("1",)) if rules.each else None
    return {case: replace(own, channels=channels) for case, own in kept.items()}


def read_study(source: Source | Iterable[Source], **options: Unpack[ReadingOptions]) -> Study:
    """Find the cases and raters in a folder, a manifest or a list of paths. Cases load when they are used.

    Parameters
    ----------
    source : path or paths
        A folder; a manifest table with the columns case, rater and path; one folder or annotation
        export for each rater; or mask files.
    **options
        The same as for `read_masks`.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("01_rater1", "01_rater2", "02_rater1"):
    ...         np.save(f"{folder}/{name}.npy", np.eye(8, dtype=bool))
    ...     study = read_study(folder)
    >>> study.cases, study.raters
    (('01', '02'), ('rater1', 'rater2'))
    """
    rules, paths = check_options(options), as_paths(source)
    finder = Finder(rules.variable, bool(options.get("skip_bad")))
    layout = _find_layout(paths, options, rules, finder)
    given = options.get("spacing")
    spacing = tuple(np.ravel(list(given)).tolist()) if isinstance(given, Iterable) else given
    if isinstance(spacing, tuple) and len(spacing) == 1:
        spacing = spacing[0]
    regions = _regions(options, list(layout.cases))
    files = {
        case: CaseFiles(entries, rules, regions[case], spacing) for case, entries in layout.cases.items()
    }
    if finder.skip_bad or rules.each:
        files = _surveyed(files, rules, finder)
    if not files:
        why = (
            finder.errors[:1]
            or finder.notes[:1]
            or ["Give a folder of PNG, TIFF or NIfTI files, for example."]
        )
        raise DissensusError(f"No masks were found in {listed(paths)}. {why[0]}")
    skips = [f"Skipped: {message}" for message in finder.errors[:10]]
    if len(finder.errors) > len(skips):
        skips.append(f"Skipped {len(finder.errors) - len(skips):,} more. `dissensus inspect` lists them.")
    notes = [*finder.notes, *layout.notes, *skips]
    for note in notes:
        warn(note)
    return FileStudy(files, slots=layout.slots, notes=notes, skipped=tuple(finder.skipped))
