"""Agreement beyond chance: Cohen's and Fleiss' kappa, and Krippendorff's alpha."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from dissensus.analysis import tallies
from dissensus.analysis.tallies import Floats
from dissensus.data.arrays import Arrays
from dissensus.data.masks import Masks
from dissensus.data.votes import Votes, as_votes
from dissensus.runtime.errors import DissensusError, check_choice, listed
from dissensus.runtime.memory import require_memory
from dissensus.runtime.wording import percent

if TYPE_CHECKING:
    import pandas as pd

LEVELS = ("nominal", "ordinal", "interval", "ratio")
#: Each attribute with its name in a sentence.
COEFFICIENTS = {
    "agreement": "agreement",
    "fleiss_kappa": "Fleiss' kappa",
    "krippendorff_alpha": "Krippendorff's alpha",
}
_MOST_RATERS_SHOWN = 12


def alpha_sentence(alpha: float) -> str:
    """Krippendorff's alpha, explained."""
    return f"Krippendorff's alpha, which is 1 for full agreement and 0 for what chance gives, is {alpha:.2f}"


@dataclass(frozen=True, eq=False)
class Reliability:
    """The result of `reliability`. 1 is full agreement, and 0 is what chance gives.

    Where structures overlap, each figure is the mean over them.

    Attributes
    ----------
    agreement : float or None
        The share of pairs of answers to one item that are equal, averaged over the items.
    fleiss_kappa : float or None
        None unless every item that has answers has equally many.
    krippendorff_alpha : float or None
        At the given `level`. All three are None if no item has two answers.
    level : str
    """

    agreement: float | None
    fleiss_kappa: float | None
    krippendorff_alpha: float | None
    level: str
    _votes: Votes = field(repr=False)

    @cached_property
    def cohen_kappa(self) -> "pd.DataFrame":
        """Cohen's kappa of each pair of raters, on the items that both answered; NaN if there are none."""
        import pandas as pd

        raters = pd.Index(self._votes.raters, name="rater")
        parts = self.by_structure.values() if self._votes.overlapping else [self]
        return pd.DataFrame(np.mean([_cohen(part._votes) for part in parts], axis=0), raters, raters)

    @cached_property
    def by_structure(self) -> dict[str, "Reliability"]:
        """For masks, the reliability of each structure that somebody marks, against all else."""
        return _by_structure(self._votes)

    @property
    def summary(self) -> str:
        """The agreement and alpha in plain sentences."""
        if self.agreement is None or self.krippendorff_alpha is None:
            return "No item has two answers, so agreement cannot be measured."
        opening = "As a mean over the overlapping structures, two" if self._votes.overlapping else "Two"
        return (
            f"{opening} answers to the same {self._votes.unit} are equal {percent(self.agreement)} of the "
            f"time. {alpha_sentence(self.krippendorff_alpha)}."
        )

    def to_dict(self) -> dict[str, float | None]:
        """The three coefficients by name."""
        return {name: getattr(self, name) for name in COEFFICIENTS}

    def to_frame(self) -> "pd.DataFrame":
        """The three coefficients as a column."""
        import pandas as pd

        return pd.Series(self.to_dict(), dtype=float).rename(COEFFICIENTS).to_frame("reliability")

    def _repr_html_(self) -> str:
        table = self.to_frame().to_html(na_rep="undefined")
        if len(self._votes.raters) > _MOST_RATERS_SHOWN:
            return table
        return f"{table}<p>Cohen's kappa</p>{self.cohen_kappa.to_html(na_rep='')}"


def _by_structure(votes: Votes) -> dict[str, Reliability]:
    binary = {name: votes.marking(name)[0] for name in (votes.labels[1:] if votes.structures else ())}
    return {name: reliability(own) for name, own in binary.items() if own.marks(own.labels[1:]).any()}


def _cohen(votes: Votes) -> Floats:
    raters, labels = len(votes.raters), len(votes.labels)
    require_memory(64 * raters**2, f"Cohen's kappa of {raters:,} raters", "Select fewer raters.")
    shares = tallies.shares(votes).tocsc()
    answered = (tallies.by_rater(votes.patterns, votes) > 0).astype(float)
    weights = votes.counts[:, None]
    shared = (answered.multiply(weights).T @ answered).toarray()
    observed, chance = np.zeros((2, raters, raters))
    for label in range(labels):
        given = shares[:, label::labels]
        weighted = given.multiply(weights).T.tocsr()
        margin = (weighted @ answered).toarray()
        observed += margin - (weighted @ given).toarray()
        chance += margin * (shared - margin.T)
    kappa = 1 - tallies.ratio(observed * shared, chance, 0)
    np.fill_diagonal(kappa, 1)
    return np.where(shared > 0, (kappa + kappa.T) / 2, np.nan)


