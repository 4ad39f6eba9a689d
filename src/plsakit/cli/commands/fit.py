"""plsakit fit"""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from plsakit.cli.modelling import Grouping, Modelling, Title
from plsakit.cli.options import Input, Quiet, Reading, Wording
from plsakit.cli.output import say, say_guesses, show_topics
from plsakit.cli.placing import Placing, fit_stream
from plsakit.cli.progress import describe_step, describe_trial, stage
from plsakit.errors import InputError

if TYPE_CHECKING:
    from plsakit.corpus.encoder import TextOptions
    from plsakit.corpus.readers import Source
    from plsakit.pipeline.topics import Topics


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
    from plsakit.pipeline.streaming import Stream, read_or_stream

    started, is_auto = time.perf_counter(), n_topics.lower() == "auto"
    if not (is_auto or n_topics.isdecimal()):
        raise InputError(f'the number of topics must be a whole number, at least 1, or auto, not "{n_topics}"')
    if (grouping or title) and not report:
        raise InputError("--by, --date and --title shape the report; add --report PAGE")
    _check_outputs(output, report, [Path(input), *wording.paths])
    estimator = modelling(1 if is_auto else int(n_topics))
    with placement.of(estimator) as arguments:
        with stage(f"Reading {input}", quiet or input == "-"):
            source = read_or_stream(input, reading, estimator)
        _check_outputs(output, report, list((source.last if isinstance(source, Stream) else source).paths))
        if isinstance(source, Stream):
            if report or is_auto:
                source.refuse("the report" if report else "choosing the number of topics")
            topics, shape = fit_stream(estimator, source, wording, arguments, quiet)
        else:
            if report:
                from plsakit.report.page import groupings_of

                groupings_of(source, **grouping)
            topics, shape = _fit_whole(estimator, source, wording, is_auto, arguments, quiet)
        if output:
            topics.save(output)
    show_topics(topics)
    if not quiet:
        n_documents, n_words = shape
        fitted = f"{n_documents:,} {'passages' if topics.encoder.passages else 'rows'} and {n_words:,} words"
        saved = f"saved {output}" if output else "add -o MODEL to save the model"
        say(f"Fitted {fitted} in {time.perf_counter() - started:.1f} s; {saved}")
    if report:
        from plsakit.report.page import Report

        with stage(f"Writing {report}", quiet):
            Report(topics, title=title, **grouping).save(report)
        if not quiet:
            say(f"Wrote {report}")


def _fit_whole(
    estimator: Any, source: "Source", wording: "TextOptions", is_auto: bool, arguments: dict[str, Any], quiet: bool
) -> "tuple[Topics, tuple[int, int]]":
    from plsakit.corpus.encoder import Encoder
    from plsakit.pipeline.fitting import fit_corpus, select_corpus

    with stage("Counting words", quiet):
        encoder, corpus = Encoder.learn(source, wording, estimator.n_jobs)
    if not quiet:
        say_guesses(source.name, len(source), encoder.guesses(source), encoder.notes(source, corpus))
    prepared, selection = (estimator, source, encoder, corpus), None
    if is_auto:
        with stage("Comparing numbers of topics", quiet) as update:
            selection = select_corpus(*prepared, progress=lambda *t: update(describe_trial(*t)))
        if not quiet:
            say(f"Chose {selection.n_topics} topics. {selection.reason}")
    with stage("Fitting topics", quiet) as update:
        topics = fit_corpus(*prepared, lambda step: update(describe_step(step)), selection, **arguments)
    return topics, corpus.counts.shape


def _check_outputs(model: Path | None, report: Path | None, inputs: list[Path]) -> None:
    from plsakit.storage import check_output

    targets = [check_output(path, inputs) for path in (model, report) if path]
    if len(set(targets)) < len(targets):
        raise InputError(f"the model and the report would both be written to {report}; give each its own name")
