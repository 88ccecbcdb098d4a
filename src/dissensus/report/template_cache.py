"""Keeps the compiled templates, since compiling them is a tenth of a small report's time."""

import os
from contextlib import suppress
from pathlib import Path

from jinja2.bccache import Bucket, FileSystemBytecodeCache

from dissensus.runtime.version import __version__


class TemplateCache(FileSystemBytecodeCache):
    """It lies beside the compiled kernels. A fault, such as a full disk, costs only a compilation."""

    def __init__(self) -> None:
        folder = os.environ.get("NUMBA_CACHE_DIR") or Path(__file__).with_name("__pycache__")
        super().__init__(str(folder), f"dissensus-{__version__}-%s.jinja")

    def load_bytecode(self, bucket: Bucket) -> None:
        """Fill the bucket, if it can be."""
        try:
            super().load_bytecode(bucket)
        except Exception:
            bucket.reset()

    def dump_bytecode(self, bucket: Bucket) -> None:
        """Store the bucket, if it can be."""
        with suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)
