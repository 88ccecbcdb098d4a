"""The causes of disagreement in words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from dissensus.analysis.causes.splitting import DEFAULT_TOLERANCE
from dissensus.runtime.wording import called, counted, some_of

#: A few words for each cause, for a legend.
CAUSE_TITLES = {
    "label": "a different label",
    "object": "a whole object",
    "slices": "extra slices",
    "outline": "outline noise",
    "part": "part of an object",
}


class Phrases(NamedTuple):
    """A cause as the main one, as what Dice would be without, and the advice on it."""

    main: str
    without: str
    advice: str


_OF_REGIONS = {
    "label": Phrases(
        "the same place given different labels",
        "Without the places that got different labels",
        "Review the places that got different labels together, and write down how to tell them apart.",
    ),
    "object": Phrases(
        "whole objects that one rater marks and another does not",
        "Without the objects that only some raters mark",
        "Agree on what counts as an object, and review those that only some raters marked.",
    ),
    "slices": Phrases(
        "slices that one rater marks and another leaves empty",
        "Without the slices that only some raters mark",
        "Agree on where a structure starts and ends, and how to treat the slices at its ends.",
    ),
    "outline": Phrases(
        "outline noise under {tolerance}",
        "Without outline noise under {tolerance}",
        "Before you have anything redrawn, try a score that allows for outline noise, such as surface Dice.",
    ),
    "part": Phrases(
        "parts of an object that one rater includes and another leaves out",
        "Without the parts that only some raters include",
        "Look at the largest disputed parts together, and write into the guideline whether they belong.",
    ),
}
_DETAIL = "Agree on how much detail to draw, with examples of lines that belong and lines that do not."
_OF_LINES = {
    "object": Phrases(
        "whole lines that one rater draws and another does not",
        "Without the lines that only some raters draw",
        _DETAIL,
    ),
    "outline": Phrases(
        "the same lines drawn up to {tolerance} apart",
        "If lines up to {tolerance} apart counted as the same",
        "Score these lines with a tolerance, since two people never draw one on the same pixels.",
    ),
    "part": Phrases(
        "stretches of line that one rater draws and another does not",
        "Without the stretches that only some raters draw",
        _DETAIL,
    ),
}
_AT_BORDERS = _OF_REGIONS["label"]._replace(
    main="different labels, mostly within {tolerance} of the border between two structures",
    advice="Agree on where the border between neighbouring structures runs, or score it with a tolerance.",
)
#: A cause that is worth less Dice gets no sentence, unless it is worth most.
_LEAST_WORTH = 0.01


def number(size: float) -> str:
    """Two significant digits, or a whole number."""
    return f"{size:,.0f}" if abs(size) >= 10 else f"{round(size, 4) + 0.0:.2g}"


def amount(size: float, unit: str) -> str:
    """As in "1.2 mm", "1 pixel" and "14 objects"."""
    return f"{number(size)} {unit.removesuffix('s') if number(size) == '1' else unit}"


def whole_percent(share: float) -> str:
    """A share without decimals, which reads as 0% or 100% only if it is."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 - 1e-12 else f"{share:.0%}"


def tolerance_text(tolerances: Sequence[float], units: Sequence[str]) -> str:
    """The tolerance of some cases. The default may differ between them, and is then given in pixels."""
    unit = units[0] if len(set(units)) == 1 else "units"
    if len(set(tolerances)) == 1:
        return f"{tolerances[0]:.3g} {unit.removesuffix('s') if tolerances[0] == 1 else unit}"
    span = " to ".join(dict.fromkeys(map(number, (min(tolerances), max(tolerances)))))
    return f"{DEFAULT_TOLERANCE} pixels" + ("" if unit == "units" else f" ({span} {unit})")


def in_case(case: str) -> str:
    """As in "in case 7" and "in case_007"."""
    return f"in {case}" if case.lower().startswith("case") else f"in case {case}"


def phrases_for(tolerance: str, *, lines: bool, at_borders: bool) -> dict[str, Phrases]:
    """Those of each cause, for regions or `lines`. Labels may differ mostly `at_borders` of structures."""
    chosen = _OF_REGIONS | (_OF_LINES if lines else {"label": _AT_BORDERS} if at_borders else {})
    return {
        cause: Phrases(*(text.format(tolerance=tolerance) for text in own)) for cause, own in chosen.items()
    }


def cause_sentence(main: Phrases, share: float, structures: int) -> str:
    """The main cause and its share."""
    mean = ", on average over structures" if structures > 1 else ""
    return f"The main cause of disagreement is {main.main}: {whole_percent(share)} of it{mean}."


def structure_sentence(by_structure: pd.DataFrame, main: str) -> str:
    """The structures whose own main cause is another."""
    own = by_structure.dropna().idxmax(axis=1)
    parts = [
        f"{CAUSE_TITLES[cause]} for {some_of([called(name) for name in own.index[own == cause]], 3)}"
        for cause in CAUSE_TITLES
        if cause != main and (own == cause).any()
    ]
    return f"Structures differ: it is {', and '.join(parts)}." if parts else ""


def worth_sentences(
    worth: "pd.Series[float]", dice: float, phrases: Mapping[str, Phrases], structures: int
) -> tuple[str, ...]:
    """What Dice would be without each cause that matters, the largest gain first."""
    gains = (worth - dice).sort_values(ascending=False, kind="stable")
    if not (largest := gains.max()) > 0:
        return ()
    gains = gains[gains >= min(_LEAST_WORTH, largest)]
    # Enough digits to show the gain, and not to round what is left of the disagreement away.
    smallest = min(gains.min(), 2 * left if (left := 1 - dice - largest) > 1e-12 else 1)
    digits = next((n for n in range(2, 6) if smallest >= 10**-n), 6)
    score = "mean Dice" if structures > 1 else "Dice"
    return tuple(
        f"{phrases[str(cause)].without}, {score} would be {dice + gain:.{digits}f} "
        f"instead of {dice:.{digits}f}."
        for cause, gain in gains.items()
    )


def few_cases(cases: int, fewest: int, *, people: bool) -> str:
    """The caveat of a small study."""
    habits = f", and it takes {fewest} to name a rater's habit" if people else ""
    return f"This rests on only {counted(cases, 'case')} with marks, so others may differ{habits}."


def close_call(second: str, share: float) -> str:
    """The caveat where other cases might give another main cause."""
    return (
        f"The cases differ too much to be sure of the main cause: the next, {CAUSE_TITLES[second]} "
        f"({whole_percent(share)}), might lead in other cases."
    )


TWO_RATERS = "With two raters, each is only compared with the other, so a habit does not say who is right."
SEPARATE_FILES = (
    "Each structure has its own files, so a place that got different labels counts under the other causes."
)
