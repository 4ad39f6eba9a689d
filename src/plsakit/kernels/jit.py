"""How kernels are compiled: once, at the first call, for the types that their annotations name."""

import functools
import inspect
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba import types

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Arrays are C-contiguous. A kernel only reads them, unless their type ends in Out.
Table = Annotated[np.ndarray, types.Array(types.float32, 2, "C", readonly=True)]
TableOut = Annotated[np.ndarray, types.Array(types.float32, 2, "C")]
Floats = Annotated[np.ndarray, types.Array(types.float32, 1, "C", readonly=True)]
FloatsOut = Annotated[np.ndarray, types.Array(types.float32, 1, "C")]
DoublesOut = Annotated[np.ndarray, types.Array(types.float64, 1, "C")]
Indices = Annotated[np.ndarray, types.Array(types.int32, 1, "C", readonly=True)]
IndicesOut = Annotated[np.ndarray, types.Array(types.int32, 1, "C")]
Offsets = Annotated[np.ndarray, types.Array(types.int64, 1, "C", readonly=True)]
OffsetsOut = Annotated[np.ndarray, types.Array(types.int64, 1, "C")]

_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
# No `parallel`: threads of our own call the kernels, which is safe across threads and forks where `prange` is not.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
# Numba's cache notices edits to a kernel's own file only, so the files that kernels build on go into its key.
_FOUNDATIONS = zlib.crc32(
    b"".join(Path(__file__).with_name(f"{n}.py").read_bytes() for n in ("jit", "vector", "group", "steps"))
)


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile `function` for calls from Python, releasing the GIL, and cache it on disk wherever that is possible."""

    @functools.cache
    def compiled() -> Callable[Arguments, Result]:
        hints = (parameter.annotation for parameter in inspect.signature(function).parameters.values())
        signature = tuple(_SCALARS[hint] if hint in _SCALARS else hint.__metadata__[0] for hint in hints)
        try:
            return numba.njit([signature], cache=True, **_OPTIONS)(function)
        except (RuntimeError, OSError):  # no folder is writable, or the disk is full
            return numba.njit([signature], **_OPTIONS)(function)

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return compiled()(*args, **kwargs)

    function.__qualname__ += f"_{_FOUNDATIONS:08x}"
    return call


def inline(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile `function` as a part of the kernels that call it."""
    options: dict[str, Any] = _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Callable[Arguments, Result], numba.njit(**options)(function))
