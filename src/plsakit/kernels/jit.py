"""How kernels are compiled: once, at the first call, for the types that their annotations name."""

import functools
import inspect
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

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


class _Cache(FunctionCache):
    """Numba's cache, which would import the rest of the compiler, and SciPy's BLAS, before it looked for a kernel.

    That would slow every short command. A kernel needs only the runtime, and compiling imports what it needs.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # the disk is full
            super().save_overload(sig, data)


def kernel(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Compile `function` for calls from Python, releasing the GIL, and cache it on disk wherever that is possible."""

    @functools.cache
    def compiled() -> Callable[Arguments, Result]:
        hints = (parameter.annotation for parameter in inspect.signature(function).parameters.values())
        signature = tuple(_SCALARS[hint] if hint in _SCALARS else hint.__metadata__[0] for hint in hints)
        dispatcher = numba.njit(**_OPTIONS)(function)
        with suppress(RuntimeError, OSError):  # no folder is writable
            dispatcher._cache = _Cache(function)
        dispatcher.compile(signature)
        dispatcher.disable_compile()
        return dispatcher

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return compiled()(*args, **kwargs)

    function.__qualname__ += f"_{_FOUNDATIONS:08x}"
    return call


def inline(function: Callable[Arguments, Result], **options: Any) -> Callable[Arguments, Result]:
    """Compile `function` as a part of the kernels that call it."""
    options |= _OPTIONS | {"forceinline": True, "no_cpython_wrapper": True}
    return cast(Callable[Arguments, Result], numba.njit(**options)(function))


def borrowing(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """`inline` for a function that makes no array, without the reference counts that Numba may leave in its loops."""
    return inline(function, _nrt=False)
