"""How the report was made, and how to make it again."""

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.runtime.version import __version__


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    return Section("Method", values={"version": __version__})
