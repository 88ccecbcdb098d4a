"""The agreement on each structure."""

from dissensus.analysis.agreement.wording import NOTES, paper_table
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of

_MOST_PLOTTED, _MOST_ABREAST = 6, 3


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    if report.agreement is None or not len(report.agreement.to_frame()):
        return None
    agreed, figures = report.agreement.to_frame(), {}
    text = paper_table(agreed)
    tables = {"agreement": table_of(text.T.rename_axis("measure") if len(text) <= _MOST_ABREAST else text)}
    if len(report.agreement.bland_altman) and 1 < len(agreed) <= _MOST_PLOTTED:
        from dissensus.plots.bland_altman import plot_bland_altman

        figures["limits"] = plot_bland_altman(report.agreement, pairs=False)
    return Section("Agreement", figures, {"tables": tables, "notes": NOTES})
