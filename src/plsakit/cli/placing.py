"""The options that say where the work is done, and what is shown of work on a stream."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from plsakit.cli.groups import Group
from plsakit.cli.output import say_guesses
from plsakit.cli.progress import describe_step, stage

if TYPE_CHECKING:
    from plsakit.corpus.encoder import TextOptions
    from plsakit.pipeline.placement import Placement
    from plsakit.pipeline.streaming import Stream, Summary
    from plsakit.pipeline.topics import Topics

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


def fit_stream(
    estimator: Any, stream: "Stream", wording: "TextOptions", arguments: dict[str, Any], quiet: bool
) -> "tuple[Topics, tuple[int, int]]":
    """Count and fit. Also returns the shape of the counts."""
    with stage("Counting words, a part at a time", quiet):
        counted = stream.count(estimator, wording)
    if not quiet:
        say_summary(counted.summary, counted.encoder.guesses(counted.summary.source))
    with stage("Fitting topics", quiet) as update:
        topics = counted.fit(estimator, progress=lambda step: update(describe_step(step)), **arguments)
    return topics, counted.counts.shape


def say_summary(summary: "Summary", guesses: dict[str, str] | None = None) -> None:
    """How an input that was read in chunks was read."""
    source = summary.source
    say_guesses(source.name, summary.n_rows, guesses or source.guesses, source.notes)
