"""Parquet files, a slice at a time."""

from collections.abc import Iterator

import polars as pl

from plsakit.corpus.readers import limits
from plsakit.corpus.readers.options import ReadOptions
from plsakit.corpus.readers.stream import BLOCK_BYTES, File, first_line
from plsakit.errors import InputError

_CELL_BYTES = 16


def read_parquet(file: File, options: ReadOptions) -> Iterator[pl.DataFrame]:
    try:
        with file.open() as raw:
            table = pl.scan_parquet(raw)
            height, width = table.select(pl.len()).collect().item(), len(table.collect_schema())
            limits.check_expansion(file.name, file.size, height * width * _CELL_BYTES, limits.FREE_TABLE_EXPANSION)
            size = 0
            for rows in table.collect_batches(chunk_size=max(1, min(height * BLOCK_BYTES // file.size, 50_000))):
                size += _size(rows)
                limits.check_expansion(file.name, file.size, size, limits.FREE_TABLE_EXPANSION)
                yield rows
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{file.name} is damaged or not Parquet ({first_line(error)}); get a fresh copy") from None


def _size(rows: pl.DataFrame) -> int:
    """Bytes, counting each use of a repeated text: Parquet stores it once, but it is tokenised every time."""
    lengths = rows.select(
        pl.selectors.string().str.len_bytes().cast(pl.Int64).sum(),
        pl.selectors.categorical().cat.len_bytes().cast(pl.Int64).sum(),
    )
    return max(int(rows.estimated_size()), sum(column.item() for column in lengths))
