"""Why the raters' masks differ, and each rater's habit."""

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of
from dissensus.report.views.causes import cause_bar


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    if (explained := report.explanation) is None or not (bar := cause_bar(explained)):
        return None
    values = {
        "bar": bar,
        "structures": table_of(explained.by_structure) if len(explained.by_structure) > 1 else None,
        "habits": table_of(explained.habits),
    }
    return Section("Why they disagree", values=values, tab="Why")
