"""Studies made of noisy copies of masks, in which one rater is given a habit or two groups part ways."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

import dissensus as ds

NOISES = ("warped", "ragged", "wavy", "speckled")


@dataclass(frozen=True)
class Truth:
    """A label map to copy. A volume's slices lie along its first axis."""

    labels: np.ndarray
    spacing: tuple


def _field(shape, rng):
    """Smooth noise of unit size, which is independent from slice to slice."""
    field = ndimage.gaussian_filter(rng.standard_normal(shape, np.float32), 3, axes=(-2, -1), truncate=2)
    return field / field.std()


def _grown(labels, steps, *, across_slices=False):
    axes = None if across_slices else (-2, -1)
    cross = ndimage.generate_binary_structure(labels.ndim if across_slices else 2, 1)
    for _ in range(abs(steps)):
        most = ndimage.maximum_filter(labels, footprint=cross, axes=axes)
        least = ndimage.minimum_filter(labels, footprint=cross, axes=axes)
        labels = np.where(labels > 0, labels, most) if steps > 0 else np.where(least == most, labels, 0)
    return labels


def noisy(labels, noise, rng):
    """A copy with no habit. A warped or wavy one is also a little off or wide as a whole, as people are."""
    if noise == "wavy":
        level = _field(labels.shape, rng) + rng.normal(0, 0.3)
        return np.where(level > 0.8, _grown(labels, 1), np.where(level < -0.8, _grown(labels, -1), labels))
    if noise == "speckled":
        wider, narrower = (_grown(labels, steps, across_slices=True) for steps in (1, -1))
        return np.where(rng.random(labels.shape) < 0.15, np.where(labels > 0, narrower, wider), labels)
    places = list(np.indices(labels.shape, sparse=True))
    for axis in (-2, -1):
        if noise == "warped":
            moves = np.rint(0.8 * _field(labels.shape, rng) + rng.normal(0, 0.4)).astype(int)
        else:
            moves = (rng.integers(0, 5, labels.shape) - 2) // 2 * (rng.random(labels.shape) < 0.5)
            moves *= rng.choice([-1, 1], labels.shape)
        places[axis] = (places[axis] + moves).clip(0, labels.shape[axis] - 1)
    return labels[tuple(places)]


def _pieces(labels):
    return ndimage.label(labels > 0, np.ones((3,) * labels.ndim))


def _missing(labels, share, rng):
    pieces, count = _pieces(labels)
    return labels * (rng.random(count + 1) >= (share if count > 2 else 0.7))[pieces]


def _adding(labels, count, rng):
    labels, free = labels.copy(), np.argwhere(~ndimage.maximum_filter(labels > 0, 13, axes=(-2, -1)))
    for *depth, row, column in free[rng.integers(len(free), size=count)] if len(free) else ():
        labels[(*depth, slice(max(row - 2, 0), row + 3), slice(max(column - 2, 0), column + 3))] = 1
    return labels


def _swapping(labels, both_ways):
    return np.where(labels == 2, 1, np.where((labels == 1) & both_ways, 2, labels))


def _stopping(labels, first, last):
    labels, used = labels.copy(), np.flatnonzero(labels.any(axis=(1, 2)))
    if len(used) > first + last:
        labels[used[:first]] = labels[used[len(used) - last :]] = 0
    return labels


def planter(habit, rng):
    """A function that gives a mask the habit, in one of several ways and strengths."""
    steps, either = int(rng.integers(1, 3)), bool(rng.integers(2))
    move = [(2, 0), (0, -2), (-2, 2), (1, 3)][rng.integers(4)]
    return {
        "none": lambda labels: labels,
        "larger": lambda labels: _grown(labels, steps, across_slices=either),
        "smaller": lambda labels: _grown(labels, -1 if either else -steps, across_slices=either),
        "shifted": lambda labels: ndimage.shift(labels, (0, *move)[-labels.ndim :], order=0),
        "misses-objects": lambda labels: _missing(labels, 0.2 * steps, rng),
        "adds-objects": lambda labels: _adding(labels, int(rng.integers(1, 2 + 2 * steps)), rng),
        "swaps-labels": lambda labels: _swapping(labels, either),
        "stops-short": lambda labels: _stopping(labels, steps if either else 1, 0 if either else steps),
    }[habit]


