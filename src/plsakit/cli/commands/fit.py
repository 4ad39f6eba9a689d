"""plsakit fit"""

import time
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from plsakit.cli.options import Input, Jobs, Quiet, Reading, Seed, Wording
from plsakit.cli.output import say, say_guesses, show_topics
from plsakit.cli.progress import describe_step, stage


def command(
    input: Input,
    reading: Reading,
    wording: Wording,
    output: Annotated[Path | None, Option("--output", "-o", metavar="MODEL", help="Where to save the model.")] = None,
    n_topics: Annotated[int, Option("--topics", "-k", metavar="N", help="The number of topics.")] = 20,
    model: Annotated[str, Option(metavar="NAME", help="The kind of model.")] = "plsa",
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter of the model, such as beta=0.8.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Find the topics of a file or folder, print them and save the model."""
    from plsakit.corpus.encoder import Encoder
    from plsakit.corpus.readers import read
    from plsakit.pipeline.fitting import fit_corpus, make_estimator
    from plsakit.storage import check_output

    started = time.perf_counter()
    if output:
        check_output(output, [input, *wording.paths])
    with stage(f"Reading {input}", quiet or input == "-"):
        estimator = make_estimator(model, n_topics, **_parameters(settings or [], seed, jobs))
        source = read(input, reading)
    if output:
        check_output(output, source.paths)
    with stage("Counting words", quiet):
        encoder, corpus = Encoder.learn(source, wording, jobs)
    if not quiet:
        say_guesses(source.name, len(source), encoder.guesses(source), encoder.notes(source, corpus))
    with stage(f"Fitting {n_topics} topics", quiet) as update:
        topics = fit_corpus(estimator, source, encoder, corpus, lambda step: update(describe_step(step)))
    if output:
        topics.save(output)
    show_topics(topics)
    if not quiet:
        n_documents, n_words = corpus.counts.shape
        fitted = f"{n_documents:,} {'passages' if encoder.passages else 'rows'} and {n_words:,} words"
        saved = f"saved {output}" if output else "add -o MODEL to save the model"
        say(f"Fitted {fitted} in {time.perf_counter() - started:.1f} s; {saved}")


def _parameters(settings: list[str], seed: int, jobs: int | None) -> dict[str, Any]:
    import ast

    from plsakit.errors import InputError

    parameters: dict[str, Any] = {"random_state": seed} | ({"n_jobs": jobs} if jobs else {})
    for setting in settings:
        name, equals, value = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f'--set takes NAME=VALUE, such as beta=0.8, not "{setting}"')
        try:
            parameters[name.replace("-", "_")] = ast.literal_eval(value.capitalize())
        except (ValueError, SyntaxError):
            parameters[name.replace("-", "_")] = value
    return parameters
