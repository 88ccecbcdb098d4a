"""Spot checks by their definitions: a posterior by weighing draws of the prior, and strata pixel by pixel."""

import math

import numpy as np
from scipy.stats import norm


def probit_chances(features, means, rows, said, scales, scale_prior, slips, rng):
    """The posterior mean of each row's chance. `slips` has a prior draw of the rate of slips for each try."""
    weights = rng.normal(size=(features.shape[1], len(slips))) * rng.choice(scales, len(slips), p=scale_prior)
    chances = norm.cdf(means[:, None] + features @ weights)
    likelihood = np.ones(len(slips))
    for row, yes in zip(rows, said, strict=True):
        right = chances[row] if yes else 1 - chances[row]
        likelihood *= right * (1 - slips) + (1 - right) * slips
    return chances @ likelihood / likelihood.sum()


def stratum_keys(first, second):
    """Each pixel's two votes, and the step of the votes' share in the 3 x 3 and 9 x 9 around it."""
    share, keys = (first.astype(float) + second) / 2, {}
    for row, column in np.ndindex(share.shape):
        steps = []
        for reach, count in ((1, 6), (4, 3)):
            lines, places = (
                np.clip(np.arange(at - reach, at + reach + 1), 0, size - 1)
                for at, size in zip((row, column), share.shape, strict=True)
            )
            around = share[np.ix_(lines, places)].mean()
            # On the edge of two steps, either will do.
            edge = around * count
            on_edge = 0 < around < 1 and abs(edge - round(edge)) < 1e-9
            steps.append(count + 1 if around == 1 else None if on_edge else math.ceil(edge))
        keys[row, column] = (bool(first[row, column]), bool(second[row, column]), *steps)
    return keys


def overlap_score(name, mask, truth):
    both = (mask & truth).sum()
    return both / {"f": (mask.sum() + truth.sum()) / 2, "precision": mask.sum(), "recall": truth.sum()}[name]
