"""plsakit index"""

import time
from pathlib import Path
from statistics import median_high
from typing import Annotated

from typer import Argument, Option

from plsakit.cli.options import Jobs, KeepWords, Language, Quiet, Reading, Seed, StopWords, listed_words
from plsakit.cli.output import say, say_guesses
from plsakit.cli.progress import stage
from plsakit.errors import InputError


def command(
    reading: Reading,
    input: Annotated[str | None, Argument(metavar="INPUT", help="A file, a folder, or - for standard input.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="INDEX", help="Where to save the index.")] = None,
    update: Annotated[Path | None, Option(metavar="INDEX", help="Add INPUT to this index, without a refit.")] = None,
    remove: Annotated[list[str] | None, Option(metavar="ID", help="With --update, a document to take out.")] = None,
    sizes: Annotated[
        list[int] | None,
        Option("--topics", "-k", min=1, metavar="N", help="A size of topic model. Repeat for more.  [default: 32-128]"),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="A further model, for the likelihood ranker.")] = None,
    language: Language = None,
    stop_words: StopWords = None,
    keep_words: KeepWords = None,
    stem: Annotated[bool, Option("--stem/--no-stem", help="Count the forms of a word as one.")] = True,
    numbers: Annotated[bool, Option("--numbers/--no-numbers", help="Count numbers as words.")] = True,
    seed: Seed = 0,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Make a file or folder searchable, or add documents to an index and take them out."""
    started, target = time.perf_counter(), output or update
    if target is None or not (input or update and remove) or remove and not update:
        raise InputError("give INPUT -o INDEX to build an index, or --update INDEX with INPUT, --remove ID or both")
    if update and (sizes or model or language or stop_words or keep_words or seed or not (stem and numbers)):
        raise InputError(
            "--update keeps the index's topics and its settings for words; to change those, build it again"
        )

    from plsakit.corpus.readers import read
    from plsakit.pipeline.fitting import make_estimator
    from plsakit.retrieval import Index
    from plsakit.retrieval.building import SIZES
    from plsakit.storage import check_output

    check_output(target, [input] if input else [])
    other = make_estimator(model, median_high(sizes or SIZES), random_state=seed, n_jobs=jobs) if model else None
    if update:
        index = Index.load(update)
    if input:
        with stage(f"Reading {input}", quiet or input == "-"):
            source = index.read(input, **vars(reading)) if update else read(input, reading)
        check_output(target, source.paths)
    with stage("Indexing", quiet) as progress:
        if not update:
            index = Index.build(
                source, language=language, stop_words=listed_words(stop_words), keep_words=listed_words(keep_words),
                stem=stem, numbers=numbers, n_topics=sizes or None, model=other, random_state=seed,
                n_jobs=jobs, progress=progress,
            )  # fmt: skip
        if remove:
            index.remove(remove)
        if update and input:
            index.add(source, n_jobs=jobs)
        index.save(target)
    if input and not quiet:
        guesses = source.guesses | ({"language": ",".join(index.languages)} if index.languages else {})
        n_repeats = len(source) - source.ids.n_unique()
        repeats = [f"{n_repeats:,} rows repeat an earlier row's id; a run lists each id once"] if n_repeats else []
        say_guesses(source.name, len(source), guesses, [*source.notes, *repeats])
    if not quiet:
        held = f"{len(index):,} documents and {len(index.words):,} words"
        say(f"Indexed {held} in {time.perf_counter() - started:.1f} s; saved {target}")
