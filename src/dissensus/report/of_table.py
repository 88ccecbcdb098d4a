"""The report of a table of labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from dissensus.analysis.agreement.answers import TableDisagreement, table_disagreement
from dissensus.analysis.agreement.reliability import reliability
from dissensus.analysis.ranking.rank import rank
from dissensus.data.votes import Votes
from dissensus.fca.raters import rater_tree
from dissensus.report.findings import Finding, who_stands_apart
from dissensus.report.provenance import Provenance
from dissensus.report.result import Details, Report
from dissensus.report.settings import Roles
from dissensus.report.views.lattice import lattice_view
from dissensus.runtime.errors import DissensusError, listed, warn
from dissensus.runtime.serialize import plain
from dissensus.runtime.wording import counted, percent

_FEW_SHARED = 5


def _habits(found: TableDisagreement) -> Iterator[Finding]:
    clauses = "; rater ".join(
        f'{rater} says "{label}" for {percent(own)} of its items, where the others do for {percent(usual)}'
        for rater, label, own, usual in found.favourites
    )
    yield Finding(
        "Who favours a label",
        f"Rater {clauses}." if clauses else "No rater uses a label much more than the others do.",
    )
    if found.constant:
        yield Finding(
            "Constant raters",
            f"These raters always give the same label: {listed(found.constant)}.",
            check=True,
        )
    if found.twins:
        pairs = (f"{a} and {b} ({items:,} items)" for a, b, items in found.twins)
        yield Finding("Duplicated raters", f"These never differ: {listed(pairs, 6)}.", check=True)


def _candidate(name: str, raters: pd.DataFrame) -> Finding:
    others, own = raters["disagreement"].drop(name).dropna(), raters["disagreement"][name]
    if np.isnan(own) or len(raters) < 3:
        return Finding("The candidate", f"A human range needs two other raters who share items with {name}.")
    within = own <= others.max()
    return Finding(
        "The candidate",
        f"{name} is {'within' if within else 'outside'} the human range. It differs from the raters on "
        f"{percent(own)} of their common items, and they from each other on {percent(others.min())} to "
        f"{percent(others.max())}. It does as well as {(others >= own).sum():,} of the {len(others):,}.",
        check=not within,
    )


def report_table(votes: Votes, source: Provenance, roles: Roles) -> Report:
    """Analyse the labels that raters gave to items."""
    if len(votes.raters) < 2:
        raise DissensusError(f"There is only one rater, {votes.raters[0]!r}. Give two or more to compare.")
    panel = roles.humans_among(votes.raters) if len(votes.raters) > 2 else votes.raters
    found, agreed = table_disagreement(votes, panel), reliability(votes.select(panel))
    items, raters, names = found.items, found.raters, found.raters.index
    known, text = (raters["items"] >= found.enough).to_numpy(), agreed.summary
    if agreed.agreement is not None:
        text += (
            f" The raters differ on {(items['ambiguity'] > 0).sum():,} of the {counted(len(items), 'item')}."
        )
    reliable = found.distances.where(found.common >= found.enough)
    findings = [
        Finding("Agreement", text),
        *who_stands_apart(raters["disagreement"][known], reliable, from_humans=bool(roles.humans)),
        *_habits(found),
    ]
    if roles.candidate is not None:
        findings.append(
            _candidate(roles.candidate, raters[(known & names.isin(panel)) | (names == roles.candidate)])
        )
    tree = rater_tree(votes)
    rankable = raters["disagreement"].notna().any() and (roles.reference or len(names) > 2)
    summary = (
        f"{counted((votes.counts @ votes.patterns).sum(), 'answer')} on {counted(len(items), 'item')}, by "
        f"{len(names):,} raters: {listed(names)}. The labels are: {listed(votes.labels)}."
    )
    reasons = {
        "Disagreement": "Two raters are compared only on the items that both answered. Labels are taken as "
        "unordered, and a rater's repeated answers share one vote.",
        "Findings": f"They name only raters with at least {found.enough:g} items, as fewer say too little.",
    }
    shared = found.common[np.triu_indices(len(names), 1)]
    if shared.any() and (usual := np.median(shared[shared > 0])) < min(_FEW_SHARED, found.enough):
        warn(
            f"Two raters who share any item typically share only {usual:,.0f}, so the tree and the matrix of "
            "raters are mostly chance. A rater's disagreement with all the others is not affected."
        )
    views = [plain({"name": source.title, "lattice": lattice_view(votes)})]
    return Report(
        "table",
        summary,
        (),
        tuple(findings),
        vars(roles),
        Details(source, reasons, views, unproven=[name for name in names[~known] if name != roles.candidate]),
        cases=items,
        raters=raters,
        distances=found.distances.iloc[tree.order, tree.order],
        tree=tree,
        ranking=rank(votes, reference=roles.reference) if rankable else None,
    )
