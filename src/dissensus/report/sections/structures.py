"""The agreement on each of several structures."""

from dissensus.analysis.agreement.wording import NOTES, paper_table
from dissensus.plots.bland_altman import plot_bland_altman
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of

_MOST_PLOTTED = 6


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    if report.case_structures is None or report.agreement is None:
        return None
    agreed, figures = report.agreement.to_frame(), {}
    tables = {"agreement": table_of(paper_table(agreed))}
    if len(report.agreement.bland_altman) and len(agreed) <= _MOST_PLOTTED:
        figures["limits"] = plot_bland_altman(report.agreement, pairs=False)
    return Section("Each structure", figures, {"tables": tables, "notes": NOTES})
