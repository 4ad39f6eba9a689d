"""Progress bars, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from plsakit.cli.output import safe


@contextmanager
def stage(description: str, quiet: bool = False, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Show a bar while the block runs. It yields `update(detail, done=None)`; with no `total`, the bar pulses."""
    if quiet or not sys.stderr.isatty():
        yield lambda detail="", done=None: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    title, details = (TextColumn(field, markup=False) for field in ("{task.description}", "{task.fields[detail]}"))
    columns = (title, BarColumn(20), TimeElapsedColumn(), details)
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(safe(description), total=total, detail="")
        yield lambda detail="", done=None: bars.update(task, detail=safe(detail), completed=done)


def describe_trial(n_topics: int, run: int) -> str:
    """One fit of a sweep, for a bar's detail."""
    return f"{n_topics} topics, fit {run + 1}"


def describe_step(step: Any) -> str:
    """One iteration of a fit, for a bar's detail."""
    return f"iteration {step.iteration}, β {step.beta:.2f}"
