"""The first screen: the verdict, the agreement, the main cause, the worst case, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from dissensus.analysis.candidate.verdict import HumanRange, more_sentence
from dissensus.analysis.scores.names import Score
from dissensus.data.labels import FOREGROUND
from dissensus.report.charts import Chart, Row, chart
from dissensus.report.findings import Finding
from dissensus.report.result import Details, Report
from dissensus.report.sections import Section
from dissensus.report.views.causes import cause_bar
from dissensus.runtime.wording import called, counted, some_of

_MOST_ROWS, _MOST_VERDICTS, _MOST_STEPS = 6, 3, 2
_CAUSES = ("Why they disagree", "Confused labels", "Who rates high or low", "Who found which")


@dataclass(frozen=True)
class Worst:
    """The case or item to look at first: the number of its view if it has one, and how to `show` that."""

    name: str
    text: str
    view: int | None = None
    show: dict[str, str] = field(default_factory=dict)
    of_objects: bool = False


def _named(structure: object) -> str:
    return "" if structure == FOREGROUND else called(str(structure))


def _agreement_rows(report: Report, details: Details) -> tuple[str, list[Row]]:
    """The usual figure for each structure or question."""
    if report.agreement is not None and (radius := report.parameters["radius"]):
        rows = [Row(_named(name), 1 - value) for name, value in details.disagreement.items()]
        return f"Overlap of two raters, with marks widened by {radius:g}", rows
    if report.agreement is not None:
        return "Dice between two raters", [
            Row(_named(name), row["dice"], row["dice_low"], row["dice_high"])
            for name, row in report.agreement.to_frame().iterrows()
        ]
    if (agreed := report.reliability) is not None:
        return "Krippendorff's alpha", [
            Row(name, own.krippendorff_alpha, *own.intervals.get("krippendorff_alpha", ()))
            for name, own in (agreed.by_question or {"": agreed}).items()
            if own.krippendorff_alpha is not None
        ]
    matched = report.objects
    return "Object F1 between two raters", [Row("", matched.f1, *matched.intervals["f1"])] if matched else []


def _agreement(report: Report, details: Details) -> tuple[Chart, int]:
    """The weakest structures, and how many more there are."""
    title, rows = _agreement_rows(report, details)
    rows = sorted((row for row in rows if row.value == row.value), key=lambda row: row.value)
    kept = rows if len(rows) <= _MOST_ROWS else rows[: _MOST_ROWS - 1]
    more = len(rows) - len(kept)
    if len(rows) == 1 and report.agreement is not None and report.agreement.to_frame().index[0].isdigit():
        kept = [replace(rows[0], name="")]
    # Where a rounded figure would read as full agreement.
    write = "{:.3f}" if any(0.985 < row.value < 1 for row in kept) else "{:.2f}"
    return chart(title, kept, write.format, reach=(0, 1), of_raters=False), more


def _worst(report: Report, details: Details) -> Worst | None:
    """A candidate's worst case, or else the most contested."""
    views = {(own["case"], own["structure"]): n for n, own in enumerate(details.views) if "picture" in own}
    placed = report.human_range
    margins = {
        (case, structure): margin
        for structure, own in (placed.by_structure if placed and views else {}).items()
        for case, margin in own.to_frame()["margin"].dropna().items()
        if (case, structure) in views and placed and own.verdict == placed.verdict
    }
    if placed and margins:
        number = views[min(margins, key=margins.__getitem__)]
        if placed.candidate in (view := details.views[number])["raters"]:
            show = {"layer": "rater", "rater": placed.candidate}
            return Worst(view["name"], f"Where {placed.candidate} does worst", number, show)
    if views:
        return Worst(details.views[0]["name"], "The most contested" if len(views) > 1 else "The case", 0)
    if details.object_views:
        return Worst(details.object_views[0]["name"], "The most contested", of_objects=True)
    if report.kind == "table" and report.cases is not None and report.cases["disagreement"].max() > 0:
        return Worst(str(report.cases.index[0]), report.cases["answers"].iloc[0])
    return None


