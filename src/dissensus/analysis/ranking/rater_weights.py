"""Weights that discount raters who copy each other, from the tree of the raters."""

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

from dissensus.analysis import tallies
from dissensus.analysis.tallies import Floats
from dissensus.data.votes import Votes
from dissensus.runtime.memory import require_memory

_FAMILY_HEIGHT = 0.05


def scored_labels(votes: Votes) -> NDArray[np.intp]:
    """The labels that F is about: all of a table's, and all but an image's background."""
    first = votes.labels[0]
    background = votes.structures is not None or first == "0" or not first.lstrip("-").isdigit()
    return np.arange(int(votes.unit == "pixel" and background and len(votes.labels) > 1), len(votes.labels))


def rater_linkage(votes: Votes) -> Floats:
    """The tree of the raters by the Dice distance of their answers.

    A pattern weighs the root of its count, so that one large, lone mistake does not pass for
    independence. Weighted linkage lets an exact copy change no height.
    """
    raters, labels = len(votes.raters), len(votes.labels)
    require_memory(48 * raters**2, f"Comparing {raters:,} raters", "Select fewer raters.")
    given = (votes.patterns > 0).astype(float).tocsc()
    # Whole numbers sum exactly, so that copies are at 0 whatever the order of the patterns.
    weights = np.round(1024 * np.sqrt(votes.counts))[:, None]
    common = np.zeros((raters, raters))
    for label in scored_labels(votes):
        marks = given[:, label::labels]
        dense = 4 * marks.nnz > marks.shape[0] * raters
        common += (
            (marks.toarray() * weights).T @ marks.toarray() if dense else marks.multiply(weights).T @ marks
        )
    sizes = np.add.outer(common.diagonal(), common.diagonal())
    return np.asarray(linkage(squareform(1 - tallies.ratio(2 * common, sizes, 1), checks=False), "weighted"))


def branch_weights(tree: Floats) -> Floats:
    """Each leaf's share of the tree's length. A branch is shared by the leaves under it, pro rata."""
    count = len(tree) + 1
    weights = np.zeros(count)
    nodes = {leaf: (0.0, [leaf]) for leaf in range(count)}
    for merge, (left, right, height, _) in enumerate(tree):
        children = nodes.pop(int(left)), nodes.pop(int(right))
        for below, leaves in children:
            weights[leaves] += (height - below) * tallies.normalised(weights[leaves])
        nodes[count + merge] = height, children[0][1] + children[1][1]
    return tallies.normalised(weights)


def family_weights(tree: Floats) -> Floats:
    """One vote for each family of near copies, shared among its members."""
    family = fcluster(tree, _FAMILY_HEIGHT, "distance")
    return np.asarray(1 / np.bincount(family)[family])
