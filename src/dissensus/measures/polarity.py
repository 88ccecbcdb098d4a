"""Notices masks that are the wrong way round. Every score of such a mask still looks plausible."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike, NDArray


def inverted_masks(
    areas: ArrayLike, pixels: int, shared_with: Callable[[int], ArrayLike]
) -> NDArray[np.bool_]:
    """Which masks are more like the negative of a typical one than like it.

    `shared_with` gives the pixels that each mask shares with the one at a position.
    """
    shares = np.divide(areas, pixels)
    typical = int(np.argsort(shares, kind="stable")[(len(shares) - 1) // 2])
    both = np.divide(shared_with(typical), pixels)
    either = shares + shares[typical] - both
    differing, by_chance = either - both, shares + shares[typical] - 2 * shares * shares[typical]
    # Two large marks that merely lie apart differ as much, but leave much unmarked.
    return np.asarray(
        (differing > 0.75) | ((differing > np.maximum(0.6, by_chance + 0.15)) & (either > 0.75))
    )
