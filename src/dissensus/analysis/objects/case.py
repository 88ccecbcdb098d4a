"""The part of `match_objects` for one case: each pair's counts, the groups and the fused objects."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dissensus.analysis.objects.fusion import fuse_groups, usual_support
from dissensus.analysis.objects.links import AT_DISTANCE, Links, overlaps
from dissensus.data.objects import Objects
from dissensus.data.shapes import Floats, Ints
from dissensus.runtime.errors import DissensusError, check_integer, check_number

#: The thresholds of the curve.
STEPS = np.arange(1, 20) / 20


@dataclass(frozen=True)
class Matching:
    """The options of `match_objects`. Those `apart` are matched with the rest, but are in no group."""

    iou: float = 0.5
    distance: float | None = None
    min_size: float = 0
    boxes: bool = False
    support: int | None = None
    apart: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if check_number("IoU threshold", self.iou, positive=True) > 1:
            raise DissensusError(f"The IoU threshold is a share up to 1, such as 0.5, not {self.iou!r}.")
        check_number("minimum size", self.min_size)
        if self.distance is not None:
            check_number("distance", self.distance, positive=True)
        if self.support is not None:
            check_integer("support", self.support, 1)

    @property
    def cut(self) -> float:
        """The closeness at which two objects match."""
        return float(self.iou) if self.distance is None else AT_DISTANCE

    @property
    def rule(self) -> str:
        """As in "at IoU 0.5"."""
        if self.distance is None:
            return f"at IoU {self.iou:g}"
        return f"by centres at most {self.distance:g} apart"


@dataclass(frozen=True, eq=False)
class CaseMatches:
    """What was found in one case. Counts are by pair of raters, in the order of `np.triu_indices`."""

    objects: Objects
    matched: Ints
    iou_sums: Floats
    #: For each pair: the first one's objects that the second split, and the other way round.
    splits: Ints
    merges: Ints
    #: The matches of each pair at each of `STEPS` in turn.
    curve: Ints
    #: The two objects of each match whose classes differ, in turn.
    confused: Ints
    #: For each object: its group, its fused object (-1 for none), and its best IoU with another rater's.
    group: Ints
    fused_in: Ints
    best_iou: Floats
    fused: Objects
    support: Ints


def _splits(objects: Objects, pairs: Ints, shared: Floats, least: float) -> Ints:
    """Raters by raters: the objects of one that several of the other's lie in, and together match."""
    count, sizes, rater = len(objects.raters), objects.sizes, objects.rater
    (whole, part), shared = np.vstack([pairs, pairs[:, ::-1]]).T, np.tile(shared, 2)
    inside = (shared > sizes[part] / 2) & (sizes[part] < sizes[whole])
    # A knife on a board is no part of the board, if its own rater drew the board too.
    nested = np.zeros(len(objects), bool)
    nested[part[inside & (rater[whole] == rater[part])]] = True
    inside &= ~nested[part]
    keys, index, parts = np.unique((whole * count + rater[part])[inside], False, True, True)
    both, theirs = (np.bincount(index, own[inside], len(keys)) for own in (shared, sizes[part]))
    whole, other = np.divmod(keys, count)
    split = (parts > 1) & (both >= least * (sizes[whole] + theirs - both))
    return np.bincount((rater[whole] * count + other)[split], minlength=count**2).reshape(count, count)


def match_case(objects: Objects, *, raters: tuple[str, ...], matching: Matching) -> CaseMatches:
    """Match the objects of `raters` in one case. Only the order of those names can settle a tie."""
    objects = objects.in_order(raters, matching.min_size)
    objects = objects.as_boxes() if matching.boxes else objects
    count, rater = len(objects.raters), objects.rater
    classes = np.unique(np.array(objects.labels, str), return_inverse=True)[1]
    touching, upper = overlaps(objects), np.triu_indices(count, 1)
    links = Links.of(objects, *touching, matching.distance)
    chosen = links.matchings(np.append(STEPS, matching.cut), classes)
    matched, (a, b) = chosen[-1], rater[links.pairs].T
    pair, size = a * (2 * count - a - 1) // 2 + b - a - 1, len(upper[0])
    step, link = np.nonzero(chosen[:-1])
    splits = _splits(objects, *touching, matching.cut)
    best_iou = np.zeros(len(objects))
    np.fmax.at(best_iou, links.pairs, links.iou[:, None])

    voting: NDArray[np.bool_] = np.array([name not in matching.apart for name in objects.raters], bool)
    group, wider = links.groups(matched, voting[rater], matching.cut)
    support = np.bincount(wider[wider >= 0])
    kept = support >= (matching.support or usual_support(int(voting.sum())))
    fused_in = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1)[wider]
    return CaseMatches(
        objects,
        np.bincount(pair[matched], minlength=size),
        np.bincount(pair[matched], links.iou[matched], size).astype(float),
        splits[upper],
        splits.T[upper],
        np.bincount(step * size + pair[link], minlength=len(STEPS) * size),
        links.pairs[matched & (classes[links.pairs[:, 0]] != classes[links.pairs[:, 1]])].ravel(),
        group,
        fused_in,
        best_iou,
        fuse_groups(links, fused_in),
        support[kept],
    )
