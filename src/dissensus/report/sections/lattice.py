"""The lattice and the rules of each case, or of a table."""

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    return Section("Who shares what") if details.views else None
