"""Raters in order, with how far that order can be trusted."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from dissensus.analysis.ranking import standings as tables
from dissensus.analysis.ranking.cases import (
    MOST_REFERENCES,
    Basis,
    CaseScores,
    case_scores,
    case_sheets,
    estimated,
    label_sheet,
    rank_case,
    ranking_score,
)
from dissensus.analysis.ranking.standings import Standings, standings
from dissensus.analysis.resampling import Bootstrap
from dissensus.analysis.results import Explained, check_raters, left_out, paragraph
from dissensus.analysis.scores.compare import Penalty, check_penalty
from dissensus.analysis.scores.scoring import BY_LEVEL, Scoring
from dissensus.data.arrays import Arrays
from dissensus.data.masks import Masks
from dissensus.data.study import ONE_CASE, ByStructure, Study, as_study
from dissensus.data.votes import Votes, as_votes
from dissensus.runtime.errors import DissensusError, listed
from dissensus.runtime.serialize import frame_records
from dissensus.runtime.wording import called, counted, some_of

_ESTIMATE = "This ranking is an estimate, made without a reference: raters who err alike can mislead it."


@dataclass(frozen=True, eq=False, repr=False)
class Ranking(Explained):
    """Raters in order, the best first. See `rank`.

    Attributes
    ----------
    scores : Series
        By rater. Higher is always better, so a distance is negated here, and only here.
    score : str
        The name of the score.
    reference : tuple of str
        The raters that the others were scored against; none if the scores are `estimated`.
    per_case : DataFrame or None
        Cases by raters, for masks. NaN where a rater has no score.
    by_reference : DataFrame or None
        Each rater's mean (rows) with each rater as the reference (columns).
    orders : DataFrame or None
        For each reference: Kendall's tau with this ranking, whether the leader changes, and the order.
    by_structure : mapping
        For masks, the ranking on each structure by itself. With several, `scores` are means over them.
    confidence : float
        The level of the intervals.
    summary : str
        The outcome and its limits, in plain sentences.
    """

    scores: "pd.Series[float]"
    score: str
    reference: tuple[str, ...]
    summary: str
    _table: pd.DataFrame
    confidence: float
    per_case: pd.DataFrame | None = None
    by_reference: pd.DataFrame | None = None
    orders: pd.DataFrame | None = None
    by_structure: Mapping[str, "Ranking"] = field(default_factory=dict)

    @property
    def estimated(self) -> bool:
        """Whether the scores are estimates, made without a reference."""
        return not self.reference

    def to_frame(self) -> pd.DataFrame:
        """Each rater's rank and score, the intervals of both (NaN if there are none), and its cases."""
        return self._table.copy()

    def structure_frame(self) -> pd.DataFrame:
        """The tables of all structures, one below the other."""
        frames = {name: own.to_frame() for name, own in self.by_structure.items()}
        return pd.concat(frames, names=["structure"]) if frames else self.to_frame()

    def to_dict(self) -> dict[str, Any]:
        """The summary and every table."""
        return {
            "estimated": self.estimated,
            "summary": self.summary,
            "scores": self.scores.to_dict(),
            "ranking": frame_records(self._table),
            "per_case": None if self.per_case is None else self.per_case.to_dict("index"),
            "by_reference": None if self.by_reference is None else self.by_reference.to_dict(),
            "orders": None if self.orders is None else frame_records(self.orders),
            "by_structure": {name: own.to_dict() for name, own in self.by_structure.items()},
        }


def _ranking(table: pd.DataFrame, basis: Basis, text: str, bootstrap: Bootstrap) -> Ranking:
    name, sign = basis.score.name, basis.score.sign
    scores = (sign * table[name] + 0.0).rename(name if sign > 0 else f"-{name}")
    return Ranking(scores, name, basis.reference, text, table, bootstrap.confidence)


def _nothing_to_rank(basis: Basis, unit: str) -> DissensusError:
    return DissensusError(
        f"No rater shares any {unit} with {listed(basis.reference) or 'another'}, so there is nothing to "
        f"rank. Check that the {unit}s have the same names for all raters."
    )


def _tried(
    everyone: tuple[str, ...], raters: tuple[str, ...], reference: tuple[str, ...]
) -> dict[str, tuple[str, ...]]:
    """The raters to try as the only reference, each with those to score against it."""
    if len(reference) == 1 and len(everyone) <= MOST_REFERENCES:
        return dict.fromkeys(reference + raters, everyone)
    return dict.fromkeys(reference, raters)