def _label_values(labels: tuple[str, ...], level: str) -> Floats:
    try:
        values = np.array(labels, float)
    except ValueError:
        values = np.array([np.nan])
    if not np.isfinite(values).all() or (level == "ratio" and values.min() < 0):
        raise DissensusError(
            f"The {level} level needs labels that are numbers{' of 0 or more' * (level == 'ratio')}, "
            f"not {listed(labels, 6)}. Number them, or use the nominal level."
        )
    return values


def _differences(votes: Votes, totals: Floats, level: str) -> Floats:
    """Krippendorff's squared difference between each two labels."""
    require_memory(32 * len(totals) ** 2, f"Comparing {len(totals):,} labels", "Group the labels.")
    if level == "nominal" or (len(totals) <= 2):
        return 1 - np.eye(len(totals))
    if level == "ordinal":
        # A table's labels are sorted as text, which is their rank only if they start with it.
        if votes.unit == "item" and not all(name.lstrip("-")[:1].isdigit() for name in votes.labels):
            raise DissensusError(
                f"The order of the labels {listed(votes.labels, 6)} is not known. Number them: 1 low, 2 high."
            )
        values = np.cumsum(totals) - totals / 2
    else:
        values = _label_values(votes.labels, level)
    gaps = np.subtract.outer(values, values)
    return (tallies.ratio(gaps, np.add.outer(values, values), 0) if level == "ratio" else gaps) ** 2


def _beyond_chance(observed: float, expected: float) -> float:
    return float(1 - observed / expected) if expected > 0 else 1.0


def reliability(votes: "Votes | Masks | Arrays | pd.DataFrame", *, level: str = "nominal") -> Reliability:
    """How well the raters agree, beyond what chance would give.

    Each coefficient is 1 - (observed disagreement) / (disagreement by chance). It is 1 where only one
    label is ever given, as with masks that are all empty. For Fleiss and Krippendorff, a rater's
    repeated answers all count. For Cohen, they share one vote.

    Parameters
    ----------
    votes : Votes, Masks, boolean arrays or a DataFrame of answers
    level : {"nominal", "ordinal", "interval", "ratio"}
        How Krippendorff's alpha weighs a disagreement. All but the first need numbered labels.

    Returns
    -------
    Reliability

    References
    ----------
    .. [1] The coefficients as irrCAC documents them: https://github.com/afergadis/irrCAC

    Examples
    --------
    >>> result = reliability({"ann": [[1, 1, 0, 0]], "bo": [[1, 0, 0, 0]]})
    >>> result.agreement, round(result.fleiss_kappa, 3), float(result.cohen_kappa.loc["ann", "bo"])
    (0.75, 0.467, 0.5)
    """
    check_choice("level", level, LEVELS)
    if hasattr(votes, "raters_of"):
        raise DissensusError(
            "Reliability takes one case. For a study, use agreement(study) or study.map(reliability)."
        )
    votes = as_votes(votes)
    tallies.check_several(votes, "Reliability")
    if votes.overlapping:
        parts = [list(part.to_dict().values()) for part in _by_structure(votes).values()]
        agreement, fleiss, alpha = np.mean(np.array(parts, float), axis=0).tolist()
        return Reliability(agreement, fleiss, alpha, level, votes)
    given = tallies.by_label(votes.patterns, votes)
    answers = given.sum(axis=1)
    balanced = len(np.unique(answers[answers > 0])) == 1
    paired = answers > 1
    if not paired.any():
        return Reliability(None, None, None, level, votes)
    given, answers, counts = given[paired], answers[paired], votes.counts[paired]
    totals = counts @ given
    total = totals.sum()

    unequal = (given * (answers[:, None] - given)).sum(axis=1) / (answers * (answers - 1))
    disagreement = counts @ unequal / counts.sum()
    fleiss = _beyond_chance(disagreement, totals @ (total - totals) / total**2) if balanced else None

    differences = _differences(votes, totals, level)
    observed = counts @ (((given @ differences) * given).sum(axis=1) / (answers - 1))
    alpha = _beyond_chance(observed, totals @ differences @ totals / (total - 1))
    return Reliability(float(1 - disagreement), fleiss, alpha, level, votes)
