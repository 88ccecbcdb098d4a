"""Optimal one-to-one matching, and groups with one object from each rater, on sparse links."""

import heapq
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dissensus.kernels.jit import helper, kernel

Array = NDArray[Any]


@helper
def _by_key(order: Array, keys: Array, size: int) -> Array:
    """`order`, sorted stably by ``keys[order]``, which are below `size`."""
    places, result = np.zeros(size + 1, np.int64), np.empty_like(order)
    for n in order:
        places[keys[n] + 1] += 1
    for key in range(size):
        places[key + 1] += places[key]
    for n in order:
        result[places[keys[n]]] = n
        places[keys[n]] += 1
    return result


@helper
def _numbered(links: Array, own: Array, other: Array, rater: Array) -> tuple[Array, Array, int]:
    """The links by their own object and the other's rater, a number for each such two, and how many."""
    theirs, number, count = np.empty(len(own), np.int64), np.empty(len(own), np.int64), 0
    for n in links:
        theirs[n] = rater[other[n]]
    order = _by_key(_by_key(links, theirs, rater.max() + 1), own, len(rater))
    for k, n in enumerate(order):
        count += k == 0 or own[n] != own[order[k - 1]] or theirs[n] != theirs[order[k - 1]]
        number[n] = count - 1
    return order, number, count


@kernel
def best_matching(first: Array, second: Array, cost: Array, links: Array, rater: Array) -> Array:
    """Which links match: for each two raters as many of these `links` as can be, and then the cheapest.

    A link runs from the `first` object to the `second`, whose rater is later, and costs from 0 to 2. An
    object is matched anew against each other rater. This is the Hungarian method by shortest paths, in which
    each row has a dear column of its own that stands for no match. A search stays among linked objects.
    """
    chosen = np.zeros(len(first), np.bool_)
    _, column, columns = _numbered(links, second, first, rater)
    order, row_of, rows = _numbered(links, first, second, rater)
    starts, size, unmatched = np.zeros(rows + 1, np.int64), columns + rows, 2.0 * rows + 2
    for k, n in enumerate(order):
        starts[row_of[n] + 1] = k + 1
    distance, done = np.full(size, np.inf), np.zeros(size, np.bool_)
    via_row, via_link, reached = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.int64)
    row_price, price, owner = np.zeros(rows), np.zeros(size), np.full(size, -1)
    held, link_of, heap = np.full(rows, -1), np.full(rows, -1), [(0.0, 0)]
    for start in range(rows):
        link = order[starts[start]]
        if starts[start + 1] - starts[start] == 1 and owner[column[link]] < 0:
            owner[column[link]], held[start], link_of[start], row_price[start] = (
                start,
                column[link],
                link,
                cost[link],
            )
            continue
        heap.clear()
        row, far, count, end = start, 0.0, 0, -1
        while row >= 0:
            for k in range(starts[row], starts[row + 1] + 1):
                link = order[k] if k < starts[row + 1] else -1
                to = columns + row if link < 0 else column[link]
                length = far + (unmatched if link < 0 else cost[link]) - row_price[row] - price[to]
                if not done[to] and length < distance[to]:
                    if distance[to] == np.inf:
                        reached[count] = to
                        count += 1
                    distance[to], via_row[to], via_link[to] = length, row, link
                    heapq.heappush(heap, (length, to))
            far, end = heapq.heappop(heap)
            while done[end]:
                far, end = heapq.heappop(heap)
            done[end], row = True, owner[end]
        row_price[start] += far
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
            chosen[link] = True
    return chosen


@kernel
def link_groups(
    group: Array, first: Array, second: Array, weight: Array, tying: Array, rater: Array, cut: float
) -> Array:
    """Average linkage down to a mean weight of `cut`, from the `group` that each object is in so far.

    Two groups join only if no rater is in both, and a `tying` link runs between them. Groups are numbered in
    the order of their first objects, and an object of group -1 stays out. Of two equal joins, the one of
    the earlier objects comes first.
    """
    count, links = len(rater), len(first)
    head, heads = np.full(count, -1), np.full(count, -1)
    following, last, size = np.full(count, -1), np.arange(count), np.zeros(count, np.int64)
    for n in range(count):
        if group[n] >= 0:
            if heads[group[n]] < 0:
                heads[group[n]] = n
            else:
                following[last[heads[group[n]]]] = n
            head[n] = heads[group[n]]
            last[head[n]] = n
            size[head[n]] += 1
    # Each object's links, from both their ends, as chains.
    opening, onward = np.full(count, -1), np.empty(2 * links, np.int64)
    for n in range(links):
        if head[first[n]] >= 0 and head[second[n]] >= 0 and weight[n] > 0:
            onward[2 * n], onward[2 * n + 1] = opening[first[n]], opening[second[n]]
            opening[first[n]], opening[second[n]] = 2 * n, 2 * n + 1
    total, tied, near = np.zeros(count), np.zeros(count, np.bool_), np.empty(count, np.int64)
    seen, turn = np.full(rater.max() + 1, -1), 0
    # Each group queues only its best join, and looks again if that is gone when its turn comes.
    heap = [(-np.inf, n, n, n, 0) for n in range(count) if head[n] == n]
    while heap:
        _, low, high, a, joint = heapq.heappop(heap)
        if head[a] != a:
            continue
        if head[low] == low and head[high] == high and size[low] + size[high] == joint:
            following[last[low]], last[low], size[low], a = high, last[high], joint, low
            while high >= 0:
                head[high] = low
                high = following[high]
        member, found, turn = a, 0, turn + 1
        while member >= 0:
            seen[rater[member]], end = turn, opening[member]
            while end >= 0:
                to = head[first[end >> 1] if end & 1 else second[end >> 1]]
                if to != a:
                    if total[to] == 0:
                        near[found] = to
                        found += 1
                    total[to] += weight[end >> 1]
                    tied[to] |= tying[end >> 1]
                end = onward[end]
            member = following[member]
        best, partner = cut, -1
        for to in near[:found]:
            # Rounding keeps the order of a sum from settling a tie.
            mean = np.rint(total[to] / (size[a] * size[to]) * 1e12) / 1e12
            if tied[to] and (mean > best or (mean == best and (partner < 0 or to < partner))):
                member = to
                while member >= 0 and seen[rater[member]] != turn:
                    member = following[member]
                if member < 0:
                    best, partner = mean, to
            total[to], tied[to] = 0, False
        if partner >= 0:
            heapq.heappush(heap, (-best, min(a, partner), max(a, partner), a, size[a] + size[partner]))
    numbers, found = np.full(count, -1), 0
    for n in range(count):
        if head[n] >= 0:
            numbers[n] = found if head[n] == n else numbers[head[n]]
            found += head[n] == n
    return numbers
