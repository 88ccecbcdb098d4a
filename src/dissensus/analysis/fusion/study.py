"""The fusion of every case of a study, kept as records that are small enough for thousands."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from dissensus.analysis import tallies
from dissensus.analysis.agreement.reliability import Reliability, reliability
from dissensus.analysis.fusion.fusion import Fusing, Fusion, fuse_votes, outcome, rescued_sentence
from dissensus.analysis.results import Explained, paragraph
from dissensus.data.labels import FOREGROUND
from dissensus.data.masks import Masks
from dissensus.data.segmentation import Segmentation
from dissensus.data.study import Study
from dissensus.data.votes import Votes
from dissensus.runtime.errors import DissensusError, check_choice, listed, warn
from dissensus.runtime.serialize import frame_records, plain

if TYPE_CHECKING:
    import pandas as pd

Record = dict[str, Any]
#: Makes the bytes of a file for values on the grid of some masks, and gives them with the file's ending.
Encoder = Callable[[NDArray[Any], Masks], tuple[str, bytes]]
#: The same for what draws each named structure, if the masks came in a format that keeps names.
NamedEncoder = Callable[[Mapping[str, Callable[[], NDArray[Any]]], Masks], tuple[str, bytes] | None]
#: What a file shows, its ending and its content.
Image = tuple[str, str, bytes]

#: The kind of image that is in the format of the input, with its names and colours.
NATIVE = "native"
_MOST_COHEN_RATERS = 500
#: Past both of these, a probability for each label takes more memory and time than all else.
_MOST_LABELS, _MOST_PROBABILITIES = 16, 50e6


@dataclass(frozen=True)
class Images:
    """How to write fused images. With `probabilities`, every label gets a map however many there are."""

    encode: Encoder
    encode_named: NamedEncoder
    probabilities: bool = False


@dataclass(frozen=True)
class CaseFusion:
    """The `fusion_record` of a case with two raters or more, and its images."""

    record: Record | None = None
    images: tuple[Image, ...] = ()


def fusion_record(fusion: Fusion, agreed: Reliability) -> Record:
    """A fusion and its raters' reliability, without the fused labels themselves."""
    few = len(fusion.votes.raters) <= _MOST_COHEN_RATERS
    kappas = {"cohen_kappa": agreed.cohen_kappa.to_numpy() if few else None}
    return dict(plain(fusion.to_dict() | agreed.to_dict() | kappas))


def _structure_record(fusion: Fusion, labels: list[str]) -> Record:
    """The size of the union of some fused labels, and each rater's Dice with it where either marks it."""
    counts, given, fused = fusion.votes.counts, fusion.votes.marks(labels), fusion._chosen_as(labels)
    sizes = counts @ given + counts @ fused
    dice = tallies.ratio(2.0 * (counts * fused) @ given, sizes, np.nan)
    return {"pixels": counts @ fused, "dice": dict(zip(fusion.votes.raters, dice, strict=True))}


def _images(fusion: Fusion, like: Masks, images: Images) -> Iterator[Image]:
    votes = fusion.votes
    yield "fused", *images.encode(fusion.labels, like)
    names = votes.labels[1:] if like.labels else [like.storage.structure or FOREGROUND]
    draws = (partial(fusion.mask, label) for label in votes.labels[1:])
    if named := images.encode_named(dict(zip(names, draws, strict=False)), like):
        yield NATIVE, *named
    if votes.overlapping:
        for label in votes.labels[1:]:
            yield f"structures/{label}", *images.encode(fusion.mask(label), like)
    many = len(votes.labels) > _MOST_LABELS and len(votes.labels) * np.prod(votes.shape) > _MOST_PROBABILITIES
    if many and not images.probabilities:
        yield "confidence", *images.encode(fusion.confidence, like)
    else:
        yield "probability", *images.encode(fusion._probability_map(np.float32), like)


def _fusion_of(case: Segmentation, options: Fusing) -> Fusion:
    """Regions are unions of stored labels, so it is those that are fused."""
    if len(case.structures) > 1:
        case = replace(case, labels=case.labels.stored())
    return fuse_votes(Votes.from_segmentation(case), options)


def fuse_case(case: Segmentation, *, options: Fusing, level: str, images: Images | None) -> CaseFusion:
    """One case's part of `fuse`."""
    if len(case.blank) < 2:
        return CaseFusion()
    fusion = _fusion_of(case, options)
    labels = {name: list(fusion.votes.labels[1:]) for name in case.structures}
    if len(labels) > 1:
        stored = dict(zip(case.labels.stored().values, fusion.votes.labels[1:], strict=True))
        labels = {
            name: [stored[(v,)] for v in own] for name, own in zip(labels, case.labels.values, strict=True)
        }
    structures = {name: _structure_record(fusion, own) for name, own in labels.items()}
    like = case.blank.replace(labels=fusion.votes.structures if case.channelled else None)
    return CaseFusion(
        fusion_record(fusion, reliability(fusion.votes, level=level)) | {"by_structure": plain(structures)},
        () if images is None else tuple(_images(fusion, like, images)),
    )


