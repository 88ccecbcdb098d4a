"""Rankings and the human range by object F1, with the rules that masks have."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from dissensus.analysis.candidate.of_masks import CaseRange, Trial, without_careless
from dissensus.analysis.candidate.panel import Panel
from dissensus.analysis.candidate.verdict import HumanRange, Rule
from dissensus.analysis.objects.case import CaseMatches
from dissensus.analysis.ranking.cases import MOST_REFERENCES, Basis, CaseScores
from dissensus.analysis.ranking.rank import combine_ranking
from dissensus.analysis.ranking.result import Ranking, estimate_caveat
from dissensus.analysis.resampling import Bootstrap, Floats
from dissensus.analysis.scores.names import Score
from dissensus.analysis.scores.scoring import Scoring
from dissensus.analysis.tallies import ratio
from dissensus.data.shapes import OBJECT
from dissensus.data.study import ByStructure, Study
from dissensus.runtime.errors import DissensusError, listed

_BY_AGREEMENT = (
    "With no reference, raters are ranked by how well they match the others, so one who alone finds real "
    "objects ranks too low."
)


@dataclass(frozen=True)
class _ObjectScore(Score):
    @property
    def title(self) -> str:
        return "object F1"


_F1 = _ObjectScore("f1", 1, 0)


def _f1_matrix(found: CaseMatches, empty: float) -> Floats:
    """Raters by raters, with NaN on the diagonal, and `empty` for two who drew nothing."""
    count = len(found.objects.raters)
    drawn, matched = np.bincount(found.objects.rater, minlength=count), np.zeros((count, count))
    matched[np.triu_indices(count, 1)] = found.matched
    scores = ratio(2 * (matched + matched.T), np.add.outer(drawn, drawn), empty)
    np.fill_diagonal(scores, np.nan)
    return scores


def _row_means(scores: Floats) -> Floats:
    return ratio(np.nansum(scores, axis=1), np.isfinite(scores).sum(axis=1), np.nan)


def rank_objects(
    results: Mapping[str, CaseMatches],
    study: Study,
    reference: tuple[str, ...],
    apart: Sequence[str],
    bootstrap: Bootstrap,
) -> Ranking:
    """Raters by their F1 against the reference, or else against the others who are not `apart`."""
    cases = {}
    for case, found in results.items():
        # As with masks, drawing nothing where the other drew nothing is right, unless nobody drew at all.
        names, scores = found.objects.raters, _f1_matrix(found, 1 if len(found.objects) else np.nan)
        tried = [n for n, name in enumerate(names) if name in reference or len(names) <= MOST_REFERENCES]
        more = {} if reference else {_F1.name: _row_means(scores[:, [name not in apart for name in names]])}
        against = {names[n]: scores[:, n] for n in tried if reference}
        cases[case] = CaseScores(names, against, more, np.zeros(len(names), bool))
    result = combine_ranking({OBJECT: cases}, study, Basis(Scoring(_F1, False, None), reference), bootstrap)
    summary = result.summary.replace(estimate_caveat("case"), _BY_AGREEMENT).replace("with estimated ", "with ")
    return replace(result, summary=summary, _table=result.to_frame().drop(columns="empty"), by_structure={})


def _case_range(found: CaseMatches, candidate: str, humans: Sequence[str]) -> CaseRange:
    names = found.objects.raters
    people = [n for n, name in enumerate(names) if name in humans]
    if candidate not in names or len(people) < 2:
        return CaseRange()
    scores, own = _f1_matrix(found, 1), names.index(candidate)
    theirs, ours = _row_means(scores[np.ix_(people, people)]), scores[own, people]
    # Objects that are put anywhere match none, so F1 is itself the agreement beyond chance.
    agreement = _row_means(_f1_matrix(found, np.nan)[np.ix_(people, people)])
    return CaseRange(
        tuple((ours.sum() - ours) / (len(people) - 1)),
        tuple(theirs),
        blank=not np.isin(found.objects.rater, [*people, own]).any(),
        kappas={names[n]: mean for n, mean in zip(people, agreement, strict=True) if not np.isnan(mean)},
    )


def object_range(
    results: Mapping[str, CaseMatches], study: Study, candidate: str, panel: Panel, rule: Rule
) -> HumanRange:
    """The verdict on a candidate, by its F1 against the humans and theirs against each other."""

    def measure(_: Study, humans: tuple[str, ...]) -> ByStructure[CaseRange]:
        return {OBJECT: {case: _case_range(found, candidate, humans) for case, found in results.items()}}

    ranges, checked = without_careless(study, panel, measure, lambda own: own)
    if not any(own.of_raters for own in ranges[OBJECT].values()):
        raise DissensusError(
            f"A human range needs a case with {candidate!r} and two other raters, and there is none. The "
            f"raters are: {listed(study.raters)}. Against one rater, name that as the reference."
        )
    return replace(Trial(study, candidate, checked, _F1, rule, {}).combine(ranges), by_structure={})
