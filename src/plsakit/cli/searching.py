"""What the commands search and evaluate share."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from plsakit.cli.groups import Group
from plsakit.cli.options import read_options

if TYPE_CHECKING:
    from plsakit.corpus.readers import ReadOptions

RANKER_HELP = "hybrid, bm25, plsi-star, plsi, lsi, likelihood or cosine."
Queries = Annotated[str | None, Option(metavar="FILE", help="Queries, in any form that documents can have.")]
TermWeight = Annotated[float | None, Option(metavar="0..1", help="The weight of matching words, beside topics.")]


@functools.wraps(read_options)
def _reading_later(**given: Any) -> Callable[[], "ReadOptions"]:
    return functools.partial(read_options, **given)


# The options for reading, put together only when called: a search that reads no file should not import the readers.
ReadingLater = Annotated[Callable[[], "ReadOptions"], Group(_reading_later)]
