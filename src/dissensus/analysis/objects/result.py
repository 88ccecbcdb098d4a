"""The result of `match_objects`, and how the cases are combined into it."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from dissensus.analysis.candidate.panel import choose_panel
from dissensus.analysis.candidate.verdict import HumanRange, Rule
from dissensus.analysis.objects import tables, wording
from dissensus.analysis.objects.case import CaseMatches, Matching
from dissensus.analysis.objects.judging import object_range, rank_objects
from dissensus.analysis.objects.sizes import MissedSizes, missed_sizes
from dissensus.analysis.objects.votes import object_alpha, object_answers
from dissensus.analysis.ranking.result import Ranking
from dissensus.analysis.resampling import Bootstrap
from dissensus.analysis.results import Explained, check_raters
from dissensus.data.answers import Answers
from dissensus.data.object_study import ObjectStudy
from dissensus.data.objects import Objects
from dissensus.data.votes import FOUND, Votes
from dissensus.runtime.errors import DissensusError
from dissensus.runtime.serialize import frame_records


@dataclass(frozen=True, eq=False, repr=False)
class ObjectMatching(Explained):
    """Who found which object. See `match_objects`.

    Places are in pixels, as in `Objects`, and sizes are in `unit`. The pairs include a reference and
    candidates. All else is about the other raters.

    Attributes
    ----------
    pairs : DataFrame
        A row for each case and each two raters who saw it: case, a, b, objects_a, objects_b, matched, f1,
        pq, mean_iou, splits, merges and confused. Panoptic quality (pq) is the product of f1 and the
        mean IoU of the matches. b `splits` an object of a into several, or `merges` several into one.
    f1, pq : float
        The mean over cases of the mean over pairs. Two raters who both drew nothing are left out.
    alpha : float
        Krippendorff's alpha of `votes`.
    intervals : mapping
        Those of "f1", "pq" and "alpha", over cases.
    per_case, per_rater : DataFrame
        Each case's counts, f1, pq and alpha; each rater's counts, and what it alone drew or missed.
    curve : DataFrame
        `f1` at other thresholds.
    confused : DataFrame
        How often a gave a matched object one class and b another.
    groups : DataFrame
        A row for each object, however many drew it: its case, group, label, support, drawn_by, missed_by,
        median box, centre and size. Its `dispute` is "one drew", "one missed", "divided", "class" or "".
    members : DataFrame
        A row for each rater's own object, with its `group`, its `fused` object (-1 for none), its
        `best_iou` with any other rater's, and its `index` among the `objects` of its case.
    disputed : DataFrame
        The groups that only one rater drew or missed, with that rater.
    missed_sizes : optional
        Whether missed objects are smaller: `verdict`, the medians `missed` and `found`, and the chance
        that a missed one is `smaller`, with its `interval`.
    votes : Votes
        Its items are the groups, named "case#group". A rater who saw the case says "missed", or gives the
        class, which is "found" if there is only one.
    fused : DataFrame
        A row for each fused object: case, label, x_min, y_min, x_max, y_max, support and more.
    objects, fused_objects : mapping
        The `Objects` of each case, which have the outlines.
    raters : tuple of str
    unit : str
    summary : str
    """

    pairs: pd.DataFrame
    f1: float
    pq: float
    alpha: float
    intervals: Mapping[str, tuple[float, float]]
    per_case: pd.DataFrame
    per_rater: pd.DataFrame
    curve: pd.DataFrame
    confused: pd.DataFrame
    groups: pd.DataFrame
    members: pd.DataFrame
    disputed: pd.DataFrame
    missed_sizes: MissedSizes | None
    votes: Votes
    fused: pd.DataFrame
    objects: Mapping[str, Objects]
    fused_objects: Mapping[str, Objects]
    raters: tuple[str, ...]
    unit: str
    summary: str
    _answers: Answers
    _results: Mapping[str, CaseMatches]
    _study: ObjectStudy
    _matching: Matching
    _bootstrap: Bootstrap
    _reference: tuple[str, ...]

    @cached_property
    def found(self) -> Votes:
        """`votes` without the classes: each rater says "found" or "missed"."""
        triples = self._answers.triples.copy()
        triples[:, 2] = triples[:, 2] > 0
        return Votes.from_answers(replace(self._answers, labels=FOUND, triples=triples))

    def rank(self, *, reference: str | Iterable[str] | None = None) -> Ranking:
        """The raters by their object F1: against the reference, or else against all the others."""
        named = self._reference if reference is None else check_raters("reference", reference, self.raters)
        if len(named) == len(self.raters):
            raise DissensusError("Every rater is a reference, so there is none to rank. Name fewer.")
        return rank_objects(self._results, self._study, named, self._matching.apart, self._bootstrap)

    def human_range(
        self, candidate: str, *, raters: Iterable[str] | None = None, delta: float | None = None
    ) -> HumanRange:
        """As `dissensus.human_range`, by object F1."""
        check_raters("candidate", [candidate], self.raters)
        apart = self._matching.apart if raters is None else ()
        panel = choose_panel(self.raters, [candidate, *apart], raters)
        return object_range(self._results, self._study, candidate, panel, Rule(self._bootstrap, delta))

    def to_frame(self) -> pd.DataFrame:
        """A row for each two raters, from the objects of all the cases that both saw."""
        return tables.pooled_pairs(self.pairs, self.raters)

    def to_dict(self) -> dict[str, Any]:
        """The summary, the figures and every table but `members`."""
        sizes = self.missed_sizes
        figures = ("summary", "raters", "unit", "f1", "pq", "alpha", "intervals")
        plain = ("pairs", "curve", "confused", "groups", "disputed", "fused")
        return (
            {name: getattr(self, name) for name in figures}
            | {"missed_sizes": sizes and asdict(sizes) | {"verdict": sizes.verdict}}
            | {"by_pair": frame_records(self.to_frame())}
            | {name: frame_records(getattr(self, name)) for name in ("per_case", "per_rater")}
            | {name: getattr(self, name).to_dict("records") for name in plain}
        )


def _unit(results: Mapping[str, CaseMatches]) -> str:
    units = {
        "image areas" if own.objects.relative else own.objects.grid.pixel_volume[1] for own in results.values()
    }
    return units.pop() if len(units) == 1 else "each case's own unit"


def combine_matches(
    results: Mapping[str, CaseMatches],
    study: ObjectStudy,
    raters: tuple[str, ...],
    matching: Matching,
    bootstrap: Bootstrap,
    reference: tuple[str, ...] = (),
) -> ObjectMatching:
    """The answer of `match_objects` from its cases."""
    voters = {
        case: [name for name in own.objects.raters if name not in matching.apart] for case, own in results.items()
    }
    pairs, members = tables.pair_table(results), tables.member_table(results)
    voting = members[members["group"] >= 0]
    groups, row = tables.group_table(voting, voters)
    answers = object_answers(groups, voting, row, [name for name in raters if name not in matching.apart])
    votes, fused = Votes.from_answers(answers), tables.fused_table(results, voters)
    alpha, interval, alphas = object_alpha(answers, votes, groups["case"].tolist(), study.patients, bootstrap)

    among = pairs[~(pairs["a"].isin(matching.apart) | pairs["b"].isin(matching.apart))]
    index, means = pd.Index([*results], name="case"), among.groupby("case")[["f1", "pq"]].mean()
    counted = {"groups": groups, "found_by_all": groups[groups["support"] == groups["raters"]], "fused": fused}
    per_case = pd.DataFrame(
        {"raters": [len(own) for own in voters.values()]}
        | {name: own["case"].value_counts().reindex(index, fill_value=0) for name, own in counted.items()}
        | {"f1": means["f1"], "pq": means["pq"], "alpha": pd.Series(alphas, dtype=float)},
        index,
    )
    figures = {
        name: bootstrap.over_structures([per_case[name].to_dict()], study.patients, tail=-1)  # type: ignore[list-item]
        for name in ("f1", "pq")
    }
    intervals = {name: tuple(np.clip(own[1:], 0, 1).tolist()) for name, own in figures.items()}
    result = ObjectMatching(
        pairs=pairs,
        f1=figures["f1"][0],
        pq=figures["pq"][0],
        alpha=alpha,
        intervals=intervals | {"alpha": interval},
        per_case=per_case,
        per_rater=tables.rater_table(voting, groups, voters, raters),
        curve=tables.curve_table(results, matching),
        confused=tables.confusion_table(results),
        groups=groups,
        members=members,
        disputed=tables.disputed_table(groups, voting, row),
        missed_sizes=missed_sizes(groups[groups["raters"] > 1], study.patients, bootstrap),
        votes=votes,
        fused=fused,
        objects={case: own.objects for case, own in results.items()},
        fused_objects={case: own.fused for case, own in results.items()},
        raters=raters,
        unit=_unit(results),
        summary="",
        _answers=answers,
        _results=results,
        _study=study,
        _matching=matching,
        _bootstrap=bootstrap,
        _reference=reference,
    )
    slots = study.are_slots(raters)
    return replace(result, summary=wording.summary(result, among, matching, bootstrap, slots=slots))
