"""What the results of analyses share: a summary, a table and a form for JSON."""

import html
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from dissensus.runtime.errors import DissensusError, listed
from dissensus.runtime.wording import counted

if TYPE_CHECKING:
    import pandas as pd


def check_raters(role: str, names: str | Iterable[str], known: Sequence[str]) -> tuple[str, ...]:
    """The distinct `names`, each of which must be one of the `known` raters."""
    wanted = [names] if isinstance(names, str) or not isinstance(names, Iterable) else list(names)
    for name in wanted:
        if name not in known:
            raise DissensusError(f"The {role} {name!r} is none of the raters. They are: {listed(known)}.")
    if not wanted:
        raise DissensusError(f"The list of {role}s is empty. Name at least one of: {listed(known)}.")
    return tuple(dict.fromkeys(wanted))


def left_out(cases: Sequence[str], reason: str) -> str:
    """The sentence that owns up to cases that were not scored; none if there are none."""
    return f"Left out {counted(len(cases), 'case')} {reason}: {listed(cases, 5)}." if cases else ""


class Caveat(str):
    """A sentence that weakens the claim before it."""

    __slots__ = ()


class Paragraph(str):
    """Text that remembers its `sentences`, so that a page can show the first and fold the rest."""

    sentences: tuple[str, ...]


def sentences_of(text: str) -> tuple[str, ...]:
    """The sentences that `text` was made from. Names may hold full stops, so it is never cut at them."""
    return text.sentences if isinstance(text, Paragraph) else (text,)


def paragraph(*sentences: object) -> str:
    """Those of `sentences` that are text, so that ``condition and sentence`` may stand among them."""
    whole: list[str] = []
    for part in (part for own in sentences if isinstance(own, str) and own for part in sentences_of(own)):
        whole.append(f"{whole.pop()} {part}" if whole and not whole[-1].endswith((".", '"')) else part)
    text = Paragraph(" ".join(whole))
    text.sentences = tuple(whole)
    return text


class Explained(ABC):
    """A result that shows itself as its summary and its table."""

    summary: str

    @abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The result as a table."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as its command gives it in JSON."""

    def __repr__(self) -> str:
        return f"{self.summary}\n{self.to_frame()}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.summary)}</p>{self.to_frame().to_html(max_rows=60)}"
