"""Which objects of a case lie on each other, which of them match, and the groups that they form."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from dissensus.data.objects import Objects, common_area, ring_edges, spans
from dissensus.data.shapes import Floats, Ints
from dissensus.kernels.assignment import best_matchings, link_groups
from dissensus.kernels.shapes import meeting_boxes, shared_pixels

#: Coordinates are decimal fractions, so an IoU that is exactly the threshold may come out just beside it.
_ROUNDING = 1e-12
#: Between matchings that are otherwise equal, the one that keeps classes together wins.
_OTHER_CLASS = 1e-7
#: The closeness of two centres that are as far apart as is allowed.
AT_DISTANCE = 0.5


def overlaps(objects: Objects) -> tuple[Ints, Floats]:
    """The sorted pairs of objects that overlap, and the area that each shares."""
    if not objects.sizes.any():
        return np.zeros((0, 2), np.int64), np.zeros(0)
    boxes, top, bottom = objects.boxes, objects.boxes[:, 1], objects.boxes[:, objects.axes + 1]
    height = max(2 * (bottom - top).mean(), np.ptp(top) / len(top))
    first, last = (((y - top.min()) // height).astype(np.int64) for y in (top, bottom))
    member, strip = np.repeat(np.arange(len(top)), last - first + 1), spans(first, last - first + 1)
    order = np.lexsort((boxes[member, 0], strip))
    pairs, shared = meeting_boxes(boxes, member[order], strip[order], first)
    if not objects.is_box.all():
        masks = objects.is_mask[pairs].all(axis=1)
        shared[masks] = shared_pixels(objects.runs, objects.run_ends, pairs[masks])
        edges = cache(lambda n: ring_edges(objects.rings(n)))
        for n in np.flatnonzero(~masks & ~objects.is_box[pairs].all(axis=1)):
            shared[n] = common_area(*map(edges, pairs[n].tolist()))[0]
    order = np.argsort(pairs[:, 0] * len(top) + pairs[:, 1])
    order = order[shared[order] > 0]
    return pairs[order], shared[order]


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs of objects by two raters, the earlier rater's first, with their IoU and `closeness`.

    The closeness is the IoU too; or by distance, it falls from 1 to 0 at twice the distance allowed.
    """

    objects: Objects
    pairs: Ints
    iou: Floats
    closeness: Floats
    #: Where closeness must pass the threshold, as in panoptic quality, and not only reach it, as in COCO.
    strict: NDArray[np.bool_]

    @classmethod
    def of(cls, objects: Objects, pairs: Ints, shared: Floats, distance: float | None) -> "Links":
        """The links of objects whose overlaps are known."""
        iou = np.minimum(shared / (objects.sizes[pairs].sum(axis=1) - shared), 1)
        closeness, strict = iou, np.asarray(objects.is_mask[pairs].all(axis=1))
        if distance is not None:
            from scipy.spatial import KDTree

            places, key = objects.centres * objects.spacing[::-1], np.array([len(objects), 1])
            near = KDTree(places).query_pairs(2 * distance, output_type="ndarray").astype(np.int64)
            near = near[np.argsort(near @ key)]
            known, among = np.intersect1d(pairs @ key, near @ key, return_indices=True)[1:]
            gaps = np.linalg.norm(places[near[:, 0]] - places[near[:, 1]], axis=1)
            overlap = np.where(objects.sizes[near].all(axis=1), 0.0, np.nan)
            overlap[among] = iou[known]
            pairs, iou, closeness, strict = near, overlap, 1 - gaps / distance / 2, np.zeros(len(near), bool)
        first, second = objects.rater[pairs].T
        pairs, kept = np.where((first > second)[:, None], pairs[:, ::-1], pairs), first != second
        return cls(objects, pairs[kept], iou[kept], closeness[kept], strict[kept])

    def matchings(self, thresholds: Floats, classes: Ints) -> NDArray[np.bool_]:
        """For each threshold, the links that match: as many as can be, and then the closest."""
        rater, count = self.objects.rater, len(self.objects.raters)
        least = np.minimum(thresholds[:, None] + np.where(self.strict, _ROUNDING, -_ROUNDING), 1 - _ROUNDING)
        allowed = self.closeness >= least
        used = np.flatnonzero(allowed.any(axis=0))
        a, b = self.pairs[used].T
        # An object is matched anew against each other rater, so all pairs of raters make one problem.
        order = np.argsort(row := a * count + rater[b], kind="stable")
        starts = np.append(np.flatnonzero(np.diff(row[order], prepend=-1)), len(used))
        columns, column = np.unique((b * count + rater[a])[order], return_inverse=True)
        cost = (1 - self.closeness[used] + _OTHER_CLASS * (classes[a] != classes[b]))[order]
        among = np.ascontiguousarray(allowed[:, used[order]])
        allowed[:, used[order]] = best_matchings(starts, column, cost, among, len(columns))
        return np.asarray(allowed)

    def groups(self, matched: NDArray[np.bool_], members: NDArray[np.bool_], cut: float) -> tuple[Ints, Ints]:
        """The group of each of the `members`, and its wider group for fusion; -1 for other objects.

        The wider groups go on joining down to half of the `cut`, since two loose outlines of one thing
        should not be fused into two things.
        """
        groups, first = np.full((2, len(members)), -1), np.arange(len(members))
        if members.any():
            kept = np.flatnonzero(members[self.pairs].all(axis=1))
            one, other = np.vstack([self.pairs[kept], self.pairs[kept, ::-1]]).T
            order = np.argsort(one * len(members) + other)
            starts, link = np.searchsorted(one[order], np.arange(len(members) + 1)), np.tile(kept, 2)[order]
            links = starts, other[order], self.closeness[link]
            stages = (matched[link], cut), (np.ones(len(link), bool), cut / 2)
            for group, (joining, least) in zip(groups, stages, strict=True):
                link_groups(first, *links, joining, self.objects.rater, least - _ROUNDING)
                group[members] = (np.cumsum(members & (first == np.arange(len(first)))) - 1)[first[members]]
        return groups[0], groups[1]
