"""The sections of the page. Each is a module with a function `section`, a template, and maybe a script."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ORDER = (
    "answer",
    "findings",
    "cases",
    "checks",
    "review",
    "candidates",
    "structures",
    "labels",
    "causes",
    "objects",
    "who",
    "lattice",
    "scores",
    "read",
    "method",
)


@dataclass(frozen=True)
class Section:
    """A heading, the `figures` and other `values` that its template shows, and a word for its `tab`."""

    title: str
    figures: Mapping[str, "Figure"] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
    tab: str = ""
