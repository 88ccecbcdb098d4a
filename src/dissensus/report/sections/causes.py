"""Why the raters' masks differ, and each rater's habit."""

from dissensus.analysis.causes.wording import CAUSE_TITLES, TWO_RATERS
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of
from dissensus.report.views.causes import cause_bar
from dissensus.runtime.wording import percent


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    if (explained := report.explanation) is None or not (bar := cause_bar(explained)):
        return None
    shares = explained.by_structure.rename(columns=CAUSE_TITLES)
    values = {
        "of_habits": explained.caveat == TWO_RATERS,
        "bar": bar,
        "structures": table_of(shares, write=percent) if len(shares) > 1 else None,
        "habits": table_of(explained.habits),
    }
    return Section("Why they disagree", values=values, tab="Why")
