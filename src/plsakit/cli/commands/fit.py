"""plsakit fit"""

import time
from pathlib import Path
from typing import Annotated

from typer import Option

from plsakit.cli.modelling import Grouping, Modelling, Title
from plsakit.cli.options import Input, Quiet, Reading, Wording
from plsakit.cli.output import say, say_guesses, show_topics
from plsakit.cli.placing import Placing
from plsakit.cli.progress import describe_step, describe_trial, stage
from plsakit.errors import InputError


def command(
    input: Input,
    modelling: Modelling,
    grouping: Grouping,
    reading: Reading,
    wording: Wording,
    placement: Placing,
    output: Annotated[Path | None, Option("--output", "-o", metavar="MODEL", help="Where to save the model.")] = None,
    n_topics: Annotated[str, Option("--topics", "-k", metavar="N|auto", help="The number of topics.")] = "20",
    report: Annotated[Path | None, Option(metavar="PAGE", help="Write an HTML report too.")] = None,
    title: Title = None,
    quiet: Quiet = False,
) -> None:
    """Find the topics of a file or folder, print them and save the model."""
    from plsakit.pipeline.fitting import Fitting
    from plsakit.pipeline.streaming import Stream, read_or_stream

    started, is_auto = time.perf_counter(), n_topics.lower() == "auto"
    if not (is_auto or n_topics.isdecimal()):
        raise InputError(f'the number of topics must be a whole number, at least 1, or auto, not "{n_topics}"')
    if (grouping or title) and not report:
        raise InputError("--by, --date and --title shape the report; add --report PAGE")
    _check_outputs(output, report, [Path(input), *wording.paths])
    if report:
        from plsakit.report.page import Report, groupings_of
    estimator = modelling(1 if is_auto else int(n_topics))
    with placement.of(estimator) as arguments:
        with stage(f"Reading {input}", quiet or input == "-"):
            source = read_or_stream(input, reading, estimator)
        _check_outputs(output, report, list((source.last if isinstance(source, Stream) else source).paths))
        if report and not isinstance(source, Stream):
            groupings_of(source, **grouping)  # a wrong column is best refused before any long work
        with stage("Counting words", quiet):
            fitting = Fitting(estimator, source, wording, sampled=is_auto or bool(report))
        held, sample, is_streamed = fitting.held, "", isinstance(source, Stream)
        if len(held) < fitting.n_rows:
            sample = f" (a random sample of {len(held):,} of the {fitting.n_rows:,} rows)"
        if report and is_streamed:
            groupings_of(held, **grouping)
        if not quiet:
            say_guesses(held.name, fitting.n_rows, fitting.encoder.guesses(fitting.source), fitting.notes)
        if is_auto:
            with stage("Comparing numbers of topics", quiet) as update:
                selection = fitting.choose(lambda *trial: update(describe_trial(*trial)))
            if not quiet:
                say(f"Chose {selection.n_topics} topics{sample}. {selection.reason}")
        with stage("Fitting topics", quiet) as update:
            topics = fitting.fit(progress=lambda step: update(describe_step(step)), **arguments)
        if output:
            topics.save(output)
    show_topics(topics)
    if not quiet:
        n_documents, n_words = fitting.shape
        fitted = f"{n_documents:,} {'passages' if topics.encoder.passages else 'rows'} and {n_words:,} words"
        saved = f"saved {output}" if output else "add -o MODEL to save the model"
        say(f"Fitted {fitted} in {time.perf_counter() - started:.1f} s; {saved}")
    if report:
        with stage(f"Writing {report}", quiet):
            page = Report(topics, held if is_streamed else None, title=title, **grouping)
            page.title += sample
            page.save(report)
        if not quiet:
            say(f"Wrote {report}{sample}")


def _check_outputs(model: Path | None, report: Path | None, inputs: list[Path]) -> None:
    from plsakit.storage import check_output

    targets = [check_output(path, inputs) for path in (model, report) if path]
    if len(set(targets)) < len(targets):
        raise InputError(f"the model and the report would both be written to {report}; give each its own name")
