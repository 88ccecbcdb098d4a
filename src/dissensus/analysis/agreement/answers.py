"""Who disagrees with whom and on which items, in a table of labels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from dissensus.analysis.resampling import Floats
from dissensus.analysis.tallies import ratio
from dissensus.data.votes import Votes
from dissensus.fca.questions import Answers, contested
from dissensus.fca.raters import rater_disagreement

#: Fewer answers than this say too little about a rater to single it out.
_ENOUGH = 20
_LEAST_FAVOUR = 0.05


@dataclass(frozen=True, eq=False)
class TableDisagreement:
    """The `distances` of raters on their `common` items, and what stands out among those with `enough` items.

    A favourite is a rater, a label, the rater's share of it and the others'. Twins never differ.
    """

    items: pd.DataFrame
    raters: pd.DataFrame
    distances: pd.DataFrame
    common: Floats
    enough: float
    favourites: list[tuple[str, str, float, float]]
    constant: list[str]
    twins: list[tuple[str, str, int]]


def _item_table(votes: Votes) -> pd.DataFrame:
    answers, size = Answers.of(votes), len(votes.counts)
    pooled = answers.by_label(answers.shares)
    alike = np.bincount(pooled.row, pooled.data**2, size) - np.bincount(
        answers.patterns, answers.shares**2, size
    )
    pairs = answers.answered * (answers.answered - 1.0)
    differing = np.clip(1 - alike / np.where(pairs > 0, pairs, np.nan), 0, 1)
    columns = {"disagreement": votes.expand(differing), "raters": votes.expand(answers.answered)}
    table = pd.DataFrame(columns, pd.Index(votes.items or (), name="item"))
    split = contested(votes, None)
    table = table.loc[[*split.index, *table.index.difference(split.index, sort=False)]].rename_axis("item")
    table.insert(1, "ambiguity", split["ambiguity"].reindex(table.index, fill_value=0.0))
    table["answers"] = split["answers"].reindex(table.index, fill_value="no conflict")
    return table


def _favourites(votes: Votes, known: NDArray[np.bool_]) -> list[tuple[str, str, float, float]]:
    """The widest gaps between how often a rater gives a label, and how often others do on the same items."""
    answers, shape = Answers.of(votes), (len(votes.raters), len(votes.labels))
    weights = votes.counts[answers.patterns] * (answers.answered[answers.patterns] > 1)
    own, usual = np.zeros((2, *shape))
    np.add.at(own, (answers.raters, answers.labels), weights * answers.shares)
    others = weights * answers.shares / np.maximum(answers.answered[answers.patterns] - 1, 1)
    np.add.at(
        usual,
        answers.raters,
        others[:, None] * answers.by_label(answers.shares).tocsr()[answers.patterns].toarray(),
    )
    np.subtract.at(usual, (answers.raters, answers.labels), others)
    totals = np.maximum(own.sum(axis=1, keepdims=True), 1)
    own, usual = own / totals, np.maximum(usual / totals, 0)
    gaps = np.where(known[:, None], own - usual, 0)
    widest = [np.unravel_index(place, shape) for place in np.argsort(-gaps, axis=None, kind="stable")[:3]]
    return [
        (votes.raters[at[0]], votes.labels[at[1]], own[at], usual[at])
        for at in widest
        if gaps[at] >= _LEAST_FAVOUR
    ]


def table_disagreement(votes: Votes, panel: Sequence[str]) -> TableDisagreement:
    """Compare every rater with those of the `panel`."""
    (distances, common), names = rater_disagreement(votes), pd.Index(votes.raters, name="rater")
    weights = common * names.isin(panel) * ~np.eye(len(names), dtype=bool)
    apartness = ratio((np.nan_to_num(distances) * weights).sum(axis=1), weights.sum(axis=1), np.nan)
    raters = pd.DataFrame({"items": common.diagonal().astype(int), "disagreement": apartness}, names)
    enough = min(_ENOUGH, raters["items"].median())
    used = (votes.counts @ votes.patterns).reshape(len(names), -1) > 0
    constant = names[(used.sum(axis=1) == 1) & (raters["items"] >= _ENOUGH) & (raters["disagreement"] > 0)]
    # Full agreement is suspect only where luck, at the usual rate and over all pairs, would hardly give it.
    luck = (1 - raters["disagreement"].median()) ** common * len(names) ** 2
    twins = [
        (names[a], names[b], int(common[a, b]))
        for a, b in np.argwhere(np.triu((distances == 0) & (luck < 0.01), 1))
    ]
    favourites = _favourites(votes, (raters["items"] >= enough).to_numpy())
    frame = pd.DataFrame(distances, names, list(names))
    return TableDisagreement(
        _item_table(votes), raters, frame, common, enough, favourites, list(constant), twins
    )
