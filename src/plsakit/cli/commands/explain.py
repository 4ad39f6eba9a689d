"""plsakit explain"""

import sys
from typing import Annotated

from typer import Argument, Option

from plsakit.cli.options import Json, Model
from plsakit.cli.output import show, show_json
from plsakit.errors import InputError


def command(
    model: Model,
    text: Annotated[list[str] | None, Argument(metavar="[TEXT]", help="A text, or - for standard input.")] = None,
    word: Annotated[str | None, Option("--word", "-w", metavar="WORD", help="Instead, list a word's senses.")] = None,
    as_json: Json = False,
) -> None:
    """Show which topic each word of a text belongs to, or the topics that use one word."""
    from plsakit.pipeline.topics import load

    if (word is None) == (not text):
        raise InputError('give either a text, or one word as --word; for example: plsakit explain MODEL "some text"')
    topics = load(model)
    if word is not None:
        senses = topics.senses(word)
        summary: object = [sense._asdict() for sense in senses]
        lines = ["topic    uses  name and words"]
        for topic, name, probability, words in senses:
            lines += [f"{topic:>5} {probability:7.1%}  {name}", " " * 17 + ", ".join(words)]
    else:
        explanation = topics.explain(sys.stdin.read() if text == ["-"] else " ".join(text or ()))
        summary, lines = explanation.summary(), explanation.lines()
    if as_json:
        show_json(summary)
    else:
        for line in lines:
            show(line)
