"""The coefficients of a table, and which of its labels are confused."""

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.tables import table_of

_MOST_ROWS = 200


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    if (agreed := report.reliability) is None or agreed.agreement is None:
        return None
    figures = agreed.to_frame().dropna(subset="reliability").rename_axis("coefficient")
    if agreed.by_question:
        figures = agreed.question_frame().filter(regex="^(krippendorff|icc|gwet)")
    tables = {"figures": table_of(figures)}
    if agreed.level in ("nominal", "ordinal") and len(agreed.confused):
        slips = agreed.rater_confusion
        slips = slips[slips.index.get_level_values("said") != slips.index.get_level_values("others_said")]
        for name, table in {"confused": agreed.confused, "slips": slips}.items():
            tables[name] = table_of(table.nlargest(_MOST_ROWS, "answers"))
    return Section(
        "Agreement and confusion" if "confused" in tables else "Agreement", values={"tables": tables}
    )
