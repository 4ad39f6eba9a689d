import os
import subprocess
import sys

FIT = """
import numpy as np
from plsakit.kernels.factors import raise_to
raise_to(table := np.full((1, 8), 9, np.float32), 0.5)
print(round(float(table[0, 0]), 3))
"""
LOAD_ALL = """
import importlib, inspect, pkgutil, sys
import plsakit.kernels
names = [f"plsakit.kernels.{found.name}" for found in pkgutil.iter_modules(plsakit.kernels.__path__)]
modules = map(importlib.import_module, [*names, "plsakit.corpus.scanner"])
functions = {value for module in modules for value in vars(module).values() if inspect.isfunction(value)}
kernels = [compiled() for f in functions if (compiled := inspect.getclosurevars(f).nonlocals.get("compiled"))]
print(len(kernels), "numba.np.linalg" in sys.modules)
"""


def run(cache, script=FIT):
    # With one locator left, the package's own folder is as good as read-only, even for root.
    settings = {"NUMBA_CACHE_DIR": str(cache), "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    environment = os.environ | settings | {"NUMBA_DEBUG_CACHE": "1"}
    return subprocess.run(
        [sys.executable, "-c", script], env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_a_kernel_is_compiled_once(tmp_path):
    assert "data saved" in run(tmp_path)
    assert "data loaded" in run(tmp_path)


def test_kernels_run_where_no_folder_is_writable(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path / "file" / "cache").splitlines()[-1] == "3.0"


def test_cached_kernels_load_without_the_compiler():
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", LOAD_ALL], capture_output=True, text=True, check=True)
    n_kernels, has_compiler = done.stdout.split()
    assert int(n_kernels) > 20 and has_compiler == "False"


def test_kernels_run_when_the_cache_cannot_be_written(tmp_path):
    full = "import resource, numba; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))"
    assert run(tmp_path, full + FIT).splitlines()[-1] == "3.0"
    assert not list(tmp_path.rglob("*.nbc"))