def _explained(
    fit: Standings, tried: Mapping[str, Standings], basis: Basis, bootstrap: Bootstrap, unit: str
) -> Ranking:
    if not len(fit.order):
        raise _nothing_to_rank(basis, unit)
    score, reference = basis.score, basis.reference
    table = tables.standings_table(fit, score, bootstrap)
    figure, own = f"{score.title} {table[score.name].iloc[0]:.4g}", table["cases"].iloc[0]
    figure = f"{figure} against {listed(reference)}" if reference else f"estimated {figure}"
    if fit.all_cases > 1:
        figure += f" over {own:,} of" if own < fit.all_cases else " over"
        figure += f" {counted(fit.all_cases, unit)}"
    summary = paragraph(
        not reference and _ESTIMATE,
        f"{table.index[0]} ranks first of {len(table):,}, with {figure}.",
        tables.lead_sentence(fit, bootstrap),
        not len(fit.shifts) and (reference or unit == "case") and "Intervals need several cases.",
        *tables.caveats(fit, unit),
        len(reference) == 1
        and len(fit.raters) >= MOST_REFERENCES
        and "With so many raters, name several references to see how the choice changes the order.",
    )
    result = _ranking(table, basis, summary, bootstrap)
    if len(tried) < 2:
        return result
    by_reference, orders = tables.reference_tables(tried, table, score)
    summary = paragraph(summary, tables.reference_sentence(orders, reference))
    return replace(result, summary=summary, by_reference=by_reference, orders=orders)


def _mask_rows(results: ByStructure[CaseScores], basis: Basis, raters: Sequence[str]) -> pd.DataFrame:
    """Each case's and rater's mean scores over the structures, and whether a mask was empty."""
    rows = []
    for case, result in (item for cases in results.values() for item in cases.items()):
        ranked = case_scores(result, basis.score, basis.reference)
        more = [case_scores(result, score, ()) for score in basis.beside]
        rows += [
            (case, name, ranked[name], empty, *(own[name] for own in more))
            for name, empty in zip(result.raters, result.empty, strict=True)
            if name in ranked and name in raters
        ]
    if not rows:
        raise _nothing_to_rank(basis, "case")
    names = [basis.score.name, "empty", *(score.name for score in basis.beside)]
    table = pd.DataFrame(rows, columns=["case", "rater", *names]).groupby(["case", "rater"], sort=False)
    return table.agg(dict.fromkeys(names, "mean") | {"empty": "any"}).astype({"empty": int})


def _across_cases(
    results: ByStructure[CaseScores], study: Study, basis: Basis, bootstrap: Bootstrap
) -> Ranking:
    score, reference = basis.score, basis.reference
    # Two raters' disagreement says nothing of which is right, and would only pull their means together.
    crowded = any(len(own.raters) > 2 for cases in results.values() for own in cases.values())
    fewest = 3 if crowded and not reference else 2
    used = {
        name: {c: own for c, own in cases.items() if len(own.raters) >= fewest}
        for name, cases in results.items()
    }
    everyone = tuple(name for name in study.raters if name in reference or not study.are_slots([name]))
    raters = tuple(name for name in everyone if name not in reference)
    rows, sheets = _mask_rows(used, basis, raters), partial(case_sheets, used, study.patients)
    several = len({study.patients[case] for case in rows.index.unique("case")}) > 1
    fit = standings(sheets(raters, score, reference), bootstrap if several else None)
    tried = {
        name: standings(sheets(own, score, [name]))
        for name, own in _tried(everyone, raters, reference).items()
    }
    result = _explained(fit, tried, basis, bootstrap, "case")

    table = result.to_frame().assign(empty=rows["empty"].groupby("rater").sum())
    for other in basis.beside:
        table[other.name] = pd.Series(
            tables.in_units(standings(sheets(raters, other, ())).means, other), raters
        )
    scored = rows[score.name].unstack()
    listed_cases = [case for case in study if any(case in cases for cases in results.values())]
    per_case = scored.loc[[case for case in listed_cases if case in scored.index], table.index]
    summary = paragraph(
        result.summary,
        not reference
        and not crowded
        and "Two raters alone cannot show which is right, so their order means little.",
        table["empty"].any() and f"An empty mask is behind {counted(table['empty'].sum(), 'score')}.",
        len(everyone) < len(study.raters)
        and "The other names are slots, not people, so they are not ranked.",
        left_out(
            [case for case in listed_cases if case not in scored.index],
            "without the reference and a rater" if reference else "with too few raters",
        ),
    )
    return replace(result, summary=summary, _table=table, per_case=per_case)


