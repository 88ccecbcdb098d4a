"""The sections of the page. Each is a module with a function `section`, a template, and maybe a script."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

ORDER = (
    "read",
    "findings",
    "candidates",
    "objects",
    "structures",
    "labels",
    "who",
    "review",
    "cases",
    "lattice",
    "scores",
    "method",
)


@dataclass(frozen=True)
class Section:
    """A heading, and the `figures` and other `values` that the template of that name shows."""

    title: str
    figures: Mapping[str, Figure] = field(default_factory=dict)
    values: Mapping[str, Any] = field(default_factory=dict)
