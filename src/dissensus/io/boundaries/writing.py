"""The benchmark's usual text files, and its tables as CSV."""

from collections.abc import Iterable, Iterator

from dissensus.analysis.boundaries.result import BoundaryBenchmark
from dissensus.io.output import file_stems
from dissensus.runtime.serialize import frame_csv


def _columns(rows: Iterable[Iterable[float]]) -> str:
    """Numbers in columns of ten letters. Counts stay whole, however large."""
    cells = ([f"{cell:10d}" if isinstance(cell, int) else f"{cell:10g}" for cell in row] for row in rows)
    return "".join(" ".join(row) + "\n" for row in cells)


def _of_detector(result: BoundaryBenchmark) -> Iterator[tuple[str, str]]:
    overall = *result.ods_point.values(), result.ods, *result.ois_point.values(), result.ois, result.ap
    yield "eval_bdry.txt", _columns([overall])
    yield "eval_bdry_thr.txt", _columns(result.curve.itertuples())
    numbered = enumerate(result.per_image.itertuples(index=False), 1)
    yield "eval_bdry_img.txt", _columns((n, *row) for n, row in numbered)
    yield "per_image.csv", frame_csv(result.per_image)
    yield "curve.csv", frame_csv(result.curve)
    if result.human_range is not None:
        yield "human_range.csv", frame_csv(result.human_range.to_frame())
    stems = file_stems(result.per_image.index)
    for image, own in result.counts.groupby("image", sort=False):
        yield f"counts/{stems[str(image)]}_ev1.txt", _columns(own.droplevel("image").itertuples())


def result_files(result: BoundaryBenchmark) -> Iterator[tuple[str, str]]:
    """Each file's name and text. Several detectors get a folder each."""
    several = len(result.by_detector) > 1
    yield "summary.csv", frame_csv(result.to_frame())
    if several:
        yield "leads.csv", frame_csv(result.leads)
    for name, folder in file_stems(result.by_detector).items():
        for path, text in _of_detector(result.by_detector[name]):
            yield f"{folder}/{path}" if several else path, text