def erratic(rng):
    """A rater who is wide, narrow, off or short at random, and now and then misses, adds or swaps."""

    def change(labels):
        labels = _grown(labels, int(rng.choice([-1, 0, 0, 1])))
        labels = ndimage.shift(labels, (0, *rng.integers(-2, 3, 2))[-labels.ndim :], order=0)
        labels = _missing(labels, 0.1, rng) if rng.random() < 0.3 else labels
        labels = _adding(labels, 1, rng) if rng.random() < 0.2 else labels
        labels = _swapping(labels, False) if rng.random() < 0.1 else labels
        return _stopping(labels, *rng.integers(0, 2, 2)) if labels.ndim == 3 else labels

    return change


def erratic_trial(truths, cases, rng):
    """The habits that are named for two to five raters who are equally erratic."""
    study = study_of(
        _drawn(truths, cases, rng), [erratic(rng)] * int(rng.integers(2, 6)), rng.choice(NOISES), rng
    )
    return ds.explain(study).habits["habit"].tolist()


def study_of(truths, changes, noise, rng, *, slots=False):
    """A rater r0, r1, ... for each of `changes`, which is made to a truth before the noise."""
    cases, labels = {}, range(1, max(int(truth.labels.max()) for truth in truths) + 1)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ds.DissensusWarning)
        for n, truth in enumerate(truths):
            maps = {f"r{k}": noisy(change(truth.labels), noise, rng) for k, change in enumerate(changes)}
            cases[f"case{n}"] = ds.Masks.from_labels(maps, spacing=truth.spacing, labels=labels, unit="mm")
    return ds.Study(cases, slots=slots)


def _drawn(truths, cases, rng):
    return [truths[n] for n in rng.choice(len(truths), cases, replace=cases > len(truths))]


def habit_trial(truths, habit, cases, rng):
    """The habit that is named for the rater who has `habit`, and those named for the two to four others."""
    changes = [planter(habit, rng), *[planter("none", rng)] * int(rng.integers(2, 5))]
    study = study_of(_drawn(truths, cases, rng), changes, rng.choice(NOISES), rng)
    first, *rest = ds.explain(study).habits["habit"]
    return first, rest


def school_trial(truths, kind, cases, rng):
    """The groups that are found and those that were planted, among four to eight raters.

    They are "alike", "unequal" in their noise, alike but for "one odd" rater, or form "two schools".
    """
    count, noise = int(rng.integers(4, 9)), rng.choice(NOISES)
    changes, planted = [planter("none", rng)] * count, set()
    if kind == "unequal":
        changes = [(lambda own: noisy(own, noise, rng)) if rng.random() < 0.5 else own for own in changes]
    elif kind != "alike":
        some = 1 if kind == "one odd" else int(rng.integers(2, count - 1))
        changes[:some] = [planter(rng.choice(["larger", "shifted"]), rng)] * some
        names = [f"r{k}" for k in range(count)]
        planted = {tuple(names[:some]), tuple(names[some:])} if some > 1 else set()
    return set(
        ds.explain(study_of(_drawn(truths, cases, rng), changes, noise, rng)).schools().groups
    ), planted


def habit_coverage(truths, habit, measures, cases, runs, rng, population=300):
    """How often so many cases of a large study give an interval of each measure that holds its mean."""
    changes = [planter(habit, rng), *[planter("none", rng)] * 2]
    large = study_of(_drawn(truths, population, rng), changes, "warped", rng)
    truth, held = ds.explain(large).habits.loc["r0"], dict.fromkeys(measures, 0)
    masks = [large[case] for case in large]
    for _ in range(runs):
        drawn = rng.integers(len(large), size=cases)
        row = ds.explain(ds.Study({str(n): masks[k] for n, k in enumerate(drawn)})).habits.loc["r0"]
        for name in measures:
            held[name] += bool(row[f"{name}_low"] - 1e-9 <= truth[name] <= row[f"{name}_high"] + 1e-9)
    return {name: count / runs for name, count in held.items()}
