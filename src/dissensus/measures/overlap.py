"""Measures that count the pixels that two packed masks share."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from dissensus.data import bits
from dissensus.measures.tiles import Pairs, Tile
from dissensus.runtime.execution import run_tasks

_BLOCK = 384


def shared_bits(left: bits.Words, right: bits.Words, upper: bool) -> NDArray[np.int64]:
    """The size of the intersection of each mask of `left` with each of `right`."""
    from dissensus.kernels.products import add_products, as_matrix, new_totals

    totals = new_totals(len(left), len(right), np.int64)
    add_products(left.reshape(len(left), -1), right.reshape(len(right), -1), totals, upper)
    return as_matrix(totals, len(right))


def shared_tiles(words: bits.Words, pairs: Pairs) -> Iterator[Tile]:
    """The number of pixels that each pair of rows shares."""
    tiles = pairs.tiles(_BLOCK)
    blocks = {block: words[block.span] for tile in tiles for block in tile}
    tasks = [(blocks[rows], blocks[columns], rows == columns) for rows, columns in tiles]
    for (rows, columns), shared in zip(tiles, run_tasks(shared_bits, tasks, "Comparing"), strict=True):
        yield rows, columns, shared


def difference_tiles(words: bits.Words, pairs: Pairs, *, relative: bool) -> Iterator[Tile]:
    """The pixels in just one row of each pair: their number, or if `relative` their share of the union."""
    sizes = bits.count_rows(words)
    for rows, columns, shared in shared_tiles(words, pairs):
        union = sizes[rows.span, None] + sizes[columns.span] - shared
        yield rows, columns, (union - shared) / np.maximum(union, 1) if relative else union - shared
