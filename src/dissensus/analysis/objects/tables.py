"""The tables of a matching, from the results of its cases."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from dissensus.analysis.objects.case import STEPS, CaseMatches, Matching
from dissensus.analysis.objects.fusion import group_labels, group_medians
from dissensus.analysis.tallies import ratio
from dissensus.data.objects import Objects
from dissensus.data.shapes import Ints

Results = Mapping[str, CaseMatches]
_COUNTS = ["objects_a", "objects_b", "matched", "splits", "merges", "confused"]


def _stacked(parts: Mapping[str, Mapping[str, Any]]) -> pd.DataFrame:
    """The columns of each case, one below the other."""
    first = next(iter(parts.values()))
    lengths = [len(next(iter(own.values()))) for own in parts.values()]
    columns = {name: np.concatenate([own[name] for own in parts.values()]) for name in first}
    return pd.DataFrame({"case": np.repeat(np.array([*parts], object), lengths), **columns})


def _texts(names: Sequence[str]) -> Any:
    return np.array(names, object)


def _scored(table: pd.DataFrame) -> pd.DataFrame:
    """Counts and sums of IoU with the scores that follow. Two raters who drew nothing have none."""
    drawn, matched = (table["objects_a"] + table["objects_b"]).to_numpy(), table["matched"].to_numpy()
    iou = table.pop("iou_sum").to_numpy()
    scores = {"f1": (2 * matched, drawn), "pq": (2 * iou, drawn), "mean_iou": (iou, matched)}
    for place, (name, terms) in enumerate(scores.items(), list(table).index("matched") + 1):
        table.insert(place, name, ratio(*terms, np.nan))
    return table


def _drawn(found: CaseMatches) -> tuple[Ints, Ints, Ints]:
    """The two raters of each pair, and each rater's number of objects."""
    a, b = np.triu_indices(len(found.objects.raters), 1)
    return a, b, np.bincount(found.objects.rater, minlength=len(found.objects.raters))


def pair_table(results: Results) -> pd.DataFrame:
    """A row for each case and each two raters who saw it."""

    def columns(found: CaseMatches) -> dict[str, Any]:
        (a, b, drawn), names = _drawn(found), _texts(found.objects.raters)
        confused = np.zeros((len(names), len(names)), np.int64)
        np.add.at(confused, tuple(found.objects.rater[found.confused].reshape(-1, 2).T), 1)
        counts = drawn[a], drawn[b], found.matched, found.splits, found.merges, confused[a, b]
        return {"a": names[a], "b": names[b], **dict(zip(_COUNTS, counts, strict=True))} | {
            "iou_sum": found.iou_sums
        }

    return _scored(_stacked({case: columns(found) for case, found in results.items()}))


def pooled_pairs(pairs: pd.DataFrame, raters: Sequence[str]) -> pd.DataFrame:
    """A row for each two raters, from the objects of all the cases that both saw."""
    sums = pairs[["a", "b", *_COUNTS]].assign(iou_sum=pairs["mean_iou"] * pairs["matched"], cases=1)
    table, place = sums.groupby(["a", "b"]).sum(), {name: n for n, name in enumerate(raters)}
    return _scored(table.sort_index(key=lambda names: names.map(place))[["cases", *_COUNTS, "iou_sum"]])


def curve_table(results: Results, matching: Matching) -> pd.DataFrame:
    """At each threshold, the mean over cases of the mean F1 of the pairs."""
    means = []
    for found in results.values():
        a, b, drawn = _drawn(found)
        voting = np.array([name not in matching.apart for name in found.objects.raters], bool)
        if (kept := voting[a] & voting[b] & (drawn[a] + drawn[b] > 0)).any():
            matched = found.curve.reshape(len(STEPS), -1)[:, kept]
            means.append((2 * matched / (drawn[a] + drawn[b])[kept]).mean(axis=1))
    f1 = np.mean(means, axis=0) if means else np.full(len(STEPS), np.nan)
    if matching.distance is None:
        return pd.DataFrame({"iou": STEPS, "f1": f1})
    return pd.DataFrame({"distance": (2 * matching.distance * STEPS).round(10), "f1": f1[::-1]})


def confusion_table(results: Results) -> pd.DataFrame:
    """How often two raters gave one object two classes, the commonest first."""
    counts = Counter(
        (a, b, own.labels[first], own.labels[second])
        for found in results.values()
        for own in [found.objects]
        for first, second in found.confused.reshape(-1, 2).tolist()
        for a, b in [(own.raters[own.rater[first]], own.raters[own.rater[second]])]
    )
    rows = [(*key, count) for key, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))]
    return pd.DataFrame(rows, columns=["a", "b", "label_a", "label_b", "objects"])


