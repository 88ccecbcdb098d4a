"""The objects of a study, loaded one case at a time; and objects from masks and from instance maps."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self, TypeVar, get_type_hints

import numpy as np
from numpy.typing import NDArray

from dissensus.data import bits
from dissensus.data.grid import Grid
from dissensus.data.labels import FOREGROUND
from dissensus.data.masks import Masks
from dissensus.data.objects import OBJECT, Ints, Objects
from dissensus.data.study import Part, Study
from dissensus.kernels.pieces import connect_runs, runs_of_words
from dissensus.runtime.errors import DissensusError, check_integer
from dissensus.runtime.resume import run_resumably

Result = TypeVar("Result")
_PIXELS_AT_ONCE = 1 << 22


@dataclass(frozen=True, eq=False)
class ObjectCase:
    """One image. `read` must pickle, and `inputs` gives all that it depends on."""

    name: str
    patient: str
    raters: tuple[str, ...]
    read: Callable[[], Objects]
    inputs: Callable[[], Any]
    #: For masks: some on the same grid, like which a fused map is written.
    like: Callable[[], Masks] | None = None


def _on_case(step: Callable[[Objects], Result], read: Callable[[], Objects]) -> Result:
    return step(read())


class ObjectStudy(Study):
    """A study of objects. To rankings and verdicts it is a study of one structure, and it has no masks."""

    def __init__(self, cases: Sequence[ObjectCase], like: Study | None = None) -> None:
        self.images = {case.name: case for case in cases}
        self._raters = {case.name: dict.fromkeys(case.raters) for case in cases}
        self.cases, self.patients = tuple(self.images), {case.name: case.patient for case in cases}
        self.raters = tuple(dict.fromkeys(rater for case in cases for rater in case.raters))
        self.slots, self.named = (like.slots, like.named) if like else (False, ())
        self.skipped = like.skipped if like else ()

    @property
    def structures(self) -> tuple[str, ...]:
        """Objects of all classes are matched together."""
        return (OBJECT,)

    @property
    def graded(self) -> bool:
        """Objects have no grey levels."""
        return False

    def select(self, *, structure: str | int | Iterable[str | int]) -> Self:
        """Its one structure."""
        return self

    def each_case(self, name: str, step: "partial[Result]", *, label: str) -> Iterator[Result]:
        """Yield `step` of each case's objects, as `Study.run` does for masks."""
        cases = self.images.values()
        keys = (
            {"analysis": name, "options": step.keywords, "raters": case.raters, "inputs": case.inputs()}
            for case in cases
        )
        kind = get_type_hints(step.func)["return"]
        return run_resumably(_on_case, [(step, case.read) for case in cases], keys, kind, label)


def word_runs(words: bits.Words, width: int) -> Ints:
    """The runs of one packed mask."""
    places = np.flatnonzero(words)
    return runs_of_words(places, words.reshape(-1)[places], words.shape[-1], width)


def value_runs(values: NDArray[Any]) -> tuple[Ints, NDArray[Any]]:
    """The runs of equal values other than 0 along the lines of an array, and the value of each."""
    runs, owners, step = [], [], max(1, _PIXELS_AT_ONCE // values[0].size)
    for first in range(0, len(values), step):
        lines = np.ascontiguousarray(values[first : first + step]).reshape(-1, values.shape[-1])
        opens = np.ones(lines.shape, bool)
        np.not_equal(lines[:, 1:], lines[:, :-1], out=opens[:, 1:])
        starts = np.flatnonzero(opens)
        owner = lines.reshape(-1)[starts]
        spans = np.column_stack([starts, np.append(starts[1:], lines.size)])
        runs.append(spans[owner != 0] + first * values[0].size)
        owners.append(owner[owner != 0])
    return np.concatenate(runs), np.concatenate(owners)


def instances_of(rater: str, ids: NDArray[Any], grid: Grid, source: object) -> Objects:
    """The objects of an instance map: each value but 0 is one, whether or not its pixels touch."""
    if ids.dtype.kind not in "biu" and not (ids.dtype.kind == "f" and (np.floor(ids) == ids).all()):
        raise DissensusError(
            f"{source} holds values that are no whole numbers, so it is no instance map. Drop --instances "
            "to take the connected pieces of a mask."
        )
    return Objects.from_runs(rater, OBJECT, *value_runs(ids), grid)


def pieces_of(part: Part, connectivity: int | None) -> Objects:
    """The connected pieces of each structure, which is their class. With None, each structure is one."""
    found, parts = part.load(), []
    grid = found.blank.grid
    if found.labels.ordered:
        raise DissensusError("Grey levels hold no objects. Cut them into masks with --threshold.")
    check_integer(f"connectivity in {len(grid.shape)}D", connectivity or 1, 1, len(grid.shape))
    _, height, width = bits.as_volume(grid.shape)
    for name in found.structures:
        label = OBJECT if name == FOREGROUND or connectivity is None else name
        for rater, words in zip(found.blank.names, found.structure(name).words, strict=True):
            runs = word_runs(words[0], width)
            owner = connect_runs(runs, height, width, connectivity) if connectivity else np.zeros(len(runs))
            parts.append(Objects.from_runs(rater, label, runs, owner, grid))
    return Objects.joined(parts)


def _blank(part: Part) -> Masks:
    return part.load().blank


def _inputs(part: Part, connectivity: int | None) -> list[Any]:
    return [part.labels, connectivity, part.inputs()]


def study_pieces(study: Study, connectivity: int | None) -> ObjectStudy:
    """The objects of a study of masks. A structure that has files of its own is matched by itself."""
    parts = Counter(part.case for part in study.parts)
    cases = [
        ObjectCase(
            part.name if parts[part.case] > 1 else part.case,
            part.patient,
            part.raters,
            partial(pieces_of, part, connectivity),
            partial(_inputs, part, connectivity),
            partial(_blank, part),
        )
        for part in study.parts
    ]
    return ObjectStudy(cases, study)