def fused_parts(
    study: Study, options: Fusing, level: str = "nominal", images: Images | None = None
) -> Iterator[tuple[str, Record, tuple[Image, ...]]]:
    """Yield the name, the record and the images of each part that has two raters."""
    if all(len(part.raters) < 2 for part in study.parts):
        raise DissensusError(
            f"Fusion needs two raters of one case, but found only one for {listed(study.cases, 4)}. "
            "Add another, or check the layout with `dissensus inspect`."
        )
    results = study.run(
        "fuse", partial(fuse_case, options=options, level=level, images=images), label="Fusing"
    )
    for part, result in zip(study.parts, results, strict=True):
        if result.record is not None:
            yield part.name, result.record, result.images


@dataclass(frozen=True, eq=False, repr=False)
class StudyFusion(Explained):
    """The result of `fuse` on a study. Index it with a case for that case's `Fusion`, which is made anew.

    Where each structure has files of its own, "case/structure" takes the place of the case.

    Attributes
    ----------
    cases : mapping
        For each fused case, its `Fusion.to_dict` and its reliability.
    by_structure : DataFrame
        For each case, structure and rater: the fused pixels, and the rater's Dice with them.
    raters : DataFrame or None
        Each rater's mean rates over cases. None for slots.
    not_fused : tuple of str
        The cases with one rater.
    """

    cases: Mapping[str, Record]
    by_structure: "pd.DataFrame"
    raters: "pd.DataFrame | None"
    not_fused: tuple[str, ...]
    summary: str
    _study: Study
    _options: Fusing

    def __getitem__(self, case: str) -> Fusion:
        check_choice("fused case", case, self.cases)
        return _fusion_of(next(part for part in self._study.parts if part.name == case).load(), self._options)

    def to_frame(self) -> "pd.DataFrame":
        """A row for each case, with its reliability."""
        import pandas as pd

        columns = ("agreement", "fleiss_kappa", "krippendorff_alpha", "tied", "iterations", "converged")
        rows = [
            {"raters": len(own["raters"])} | {name: own[name] for name in columns}
            for own in self.cases.values()
        ]
        return pd.DataFrame(rows, pd.Index(list(self.cases), name="case"))

    def structure_frame(self) -> "pd.DataFrame":
        """For each structure: the cases whose result has it, and the raters' mean Dice with that."""
        cases = self.by_structure.groupby(["structure", "case"], sort=False).mean()
        cases["cases"] = cases["pixels"] > 0
        return (
            cases.groupby("structure", sort=False)
            .agg({"cases": "sum", "pixels": "sum", "dice": "mean"})
            .astype({"pixels": int})
        )

    def to_dict(self) -> Record:
        """The record of a study's one case, or else those of all."""
        if len(self._study.parts) == 1:
            return next(iter(self.cases.values()))
        raters = None if self.raters is None else frame_records(self.raters)
        return {"cases": self.cases, "raters": raters, "not_fused": self.not_fused}


def combine_fusion(records: Mapping[str, Record], study: Study, options: Fusing) -> StudyFusion:
    """The answer of `fuse` from the records of the cases."""
    import pandas as pd

    if lone := [part.name for part in study.parts if part.name not in records]:
        warn(f"These cases have one rater, and are not fused: {listed(lone)}.")
    rows = [
        (part.case, structure, rater, own["pixels"], np.nan if dice is None else dice)
        for part in study.parts
        for structure, own in records.get(part.name, {}).get("by_structure", {}).items()
        for rater, dice in own["dice"].items()
    ]
    keys = ["case", "structure", "rater"]
    rated = [
        {"case": part.case, **row}
        for part in study.parts
        for row in records.get(part.name, {}).get("raters", ())
    ]
    rates = pd.DataFrame(rated).groupby(["rater", "case"], sort=False).mean().groupby("rater", sort=False)
    raters = pd.concat([rates.size().rename("cases"), rates.mean()], axis=1)
    raters = raters.loc[[name for name in raters.index if not study.are_slots([name])]]
    first = next(iter(records.values()))
    summary = paragraph(
        f"Fused {len({row[0] for row in rows}):,} cases by {first['method']}.",
        rescued_sentence(sum(own["rescued"] for own in records.values())),
        len(study.parts) > len(study) and "A rater's rates are means over the structures of each case.",
        study.are_slots(study.raters)
        and "The slots are not the same people from case to case, so they have no means.",
    )
    if len(study.parts) == 1:
        summary = outcome(
            first["method"],
            len(first["raters"]),
            *(first[n] for n in ("iterations", "converged", "tied", "rescued")),
        )
    table = pd.DataFrame(rows, columns=[*keys, "pixels", "dice"]).set_index(keys)
    return StudyFusion(records, table, raters if len(raters) else None, tuple(lone), summary, study, options)
