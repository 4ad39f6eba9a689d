"""The command line: parse, call the library, print.

Each module of `commands` is the command of its name, and defines it as a function named `command`. A module imports
the library inside that function, so that `--help` stays quick.
"""

import functools
import importlib
import io
import os
import pkgutil
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import typer

import plsakit
from plsakit.cli import commands
from plsakit.cli.groups import expand
from plsakit.cli.output import say, write

_SECONDS_TO_UNWIND = 2


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command, and exit with its status."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback(no_args_is_help=True, context_settings={"help_option_names": ["-h", "--help"]})(_program)
    for name in [name for name in names if [name] == arguments[:1]] or names:
        app.command(name)(_reporting_errors(expand(importlib.import_module(f"{commands.__name__}.{name}").command)))
    app(arguments, prog_name="plsakit")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"plsakit {plsakit.__version__}")
        raise typer.Exit


def _program(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Find the topics in a pile of documents, explain them, and search by meaning."""


def _reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Turn what a user can mend into one line and an exit status. PLSAKIT_TRACEBACK=1 shows the traceback instead."""

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        try:
            with _stopping_on_signals():
                command(**arguments)
            write("", sys.stdout, flush=True)
        except (ValueError, OSError, MemoryError) as error:  # scikit-learn reports bad parameters as ValueError too
            if os.environ.get("PLSAKIT_TRACEBACK"):
                raise
            say(f"Error: {_describe(error)}")
            raise typer.Exit(1) from None

    return run


@contextmanager
def _stopping_on_signals() -> Iterator[None]:
    """On Ctrl-C or SIGTERM, unwind, which removes any half-written output, and exit without waiting for threads."""
    received: list[int] = []

    def stop(number: int, frame: object) -> None:
        received.append(number)
        # An exception that is raised inside a finaliser or a callback from C is lost, so unwinding has a deadline.
        threading.Timer(_SECONDS_TO_UNWIND, leave).start()
        raise KeyboardInterrupt

    def leave() -> None:
        print("\x1b[?25h" * sys.stderr.isatty(), end="", file=sys.stderr)  # a progress bar hides the cursor
        say("Interrupted.")
        os._exit(128 + received[0])

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    finally:
        if received:  # whatever the exception now is: compiled libraries turn it into errors of their own
            leave()
        for number, handler in previous.items():
            signal.signal(number, handler)


def _describe(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"out of memory; use fewer topics or words. {error}"
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)
