"""Arrays and pictures as text that a page can hold."""

import base64
import io
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image, fromarray


def deflated(values: NDArray[Any]) -> dict[str, Any]:
    """Whole numbers in the smallest type, for the page's `inflate`."""
    narrow = values.astype(np.min_scalar_type(int(values.max(initial=0))).newbyteorder("<"))
    return {"bytes": narrow.itemsize, "data": base64.b64encode(zlib.compress(narrow.tobytes())).decode()}


def _address(picture: Image, format: str, **options: Any) -> str:
    out = io.BytesIO()
    picture.save(out, format, **options)
    return f"data:image/{format};base64,{base64.b64encode(out.getvalue()).decode()}"


def jpeg(pixels: NDArray[np.uint8], height: int, width: int, quality: int = 70) -> str:
    """A grey or colour picture at that size, as the address of an image."""
    picture = fromarray(np.ascontiguousarray(pixels)).resize((width, height))
    return _address(picture, "jpeg", quality=quality, optimize=True)


def png(pixels: NDArray[np.uint8]) -> str:
    """The same at its own size, with no loss."""
    return _address(fromarray(np.ascontiguousarray(pixels)), "png")