def _within_cases(
    results: ByStructure[CaseScores], study: Study, basis: Basis, bootstrap: Bootstrap
) -> Ranking:
    """A slot is not the same rater from case to case."""
    rows = _mask_rows(results, basis, [name for name in study.raters if name not in basis.reference])
    name, position = basis.score.name, {case: n for n, case in enumerate(study)}
    places = (basis.score.sign * rows[name]).round(12).groupby("case").rank(method="min", ascending=False)
    table = rows.assign(
        rank=places.astype(int), cases=1, position=rows.index.get_level_values("case").map(position)
    )
    columns = ["rank", name, "low", "high", "best_rank", "worst_rank", "cases", *rows.columns[1:]]
    table = table.sort_values(["position", "rank"], kind="stable").reindex(columns=columns)
    ranked = table.index.unique("case")
    summary = paragraph(
        not basis.reference and _ESTIMATE,
        "The names are slots, not the same rater from case to case, so masks are ranked only within each of "
        f"{counted(len(ranked), 'case')}.",
        left_out(
            [c for c in study if c not in ranked and any(c in own for own in results.values())],
            "with nothing to compare",
        ),
    )
    return _ranking(
        table.set_axis(pd.Index(map("/".join, table.index), name="rater")), basis, summary, bootstrap
    )


def ranks_people(study: Study, reference: Sequence[str]) -> bool:
    """Whether raters can be ranked across cases: the names are no slots, or two of them are not."""
    return not study.are_slots(study.raters) or len(set(study.named) - set(reference)) > 1


def _other_leaders(overall: Ranking, parts: Mapping[str, Ranking]) -> str:
    leader = overall.scores.index[0]
    others = [
        f"{own.scores.index[0]} on {called(name)}"
        for name, own in parts.items()
        if own.to_frame()["rank"].get(leader) != 1
    ]
    return f"Others rank first on some: {some_of(others)}." if others else f"{leader} ranks first on each."


def combine_ranking(
    results: ByStructure[CaseScores], study: Study, basis: Basis, bootstrap: Bootstrap
) -> Ranking:
    """The answer of `rank` from its parts. It is an error if no case could be scored."""
    people = ranks_people(study, basis.reference)
    ranking = partial(
        _across_cases if people else _within_cases, study=study, basis=basis, bootstrap=bootstrap
    )
    absent = study.labelled and any(own.blank for cases in results.values() for own in cases.values())
    if absent:
        results = {
            name: {c: own for c, own in cases.items() if not own.blank} for name, cases in results.items()
        }
    result = ranking(results)
    parts = dict.fromkeys(results, result)
    for name in results if len(results) > 1 else ():
        try:
            parts[name] = ranking({name: results[name]})
        except DissensusError:
            del parts[name]
    unranked = [called(name) for name in results if name not in parts]
    summary = paragraph(
        result.summary,
        len(parts) > 1 and f"Each score is a mean over the {len(parts):,} structures.",
        len(parts) > 1 and people and _other_leaders(result, parts),
        absent and "A structure is left out of the cases in which nobody marks it.",
        unranked and f"Nothing could be scored on {some_of(unranked)}.",
        study.graded and basis.reference and BY_LEVEL,
    )
    return replace(result, summary=summary, by_structure=parts)


def scores_apart(ranking: Ranking, basis: Basis) -> tuple[Ranking, pd.DataFrame]:
    """A ranking without the scores that stand beside its own, and the table of them all."""
    also = [score.name for score in basis.also]
    return replace(ranking, _table=ranking._table.drop(columns=also)), ranking._table[
        [ranking.score, *also, "cases", "empty"]
    ]


