"""Keeps the garbage collector from searching the libraries' objects, which are never garbage."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: Long enough for the imports, and short enough that cycles which hold arrays cannot pile up.
_PAUSE_SECONDS = 5.0


def _resume() -> None:
    gc.collect()
    gc.freeze()
    gc.enable()


@contextmanager
def collecting_late(pause: float = _PAUSE_SECONDS) -> Iterator[None]:
    """For a block with which the process ends: collect nothing in its first seconds, nor at the exit."""
    gc.disable()
    timer = threading.Timer(pause, _resume)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        gc.freeze()
