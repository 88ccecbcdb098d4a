"""A finished report, and its forms as HTML, JSON and CSV."""

import html
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from dissensus.core.inputs import Inputs, note_inputs, tracking_inputs
from dissensus.core.text import frame_csv, frame_records, json_text, skipped_records
from dissensus.evaluation.human_range import HumanRange
from dissensus.evaluation.ranking import Ranking
from dissensus.hierarchy.filing import Filing
from dissensus.hierarchy.separability import Separability
from dissensus.hierarchy.tree import Tree
from dissensus.io.output import write_files
from dissensus.report.findings import Finding
from dissensus.report.page import page_html


@dataclass(frozen=True)
class Provenance:
    """What a report was made from, and how to make it again. `checksums` are SHA-256, by file."""

    title: str
    command: str
    checksums: Mapping[str, str] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    inputs: Inputs = field(default_factory=dict)


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """Who agrees with whom, where and why. See `make_report`. Parts that do not apply are None.

    Attributes
    ----------
    kind : "case", "study", "collection" or "table"
    summary : str
        What was read.
    warnings : tuple of str
    findings : tuple
        Each has a `topic`, a `text`, and `check` if it asks for a look at the data.
    cases : DataFrame or None
        The cases of a study or the items of a table, the most contested first.
    raters : DataFrame or None
        Each rater's disagreement with the others, and how much it marks.
    distances : DataFrame or None
        Between the raters, in the order of `tree`.
    scores : DataFrame or None
        Each rater's mean scores against the reference.
    parameters : mapping
    tree, separability, filing, ranking, human_range
        As `ultrametric_tree`, `separability`, `check_filing`, `rank` and `human_range` give them.
    """

    kind: str
    summary: str
    warnings: tuple[str, ...]
    findings: tuple[Finding, ...]
    parameters: Mapping[str, Any]
    _provenance: Provenance
    #: Why each parameter has its value.
    _reasons: Mapping[str, str]
    cases: pd.DataFrame | None = None
    raters: pd.DataFrame | None = None
    distances: pd.DataFrame | None = None
    scores: pd.DataFrame | None = None
    tree: Tree | None = None
    separability: Separability | None = None
    filing: Filing | None = None
    ranking: Ranking | None = None
    human_range: HumanRange | None = None
    #: The data that the page's script draws, for each case that is shown.
    _shown: Sequence[Mapping[str, Any]] = ()
    #: The tree of all masks of all cases, and the case of each leaf.
    _pooled: tuple[Tree, Sequence[str]] | None = None
    _skipped: Sequence[tuple[str, str]] = ()
    _slots: bool = False
    #: The raters with too few answers to be singled out.
    _unproven: Sequence[str] = ()

    def _tables(self) -> dict[str, pd.DataFrame]:
        tables = {name: getattr(self, name) for name in ("cases", "raters", "distances", "scores")}
        for name in ("ranking", "human_range"):
            tables[name] = None if getattr(self, name) is None else getattr(self, name).to_frame()
        return {name: table for name, table in tables.items() if table is not None}

    def to_html(self) -> str:
        """One self-contained page."""
        return page_html(self)

    def to_json(self) -> str:
        """Every number of the page, without its pictures."""
        body: dict[str, Any] = {
            "input": {"kind": self.kind, "summary": self.summary, "sha256": self._provenance.checksums},
            "command": self._provenance.command,
            "warnings": self.warnings,
            "skipped": skipped_records(self._skipped),
            "findings": [asdict(finding) for finding in self.findings],
        }
        body |= {name: frame_records(table) for name, table in self._tables().items() if name != "distances"}
        if self.distances is not None:
            body["distances"] = {"names": list(self.distances.index), "values": self.distances.to_numpy()}
        if self.human_range is not None:
            body["human_range"] = self.human_range._document()
        if self.tree is not None:
            body["tree"] = {"parameters": self.tree.parameters, **self.tree._document()}
        if self.separability is not None:
            body["separability"] = self.separability.to_dict()
        body |= {} if self.filing is None else asdict(self.filing)
        return json_text("report", {**self.parameters, **self._provenance.options}, body)

    def to_csv(self) -> dict[str, str]:
        """Each table as CSV text, by file name."""
        return {f"{name}.csv": frame_csv(table) for name, table in self._tables().items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, whole or not at all."""
        with tracking_inputs():
            note_inputs(self._provenance.inputs)
            write_files({Path(path): self.to_html()})

    def __repr__(self) -> str:
        return "\n".join([self.summary, *(f"- {finding.text}" for finding in self.findings)])

    def _repr_html_(self) -> str:
        style = "width: 100%; height: 80vh; border: 0"
        page = html.escape(self.to_html())
        return f'<iframe title="Report" sandbox="allow-scripts" style="{style}" srcdoc="{page}"></iframe>'
