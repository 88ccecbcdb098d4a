"""The causes of disagreement in words."""

from collections.abc import Sequence

import pandas as pd

from dissensus.runtime.wording import called, counted, some_of

#: A few words for each cause, for a legend.
CAUSE_TITLES = {
    "label": "a different label",
    "object": "a whole object",
    "slices": "extra slices",
    "outline": "outline noise",
    "part": "part of an object",
}
_MAIN = {
    "label": "the same place given different labels",
    "object": "whole objects that one rater marks and another does not",
    "slices": "slices that one rater marks and another leaves empty",
    "outline": "outline noise under {tolerance}",
    "part": "parts of an object that one rater includes and another leaves out",
}
_MAIN_OF_LINES = _MAIN | {
    "object": "whole lines that one rater draws and another does not",
    "outline": "the same lines drawn up to {tolerance} apart",
    "part": "stretches of line that one rater draws and another does not",
}
_WITHOUT = {
    "label": "Without mixed-up labels",
    "object": "Without the objects that only some raters mark",
    "slices": "Without the slices that only some raters mark",
    "outline": "Without outline noise under {tolerance}",
    "part": "Without the parts that only some raters include",
}
_WITHOUT_OF_LINES = _WITHOUT | {
    "object": "Without the lines that only some raters draw",
    "outline": "If lines up to {tolerance} apart counted as the same",
    "part": "Without the stretches that only some raters draw",
}
_ADVICE = {
    "label": "Review the places that got different labels together, and write down how to tell them apart.",
    "object": "Agree on what counts as an object, and review those that only some raters marked.",
    "slices": "Agree on where a structure starts and ends, and how to treat the slices at its ends.",
    "outline": "Allow for outline noise with a score that has a tolerance, such as surface Dice, before "
    "you spend time on redrawing.",
    "part": "Look at the largest disputed parts together, and write into the guideline whether they belong.",
}
_ADVICE_OF_LINES = _ADVICE | {
    "object": "Agree on how much detail to draw, with examples of lines that belong and lines that do not.",
    "outline": "Score these lines with a tolerance, since two people never draw one on the same pixels.",
}
_ADVICE_OF_LINES["part"] = _ADVICE_OF_LINES["object"]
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
    if len(set(tolerances)) > 1:
        return "1.5 pixels"
    return f"{tolerances[0]:.3g} {units[0] if len(set(units)) == 1 else 'units'}"


def cause_sentence(shares: "pd.Series[float]", tolerance: str, structures: int, *, lines: bool) -> str:
    """The main cause and its share."""
    if shares.isna().all():
        return ""
    main = str(shares.idxmax())
    what = (_MAIN_OF_LINES if lines else _MAIN)[main].format(tolerance=tolerance)
    mean = ", on average over structures" if structures > 1 else ""
    return f"The main cause of disagreement is {what}: {whole_percent(shares[main])} of it{mean}."


def structure_sentence(by_structure: pd.DataFrame, main: str) -> str:
    """The structures whose own main cause is another."""
    own = by_structure.dropna().idxmax(axis=1)
    parts = [
        f"{CAUSE_TITLES[cause]} for {some_of([called(name) for name in own.index[own == cause]], 3)}"
        for cause in CAUSE_TITLES
        if cause != main and (own == cause).any()
    ]
    return f"It is not so for every structure: the main cause is {', and '.join(parts)}." if parts else ""


def worth_sentences(
    worth: "pd.Series[float]", dice: float, tolerance: str, structures: int, *, lines: bool
) -> tuple[str, ...]:
    """What Dice would be without each cause that matters, the largest gain first."""
    gains = (worth - dice).sort_values(ascending=False, kind="stable")
    if not (largest := gains.max()) > 0:
        return ()
    gains = gains[gains >= min(_LEAST_WORTH, largest)]
    # Enough digits to show the gain, and not to round what is left of the disagreement away.
    smallest = min(gains.min(), 2 * left if (left := 1 - dice - largest) > 1e-12 else 1)
    digits = next((n for n in range(2, 6) if smallest >= 10**-n), 6)
    score, without = "mean Dice" if structures > 1 else "Dice", _WITHOUT_OF_LINES if lines else _WITHOUT
    return tuple(
        f"{without[str(cause)].format(tolerance=tolerance)}, {score} would be {dice + gain:.{digits}f} "
        f"instead of {dice:.{digits}f}."
        for cause, gain in gains.items()
    )


def advice(shares: "pd.Series[float]", *, lines: bool) -> str:
    """What to do about the main cause."""
    return "" if shares.isna().all() else (_ADVICE_OF_LINES if lines else _ADVICE)[str(shares.idxmax())]


def few_cases(cases: int, fewest: int, *, people: bool) -> str:
    """The caveat of a small study."""
    habits = f", and it takes {fewest} to name a rater's habit" if people else ""
    return f"This rests on only {counted(cases, 'case')} with any marks, so other cases may differ{habits}."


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
