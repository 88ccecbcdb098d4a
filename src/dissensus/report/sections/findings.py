"""Each finding as one sentence, with its caveat beside it and its details folded beneath."""

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    return Section(
        "Findings", values={"findings": sorted(report.findings, key=lambda own: own.section != "candidates")}
    )
