"""Connected pieces of packed masks, and what becomes of each one's pixels in another rater's mask.

The masks are walked as runs: stretches of set bits within one word. So work follows what is marked.
"""

import numpy as np
from numpy.typing import NDArray

from dissensus.kernels.intrinsics import lowest_bit, popcount
from dissensus.kernels.jit import helper
from dissensus.kernels.pieces import join_pieces
from dissensus.kernels.tiny import kernel_unless_tiny

Words = NDArray[np.uint64]
Ints = NDArray[np.int64]

#: The columns of `split_differences` that follow the five causes. A rater's surplus is what it alone marks
#: in the pieces and slices that both mark. Deep pixels lie beyond the tolerance, and close ones within it.
PIECES, LONE_PIECES, LONE_SLICES, LONE_PIXELS, DEEP_LABEL, SURPLUS, CLOSE_SURPLUS, DEEP_SURPLUS = range(5, 13)
COLUMNS = 13
#: A smaller piece is a speck, which is not counted as an object.
SMALLEST_PIECE = 4
_MOST_MOVES = 24


@helper
def _words_beside(words: Words, where: Ints, move: Ints, out: Words) -> None:
    """The 64 pixels that start a `move` (dz, dy, dx) past each word `where`. Outside they are clear."""
    depth, height, size = words.shape
    dz, dy, dw, bit = move[0], move[1], move[2] >> 6, np.uint64(move[2] & 63)
    for run in range(len(where)):
        z, y, w, found = where[run, 0] + dz, where[run, 1] + dy, where[run, 2] + dw, np.uint64(0)
        if 0 <= z < depth and 0 <= y < height:
            if 0 <= w < size:
                found = words[z, y, w] >> bit
            if bit and 0 <= w + 1 < size:
                found |= words[z, y, w + 1] << (np.uint64(64) - bit)
        out[run] = found


@kernel_unless_tiny
def find_runs(words: Words) -> tuple[Ints, Ints, Words, Ints]:
    """The runs of masks (mask, z, y, word): where each mask's start, and their (z, y, word), bits and pieces.

    Pixels that share a corner are connected. A piece is named after its first run.
    """
    count, depth, height, size = words.shape
    one, total = np.uint64(1), 0
    for word in words.ravel():
        total += popcount(word & ~(word << one))
    starts, where = np.zeros(count + 1, np.int64), np.empty((total, 3), np.int64)
    bits, parent = np.empty(total, np.uint64), np.arange(total)
    left, right = np.empty(total, np.int64), np.empty(total, np.int64)
    lines, run = np.empty(depth * height + 1, np.int64), 0
    for mask in range(count):
        for z in range(depth):
            for y in range(height):
                first = lines[z * height + y] = run
                for w in range(size):
                    word = words[mask, z, y, w]
                    while word:
                        # Adding its lowest bit carries through the lowest run, and clears it.
                        rest = word & (word + (word & (~word + one)))
                        bits[run], left[run] = word ^ rest, 64 * w + lowest_bit(word)
                        right[run] = left[run] + popcount(word ^ rest)
                        where[run, 0], where[run, 1], where[run, 2] = z, y, w
                        if run > first and right[run - 1] == left[run]:
                            join_pieces(parent, run - 1, run)
                        word = rest
                        run += 1
                for earlier in range(4 if run > first else 0):
                    to_z, to_y = (z - 1, y + earlier - 1) if earlier < 3 else (z, y - 1)
                    if to_z < 0 or to_y < 0 or to_y >= height:
                        continue
                    other, stop = lines[to_z * height + to_y], lines[to_z * height + to_y + 1]
                    for own in range(first, run):
                        while other < stop and right[other] < left[own]:
                            other += 1
                        touched = other
                        while touched < stop and left[touched] <= right[own]:
                            join_pieces(parent, touched, own)
                            touched += 1
        starts[mask + 1] = run
    for own in range(total):
        parent[own] = parent[parent[own]]
    return starts, where, bits, parent


@kernel_unless_tiny
def find_edges(words: Words, starts: Ints, where: Ints, bits: Words, steps: Ints) -> tuple[Words, int]:
    """The pixels of each run from which each of `steps` (dz, dy, dx) leaves its mask.

    Also the number of pixels from which neither of the first two steps does, forwards or backwards.
    """
    beside, edges = (
        np.empty((len(steps) + 2, len(bits)), np.uint64),
        np.empty((len(bits), len(steps)), np.uint64),
    )
    step = np.empty(3, np.int64)
    for mask in range(len(words)):
        first, last = starts[mask], starts[mask + 1]
        for k in range(len(beside)):
            for axis in range(3):
                step[axis] = steps[k, axis] if k < len(steps) else -steps[k - len(steps), axis]
            _words_beside(words[mask], where[first:last], step, beside[k, first:last])
    inner = 0
    for run in range(len(bits)):
        for k in range(len(steps)):
            edges[run, k] = bits[run] & ~beside[k, run]
        inner += popcount(bits[run] & beside[0, run] & beside[1, run] & beside[-2, run] & beside[-1, run])
    return edges, inner


