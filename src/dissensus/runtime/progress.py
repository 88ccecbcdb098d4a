"""Progress of long steps. The library reports it and prints nothing; the command line shows it."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("dissensus_display", default=None)


@contextmanager
def showing_progress(display: Display | None) -> Iterator[None]:
    """Send the progress of this thread's steps to `display`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def step(label: str, total: int) -> AbstractContextManager[Advance]:
    """A step of `total` units. The context gives the function to call as units finish."""
    display = _display.get()
    return display(label, total) if display else nullcontext(lambda units: None)
