"""The pictures of each case."""

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    if not (details.views and "picture" in details.views[0]):
        return None
    count = 1 if report.cases is None else len(report.cases)
    if report.case_structures is not None:
        count = int((report.case_structures["marked_by"] > 0).sum())
    return Section("Where they disagree", values={"count": count}, tab="Where")
