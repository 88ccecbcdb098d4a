"""The default for tables: the average of the plain vote and of two models of the raters.

One model gives each rater a single skill, and the other a whole confusion matrix that is drawn toward
that skill. Each judges an answer by the rater's record on the *other* items, so that nobody vouches for
themselves. Among many labels only those given to an item are weighed, so cost follows the answers.
docs/fusion.md gives the reasons and the measurements.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from dissensus.analysis.tallies import Floats
from dissensus.data.ballots import Ballots, row_entries

#: The weights of the vote, the model of skills and the model of matrices.
_WEIGHTS = 0.4, 0.25, 0.35
#: The answers that a prior is worth: for a rater's skill, and for a row of its matrix.
_PRIOR_ANSWERS = 5
_MOST_CANDIDATES, _NO_VOTE = 10, 1e-12
#: More rounds change no accuracy, and let a model drift from the labels' meaning.
MOST_ROUNDS = 25
_SETTLED = 1e-4


@dataclass(frozen=True, eq=False)
class Verdicts:
    """Patterns by labels: the committee's `chances`, and those of the model of `matrices` alone."""

    chances: csr_array
    matrices: csr_array
    rounds: int


def _codes(*keys: NDArray[np.integer]) -> NDArray[np.intp]:
    """A number for each distinct combination of keys."""
    joint = np.zeros(len(keys[0]), np.intp)
    for key in keys:
        joint = np.unique(joint * (int(key.max()) + 1) + key, return_inverse=True)[1]
    return joint


class _Evidence:
    """Every pair of an answer and a candidate for the true label of its item."""

    def __init__(self, ballots: Ballots, candidates: csr_array, trust: Floats) -> None:
        self.starts, self.sizes = candidates.indptr[:-1], np.diff(candidates.indptr)
        self.starts, self.sizes = self.starts[self.sizes > 0], self.sizes[self.sizes > 0]
        answer, self.candidate = row_entries(candidates, ballots.patterns)
        self.rater, given, true = (
            ballots.raters[answer],
            ballots.labels[answer],
            candidates.indices[self.candidate],
        )
        self.right, self.share = given == true, ballots.shares[answer]
        self.heard = self.share * trust[self.rater]
        # An item with one answer says nothing of its rater.
        self.times = (ballots.votes.counts * (ballots.answered > 1))[ballots.patterns][answer]
        self.own = self.share * (self.times > 0)
        self.answer, self.answers = answer, ballots.by_rater(ballots.compared)[self.rater]
        self.row, self.cell = _codes(self.rater, true), _codes(self.rater, true, given)
        self.vote = self.normalised(candidates.data)

        # The errors that all raters share are read off the plain vote, and then stay as they are.
        mass, labels, kind = (
            self.times * self.heard * self.vote[self.candidate],
            candidates.shape[1],
            _codes(true, given),
        )
        smoothing, met = 2 / max(labels, 2), np.bincount(true, mass, labels)
        self.usual = (np.bincount(kind, mass)[kind] + smoothing) / (met[true] + 2)
        self.usual_right = ((np.bincount(true, mass * self.right, labels) + smoothing) / (met + 2))[true]
        self.prevalence = (
            np.bincount(
                ballots.labels,
                ballots.votes.counts[ballots.patterns] * ballots.shares * trust[ballots.raters],
                labels,
            )[candidates.indices]
            + _NO_VOTE
        )

    def normalised(self, values: Floats) -> Floats:
        return np.asarray(values / np.repeat(np.add.reduceat(values, self.starts), self.sizes))

    def posterior(self, likelihood: Floats, prior: NDArray[np.floating] | float) -> Floats:
        logs = np.bincount(self.candidate, self.heard * np.log(likelihood), len(self.vote)) + np.log(prior)
        return self.normalised(np.exp(logs - np.repeat(np.maximum.reduceat(logs, self.starts), self.sizes)))

    def elsewhere(self, group: NDArray[np.integer], chances: Floats) -> Floats:
        """The expected answers of each pair's group, on all items but its own."""
        totals = np.bincount(group, self.times * self.share * chances)[group]
        return np.asarray(totals - self.own * chances).clip(0)

    def skill(self, chances: Floats) -> tuple[Floats, float]:
        """The share of right answers of each pair's rater on other items, and that of all raters."""
        hits = self.times * self.share * chances * self.right
        pooled = self.times * self.heard * chances
        usual = (pooled @ self.right + 1) / (pooled.sum() + 2)
        own = np.bincount(self.answer, self.own * chances * self.right)[self.answer]
        others = np.maximum(np.bincount(self.rater, hits)[self.rater] - own, 0)
        skill = (others + _PRIOR_ANSWERS * usual) / (self.answers - self.own + _PRIOR_ANSWERS)
        return np.clip(skill, 1e-9, 1 - 1e-9), usual

    def by_skill(self, posterior: Floats) -> Floats:
        skill, _ = self.skill(posterior[self.candidate])
        return self.posterior(
            np.where(self.right, skill, (1 - skill) * self.usual / (1 - self.usual_right)), 1
        )

    def by_matrix(self, posterior: Floats) -> Floats:
        skill, usual = self.skill(chances := posterior[self.candidate])
        odds = skill / (1 - skill) * (1 - usual) / usual
        expected = self.usual * np.where(self.right, odds, 1) / (1 + self.usual_right * (odds - 1))
        seen, met = (self.elsewhere(group, chances) for group in (self.cell, self.row))
        return self.posterior((seen + _PRIOR_ANSWERS * expected) / (met + _PRIOR_ANSWERS), self.prevalence)


def _candidates(tally: csr_array) -> csr_array:
    """The votes for what each pattern could be: any of a few labels, or the most voted of many."""
    if tally.shape[1] <= _MOST_CANDIDATES:
        return csr_array(tally.toarray() + _NO_VOTE * (np.diff(tally.indptr) > 0)[:, None])
    entries = tally.tocoo()
    kept = np.argsort(np.lexsort((-entries.data, entries.row))) - tally.indptr[entries.row] < _MOST_CANDIDATES
    return csr_array((entries.data[kept], (entries.row[kept], entries.col[kept])), tally.shape)


def committee(ballots: Ballots, *, rounds: int = MOST_ROUNDS, trust: Floats | None = None) -> Verdicts:
    """The chance of each label that was given to each pattern. `trust` scales each rater's evidence."""
    trust = np.ones(len(ballots.votes.raters)) if trust is None else trust
    tally = csr_array(ballots.by_label(ballots.shares * trust[ballots.raters]))
    candidates = _candidates(tally)
    given, evidence = tally.tocoo(), _Evidence(ballots, candidates, trust)
    models, taken = [], 0
    for update in (evidence.by_skill, evidence.by_matrix):
        posterior = evidence.vote
        for done in range(1, min(rounds, MOST_ROUNDS) + 1):
            previous, posterior, taken = posterior, update(posterior), max(taken, done)
            if np.abs(posterior - previous).max() < _SETTLED:
                break
        # No item gets a label that nobody gave it.
        own = (
            csr_array((posterior, candidates.indices, candidates.indptr), tally.shape)[given.row, given.col]
            + 1e-300
        )
        models.append(own / np.bincount(given.row, own)[given.row])
    modelled = np.dot(_WEIGHTS[1:], models)
    both = _WEIGHTS[0] * given.data / tally.sum(axis=1)[given.row] + modelled, models[1]
    chances, of_models = (csr_array((values, tally.indices, tally.indptr), tally.shape) for values in both)
    return Verdicts(chances, of_models, taken)
