"""Fusion and reliability by their definitions, on lists of (item, rater, label)."""

from collections import Counter, defaultdict
from itertools import permutations

import numpy as np


def random_answers(seed, *, repeats=True):
    """A small table with missing answers, and perhaps repeated ones."""
    random = np.random.default_rng(seed)
    return [
        (f"i{item}", f"r{rater}", str(truth if random.random() < 0.6 else random.integers(1, 4)))
        for item, truth in enumerate(random.integers(1, 4, 25))
        for rater in range(4)
        for _ in range(random.choice([0, 1, 1, 1, 1 + repeats]))
    ]


def by_item(answers):
    items = defaultdict(list)
    for item, rater, label in answers:
        items[item].append((rater, label))
    return items


def dawid_skene(answers, labels, rounds):
    """The chance of each label for each item."""
    items = by_item(answers)
    chance = {
        item: np.array([sum(given == label for _, given in pairs) / len(pairs) for label in labels])
        for item, pairs in items.items()
    }
    for _ in range(rounds):
        prior = np.mean(list(chance.values()), axis=0)
        said, saw = defaultdict(float), defaultdict(float)
        for item, rater, label in answers:
            said[rater, label] = said[rater, label] + chance[item]
            saw[rater] = saw[rater] + chance[item]
        for item, pairs in items.items():
            joint = prior * np.prod([said[pair] / saw[pair[0]] for pair in pairs], axis=0)
            chance[item] = joint / joint.sum()
    return chance


def alpha(answers, difference):
    units = [[label for _, label in pairs] for pairs in by_item(answers).values() if len(pairs) > 1]
    pooled = [label for unit in units for label in unit]
    observed = sum(difference(*pair) / (len(unit) - 1) for unit in units for pair in permutations(unit, 2))
    return 1 - observed * (len(pooled) - 1) / sum(difference(*pair) for pair in permutations(pooled, 2))


def cohen(answers, first, second):
    items = [dict(pairs) for pairs in by_item(answers).values()]
    pairs = [(item[first], item[second]) for item in items if first in item and second in item]
    mine, theirs = (Counter(side) for side in zip(*pairs, strict=True))
    chance = sum(mine[label] * theirs[label] for label in mine) / len(pairs) ** 2
    return (np.mean([a == b for a, b in pairs]) - chance) / (1 - chance)


def local_moments(page, window):
    """The mean and the standard deviation around each pixel, with the page mirrored at its edges."""
    padded = np.pad(page.astype(float), window // 2, "reflect")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (window, window))
    return windows.mean(axis=(2, 3)), windows.std(axis=(2, 3))


def weighted_kappa(first, second, distance):
    observed = np.mean([distance(a, b) for a, b in zip(first, second, strict=True)])
    return 1 - observed / np.mean([distance(a, b) for a in first for b in second])


def rater_confusion(answers):
    """(rater, what another said, what it said), with one answer by each rater to an item."""
    found = Counter()
    for pairs in by_item(answers).values():
        for (rater, said), (_, other) in permutations(pairs, 2):
            found[rater, other, said] += 1 / (len(pairs) - 1)
    return found


def leads(answers, candidate, distance):
    """For each item and human: the candidate's mean distance from the other humans, and the human's."""
    for item, pairs in by_item(answers).items():
        humans = dict(pairs)
        if (own := humans.pop(candidate, None)) is not None and len(humans) > 1:
            for rater, label in humans.items():
                rest = [other for name, other in humans.items() if name != rater]
                yield (
                    item,
                    rater,
                    *(np.mean([distance(one, other) for other in rest]) for one in (own, label)),
                )


def committee(answers, labels, rounds):
    """The chance of each label that was given to each item. A rater gives one answer to an item."""
    items, size = {i: dict(pairs) for i, pairs in by_item(answers).items()}, len(labels)
    given = {i: np.array([[*own.values()].count(label) for label in labels]) for i, own in items.items()}
    vote = {i: counts / counts.sum() for i, counts in given.items()}
    told = [(i, r, labels.index(label)) for i, r, label in answers if len(items[i]) > 1]
    usual = np.full((size, size), 2 / size)
    for i, _, label in told:
        usual[:, label] += vote[i]
    usual /= usual.sum(axis=1, keepdims=True)

    def update(chances, item, matrices):
        joint = sum(given.values()) * 1.0 if matrices else np.ones(size)
        typical = (sum(chances[i][label] for i, _, label in told) + 1) / (len(told) + 2)
        for rater, said in items[item].items():
            record = np.zeros((size, size))
            for i, r, label in told:
                record[:, label] += chances[i] * (r == rater and i != item)
            skill = (record.trace() + 5 * typical) / (record.sum() + 5)
            if matrices:
                prior = usual * np.where(np.eye(size), skill / (1 - skill) * (1 - typical) / typical, 1)
                matrix = record + 5 * prior / prior.sum(axis=1, keepdims=True)
            else:
                matrix = np.where(np.eye(size), skill, (1 - skill) * usual / (1 - usual.diagonal()[:, None]))
            joint = joint * (matrix / matrix.sum(axis=1, keepdims=True))[:, labels.index(said)]
        return joint / joint.sum()

    result = {i: 0.4 * own for i, own in vote.items()}
    for matrices, weight in ((False, 0.25), (True, 0.35)):
        chances = vote
        for _ in range(rounds):
            chances = {i: update(chances, i, matrices) for i in items}
        for i, own in chances.items():
            result[i] += weight * own * (given[i] > 0) / own[given[i] > 0].sum()
    return result