@helper
def _slices_marked(starts: Ints, where: Ints, bits: Words, axis: int, size: int) -> Words:
    """For each mask and index along `axis`, the bits of a word there that lie in a slice that it marks."""
    marked = np.zeros((len(starts) - 1, size), np.uint64)
    for mask in range(len(marked)):
        for run in range(starts[mask], starts[mask + 1]):
            marked[mask, where[run, axis]] |= bits[run] if axis == 2 else ~np.uint64(0)
    return marked


@helper
def _covered_slices(where: Ints, own: Words, missed: Words, axis: int, covered: Words) -> int:
    """Fill `covered` as `_slices_marked` does, with the slices in which a fair part of `own` is not `missed`.

    That is a third of the part that is covered of the largest slice, so that a few stray pixels do not count
    as having drawn a slice. Returns the number of other slices in which `own` has anything.
    """
    width = 64 if axis == 2 else 1
    areas = np.zeros((2, len(covered) * width), np.int64)
    for run in range(len(own)):
        for k in range(2):
            word = own[run] & ~missed[run] if k else own[run]
            if axis < 2:
                areas[k, where[run, axis]] += popcount(word)
            while word and axis == 2:
                areas[k, 64 * where[run, 2] + lowest_bit(word)] += 1
                word &= word - np.uint64(1)
    largest = best = lone = 0
    for at in range(areas.shape[1]):
        largest, best = max(largest, areas[0, at]), max(best, areas[1, at])
    covered[:] = 0
    for at in range(areas.shape[1]):
        if 3 * areas[1, at] * largest >= areas[0, at] * best:
            covered[at // width] |= np.uint64(1) << np.uint64(at & 63) if axis == 2 else ~np.uint64(0)
        else:
            lone += 1
    return lone


@kernel_unless_tiny
def split_differences(
    words: Words,
    near: Words,
    runs: tuple[Ints, Ints, Words, Ints],
    edges: Words,
    slot: NDArray[np.int32],
    others: Words,
    axis: int,
    pairs: Ints,
    tally: NDArray[np.uint16],
) -> tuple[Ints, Ints]:
    """For each of `pairs` (a, b), the pixels that a marks and b does not by cause, and a's matched edges.

    `near` is the masks widened by the tolerance, and `axis` lies across the slices, or is -1. A disputed
    word has a `slot` in `others` (structure, mask, slot), which is what the raters mark there besides.
    Unless `tally` (slot, bit, cause) is empty, each pixel's cause is added to it.
    """
    starts, where, bits, piece = runs
    counts, outline = np.zeros((len(pairs), COLUMNS), np.int64), np.zeros((len(pairs), 4), np.int64)
    across, none = max(axis, 0), np.uint64(0)
    marked = _slices_marked(starts, where, bits, across, words.shape[1 + across])
    covered, causes = np.empty(marked.shape[1], np.uint64), np.empty(5, np.uint64)
    covered[:] = ~none
    touches = np.empty(len(bits), np.bool_)
    found, missed = np.empty(len(bits), np.uint64), np.empty(len(bits), np.uint64)
    sizes, relabelled = np.zeros(len(bits), np.int64), np.empty(len(bits), np.int64)
    for run in range(len(bits)):
        sizes[piece[run]] += popcount(bits[run])
    for pair in range(len(pairs)):
        a, b = pairs[pair, 0], pairs[pair, 1]
        first, last = starts[a], starts[a + 1]
        touches[first:last], relabelled[first:last] = False, 0
        for run in range(first, last):
            if bits[run] & near[b, where[run, 0], where[run, 1], where[run, 2]]:
                touches[piece[run]] = True
        for run in range(first, last):
            z, y, w = where[run, 0], where[run, 1], where[run, 2]
            found[run] = bits[run] if touches[piece[run]] else none
            missed[run] = none
            apart = bits[run] & ~words[b, z, y, w]
            if not apart:
                continue
            at, close, label = slot[z, y, w], near[b, z, y, w], none
            for k in range(len(others)):
                label |= apart & others[k, b, at] & ~others[k, a, at]
            rest = missed[run] = apart & ~label
            matched = found[run] & marked[b, where[run, across]] if axis >= 0 else found[run]
            causes[0], causes[1], causes[2] = label, rest & ~found[run], rest & found[run] & ~matched
            causes[3], causes[4] = rest & matched & close, rest & matched & ~close
            for k in range(5):
                word = causes[k]
                counts[pair, k] += popcount(word)
                while word and len(tally):
                    tally[at, lowest_bit(word), k] += 1
                    word &= word - np.uint64(1)
            relabelled[piece[run]] += popcount(label)
            counts[pair, DEEP_LABEL] += popcount(label & ~close)
        if axis >= 0:
            own = slice(first, last)
            counts[pair, LONE_SLICES] = _covered_slices(where[own], found[own], missed[own], axis, covered)
        for run in range(first, last):
            z, y, w = where[run, 0], where[run, 1], where[run, 2]
            matched = found[run] & covered[where[run, across]]
            for k in range(4):
                outline[pair, k] += popcount(edges[run, k] & matched)
            surplus, close = matched & ~words[b, z, y, w], near[b, z, y, w]
            counts[pair, LONE_PIXELS] += popcount(found[run] & missed[run] & ~matched)
            counts[pair, SURPLUS] += popcount(surplus)
            counts[pair, CLOSE_SURPLUS] += popcount(surplus & close)
            counts[pair, DEEP_SURPLUS] += popcount(surplus & ~missed[run] & ~close)
        for run in range(first, last):
            if sizes[run] >= SMALLEST_PIECE:
                counts[pair, PIECES] += 1
                if not touches[run] and 2 * relabelled[run] < sizes[run]:
                    counts[pair, LONE_PIECES] += 1
    return counts, outline


@helper
def _overlap(where: Ints, bits: Words, other: Words, move: Ints) -> int:
    moved, shared = np.empty(len(bits), np.uint64), 0
    _words_beside(other, where, move, moved)
    for run in range(len(bits)):
        shared += popcount(bits[run] & moved[run])
    return shared


@kernel_unless_tiny
def best_moves(words: Words, runs: tuple[Ints, Ints, Words, Ints], pairs: Ints) -> tuple[Ints, Ints, Ints]:
    """For each of `pairs` (a, b), the move (dz, dy, dx) of a onto b, and the pixels shared before and after.

    The search climbs from no move, or from that which aligns the centres if it is better.
    """
    starts, where, bits, _ = runs
    centres, areas = np.zeros((len(words), 3)), np.zeros(len(words), np.int64)
    for mask in range(len(words)):
        for run in range(starts[mask], starts[mask + 1]):
            size = popcount(bits[run])
            areas[mask] += size
            centres[mask, 0] += size * where[run, 0]
            centres[mask, 1] += size * where[run, 1]
            centres[mask, 2] += size * (64 * where[run, 2] + lowest_bit(bits[run]) + (size - 1) / 2)
    moves, trial = np.zeros((len(pairs), 3), np.int64), np.zeros(3, np.int64)
    before, after = np.zeros(len(pairs), np.int64), np.zeros(len(pairs), np.int64)
    for pair in range(len(pairs)):
        a, b, move = pairs[pair, 0], pairs[pair, 1], moves[pair]
        if not (areas[a] and areas[b]):
            continue
        places, own, other = where[starts[a] : starts[a + 1]], bits[starts[a] : starts[a + 1]], words[b]
        best = before[pair] = _overlap(places, own, other, move)
        for axis in range(3):
            trial[axis] = round(centres[b, axis] / areas[b] - centres[a, axis] / areas[a])
        shared = _overlap(places, own, other, trial) if trial[0] | trial[1] | trial[2] else best
        if shared > best:
            best = shared
            move[0], move[1], move[2] = trial[0], trial[1], trial[2]
        # Thin marks give no slope to climb, so a poor fit first looks further afield.
        stride = 4 if 3 * best < 2 * min(areas[a], areas[b]) else 1
        for _ in range(_MOST_MOVES):
            chosen, length = -1, 0
            for axis in range(3):
                if axis < 2 and words.shape[1 + axis] == 1:
                    continue
                for step in range(-stride, stride + 1):
                    trial[0], trial[1], trial[2] = move[0], move[1], move[2]
                    trial[axis] += step
                    shared = _overlap(places, own, other, trial) if step else best
                    if shared > best:
                        best, chosen, length = shared, axis, step
            if chosen < 0:
                break
            move[chosen] += length
        after[pair] = best
    return moves, before, after
