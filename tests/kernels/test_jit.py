import os
import subprocess
import sys

FIT = """
import numpy as np
from plsakit.kernels.factors import raise_to
raise_to(table := np.full((1, 8), 9, np.float32), 0.5)
print(round(float(table[0, 0]), 3))
"""


def run(cache):
    # With one locator left, the package's own folder is as good as read-only, even for root.
    settings = {"NUMBA_CACHE_DIR": str(cache), "NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator"}
    environment = os.environ | settings | {"NUMBA_DEBUG_CACHE": "1"}
    return subprocess.run(
        [sys.executable, "-c", FIT], env=environment, capture_output=True, text=True, check=True
    ).stdout


def test_a_kernel_is_compiled_once(tmp_path):
    assert "data saved" in run(tmp_path)
    assert "data loaded" in run(tmp_path)


def test_kernels_run_where_no_folder_is_writable(tmp_path):
    (tmp_path / "file").touch()
    assert run(tmp_path / "file" / "cache").splitlines()[-1] == "3.0"
