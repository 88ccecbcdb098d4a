"""Whether a candidate is as close to the raters as they are to each other."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import pandas as pd

from dissensus.analysis.resampling import Bootstrap, mean_of
from dissensus.analysis.results import Explained, check_raters, left_out, paragraph
from dissensus.analysis.scores.compare import Penalty
from dissensus.analysis.scores.names import Score
from dissensus.analysis.scores.scoring import BY_LEVEL, INFINITE, Scoring
from dissensus.data.arrays import Arrays
from dissensus.data.masks import Masks
from dissensus.data.study import ByStructure, Study, as_study
from dissensus.runtime.errors import DissensusError, listed
from dissensus.runtime.serialize import frame_records
from dissensus.runtime.wording import called, counted, some_of

_VERDICTS = {
    "outside": "{} is outside the human range{}.",
    "inconclusive": "The data do not settle whether {} is within the human range{}.",
    "within": "{} is within the human range{}.",
}
_STRUCTURES_TOLD = 4


@dataclass(frozen=True)
class CaseRange:
    """With each rater left out in turn: its mean score against the rest, and the candidate's.

    There are no scores if the case lacks the candidate or has fewer than two raters. It is `blank`
    if none of them marks anything.
    """

    of_candidate: tuple[float, ...] = ()
    of_raters: tuple[float, ...] = ()
    empty: bool = False
    blank: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class HumanRange(Explained):
    """A candidate's scores against the raters, beside theirs against each other. See `human_range`.

    With several structures the figures are means over them, and the verdict is the worst of theirs.

    Attributes
    ----------
    verdict : "within", "outside" or "inconclusive"
        Whether a structure's `margin_interval` lies at or above 0, below it, or neither.
    candidate_score, rater_score : float
        The mean over cases of the score against the raters, and of theirs against each other.
    lead, margin : float
        How much better the candidate does than the mean rater, and than each case's weakest one,
        in the score's units. Positive is better, for distances too.
    lead_interval, margin_interval : (float, float)
        Their bootstrap intervals over cases; NaN for one case.
    by_structure : mapping
        The same result for each structure by itself.
    summary : str
        All this in plain sentences.
    """

    candidate: str
    score: str
    verdict: str
    candidate_score: float
    rater_score: float
    lead: float
    lead_interval: tuple[float, float]
    margin: float
    margin_interval: tuple[float, float]
    summary: str
    _cases: pd.DataFrame
    by_structure: Mapping[str, "HumanRange"] = field(default_factory=dict)

    def to_frame(self) -> pd.DataFrame:
        """A row for each case that was scored."""
        return self._cases.copy()

    def structure_frame(self) -> pd.DataFrame:
        """A row for each structure, with its verdict."""
        rows = [
            (
                *(own.verdict, len(own._cases), int(own._cases["within"].sum()), own.candidate_score),
                *(own.rater_score, own.lead, *own.lead_interval, own.margin, *own.margin_interval),
            )
            for own in self.by_structure.values()
        ]
        columns = "verdict cases cases_within candidate_score rater_score"
        columns += " lead lead_low lead_high margin margin_low margin_high"
        return pd.DataFrame(rows, pd.Index(list(self.by_structure), name="structure"), columns.split())

    def to_dict(self) -> dict[str, Any]:
        """The attributes, and the rows of `to_frame` as "cases"."""
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        structures = {name: own.to_dict() for name, own in self.by_structure.items()}
        return {**public, "cases": frame_records(self._cases), "by_structure": structures}


def human_range_case(masks: Masks, *, candidate: str, raters: Sequence[str], scoring: Scoring) -> CaseRange:
    """The part of `human_range` for one structure of one case."""
    humans = [n for n, name in enumerate(masks.names) if name in raters and name != candidate]
    if candidate not in masks.names or len(humans) < 2:
        return CaseRange()
    scored = [*humans, masks.index(candidate)]
    values, empty = scoring.table(masks, scored, humans)

    def without(n: int, row: list[float]) -> float:
        return math.fsum(row[:n] + row[n + 1 :]) / (len(row) - 1)

    return CaseRange(
        tuple(without(n, values[-1]) for n in range(len(humans))),
        tuple(without(n, values[n]) for n in range(len(humans))),
        any(map(any, empty)),
        not masks.areas[scored].any(),
    )


def _case_table(cases: Mapping[str, CaseRange], sign: int) -> pd.DataFrame:
    def ahead(ours: float, theirs: float) -> float:
        return 0.0 if math.isclose(ours, theirs, rel_tol=1e-12) else sign * (ours - theirs)

    rows = {}
    for name, case in cases.items():
        if case.of_raters and not case.blank:
            ours, theirs = mean_of(case.of_candidate), mean_of(case.of_raters)
            leads = sorted(map(ahead, case.of_candidate, case.of_raters))
            rows[name] = (
                len(leads),
                ours,
                theirs,
                ahead(ours, theirs),
                leads[0],
                leads[-1],
                leads[-1] >= 0,
                case.empty,
            )
    columns = "raters candidate_score rater_score lead lead_over_best margin within empty"
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="case"), columns.split())


def _placed(
    candidate: str, score: Score, tables: Sequence[pd.DataFrame], study: Study, bootstrap: Bootstrap
) -> HumanRange:
    """The figures of one structure, or the means of several, with no sentences yet."""
    ours, theirs = (
        mean_of([mean_of(own[key]) for own in tables]) for key in ("candidate_score", "rater_score")
    )
    lead, margin = (
        bootstrap.over_structures([dict(own[key]) for own in tables], study.patients)
        for key in ("lead", "margin")
    )
    verdict = "within" if margin[1] >= 0 else "outside" if margin[2] < 0 else "inconclusive"
    if score.sign * theirs == -math.inf:  # Any candidate would match raters who are infinitely far apart.
        verdict = "inconclusive"
    figures = ours, theirs, lead[0], lead[1:], margin[0], margin[1:]
    return HumanRange(candidate, score.name, verdict, *figures, "", tables[0])


def _gap(lead: float, interval: tuple[float, float], label: str) -> str:
    low, high = interval if lead >= 0 else (0 - interval[1], 0 - interval[0])
    text = f"{abs(lead):.3g} {'better' if lead >= 0 else 'worse'} ({label} {low:.3g} to {high:.3g})"
    return "by an undefined amount differently" if math.isnan(lead) else text


def _evidence(result: HumanRange, label: str) -> str:
    table = result.to_frame()
    if len(table) == 1:
        place = "at least as well as one" if table["within"].iloc[0] else "worse than each"
        return (
            f"It does {place} of the {table['raters'].iloc[0]} raters here, but one case gives no interval."
        )
    by_chance = (table["raters"] / (table["raters"] + 1)).sum()
    return (
        f"It scores {_gap(result.lead, result.lead_interval, label)} than the average rater, and "
        f"{_gap(result.margin, result.margin_interval, label)} than each case's weakest. It does as well as "
        f"some rater in {table['within'].sum():,} of {len(table):,} cases, where one more rater would in "
        f"about {by_chance:,.0f}."
    )


def _caveats(result: HumanRange, score: Score, unusable: Sequence[str], study: Study) -> str:
    table = result.to_frame()
    return paragraph(
        table["raters"].max() == 2 and "With only two raters, the range rests on a single pair.",
        table["empty"].any()
        and f"An empty mask is scored in {counted(table['empty'].sum(), 'case')}: as perfect against another "
        "empty one, and else as the worst.",
        math.isinf(result.candidate_score + result.rater_score) and math.isinf(score.worst) and INFINITE,
        study.graded and BY_LEVEL,
        study.are_slots([result.candidate])
        and f"The names are slots, so this is about the masks named {result.candidate}, not about a person.",
        left_out(unusable, "without the candidate and two raters"),
    )


def _of_structure(
    structure: str,
    cases: Mapping[str, CaseRange],
    candidate: str,
    score: Score,
    study: Study,
    bootstrap: Bootstrap,
) -> HumanRange:
    result = _placed(candidate, score, [_case_table(cases, score.sign)], study, bootstrap)
    summary = paragraph(
        _VERDICTS[result.verdict].format(candidate, f" on {called(structure)}" if study.labelled else ""),
        len(result.to_frame())
        and f"Its mean {score.title} against the raters is {result.candidate_score:.3g}, and theirs against "
        f"each other is {result.rater_score:.3g}. {_evidence(result, bootstrap.label)}",
        _caveats(result, score, [case for case, own in cases.items() if not own.of_raters], study),
        left_out([case for case, own in cases.items() if own.blank], "in which none of them marks it"),
    )
    return replace(result, summary=summary)


def _verdicts(candidate: str, parts: Mapping[str, HumanRange], score: Score) -> list[str]:
    """Each verdict with the structures that have it, the worst first, and the figures of the first few."""
    sentences: list[str] = []
    told = 0
    for verdict, text in _VERDICTS.items():
        names = sorted(
            (name for name in parts if parts[name].verdict == verdict), key=lambda n: parts[n].margin
        )
        if not names:
            continue
        which = some_of(list(map(called, names)))
        sentences.append(text.format(candidate, f" on {which}"))
        for name in names[: max(_STRUCTURES_TOLD - told, 0)]:
            own, table = parts[name], parts[name].to_frame()
            sentences.append(
                f"{f'On {called(name)}' if names[1:] else 'There'} its {score.title} is "
                f"{own.candidate_score:.3g} and the raters' is {own.rater_score:.3g}, and it does as well as "
                f"some rater in {table['within'].sum():,} of {counted(len(table), 'case')}."
            )
        told += len(names)
    return sentences


def combine_human_range(
    results: ByStructure[CaseRange], study: Study, candidate: str, score: Score, bootstrap: Bootstrap
) -> HumanRange:
    """The answer of `human_range` from its parts. With no usable case it is inconclusive."""
    parts = {
        name: _of_structure(name, own, candidate, score, study, bootstrap) for name, own in results.items()
    }
    # A structure that the candidate lacks cannot pass, but one that nobody marks says nothing.
    judged = {name: parts[name] for name, own in results.items() if not all(c.blank for c in own.values())}
    tables = {name: table for name, own in judged.items() if len(table := own.to_frame())}
    if len(parts) == 1 or not tables:
        return replace(next(iter(parts.values())), by_structure=parts)
    result = _placed(candidate, score, list(tables.values()), study, bootstrap)
    rows = pd.concat(tables, names=["structure"]).reset_index()
    rules = dict.fromkeys(rows.columns[2:], "mean") | {"raters": "max", "within": "all", "empty": "any"}
    table = rows.groupby("case", sort=False).agg(rules)
    table["worst_structure"] = rows.sort_values("margin", kind="stable").groupby("case")["structure"].first()
    verdict = next(verdict for verdict in _VERDICTS if any(own.verdict == verdict for own in judged.values()))
    result = replace(
        result, verdict=verdict, _cases=table.loc[[case for case in study if case in table.index]]
    )
    unusable = {case: None for own in results.values() for case in own if not own[case].of_raters}
    summary = paragraph(
        *_verdicts(candidate, judged, score),
        f"As a mean over the {counted(len(tables), 'structure')}, its {score.title} against the raters is "
        f"{result.candidate_score:.3g}, and theirs against each other is {result.rater_score:.3g}.",
        _caveats(result, score, list(unusable), study),
        any(own.blank for cases in results.values() for own in cases.values())
        and "A structure is left out of the cases in which none of them marks it.",
    )
    return replace(result, summary=summary, by_structure=parts)


def human_range(
    data: Study | Masks | Arrays,
    candidate: str,
    *,
    raters: Iterable[str] | None = None,
    score: str = "dice",
    boundaries: bool = False,
    penalty: Penalty = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> HumanRange:
    """Test whether a candidate is as close to the raters as they are to each other.

    Each rater is left out in turn, and that rater and the candidate are scored against the same
    others. The candidate is within the range if, on average over cases, it does at least as well
    as the case's weakest rater. Each structure is judged by itself: the candidate is outside if it is
    outside on any, and within only if it is within on all.

    Parameters
    ----------
    data : Study, or the masks of one case
    candidate : str
        The name of the rater to test.
    raters : strings, optional
        The raters who make the range. By default all others.
    score : str
        A score of `compare`, such as "dice", "hd95" or "surface_dice:2".
    boundaries, penalty
        As in `compare`.
    confidence, seed
        Of the bootstrap over cases.

    Returns
    -------
    HumanRange

    Examples
    --------
    >>> case = {"ann": [[1, 1, 0, 0]], "bo": [[1, 1, 1, 0]], "model": [[0, 0, 1, 1]]}
    >>> result = human_range(Study({"a": case, "b": case}), "model")
    >>> result.verdict, result.candidate_score, result.rater_score
    ('outside', 0.2, 0.8)
    """
    study, scoring, bootstrap = (
        as_study(data),
        Scoring.checked(score, boundaries, penalty),
        Bootstrap(confidence, seed),
    )
    check_raters("candidate", [candidate], study.raters)
    named = study.raters if raters is None else check_raters("rater", raters, study.raters)
    humans = set(named) - {candidate}
    if not any(candidate in seen and len(humans & set(seen)) > 1 for seen in map(study.raters_of, study)):
        raise DissensusError(
            f"A human range needs a case with {candidate!r} and two other raters, and there is none. "
            f"The raters are: {listed(study.raters)}. Against one reference, use compare."
        )
    one_case = partial(human_range_case, candidate=candidate, raters=named, scoring=scoring)
    results = study.by_structure("human range", one_case, label="Scoring")
    return combine_human_range(results, study, candidate, scoring.score, bootstrap)
