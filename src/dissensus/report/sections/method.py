"""How the report was made, and how to make it again."""

from collections.abc import Iterator

from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.runtime.version import __version__


def _methods(report: Report, details: Details) -> Iterator[tuple[str, str]]:
    unit = "items" if report.kind == "table" else "cases"
    if (explained := report.explanation) is not None:
        near = (
            "1.5 times a case's finest spacing"
            if explained.tolerance is None
            else f"{explained.tolerance:.3g}, in the units of the spacing"
        )
        yield (
            "Causes",
            "A pixel on which two raters differ has the first of these that fits: both mark it, as different "
            "structures; its piece comes nowhere near the other's mask; the other marks nothing of that "
            "piece in its slice; it lies near the other's mask, on the outline; or else it is a part that "
            f"one adds. Near is within {near}.",
        )
    if report.tree is not None or any(view.get("tree") for view in details.views[:1]):
        one_case = (
            "The tree of one case joins first the two groups whose consensus is the least heterogeneous."
        )
        average = (
            f"Raters join by average linkage, in which a pair weighs as much as the {unit} that it shares."
        )
        if report.kind == "collection":
            yield "Linkage", "Masks join by average linkage on the distance of their edges."
        elif report.kind in ("table", "objects"):
            yield "Linkage", average
        else:
            of_raters = report.tree is not None and report.tree.parameters["measure"] == "disagreement"
            yield "Linkage", f"{average} {one_case}" if of_raters else one_case
    if details.views:
        yield (
            "Lattice",
            "Formal concept analysis of who gave which label to what. A concept is a set of answers with all "
            "that got them, to which no further answer can be added without losing some. Where not all fit, "
            "those of the main branches of the raters' tree are drawn, or those of the raters who share "
            "the most.",
        )
    if report.ranking is not None and report.ranking.checked:
        yield "Spot checks", _CHECKS
    elif report.ranking is not None and report.ranking.estimated:
        yield "Estimate", _ESTIMATES.get(report.kind, _ESTIMATES["masks"])
    if report.kind not in ("case", "collection"):
        yield "Intervals", f"They are 95% intervals over the {unit}, and take the raters as given."


_CHECKS = (
    "A person answered questions that were drawn at random, with known chances. A Bayesian regression on the "
    "raters' votes carries the answers over to what was not asked. Each interval of the ranking holds both "
    "that model's interval, and one that weighs the answers by their chances. No other figure uses the "
    "checks."
)
_ESTIMATES = {
    "masks": "With no reference, each pixel's chance of being foreground is estimated from the raters' "
    "votes, in which near copies share one weight, and from the votes beside it. Raters are scored against "
    "those chances.",
    "table": "With no gold labels, each item's true answer is estimated from a model of each rater's errors, "
    "in which near copies share one vote. Raters are scored against those estimates.",
    "objects": "With no reference, raters are ranked by their object F1 against all the others.",
}


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    return Section("Method", values={"version": __version__, "methods": dict(_methods(report, details))})
