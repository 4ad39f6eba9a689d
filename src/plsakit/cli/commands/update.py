"""plsakit update"""

from pathlib import Path
from typing import Annotated

from typer import Option

from plsakit.cli.options import Input, Jobs, Model, Quiet, Reading
from plsakit.cli.output import say, show_topics
from plsakit.cli.placing import Memory, say_summary
from plsakit.cli.progress import stage


def command(
    model: Model,
    input: Input,
    reading: Reading,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="NEW", help="Where to save the model.  [default: MODEL]")
    ] = None,
    new_words: Annotated[int | None, Option(min=0, metavar="N", help="Add at most this many words.")] = None,
    memory: Memory = None,
    jobs: Jobs = None,
    quiet: Quiet = False,
) -> None:
    """Teach a saved model further documents. Its topics keep their numbers and labels."""
    from plsakit.backends.budget import Disk
    from plsakit.pipeline.topics import load
    from plsakit.pipeline.updating import update
    from plsakit.storage import check_output

    before, output = load(model), output or model
    check_output(output, [input])
    with stage(f"Learning from {input}", quiet or input == "-"):
        topics, summary = update(before, input, reading, Disk(memory), new_words=new_words, n_jobs=jobs)
    topics.save(output)
    if not quiet:
        say_summary(summary)
    show_topics(topics)
    if not quiet:
        say(f"Added {len(topics.vocabulary) - len(before.vocabulary):,} words; saved {output}")
