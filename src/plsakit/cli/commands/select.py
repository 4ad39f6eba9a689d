"""plsakit select"""

from pathlib import Path
from typing import Annotated

from typer import Option

from plsakit.cli.modelling import Modelling
from plsakit.cli.options import Input, Json, Quiet, Reading, Wording
from plsakit.cli.output import say_guesses, show, show_json
from plsakit.cli.progress import describe_trial, stage
from plsakit.errors import InputError


def command(
    input: Input,
    modelling: Modelling,
    reading: Reading,
    wording: Wording,
    n_topics: Annotated[
        list[str] | None, Option("--topics", "-k", metavar="N,N,...", help="Numbers to try.  [default: search]")
    ] = None,
    seeds: Annotated[int, Option(min=1, metavar="N", help="Fits for each number.")] = 3,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw the measures, as .png, .svg or .pdf.")] = None,
    as_json: Json = False,
    quiet: Quiet = False,
) -> None:
    """Compare numbers of topics, and recommend one."""
    from plsakit.corpus.encoder import Encoder
    from plsakit.corpus.readers import read
    from plsakit.pipeline.fitting import select_corpus
    from plsakit.report import plots

    listed = " ".join(n_topics or ()).replace(",", " ").split()
    if n_topics and not (listed and all(map(str.isdecimal, listed))):
        raise InputError(f'-k takes whole numbers, such as 10,20,40, not "{",".join(n_topics)}"')
    with stage(f"Reading {input}", quiet or input == "-"):
        estimator = modelling(1)
        source = read(input, reading)
    if plot:
        plots.check_output(plot, [*source.paths, *wording.paths])
    with stage("Counting words", quiet):
        encoder, corpus = Encoder.learn(source, wording, estimator.n_jobs)
    if not quiet:
        say_guesses(source.name, len(source), encoder.guesses(source), encoder.notes(source, corpus))
    with stage("Comparing numbers of topics", quiet) as update:
        candidates = [int(number) for number in listed] or None
        found = select_corpus(
            estimator, source, encoder, corpus, candidates, seeds, lambda *t: update(describe_trial(*t))
        )
    if plot:
        plots.save(plots.selection(found), plot)
    if as_json:
        show_json(vars(found) | {"trials": [trial._asdict() for trial in found.trials]})
    else:
        for line in found.lines():
            show(line)