def _measures(objects: Objects, axes: int) -> Any:
    """Each object's box, centre and size. Among volumes, a flat image has no z."""
    sides = [*np.hsplit(objects.boxes, 2), objects.centres]
    gap = np.full((len(objects), axes - objects.axes), np.nan)
    size = objects.sizes[:, None] * objects.grid.pixel_volume[0]
    return np.hstack([*(own for side in sides for own in (side, gap)), size])


def _measure_names(results: Results) -> tuple[list[str], int]:
    axes = max(found.objects.axes for found in results.values())
    return [*(axis + end for end in ("_min", "_max", "") for axis in "xyz"[:axes]), "size"], axes


def member_table(results: Results) -> pd.DataFrame:
    """A row for each object that anybody drew."""
    names, axes = _measure_names(results)
    return _stacked(
        {
            case: {"group": found.group, "rater": _texts(own.raters)[own.rater], "label": _texts(own.labels)}
            | dict(zip(names, _measures(own, axes).T, strict=True))
            | {"best_iou": found.best_iou, "fused": found.fused_in, "index": np.arange(len(own))}
            for case, found in results.items()
            for own in [found.objects]
        }
    )


def fused_table(results: Results, voters: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    """A row for each fused object."""
    names, axes = _measure_names(results)
    table = _stacked(
        {
            case: {"label": _texts(found.fused.labels), "support": found.support}
            | dict(zip(names, _measures(found.fused, axes).T, strict=True))
            | {"raters": np.full(len(found.fused), len(voters[case])), "fused": np.arange(len(found.fused))}
            for case, found in results.items()
        }
    )
    return table[["case", "label", *names[: 2 * axes], "support", "raters", *names[2 * axes :], "fused"]]


def group_table(members: pd.DataFrame, voters: Mapping[str, Sequence[str]]) -> tuple[pd.DataFrame, Ints]:
    """A row for each group, and the row of each of the `members`, who must all be in one."""
    case, cases = pd.factorize(members["case"])
    keys = case * (len(members) + 1) + members["group"].to_numpy()
    _, first, row, support = np.unique(keys, True, True, True)
    measures = members.loc[:, "x_min":"size"]  # type: ignore[misc]
    order, ends = np.argsort(row, kind="stable"), [0, *np.cumsum(support).tolist()]
    who, what = (members[name].to_numpy()[order].tolist() for name in ("rater", "label"))
    names, drawn_by, missed_by, dispute = cases[case[first]].tolist(), [], [], []
    for name, (start, stop) in zip(names, pairwise(ends), strict=True):
        drew = set(who[start:stop])
        drawn_by.append(tuple(rater for rater in voters[name] if rater in drew))
        missed_by.append(missed := tuple(rater for rater in voters[name] if rater not in drew))
        if missed:
            dispute.append("one drew" if len(drew) == 1 else "one missed" if len(missed) == 1 else "divided")
        else:
            dispute.append("class" if len(set(what[start:stop])) > 1 else "")
    table = pd.DataFrame(
        {"case": _texts(names), "group": members["group"].to_numpy()[first]}
        | {"label": _texts(group_labels(members["label"].tolist(), row)), "dispute": _texts(dispute)}
        | {"support": support, "raters": np.array([len(voters[name]) for name in names], np.int64)}
        | {"drawn_by": pd.Series(drawn_by, dtype=object), "missed_by": pd.Series(missed_by, dtype=object)}
        | dict(zip(measures, group_medians(measures.to_numpy(), row).T, strict=True))
    )
    return table, row


def disputed_table(groups: pd.DataFrame, members: pd.DataFrame, row: Ints) -> pd.DataFrame:
    """The groups that one rater alone drew or missed, with that rater."""
    best = np.zeros(len(groups))
    best[row] = members["best_iou"]
    table = groups.assign(best_iou=np.where(groups["support"] == 1, best, np.nan))
    table = table[table["dispute"].isin(["one drew", "one missed"])].reset_index(drop=True)
    lone = table["drawn_by"].where(table["support"] == 1, table["missed_by"])
    table.insert(2, "rater", _texts([names[0] for names in lone]))
    return table


def rater_table(
    members: pd.DataFrame, groups: pd.DataFrame, voters: Mapping[str, Sequence[str]], raters: Sequence[str]
) -> pd.DataFrame:
    """For each rater: its cases and objects, and the objects that it alone drew or alone missed."""
    alone = groups[groups["dispute"] == "one drew"]["drawn_by"]
    counts = {
        "cases": Counter(name for own in voters.values() for name in own),
        "objects": Counter(members["rater"].tolist()),
        "only_drew": Counter(own[0] for own in alone),
        "only_missed": Counter(own[0] for own in groups["missed_by"] if len(own) == 1),
    }
    names = [name for name in raters if name in counts["cases"]]
    columns = {key: [own[name] for name in names] for key, own in counts.items()}
    return pd.DataFrame(columns, pd.Index(names, name="rater"))
