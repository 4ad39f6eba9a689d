"""plsakit recommend"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from plsakit.cli.options import Json, Model, Raw
from plsakit.cli.output import say, show, show_json
from plsakit.errors import InputError


def command(
    model: Model,
    rows: Annotated[list[str] | None, Argument(metavar="[ROW]...", help="Rows of the pairs.  [default: all]")] = None,
    items: Annotated[
        list[str] | None, Option("--item", metavar="ITEM", help="Instead, an item of a new row. Repeat for more.")
    ] = None,
    top: Annotated[int, Option("--top", "-n", min=1, metavar="N", help="Items for each row.")] = 10,
    output: Annotated[Path | None, Option("--output", "-o", metavar="OUT", help="Write a table instead.")] = None,
    as_json: Json = False,
    raw: Raw = False,
) -> None:
    """List the likeliest items that a row has not had yet, from a model of pairs."""
    from plsakit.pipeline.topics import load

    if rows and items:
        raise InputError("give either rows of the fitted pairs or the --item options of a new row, not both")
    topics = load(model)
    found = {"new": topics.recommend(items=items, top=top)} if items else topics.recommend_all(rows or None, top)
    columns = ("row", "rank", "item", "probability")
    records = [(row, rank, *each) for row, ranking in found.items() for rank, each in enumerate(ranking, 1)]
    if output:
        import polars as pl

        from plsakit.exports import write_table

        n_rows = write_table(pl.DataFrame(records, columns, orient="row"), output, inputs=[model], raw=raw)
        say(f"Wrote {n_rows:,} recommendations to {output}")
    elif as_json:
        show_json([dict(zip(columns, record, strict=True)) for record in records])
    else:
        width = max(map(len, ["row", *found]))
        show(f"{'row':<{width}}  rank  probability  item")
        for row, rank, item, probability in records:
            show(f"{row:<{width}}  {rank:>4}  {probability:11.5f}  {item}")
