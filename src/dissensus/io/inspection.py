"""An account of how every file of a study is read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

from dissensus.io.file_facts import FileFacts
from dissensus.io.file_study import FileStudy
from dissensus.io.formats.source import Entry
from dissensus.io.options import Location, ReadingOptions
from dissensus.io.studies import find_study, with_structures
from dissensus.runtime.serialize import skipped_records


@dataclass(frozen=True)
class Inspection:
    """A study all of whose files can be read."""

    study: FileStudy

    @property
    def masks(self) -> list[tuple[dict[str, Any], Entry, FileFacts]]:
        """The record, the file and the facts of each mask."""
        return [
            (
                {
                    "case": self.study.layout.place(name).case,
                    "rater": rater,
                    "structure": self.study.layout.place(name).structure or None,
                    "path": entry.path,
                    "format": entry.drawing.tool if entry.drawing else entry.format,
                    "shape": facts.shape,
                    "spacing": facts.spacing,
                    "foreground": facts.share,
                    "read_as": facts.how,
                    "labels": facts.labels,
                    "warnings": facts.remarks,
                },
                entry,
                facts,
            )
            for name, rater, entry, facts in self.study.facts()
        ]

    def to_dict(self) -> dict[str, Any]:
        """The same as the body of a JSON result."""
        about = ("summary", "cases", "raters", "structures", "slots", "warnings")
        return {name: getattr(self.study, name) for name in about} | {
            "masks": [record for record, *_ in self.masks],
            "skipped": skipped_records(self.study.skipped),
        }


def inspect_files(source: Iterable[Location], **options: Unpack[ReadingOptions]) -> Inspection:
    """Read every mask as an analysis would."""
    study = with_structures(find_study(source, options), options)
    read = {name for name, *_ in study.facts()}
    for part in study.parts:
        if part.name not in read:
            part.load()  # Raises its fault.
    return Inspection(study)
