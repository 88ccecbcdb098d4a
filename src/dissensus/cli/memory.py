"""Tunes the garbage collector and the allocator, for a process that runs one command."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

#: Long enough for the imports, and short enough that cycles which hold arrays cannot pile up.
_PAUSE_SECONDS = 8.0


def _resume() -> None:
    gc.collect()
    gc.freeze()
    gc.enable()


@contextmanager
def collecting_late(pause: float = _PAUSE_SECONDS) -> Iterator[None]:
    """For a block with which the process ends: collect nothing in its first seconds, nor at the exit.

    Those searches would go through the libraries' objects, which are never garbage.
    """
    gc.disable()
    timer = threading.Timer(pause, _resume)
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        gc.freeze()


def reuse_freed_blocks() -> None:
    """Spare a page fault for every page of each decoded file.

    glibc gives large blocks back to the system, until it has seen a larger one of up to 32 MB freed.
    """
    bytes(16 << 20)