def _estimate_labels(votes: Votes, basis: Basis, bootstrap: Bootstrap) -> Ranking:
    from dissensus.analysis.ranking.estimate import resampled_scores

    scores = estimated(votes)
    fit = standings(
        case_sheets({"": {ONE_CASE: scores}}, {ONE_CASE: ONE_CASE}, votes.raters, basis.score, ())
    )
    answers = (votes.counts @ votes.patterns).reshape(len(votes.raters), -1).sum(axis=1)
    shifts = resampled_scores(votes, basis.score.name, bootstrap) - fit.means
    result = _explained(
        replace(fit, shifts=np.nan_to_num(shifts), cases=answers), {}, basis, bootstrap, votes.unit
    )
    more = {score.name: scores.more[score.name] for score in basis.beside} | {"answers": answers}
    table = result.to_frame().drop(columns="cases").join(pd.DataFrame(more, list(votes.raters)))
    caveat = "Raters gave unequal numbers of answers, and a score from few says little."
    return replace(
        result, summary=paragraph(result.summary, answers.max() > 2 * answers.min() and caveat), _table=table
    )


def _rank_labels(votes: Votes, basis: Basis, bootstrap: Bootstrap) -> Ranking:
    """Pixels are not independent, so they are never resampled."""
    raters = tuple(name for name in votes.raters if name not in basis.reference)
    sheet = label_sheet(votes, raters, basis.reference)
    several = votes.unit == "item" and sheet.weights[np.unique(sheet.case)].sum() > 1
    tried = _tried(votes.raters, raters, basis.reference)
    fits = {name: standings([label_sheet(votes, own, [name])]) for name, own in tried.items()}
    result = _explained(
        standings([sheet], bootstrap if several else None), fits, basis, bootstrap, votes.unit
    )
    return replace(result, _table=result.to_frame().rename(columns={"cases": f"{votes.unit}s"}))


def study_or_labels(data: Study | Masks | Arrays | Votes | pd.DataFrame) -> Study | Votes:
    """Masks of any kind as a study, and labels as votes. There must be two raters."""
    found: Study | Votes
    if isinstance(data, Votes | pd.DataFrame):
        votes = as_votes(data)
        found = votes if votes.masks is None else as_study(votes.masks)
    else:
        found = as_study(data)
    if len(found.raters) < 2:
        raise DissensusError(f"There is only one rater, {found.raters[0]!r}. Give two or more to compare.")
    return found


def rank(
    data: Study | Masks | Arrays | Votes | pd.DataFrame,
    *,
    reference: str | Iterable[str] | None = None,
    score: str | None = None,
    boundaries: bool = False,
    penalty: Penalty = None,
    confidence: float = 0.95,
    seed: int = 0,
) -> Ranking:
    """Rank raters against a reference, or without one by an estimate of their scores.

    Raters may skip cases: each mean is then adjusted for how hard the rater's cases are. Each
    structure gets a ranking of its own, and the overall one is by the mean over structures.

    Parameters
    ----------
    data : Study, the masks of one case, or Votes
    reference : str or strings, optional
        The rater to score the others against. With several, a score is the mean against them.
    score : str, optional
        With a reference, a score of `compare` ("dice" by default), or "accuracy" for labels.
        Without one, "f" (the default), "precision" or "recall".
    boundaries, penalty
        As in `compare`.
    confidence, seed
        Of the bootstrap over cases, or over the items of a table.

    Returns
    -------
    Ranking

    References
    ----------
    .. [1] B. Lamiroy, "Interpretation, Evaluation and the Semantic Gap ... What if we Were on a
           Side-Track?", https://inria.hal.science/hal-01057362

    Examples
    --------
    >>> masks = {"truth": [[1, 1, 0, 0]], "ann": [[1, 1, 1, 0]], "bo": [[0, 1, 1, 0]]}
    >>> rank(masks, reference="truth").scores.to_dict()
    {'ann': 0.8, 'bo': 0.5}
    """
    found, bootstrap = study_or_labels(data), Bootstrap(confidence, seed)
    named = () if reference is None else check_raters("reference", reference, found.raters)
    chosen = ranking_score(score, named, masks=isinstance(found, Study))
    if len(named) == len(found.raters):
        raise DissensusError("Every rater is a reference, so there is none to rank. Name fewer references.")
    if (boundaries or check_penalty(penalty)) and (not named or isinstance(found, Votes)):
        raise DissensusError("boundaries and penalty apply only to masks with a reference. Leave them out.")
    basis = Basis(Scoring(chosen, boundaries, check_penalty(penalty)), named)
    if isinstance(found, Votes):
        return (_rank_labels if named else _estimate_labels)(found, basis, bootstrap)
    results = found.by_structure("rank", partial(rank_case, basis=basis), label="Scoring")
    return combine_ranking(results, found, basis, bootstrap)
