"""The options that say where the work is done, and what is shown of work on a stream."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from plsakit.cli.groups import Group
from plsakit.cli.output import say_guesses

if TYPE_CHECKING:
    from plsakit.pipeline.placement import Placement
    from plsakit.pipeline.streaming import Summary

Memory = Annotated[
    str | None,
    Option(metavar="SIZE", help="Keep within this, such as 2GB, by using the disk.  [default: what is free]"),
]


def _placing(
    memory: Memory = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Fit on this Dask scheduler's workers.")] = None,
    checkpoint: Annotated[
        Path | None, Option(metavar="FOLDER", help="Save progress here, and go on from what is here.")
    ] = None,
) -> "Placement":
    from plsakit.pipeline.placement import Placement

    return Placement(memory, scheduler, checkpoint)


Placing = Annotated["Placement", Group(_placing)]


def say_summary(summary: "Summary") -> None:
    """How an input that was read in chunks was read."""
    source = summary.source
    say_guesses(source.name, summary.n_rows, source.guesses, source.notes)
