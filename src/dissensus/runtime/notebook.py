"""Pictures of results for Jupyter.

This is the one place where a lower layer reaches the plots: by name, and only when a notebook asks.
"""

import importlib


def png_of(plot: str, result: object) -> bytes:
    """The picture that the exported function `plot` draws of `result`."""
    figure = getattr(importlib.import_module("dissensus"), plot)(result)
    return bytes(figure._repr_png_())
