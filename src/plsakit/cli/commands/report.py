"""plsakit report"""

from pathlib import Path
from typing import Annotated

from typer import Option

from plsakit.cli.modelling import Grouping, Title
from plsakit.cli.options import Input, Model, Quiet, Reading
from plsakit.cli.output import say, say_guesses
from plsakit.cli.progress import stage


def command(
    model: Model,
    input: Input,
    output: Annotated[Path, Option("--output", "-o", metavar="PAGE", help="The HTML file to write.")],
    grouping: Grouping,
    reading: Reading,
    title: Title = None,
    stability: Annotated[int, Option(min=0, metavar="N", help="Check each topic against N new fits.")] = 0,
    tables: Annotated[Path | None, Option(metavar="FOLDER", help="Write the page's tables there too, as CSV.")] = None,
    quiet: Quiet = False,
) -> None:
    """Write one HTML page that shows a model's topics in the input."""
    from plsakit.pipeline.topics import load
    from plsakit.report.page import Report
    from plsakit.storage import check_output

    check_output(output, [model, input])
    topics = load(model)
    with stage(f"Reading {input}", quiet or input == "-"):
        source = topics.read(input, reading)
    with stage(f"Writing {output}", quiet):
        report = Report(topics, source, title=title, stability=stability, **grouping)
        if tables:
            report.save_tables(tables)
        report.save(output)
    if not quiet:
        say_guesses(source.name, len(source), source.guesses, topics.encoder.notes(source, report.analysis.corpus))
        say(f"Wrote {output}" + (f" and its tables in {tables}" if tables else ""))
