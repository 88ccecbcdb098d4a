"""How often `explain` names a planted habit or school, and how often it names one that is not there."""

import warnings
from functools import cache

import numpy as np
from scipy import ndimage

import dissensus as ds
from benchmarks import planted
from benchmarks.harness import DATA, Row
from dissensus.runtime.wording import counted

RUNS, CASES = 25, 12
OUTLINES = ("none", "larger", "smaller", "shifted")
OBJECTS = ("misses-objects", "adds-objects")
HABITS = {
    "cells, 2D": (*OUTLINES, *OBJECTS),
    "vessels, 2D": (*OUTLINES, "adds-objects"),
    "kidney slices, 2D": (*OUTLINES, "swaps-labels"),
    "nodules, 3D": (*OUTLINES, *OBJECTS, "stops-short"),
    "kidneys, 3D": (*OUTLINES, "adds-objects", "swaps-labels", "stops-short"),
}


def _first_masks(folder, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ds.DissensusWarning)
        study = ds.read_study(DATA / folder, **options)
        return [(masks[0], masks.spacing) for masks in map(study.__getitem__, study)]


def _boxed(labels, spacing):
    box = ndimage.find_objects((labels > 0).view(np.uint8))[0]
    margins = [(2, 2), (10, 10), (10, 10)][-labels.ndim :]
    return planted.Truth(np.pad(labels[box].astype(np.uint8), margins), tuple(spacing))


def _kidneys():
    for channels, spacing in _first_masks("structures/cases"):
        labels = np.where(channels[1], 2, channels.any(axis=0)).astype(np.uint8)
        pieces = ndimage.label(labels > 0)[0]
        yield labels * (pieces == np.bincount(pieces[labels == 2]).argmax()), spacing


@cache
def truths(name):
    """Real masks, cut down so that thousands of studies can be made of them."""
    if name == "cells, 2D":
        tiles = [
            mask[300:500, x : x + 200]
            for mask, _ in _first_masks("cells/lab-wue1/labels")
            for x in (312, 512)
        ]
        return [_boxed(tile, (1, 1)) for tile in tiles if ndimage.label(tile)[1] > 2]
    if name == "vessels, 2D":
        return [_boxed(mask[120:280, 200:360], (1, 1)) for mask, _ in _first_masks("retina/drive")]
    if name == "nodules, 3D":
        turned = [(mask.T, spacing[::-1]) for mask, spacing in _first_masks("nodules/nodules")]
        return [_boxed(*own) for own in turned if own[0].any(axis=(1, 2)).sum() > 3]
    if name == "kidneys, 3D":
        thinned = [(labels, spacing, round(8 / spacing[0])) for labels, spacing in _kidneys()]
        return [_boxed(own[::n, ::3, ::3], np.multiply(steps, (n, 3, 3))) for own, steps, n in thinned]
    both = [(own, steps[1:]) for labels, steps in _kidneys() for own in labels if {1, 2} <= set(own.flat)]
    return [_boxed(*own) for own in both]


def _share(job, hits, goal, *, least):
    met = np.mean(hits) >= goal if least else np.mean(hits) <= goal
    wanted = f"{'at least' if least else 'at most'} {goal:.0%}"
    return Row(job, f"{sum(hits):,} of {len(hits):,}", result=f"{np.mean(hits):.1%}", goal=wanted, met=met)


def habit_rows(rng):
    named = {}
    for source, habits in HABITS.items():
        wrong = []
        for habit in habits:
            for first, rest in (planted.habit_trial(truths(source), habit, CASES, rng) for _ in range(RUNS)):
                wrong += [one != "none" for one in (rest if habit != "none" else [first, *rest])]
                named.setdefault(f"{habit} is named, {source[-2:]}", []).append(first == habit)
        yield _share(f"a rater with no habit is given one, {source}", wrong, 0.05, least=False)
    for job, hits in sorted(named.items()):
        if not job.startswith("none"):
            yield _share(job, hits, 0.95, least=True)


def erratic_rows(rng):
    sources = ["kidney slices, 2D", "nodules, 3D"] * RUNS * 2
    for cases in 5, 20:
        named = [one for source in sources for one in planted.erratic_trial(truths(source), cases, rng)]
        job = f"one of equally erratic raters is given a habit, {counted(cases, 'case')}"
        yield _share(job, [one != "none" for one in named], 0.05, least=False)


def mask_rows(rng):
    for source in HABITS:
        odd = []
        for noise in planted.NOISES:
            study = planted.study_of(
                truths(source), [planted.planter("none", rng)] * 4, noise, rng, slots=True
            )
            found = len(ds.explain(study).habits)
            odd += [True] * found + [False] * (4 * len(study) - found)
        yield _share(f"a slot's mask with only noise stands out, {source}", odd, 0.05, least=False)


def school_rows(rng):
    sources = ["cells, 2D", "kidney slices, 2D", "nodules, 3D"] * RUNS
    for kind in ("alike", "unequal", "one odd", "two schools"):
        for cases in (1, CASES) if kind != "two schools" else (CASES,):
            trials = [planted.school_trial(truths(source), kind, cases, rng) for source in sources]
            if kind == "two schools":
                yield _share("two schools are found exactly", [a == b for a, b in trials], 0.9, least=True)
            else:
                job = f"schools are found among raters who are {kind}, {counted(cases, 'case')}"
                yield _share(job, [bool(found) for found, _ in trials], 0.05, least=False)


def interval_rows(rng):
    for source, habit, measures in (
        ("nodules, 3D", "larger", ["offset"]),
        ("nodules, 3D", "shifted", ["shift"]),
        ("nodules, 3D", "smaller", ["extent"]),
        ("cells, 2D", "misses-objects", ["objects"]),
        ("kidney slices, 2D", "swaps-labels", ["swapped"]),
    ):
        found = [planted.habit_coverage(truths(source), habit, measures, n, 150, rng) for n in (5, 20)]
        shares = [own[measures[0]] for own in found]
        job = f"the interval of {measures[0]} holds the mean, at 5 and 20 cases"
        yield Row(job, ", ".join(f"{share:.2f}" for share in shares), goal="0.9", met=min(shares) >= 0.9)


def run():
    for seed, rows in enumerate((habit_rows, erratic_rows, mask_rows, school_rows, interval_rows)):
        yield from rows(np.random.default_rng(seed))
