"""plsakit topics"""

from typing import Annotated

from typer import Option

from plsakit.cli.options import Json, Model
from plsakit.cli.output import show_json, show_topics
from plsakit.errors import InputError


def command(
    model: Model,
    top: Annotated[int, Option("--top", "-n", min=1, metavar="N", help="Words to show for each topic.")] = 10,
    labels: Annotated[
        list[str] | None, Option("--label", metavar="TOPIC=NAME", help="Name a topic, and save that in the model.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Print a saved model's topics, or name them."""
    from plsakit.pipeline.topics import load

    topics = load(model)
    if labels:
        topics.label(dict(map(_numbered, labels))).save(model)
    if as_json:
        show_json(topics.summary(top))
    else:
        show_topics(topics, top)


def _numbered(label: str) -> tuple[int, str]:
    number, equals, name = label.partition("=")
    if not equals or not number.strip().isdecimal():
        raise InputError(f'--label takes a topic\'s number and a name, such as 3=Sport, not "{label}"')
    return int(number), name
