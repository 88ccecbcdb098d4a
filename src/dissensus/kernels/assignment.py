"""Optimal one-to-one matching, and groups with one object from each rater, on sparse links."""

import heapq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dissensus.kernels.jit import kernel

Array = NDArray[Any]


@kernel
def best_matchings(starts: Array, column: Array, cost: Array, allowed: Array, columns: int) -> Array:
    """For each row of `allowed` links: those of the largest matching, and among such the cheapest.

    The links of row r begin at ``starts[r]``, and cost from 0 to 2. This is the Hungarian method by
    shortest paths, in which each row has a dear column of its own that stands for no match. A search
    stays among linked objects, so the work follows the links.
    """
    rows = len(starts) - 1
    chosen, size, unmatched = np.zeros(allowed.shape, np.bool_), columns + rows, 2.0 * rows + 2
    distance, done = np.full(size, np.inf), np.zeros(size, np.bool_)
    via_row, via_link, reached = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    for level in range(len(allowed)):
        row_price, price, owner = np.zeros(rows), np.zeros(size), np.full(size, -1)
        held, link_of = np.full(rows, -1), np.full(rows, -1)
        heap = [(0.0, 0)]
        for first in range(rows):
            heap.clear()
            row, far, count, end = first, 0.0, 0, -1
            while row >= 0:
                for link in range(starts[row], starts[row + 1] + 1):
                    spare = link == starts[row + 1]
                    if spare or allowed[level, link]:
                        to = columns + row if spare else column[link]
                        length = far + (unmatched if spare else cost[link]) - row_price[row] - price[to]
                        if not done[to] and length < distance[to]:
                            if distance[to] == np.inf:
                                reached[count] = to
                                count += 1
                            distance[to], via_row[to], via_link[to] = length, row, -1 if spare else link
                            heapq.heappush(heap, (length, to))
                far, end = heapq.heappop(heap)
                while done[end]:
                    far, end = heapq.heappop(heap)
                done[end], row = True, owner[end]
            row_price[first] += far
            for to in reached[:count]:
                if done[to] and to != end:
                    row_price[owner[to]] += far - distance[to]
                    price[to] -= far - distance[to]
                distance[to], done[to] = np.inf, False
            while end >= 0:
                row = via_row[end]
                owner[end], link_of[row] = row, via_link[end]
                held[row], end = end, held[row]
        for link in link_of:
            if link >= 0:
                chosen[level, link] = True
    return chosen


@kernel
def link_groups(
    group: Array, starts: Array, other: Array, weight: Array, matched: Array, rater: Array, cut: float
) -> None:
    """Average linkage down to a mean weight of `cut`. `group` holds the first object of each one's group.

    Two groups join only if no rater is in both, and a `matched` link runs between them. The links of
    object n begin at ``starts[n]``, and each is listed from both ends.
    """
    count = len(rater)
    following, last, size = np.full(count, -1), np.arange(count), np.ones(count, np.int64)
    total, tied = np.zeros(count), np.zeros(count, np.bool_)
    near, seen = np.empty(count, np.int64), np.full(rater.max() + 1, -1)
    for n in range(count):
        if group[n] != n:
            following[last[group[n]]] = n
            last[group[n]] = n
            size[group[n]] += 1
    changed, heap, turn = [n for n in range(count) if group[n] == n], [(0.0, 0, 0, 0)], 0
    while changed or heap:
        if changed:
            a = member = changed.pop()
            found = 0
            while member >= 0:
                for link in range(starts[member], starts[member + 1]):
                    to = group[other[link]]
                    if to != a and weight[link] > 0:
                        if total[to] == 0:
                            near[found] = to
                            found += 1
                        total[to] += weight[link]
                        tied[to] |= matched[link]
                member = following[member]
            for to in near[:found]:
                mean = total[to] / (size[a] * size[to])
                if tied[to] and mean >= cut:
                    heapq.heappush(heap, (-mean, min(a, to), max(a, to), size[a] + size[to]))
                total[to], tied[to] = 0, False
            continue
        _, a, b, joint = heapq.heappop(heap)
        if group[a] != a or group[b] != b or size[a] + size[b] != joint:
            continue
        turn, clash = turn + 1, False
        for head in (a, b):
            member = head
            while member >= 0:
                clash |= seen[rater[member]] == turn
                seen[rater[member]] = turn
                member = following[member]
        if not clash:
            following[last[a]] = b
            last[a], size[a] = last[b], joint
            while b >= 0:
                group[b] = a
                b = following[b]
            changed.append(a)
