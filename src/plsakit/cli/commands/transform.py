"""plsakit transform"""

from pathlib import Path
from typing import Annotated

from typer import Option

from plsakit.cli.options import Input, Model, Quiet, Raw, Reading
from plsakit.cli.output import say, say_guesses
from plsakit.cli.progress import stage


def command(
    model: Model,
    input: Input,
    output: Annotated[Path, Option("--output", "-o", metavar="OUT", help=".csv, .tsv, .xlsx, .parquet or .jsonl")],
    reading: Reading,
    by_passage: Annotated[bool, Option("--by-passage", help="Write a row for each passage.")] = False,
    raw: Raw = False,
    quiet: Quiet = False,
) -> None:
    """Write every row of the input with its topic shares and main topic."""
    from plsakit.exports import check_output, write_table
    from plsakit.pipeline.topics import load

    check_output(output, [model, input])
    topics = load(model)
    with stage(f"Reading {input}", quiet or input == "-"):
        source, corpus = topics.encode(input, **vars(reading))
    if not quiet:
        say_guesses(source.name, len(source), source.guesses, topics.encoder.notes(source, corpus))
    with stage(f"Writing {output}", quiet):
        table = topics.table(source, corpus, by_passage=by_passage)
        n_rows = write_table(table, output, inputs=[model, *source.paths], raw=raw)
    if not quiet:
        say(f"Wrote {n_rows:,} rows to {output}")
