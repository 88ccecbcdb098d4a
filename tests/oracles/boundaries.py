"""The Berkeley benchmark's matching from its definition: one dense assignment for each person and map."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage.morphology import thin


def match(detected, drawn, reach, preference):
    """The detected pixels that are matched, and the total distance. Ties go by a `preference` from 0 to 1."""
    ours, theirs = np.argwhere(detected), np.argwhere(drawn)
    distances = cdist(ours, theirs)
    near = distances <= reach
    costs = np.where(near, distances - 1e-6 * preference[detected][:, None], (reach + 1) * (len(theirs) + 1))
    rows, columns = linear_sum_assignment(costs)
    kept = near[rows, columns]
    matched = np.zeros_like(detected)
    matched[tuple(ours[rows[kept]].T)] = True
    return matched, distances[rows, columns][kept].sum()


def counts(marked, people, tolerance, preference):
    """The people's pixels that are found and drawn, and the detector's that are right and marked."""
    lines, reach = thin(marked), tolerance * np.hypot(*marked.shape)
    matched = np.array([match(lines, person, reach, preference)[0] for person in people])
    return [matched.sum(), np.sum(people), matched.any(axis=0).sum(), lines.sum()]
