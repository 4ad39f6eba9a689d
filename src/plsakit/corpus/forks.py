"""Work that needs Polars, in a process that was forked while Polars had threads.

A fork copies no thread, and Polars can neither restart its own nor tell that they are gone: it waits for ever.
"""

import copyreg
import functools
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from plsakit.errors import InputError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_had_threads = _lost_threads = False


def _before_fork() -> None:
    global _had_threads
    if "polars" not in sys.modules:
        return
    _had_threads = True  # unless the system can show that it has started none
    from pathlib import Path

    with suppress(OSError):
        names = [(task / "comm").read_bytes() for task in Path("/proc/self/task").iterdir()]
        _had_threads = any(name.startswith((b"polars-0", b"async-executor", b"tokio-")) for name in names)


def _in_child() -> None:
    global _lost_threads
    if _had_threads:
        _lost_threads = True
        _pickle_frames_by_column()


def _pickle_frames_by_column() -> None:
    """Polars pickles on its threads, unless it is given one series in one chunk."""
    frame, series = sys.modules["polars"].DataFrame, sys.modules["polars"].Series
    copyreg.pickle(frame, lambda rows: (frame, ({column.name: column for column in rows},)))
    copyreg.pickle(series, lambda column: (series, (), column.rechunk().__getstate__()))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)


def refuse_after_fork(what: str) -> None:
    """Raise an error where Polars would hang."""
    if _lost_threads:
        raise InputError(
            f'{what} needs Polars, whose threads did not survive a fork; use multiprocessing.get_context("spawn")'
        )


def survives_fork(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Run `function` in a new interpreter if Polars has lost its threads here. It must not change its arguments."""

    @functools.wraps(function)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return _elsewhere(call, args, kwargs) if _lost_threads else function(*args, **kwargs)

    return call


def _elsewhere(function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """A pool's workers may not use multiprocessing to start processes, so this is a plain subprocess."""
    import subprocess
    from multiprocessing import Pipe

    import cloudpickle

    def portable(value: Any) -> Any:
        if isinstance(value, sys.modules["polars"].LazyFrame):
            refuse_after_fork("a lazy frame")
        return list(value) if isinstance(value, Iterator) else value

    progress = kwargs.pop("progress", None)
    arguments = [*map(portable, args)], {name: portable(value) for name, value in kwargs.items()}
    job = cloudpickle.dumps((function, *arguments, progress is not None))
    ours, theirs = Pipe()
    program = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as forks; forks._serve({theirs.fileno()})"
    with ours, subprocess.Popen([sys.executable, "-c", program, *sys.path], pass_fds=[theirs.fileno()]) as helper:
        try:
            theirs.close()
            ours.send_bytes(job)
            while (message := ours.recv())[0] == "progress":
                progress(*message[1])
        except (EOFError, ConnectionError):
            raise RuntimeError(f"the process that ran {function.__name__} ended with status {helper.wait()}") from None
        finally:
            helper.terminate()
    kind, outcome, caught = message
    for warning in caught:
        warnings.warn(warning, stacklevel=3)
    if kind == "error":
        raise outcome
    return outcome


def _serve(descriptor: int) -> None:
    from multiprocessing.connection import Connection

    import cloudpickle
    import polars  # noqa: F401

    _pickle_frames_by_column()
    caller = Connection(descriptor)
    with warnings.catch_warnings(record=True) as caught:
        try:
            function, args, kwargs, reports = caller.recv()
            if reports:
                kwargs["progress"] = lambda *record: caller.send(("progress", record))
            message = "result", function(*args, **kwargs)
        except Exception as error:
            message = "error", error
    caller.send_bytes(cloudpickle.dumps((*message, [warning.message for warning in caught])))
