"""Groups of objects as votes, and Krippendorff's alpha of them with an interval over cases."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from dissensus.analysis.agreement.reliability import reliability
from dissensus.analysis.resampling import Bootstrap, Floats
from dissensus.analysis.tallies import ratio
from dissensus.data.answers import Answers
from dissensus.data.shapes import Ints
from dissensus.data.votes import FOUND, Votes


def object_answers(
    groups: pd.DataFrame, members: pd.DataFrame, row: Ints, raters: Sequence[str]
) -> Answers:
    """Each rater who saw a group's case gives it a class, or "missed". Others give no answer."""
    code, names = pd.factorize(members["label"], sort=True)
    labels: tuple[str, ...] = FOUND
    if len(names) > 1:
        labels = (FOUND[0] if FOUND[0] not in names else "(not drawn)", *names)
    place = {name: n for n, name in enumerate(raters)}
    who = np.array([place[name] for name in members["rater"].tolist()], np.int64)
    drawn = np.column_stack([row, who, np.minimum(code + 1, len(labels) - 1)])
    missed = [(n, place[name], 0) for n, own in enumerate(groups["missed_by"]) for name in own]
    items = tuple(map("{}#{}".format, groups["case"].tolist(), groups["group"].tolist()))
    return Answers(items, tuple(raters), labels, np.vstack([drawn, np.array(missed, np.int64).reshape(-1, 3)]))


def _alpha(unequal: Floats, totals: Floats) -> Floats:
    """From the disagreement within items and the answers of each label. With one label it is 1."""
    answers = totals.sum(axis=-1)
    return 1 - ratio(unequal * (answers - 1), answers**2 - (totals**2).sum(axis=-1), 0)


def object_alpha(
    answers: Answers, votes: Votes, cases: Sequence[str], patients: Mapping[str, str], bootstrap: Bootstrap
) -> tuple[float, tuple[float, float], dict[str, float]]:
    """Alpha of all objects, its interval, and alpha within each case. `cases` has that of each item.

    A rater who is hasty in an image misses many objects at once, so the jackknife leaves out patients.
    """
    alpha = reliability(votes).krippendorff_alpha if len(votes.raters) > 1 and len(cases) else None
    if alpha is None:
        return np.nan, (np.nan, np.nan), {}
    item, _, label = answers.triples.T
    size, width = np.bincount(item), len(answers.labels)
    cells, counts = np.unique(item * width + label, return_counts=True)
    unequal = ratio(size**2 - np.bincount(cells // width, counts**2), size - 1, 0)
    case, names = pd.factorize(np.array(cases, object))
    totals = np.bincount(case[item] * width + label, size[item] > 1, len(names) * width).reshape(-1, width)
    used = totals.any(axis=1)
    names, totals, unequal = names[used], totals[used], np.bincount(case, unequal)[used]
    by_case = dict(zip(names, _alpha(unequal, totals).tolist(), strict=True))
    units = pd.DataFrame(np.column_stack([unequal, totals])).groupby([patients[n] for n in names]).sum()
    rest = units.to_numpy().sum(axis=0) - units.to_numpy()
    error = np.sqrt((len(rest) - 1) * _alpha(rest[:, 0], rest[:, 1:]).var())
    return alpha, bootstrap.bounded(alpha, error, len(rest), (-1, 1), telling=len(cases) / len(rest)), by_case
