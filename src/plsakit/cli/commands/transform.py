"""plsakit transform"""

from pathlib import Path
from typing import Annotated

from typer import Option

from plsakit.cli.options import Input, Model, Quiet, Raw, Reading
from plsakit.cli.output import say
from plsakit.cli.placing import Memory, say_summary
from plsakit.cli.progress import stage


def command(
    model: Model,
    input: Input,
    output: Annotated[Path, Option("--output", "-o", metavar="OUT", help=".csv, .tsv, .xlsx, .parquet or .jsonl")],
    reading: Reading,
    by_passage: Annotated[bool, Option("--by-passage", help="Write a row for each passage.")] = False,
    raw: Raw = False,
    memory: Memory = None,
    quiet: Quiet = False,
) -> None:
    """Write every row of the input with its topic shares and main topic."""
    from plsakit.backends.budget import Disk
    from plsakit.exports import check_output
    from plsakit.pipeline.streaming import export
    from plsakit.pipeline.topics import load

    check_output(output, [model, input])
    topics, disk = load(model), Disk(memory)
    with stage(f"Writing {output}", quiet or input == "-") as update:
        summary, n_rows = export(
            topics,
            input,
            output,
            reading,
            disk,
            by_passage=by_passage,
            raw=raw,
            progress=lambda n: update(f"{n:,} rows"),
        )
    if not quiet:
        say_summary(summary)
        say(f"Wrote {n_rows:,} rows to {output}")
