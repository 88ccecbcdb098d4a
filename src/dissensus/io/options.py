"""The options that every reader of masks takes."""

import math
import numbers
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TypedDict

from numpy.typing import ArrayLike

from dissensus.runtime.errors import DissensusError, check_choice, listed

Location = str | os.PathLike[str]
Label = str | float


class ReadingOptions(TypedDict, total=False):
    """The keyword arguments of `read_masks` and `read_study`."""

    foreground: str
    threshold: float | None
    label: Label | Iterable[Label] | None
    ignore: Label | Iterable[Label] | None
    roi: Location | ArrayLike | None
    spacing: float | Iterable[float] | None
    variable: str | None
    pattern: str | None
    skip_bad: bool
    regions: Mapping[str, Label | Iterable[Label]] | None
    structure: str | Iterable[str] | None
    unit: str | None
    encoding: str | None


@dataclass(frozen=True)
class Rules:
    """How the content of a file becomes a mask. Labels are text, as `label_text` gives them."""

    dark: bool = False
    threshold: float | None = None
    labels: tuple[str, ...] = ()
    each: bool = False
    ignore: tuple[str, ...] = ()
    variable: str | None = None
    encoding: str | None = None
    #: The numbers that a dataset gives to names, under which named layers are stored too.
    numbers: tuple[tuple[str, str], ...] = ()


def label_text(label: object) -> str:
    """One spelling for each label: 1, 1.0 and "1" are the same, and so are #FF0000 and #ff0000."""
    if isinstance(label, numbers.Real):
        number = float(label)
        return str(int(number)) if number.is_integer() else f"{number:.7g}"
    text = str(label).strip()
    if re.fullmatch(r"#[0-9a-f]{6}|nan", text, re.I):
        return text.lower()
    return label_text(float(text)) if re.fullmatch(r"-?\d+\.\d+", text) else text


def label_texts(given: Label | Iterable[Label] | None) -> tuple[str, ...]:
    """The distinct labels of an option."""
    if given is None:
        return ()
    several = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return tuple(dict.fromkeys(map(label_text, several)))


def check_options(options: ReadingOptions) -> Rules:
    """The rules that `options` ask for."""
    if unknown := set(options) - set(known := ReadingOptions.__annotations__):
        raise DissensusError(f"Unknown option {listed(sorted(unknown))}. Choose from: {listed(known)}.")
    foreground = check_choice("foreground", options.get("foreground") or "bright", ("bright", "dark"))
    threshold = options.get("threshold")
    if threshold is not None and not (isinstance(threshold, numbers.Real) and math.isfinite(threshold)):
        raise DissensusError(f"The threshold must be a finite number, not {threshold!r}.")
    labels, ignore = label_texts(options.get("label")), label_texts(options.get("ignore"))
    if both := set(labels) & set(ignore):
        raise DissensusError(f"{listed(sorted(both))} is given to both --label and --ignore. Drop one.")
    return Rules(
        dark=foreground == "dark",
        threshold=None if threshold is None else float(threshold),
        labels=tuple(label for label in labels if label != "each"),
        each="each" in labels,
        ignore=ignore,
        variable=options.get("variable"),
        encoding=options.get("encoding"),
    )
