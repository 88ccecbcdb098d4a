"""The findings, and the pictures that go with them."""

from dissensus.plots.overview import plot_raters, plot_spread
from dissensus.plots.ranking import plot_human_range
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section

_ENOUGH_FOR_A_HISTOGRAM = 12


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    figures = {}
    if report.raters is not None and report.raters["disagreement"].count() > 1:
        figures["raters"] = plot_raters(
            report.raters.drop(list(details.unproven)),
            marked=report.parameters.get("candidates", ()),
            others="the humans" if report.parameters.get("humans") else "the others",
        )
    if report.cases is not None and report.cases["disagreement"].count() >= _ENOUGH_FOR_A_HISTOGRAM:
        figures["spread"] = plot_spread(report.cases["disagreement"], str(report.cases.index.name))
    if report.human_range is not None and len(report.human_range.to_frame()):
        figures["range"] = plot_human_range(report.human_range)
    return Section("Findings", figures)
