"""The options that choose a model and its report, which several commands share."""

from collections.abc import Callable
from typing import Annotated, Any

from typer import Option

from plsakit.cli.groups import Group
from plsakit.cli.options import Jobs, Seed
from plsakit.errors import InputError


def _modelling(
    model: Annotated[str, Option(metavar="NAME", help="The kind of model.")] = "plsa",
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A parameter of the model, such as beta=0.8.")
    ] = None,
    seed_words: Annotated[
        list[str] | None, Option(metavar="NAME=WORDS", help="Steer a named topic: Sport=goal,match. Repeat for more.")
    ] = None,
    seed: Seed = 0,
    jobs: Jobs = None,
) -> Callable[[int], Any]:
    import ast

    from plsakit.pipeline.fitting import make_estimator

    seeds: dict[str, list[str]] = {}
    for name, words in _named("--seed-words", "NAME=WORDS, such as Sport=goal,match", seed_words):
        seeds.setdefault(name, []).append(words)
    parameters: dict[str, Any] = {"random_state": seed} | ({"n_jobs": jobs} if jobs else {})
    for name, value in _named("--set", "NAME=VALUE, such as beta=0.8", settings):
        try:
            parameters[name.replace("-", "_")] = ast.literal_eval(value.capitalize())
        except (ValueError, SyntaxError, TypeError):
            parameters[name.replace("-", "_")] = value
    return lambda n_topics: make_estimator(model, n_topics, **parameters | ({"seed_words": seeds} if seeds else {}))


def _named(option: str, form: str, values: list[str] | None) -> list[tuple[str, str]]:
    pairs = []
    for given in values or ():
        name, equals, value = (part.strip() for part in given.partition("="))
        if not (name and equals):
            raise InputError(f'{option} takes {form}, not "{given}"')
        pairs.append((name, value))
    return pairs


def _grouping(
    by: Annotated[list[str] | None, Option(metavar="COLUMN", help="Report topics by group. Repeat for more.")] = None,
    date: Annotated[str | None, Option(metavar="COLUMN", help="Report topics over time.")] = None,
    period: Annotated[
        str | None, Option(metavar="NAME", help="day, week, month, quarter, year, five-years, decade or century.")
    ] = None,
    date_format: Annotated[str | None, Option(metavar="FORMAT", help="Such as %d/%m/%Y.")] = None,
) -> dict[str, Any]:
    return {name: value for name, value in locals().items() if value}


Modelling = Annotated[Callable[[int], Any], Group(_modelling)]  # makes the estimator for a number of topics
Grouping = Annotated[dict[str, Any], Group(_grouping)]  # those of `Report` that were given
Title = Annotated[str | None, Option(metavar="TEXT", help="The report's heading.")]
