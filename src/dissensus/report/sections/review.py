"""The cases or items to look at first."""

import pandas as pd

from dissensus.report.charts import histogram
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of
from dissensus.report.views.cases import view_name

_ENOUGH_FOR_A_HISTOGRAM = 12


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    rows = report.cases
    cases = {} if rows is None or report.kind == "table" else {name: name for name in rows.index}
    if (parts := report.case_structures) is not None:
        rows = parts[parts["marked_by"] > 0].drop(columns="grid")
        if report.cases is not None:
            rows["flags"] = report.cases["flags"][rows.index.get_level_values("case")].to_numpy()
        cases = {view_name(*key): key[0] for key in rows.index}
        rows.index = pd.Index([view_name(*key) for key in rows.index], name="case")
    if rows is None or report.kind == "objects":
        return None
    hidden = ["dice", "conformity"] if report.parameters.get("boundaries") else ["conformity"]
    if "marked_by" in rows and rows["marked_by"].equals(rows["raters"]):
        hidden.append("marked_by")
    links = {view["name"]: n for n, view in enumerate(details.views) if "picture" in view}
    table = table_of(rows.drop(columns=hidden, errors="ignore"))
    spread = (
        histogram(rows["disagreement"]) if rows["disagreement"].count() >= _ENOUGH_FOR_A_HISTOGRAM else []
    )
    values = {"table": table, "rows": len(rows), "links": links, "cases": cases, "spread": spread}
    if report.kind == "table":
        return Section("Items to relabel", values=values, tab="Items")
    return Section("What to review first", values=values, tab="Cases")
