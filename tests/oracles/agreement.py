"""The figures of an inter-observer study, from sets of pixels."""

from itertools import combinations
from statistics import fmean

import numpy as np


def case_figures(masks):
    marked = [set(map(tuple, np.argwhere(mask))) for mask in masks]
    pairs = list(combinations(marked, 2))

    def dice(chosen):
        return fmean(2 * len(a & b) / (len(a) + len(b)) for a, b in chosen) if chosen else np.nan

    union = sum(len(a | b) for a, b in pairs)
    return {
        "marked_by": sum(map(bool, marked)),
        "dice": dice([(a, b) for a, b in pairs if a or b]),
        "dice_both": dice([(a, b) for a, b in pairs if a and b]),
        "conformity": sum(len(a & b) for a, b in pairs) / union if union else np.nan,
        "presence": fmean(bool(a) == bool(b) for a, b in pairs),
        "pairs_neither": sum(not a and not b for a, b in pairs),
    }
