"""How a candidate fits the consensus set of some raters, over a study."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import pandas as pd

from dissensus.data.masks import Masks
from dissensus.data.study import ByStructure, Study
from dissensus.measures.consensus import consensus
from dissensus.runtime.wording import percent

_SHARES = ["missed_share", "invented_share"]


@dataclass(frozen=True)
class CaseFit:
    """The shares of `Membership`, and whether the candidate or any of the raters marks anything."""

    missed_share: float
    invented_share: float
    marked: bool


@dataclass(frozen=True, eq=False)
class Fits:
    """A row for each case and structure, and for each case the mean over the structures that it has."""

    structures: pd.DataFrame
    cases: pd.DataFrame
    summary: str

    @property
    def worst(self) -> tuple[str, str]:
        """The case and the structure in which the candidate strays most from the consensus set."""
        case, structure = self.structures.index[int(self.structures[_SHARES].sum(axis=1).argmax())]
        return case, structure

    def placing(self, radius: float) -> str:
        """How often the candidate lies in the consensus set, in a sentence."""
        inside = self.cases["contains"]
        if len(inside) > 1:
            count = f"{inside.sum():,} of {len(inside):,}"
            return f"At radius {radius:g} it is in their consensus set in {count} cases."
        return f"At radius {radius:g} it is {'in' if inside.all() else 'outside'} their consensus set."


def fit_case(masks: Masks, *, candidate: str, raters: Sequence[str], radius: float) -> CaseFit:
    """The part for one structure of one case, which must have all of these raters."""
    fit = consensus(masks.select(raters), radius=radius).membership(masks.select([candidate]))
    return CaseFit(fit.missed_share, fit.invented_share, bool(masks.select([*raters, candidate]).words.any()))


def combine_fits(results: ByStructure[CaseFit], study: Study, radius: float) -> Fits | None:
    """The tables of the parts that there are, if there are any."""
    rows = [
        {
            "case": case,
            "structure": name,
            "contains": not fit.missed_share + fit.invented_share,
            **asdict(fit),
        }
        for case in study
        for name, cases in results.items()
        if (fit := cases.get(case))
    ]
    if not rows:
        return None
    table = pd.DataFrame(rows).set_index(["case", "structure"])
    shares = table[_SHARES].where(table.pop("marked"), axis=0)
    cases = (
        table[["contains"]].groupby("case", sort=False).all().join(shares.groupby("case").mean().fillna(0))
    )
    missed, invented = shares.groupby("structure").mean().mean().fillna(0)
    opening = (
        "As a mean over structures it" if len(results) > 1 else "On average it" if len(cases) > 1 else "It"
    )
    summary = (
        f"{opening} misses {percent(missed)} of what all the raters mark, and {percent(invented)} of its own "
        "marks are ones that none of them made, "
        f"{f'within a radius of {radius:g}' if radius else 'pixel for pixel'}."
    )
    return Fits(table, cases, summary)