def _steps(report: Report, details: Details, worst: Worst | None) -> Iterator[tuple[str, str]]:
    """What to do, the most pressing first, each with its section."""
    if doubts := [
        own.topic.lower().removesuffix(" masks")
        for own in report.findings
        if own.check and own.section == "review"
    ]:
        yield f"First check the {some_of(doubts)} masks.", "findings"
    if (
        (placed := report.human_range)
        and placed.verdict == "inconclusive"
        and (more := more_sentence(placed))
    ):
        yield more, "candidates"
    if placed and placed.verdict == "outside" and worst and worst.show:
        yield f"See how {placed.candidate} fails, starting with {worst.name}.", "cases"
    if report.explanation is not None and report.explanation.advice:
        yield report.explanation.advice, "causes"
    if (odd := report.raters_to_check) is not None and len(odd):
        yield (
            f"Check the work of {'raters' if len(odd) > 1 else 'rater'} {some_of([*odd.index], 3)}.",
            "checks",
        )
    if report.kind == "table" and report.cases is not None and worst:
        split = int((report.cases["disagreement"] >= 0.5).sum())
        yield (
            (
                f"Relabel the {counted(split, 'item')} on which disagreement is 50% or more."
                if split
                else "Look again at the most contested items."
            ),
            "review",
        )
    if details.object_views:
        yield "Go through the disputed objects with the raters.", "objects"
    if worst and worst.view is not None and report.cases is not None:
        yield "Go through the most contested cases with the raters.", "cases"


def _grounds(placed: HumanRange) -> str:
    """What the verdict rests on: the figures of the structure that decides it, and the humans."""
    parts = {
        name: own for name, own in placed.by_structure.items() if own.verdict == placed.verdict and own.count
    }
    if not parts:
        return ""
    name = min(parts, key=lambda name: parts[name].margin)
    own, where = parts[name], f" on {called(name)}" if len(placed.by_structure) > 1 else ""
    return (
        f"Its {Score(own.score, 1, 0).title}{where} is {own.candidate_score:.3g}, and that among "
        f"{some_of(own.humans, 2) if own.humans[3:] == () else counted(len(own.humans), 'rater')} is "
        f"{own.rater_score:.3g}, over {counted(own.count, own.unit)}."
    )


def _scope(report: Report, details: Details) -> str:
    """How much the report rests on."""
    if report.kind == "collection" and report.tree is not None:
        return counted(len(report.tree), "mask")
    cases = counted(
        1 if report.cases is None else len(report.cases), "item" if report.kind == "table" else "case"
    )
    if details.slots:
        return f"{cases}, with raters who are only numbered"
    return cases if report.raters is None else f"{cases}, {counted(len(report.raters), 'rater')}"


def _topic(report: Report, *topics: str) -> Finding | None:
    return next((own for topic in topics for own in report.findings if own.topic == topic), None)


def section(report: Report, details: Details) -> Section | None:
    """The section, if it applies."""
    (agreement, more), worst = _agreement(report, details), _worst(report, details)
    verdicts = [own for own in report.findings if own.topic == "The candidate"]
    placed = list(report.human_ranges.values())
    tones = [own.verdict for own in placed]
    values = {
        "scope": _scope(report, details),
        "verdicts": verdicts[:_MOST_VERDICTS],
        "more_verdicts": len(verdicts[_MOST_VERDICTS:]),
        "tones": tones if len(tones) == len(verdicts) else [""] * len(verdicts),
        "grounds": _grounds(placed[0]) if len(placed) == len(verdicts) == 1 else "",
        "agreement": agreement,
        "more": more,
        "agreed": _topic(report, "Agreement", "Object agreement", "A loose collection"),
        "of_objects": report.agreement is not None and _topic(report, "Object agreement"),
        "cause": _topic(report, *_CAUSES, "Alike masks"),
        "bar": cause_bar(report.explanation),
        "worst": worst,
        "steps": [*_steps(report, details, worst)][:_MOST_STEPS],
    }
    return Section("Answer", values=values)
