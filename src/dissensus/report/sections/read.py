"""What was read, and what reading it warned of."""

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    return Section("What was read", tab="Input")
