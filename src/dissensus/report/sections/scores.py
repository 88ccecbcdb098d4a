"""The scores against a reference, and the ranking."""

from dissensus.report.charts import ranking_chart
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    tables = {} if report.scores is None else {"scores": table_of(report.scores)}
    if report.ranking is None:
        return Section("Scores", values={"tables": tables}) if tables else None
    tables["ranking"] = table_of(report.ranking.to_frame())
    return Section(
        "Scores and ranking", values={"tables": tables, "chart": ranking_chart(report.ranking)}, tab="Ranking"
    )
