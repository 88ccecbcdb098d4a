"""The verdict on each candidate, and the curves of soft ones."""

from dissensus.report.charts import range_chart
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of
from dissensus.runtime.wording import called

_MOST_PLOTTED = 6


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    if not report.human_ranges:
        return None
    verdicts = report.verdict_frame()
    for level in (1, 0):
        if verdicts.index.nlevels > 1 and verdicts.index.get_level_values(level).nunique() == 1:
            verdicts = verdicts.droplevel(level)
    hidden = "lead" if report.parameters["delta"] is None else "margin"
    verdicts = verdicts.drop(columns=[hidden, f"{hidden}_low", f"{hidden}_high"])
    soft = [
        (
            f"{name} on {called(structure)}" if len(placed.by_structure) > 1 else name,
            own.soft,
            own.rater_score,
        )
        for name, placed in report.human_ranges.items()
        for structure, own in placed.by_structure.items()
        if own.soft is not None
    ]
    figures = {}
    if soft:
        from dissensus.plots.soft import plot_soft

        figures = {name: plot_soft(*curves) for name, *curves in soft[:_MOST_PLOTTED]}  # type: ignore[arg-type]
    charts = [(own, range_chart(own)) for own in report.human_ranges.values() if len(own.to_frame())]
    tests = {name: table_of(own.to_frame()) for name, own in report.alt_tests.items()}
    return Section(
        "The human range",
        figures,
        {"table": table_of(verdicts), "tests": tests, "charts": charts[:_MOST_PLOTTED]},
        "Verdict",
    )
