"""Simulated raters who share a mistake, which no estimate from their votes can see."""

import numpy as np
import pandas as pd
from scipy import ndimage


def misled(seed, side=64):
    """A truth, one rater near it, and four who share a mistake."""
    rng = np.random.default_rng(seed)
    field, habit, *own = ndimage.gaussian_filter(rng.normal(size=(7, side, side)), (0, 2, 2)) * 7
    masks = {f"herd{n}": field + 0.7 * habit + (0.15 + 0.1 * n) * own[n] > 0.4 for n in range(4)}
    return masks | {"lone": field + 0.25 * own[4] > 0.4}, field > 0.4


def crowd(seed, items=150, classes=("cat", "dog", "fox")):
    """Five raters of falling skill, who are misled together on a tenth of the items; and the truth."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(len(classes), size=items)
    seen = (truth + (rng.random(items) < 0.1)) % len(classes)
    labels = {
        f"r{n}": np.where(rng.random(items) < skill, seen, rng.integers(len(classes), size=items))
        for n, skill in enumerate([0.95, 0.8, 0.6, 0.5, 0.3])
    }
    table = pd.DataFrame(labels | {"truth": truth}, [f"i{n}" for n in range(items)]).map(classes.__getitem__)
    return table, table.pop("truth")
