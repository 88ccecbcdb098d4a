"""Matches the objects of a whole study."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from dissensus.analysis.objects.case import Matching, match_case
from dissensus.analysis.objects.result import ObjectMatching, combine_matches
from dissensus.analysis.resampling import Bootstrap
from dissensus.analysis.results import check_raters
from dissensus.data.label_text import label_order
from dissensus.data.object_study import ObjectStudy
from dissensus.runtime.errors import DissensusError, listed

Names = str | Iterable[str] | None


def _named(role: str, names: Names, known: tuple[str, ...]) -> tuple[str, ...]:
    return () if names is None else check_raters(role, names, known)


def match_study(
    study: ObjectStudy,
    matching: Matching,
    bootstrap: Bootstrap,
    *,
    raters: Names = None,
    reference: Names = None,
    candidate: Names = None,
) -> ObjectMatching:
    """See `match_objects`."""
    everyone = tuple(sorted(study.raters, key=label_order))
    references, candidates = _named("reference", reference, everyone), _named("candidate", candidate, everyone)
    apart = tuple(dict.fromkeys([*references, *candidates]))
    chosen = {*apart, *(_named("rater", raters, everyone) or everyone)}
    names = tuple(name for name in everyone if name in chosen)
    if not any(len(chosen.intersection(study.raters_of(case))) > 1 for case in study):
        raise DissensusError(
            f"No case was seen by two raters, so there is nothing to match. The raters are: {listed(names)}. "
            f"The cases are: {listed(study.cases, 6)}. Give a file or a folder for each rater, with the same "
            "names for the same images, or say how they are laid out with --pattern."
        )
    matching = replace(matching, apart=apart)
    found = study.each_case("objects", partial(match_case, raters=names, matching=matching), label="Matching")
    by_case = sorted(zip(study.cases, found, strict=True), key=lambda own: label_order(own[0]))
    results = {case: own for case, own in by_case if own.objects.raters}
    return combine_matches(results, study, names, matching, bootstrap, references)
