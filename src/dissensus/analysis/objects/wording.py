"""A matching in plain sentences."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from dissensus.analysis.objects.case import Matching
from dissensus.analysis.objects.fusion import usual_support
from dissensus.analysis.resampling import Bootstrap
from dissensus.analysis.results import left_out, paragraph
from dissensus.runtime.wording import called, counted, percent, some_of

if TYPE_CHECKING:
    from dissensus.analysis.objects.result import ObjectMatching

_MOST_NAMED = 4
#: From this IoU on, an object that is alone was more likely drawn differently than overlooked.
_OVERLAPS = 0.25


def _figure(result: "ObjectMatching", name: str, bootstrap: Bootstrap) -> str:
    value, (low, high) = getattr(result, name), result.intervals[name]
    digits = 3 if 0.98 < value < 1 else 2
    interval = "" if np.isnan(low) else f" ({bootstrap.label} {low:.{digits}f} to {high:.{digits}f})"
    return f"{value:.{digits}f}{interval}"


def _lone(result: "ObjectMatching", *, slots: bool) -> str:
    """Who alone drew or missed most, and of several classes, which."""
    table, sentences = result.per_rater, []
    missed = result.groups[result.groups["missed_by"].map(len) == 1]
    if len(table) == 2 and not slots:
        for name in table.index[table["only_missed"] > 0]:
            labels = Counter(missed["label"][missed["missed_by"].map(lambda own: own[0]) == name])
            kinds = some_of([f"{called(label)} ({n:,})" for label, n in labels.most_common()], _MOST_NAMED)
            which = f": {kinds}" if len(result.votes.labels) > 2 else ""
            sentences.append(f"{name} has no match for {labels.total():,} of the other's objects{which}.")
    elif not slots:
        for column, verb in (("only_drew", "drew"), ("only_missed", "missed")):
            if most := table[column].max():
                names = some_of([*table.index[table[column] == most]], 3)
                each = " each" if (table[column] == most).sum() > 1 else ""
                sentences.append(f"{names} {verb} the most objects that nobody else {verb} ({most:,}{each}).")
    near = int((result.disputed["best_iou"] >= _OVERLAPS).sum())
    return paragraph(
        *sentences,
        near
        and f"Of the objects that stand alone, {near:,} overlap another rater's by an IoU of {_OVERLAPS} or "
        "more, so there the raters may differ only on the outline.",
    )


def _groups(result: "ObjectMatching") -> str:
    groups = result.groups[result.groups["raters"] > 1]
    kinds, everyone = Counter(groups["dispute"].tolist()), (groups["support"] == groups["raters"]).sum()
    two = groups["raters"].max() == 2
    parts = [
        f"{'both raters' if two else 'all who saw the case'} found {everyone:,} "
        f"({percent(everyone / len(groups))})",
        f"{kinds['one drew']:,} {'was' if kinds['one drew'] == 1 else 'were'} drawn by only one",
        *([] if two else [f"{kinds['one missed']:,} missed by only one"]),
    ]
    return f"Of {counted(len(groups), 'distinct object')}, {some_of(parts)}."


def _sizes(result: "ObjectMatching", matching: Matching, bootstrap: Bootstrap) -> str:
    if (sizes := result.missed_sizes) is None:
        return ""
    missed, found = (f"{size:,.0f}" if size >= 100 else f"{size:.3g}" for size in (sizes.missed, sizes.found))
    opening = {
        "smaller": "The objects that somebody missed tend to be the small ones",
        "larger": "The objects that somebody missed tend to be the large ones",
        None: "The data do not show that missed objects are smaller or larger than the rest",
    }[sizes.verdict]
    return paragraph(
        f"{opening}: their median size is {missed} {result.unit}, against {found} for those that all found.",
        f"Within a case, the missed one of two is the smaller {sizes.smaller:.0%} of the time "
        f"({bootstrap.label} {sizes.interval[0]:.0%} to {sizes.interval[1]:.0%}).",
        sizes.verdict == "smaller"
        and matching.distance is None
        and "IoU is hard on small objects, so try --distance too.",
    )


def _classes(result: "ObjectMatching", among: pd.DataFrame) -> str:
    if len(result.votes.labels) < 3 or not among["matched"].any():
        return ""
    if not (wrong := among["confused"].sum()):
        return "Matched objects always have the same class."
    counts: Counter[tuple[str, ...]] = Counter()
    for a, b, *labels, objects in result.confused.itertuples(index=False, name=None):
        if {a, b} <= set(result.votes.raters):
            counts[tuple(sorted(labels))] += objects
    most = [f"{called(a)} with {called(b)} ({n:,})" for (a, b), n in counts.most_common(3)]
    return (
        f"The classes differ in {wrong:,} of {among['matched'].sum():,} matches. Most often confused: "
        f"{some_of(most)}."
    )


def _alpha(result: "ObjectMatching", bootstrap: Bootstrap) -> str:
    alphas, one_class = result.per_case["alpha"].dropna(), len(result.votes.labels) == 2
    within = f", or {alphas.mean():.2f} as a mean within cases" if len(alphas) > 1 else ""
    return paragraph(
        f"Krippendorff's alpha on who found {'which object' if one_class else 'what, with its class,'} is "
        f"{_figure(result, 'alpha', bootstrap)}{within}.",
        one_class
        and result.alpha < result.f1
        and "It cannot count the objects that nobody drew, so with one class it is low even for careful "
        "raters. Quote F1 beside it.",
    )


def _fusion(result: "ObjectMatching", matching: Matching) -> str:
    needs = sorted({matching.support or usual_support(n) for n in result.per_case["raters"] if n > 1})
    least = " to ".join(map(str, dict.fromkeys([needs[0], needs[-1]])))
    rule = "anybody drew" if needs == [1] else f"at least {least} raters drew"
    return f"Fusion keeps the {counted(len(result.fused), 'object')} that {rule}."


def summary(
    result: "ObjectMatching", among: pd.DataFrame, matching: Matching, bootstrap: Bootstrap, *, slots: bool
) -> str:
    """The findings about the pairs `among` the raters who vote."""
    cases, apart = result.per_case, some_of(matching.apart)
    if not len(among):
        return paragraph(
            f"Besides {apart}, no" if apart else "No",
            "case was seen by two raters, so there is no agreement between raters to give.",
        )
    if np.isnan(result.f1):
        return "Nobody drew an object in any case that two raters saw."
    scored, parted = cases["f1"].notna(), among["splits"].sum() + among["merges"].sum()
    return paragraph(
        f"Matched {matching.rule}, the object F1 between two raters is {_figure(result, 'f1', bootstrap)}",
        f"on average over {counted(scored.sum(), 'case')}." if scored.sum() > 1 else "in the one case.",
        not np.isnan(result.pq)
        and f"Panoptic quality, which also counts how well the matches overlap, is "
        f"{_figure(result, 'pq', bootstrap)}.",
        _groups(result),
        _lone(result, slots=slots),
        _sizes(result, matching, bootstrap),
        parted and f"One rater drew as several objects what another drew as one {counted(parted, 'time')}.",
        _classes(result, among),
        _alpha(result, bootstrap),
        _fusion(result, matching),
        apart and f"These figures leave out {apart}.",
        slots and "The names are slots, not the same person from case to case.",
        left_out([*cases.index[cases["raters"] < 2]], "with fewer than two raters"),
        left_out([*cases.index[(cases["raters"] > 1) & ~scored]], "in which they all drew nothing"),
    )
