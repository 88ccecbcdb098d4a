"""The raters of a table who deserve a look."""

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    if report.raters_to_check is None:
        return None
    table = table_of(report.raters_to_check) if len(report.raters_to_check) else None
    return Section("Raters to check", values={"table": table}, tab="Raters")
