import subprocess
import sys

import numba
import pytest

import dissensus as ds
from dissensus.kernels.jit import QUICK_LOADING_UNTIL

LOAD_ALL = """
import importlib, pkgutil, sys
from numba.extending import is_jitted
from dissensus import kernels

loaded = 0
for module in pkgutil.iter_modules(kernels.__path__):
    for value in vars(importlib.import_module(f"dissensus.kernels.{module.name}")).values():
        if is_jitted(kernel := getattr(value, "compiled", value)):
            for signature, *_ in kernel._cache._cache_file._load_index():
                loaded += bool(kernel._cache.load_overload(signature, kernel.targetctx))
print(loaded, "numba.np.random.generator_methods" in sys.modules)
"""


@pytest.mark.skipif(numba.version_info.short > QUICK_LOADING_UNTIL, reason="raise QUICK_LOADING_UNTIL to try")
def test_all_cached_code_links_without_numbas_registries():
    ds.ultrametric_tree([[[1, 0, 0]], [[0, 1, 0]]])
    done = subprocess.run([sys.executable, "-c", LOAD_ALL], capture_output=True, text=True, check=True)
    loaded, refreshed = done.stdout.split()
    assert int(loaded) >= 3
    assert refreshed == "False"
