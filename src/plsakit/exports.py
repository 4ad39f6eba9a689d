"""Tables out: each input row with its topics, as CSV, TSV, xlsx, Parquet or JSON Lines."""

import codecs
import datetime
import json
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from operator import call
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from plsakit import storage
from plsakit.corpus.forks import survives_fork
from plsakit.corpus.frames import JSON, as_json, as_text, common_schema, conform
from plsakit.errors import InputError

SUFFIXES = (".csv", ".tsv", ".xlsx", ".parquet", ".jsonl")

_FORMULA = r"^(?:[\t\r]|\s*[=+\-@])"
_NUMBER = r"^\s*[+-]?([0-9][0-9.,]*|[.,][0-9]+)([eE][+-]?[0-9]+)?%?\s*$"
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767

Chunks = Sequence[Callable[[], pl.DataFrame]]  # each loads its rows when called


def topic_table(
    rows: pl.DataFrame,
    shares: np.ndarray,
    reasons: Sequence[str | None] | pl.Series | None = None,
    labels: Sequence[str] | None = None,
) -> pl.DataFrame:
    """`rows` with their (rows, topics) `shares`, left blank where there is a reason."""
    reason = pl.Series(reasons, dtype=pl.String) if reasons is not None else pl.Series(dtype=pl.String).clear(len(rows))
    blank = reason.is_not_null().arg_true()
    main = pl.Series(shares.argmax(axis=1)).scatter(blank, None)
    added = {
        f"topic_{number}": pl.Series(column).cast(pl.Float64).round(6).scatter(blank, None)
        for number, column in enumerate(np.ascontiguousarray(shares.T))
    }
    added["main_topic"] = main
    if labels is not None:
        added["main_topic_label"] = pl.Series(labels, dtype=pl.String).gather(main)
    added["not_modelled"] = reason
    taken, prefix = {name.strip().casefold() for name in rows.columns}, ""
    while any(prefix + name in taken for name in added):
        prefix += "new_"
    return pl.DataFrame({column.name: column for column in rows} | {prefix + name: c for name, c in added.items()})


def check_output(path: storage.PathLike, inputs: Iterable[storage.PathLike] = ()) -> None:
    """Refuse a path that `write_table` would refuse. Call it before long work."""
    storage.check_output(path, inputs)
    if Path(path).suffix.lower() not in SUFFIXES:
        raise InputError(f"cannot tell a format from the name {path}; end it with one of {', '.join(SUFFIXES)}")


@survives_fork
def write_table(
    table: pl.DataFrame | Iterable[pl.DataFrame],
    path: storage.PathLike,
    *,
    inputs: Iterable[storage.PathLike] = (),
    raw: bool = False,
) -> int:
    """Write a table, or its chunks, in the format that `path` ends with. Returns the number of rows.

    In CSV and TSV, text that a spreadsheet would run as a formula is led by an apostrophe unless `raw`.
    """
    check_output(path, inputs)
    suffix = Path(path).suffix.lower()
    with storage.atomic_write(path) as scratch, _spooled(table, scratch.parent) as (stored, height):
        schema = common_schema(chunk.collect_schema() for chunk in stored)
        chunks = [partial(_load, chunk, schema) for chunk in stored]
        if suffix == ".parquet":
            pl.concat(pl.defer(chunk, schema=schema) for chunk in chunks).sink_parquet(scratch, compression_level=1)
        elif suffix == ".jsonl":
            _write_json_lines(chunks, scratch)
        elif suffix == ".xlsx":
            _check_sheet(chunks, height, path)
            _write_workbook(chunks, list(schema), scratch)
        else:
            _write_delimited(chunks, scratch, "\t" if suffix == ".tsv" else ",", raw)
    return height


def _load(chunk: pl.LazyFrame, schema: dict[str, pl.DataType]) -> pl.DataFrame:
    return conform(chunk.collect(), schema)


@contextmanager
def _spooled(table: pl.DataFrame | Iterable[pl.DataFrame], folder: Path) -> Iterator[tuple[list[pl.LazyFrame], int]]:
    """All chunks but the last wait on disk, because a column that only a late one has must still be in the header."""
    with tempfile.TemporaryFile(dir=folder) as spool:  # nameless, so that not even a killed run leaves it
        chunks, height, lock, last = [], 0, threading.Lock(), None

        def reread(start: int, size: int) -> pl.DataFrame:
            with lock:
                spool.seek(start)
                return pl.read_ipc(spool.read(size))

        for frame in map(_storable, [table] if isinstance(table, pl.DataFrame) else table):
            if last is not None:
                start, size = spool.tell(), spool.write(last.write_ipc(None).getbuffer())
                chunks.append(pl.defer(partial(reread, start, size), schema=last.schema))
            last, height = frame, height + frame.height
        yield [*chunks, pl.LazyFrame() if last is None else last.lazy()], height


def _storable(frame: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame({column.name: as_text(column) if column.dtype == pl.Object else column for column in frame})


def _write_delimited(chunks: Chunks, path: Path, separator: str, raw: bool) -> None:
    def cells(column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric():
            return column
        text = as_text(column)
        if raw or not (formulas := text.str.contains(_FORMULA)).any():
            return text
        return ("'" + text).zip_with(formulas & ~text.str.contains(_NUMBER), text)

    def beyond_ascii(frame: pl.DataFrame) -> bool:
        texts = chain(
            [pl.Series(frame.columns, dtype=pl.String)], (as_text(c) for c in frame if not c.dtype.is_numeric())
        )
        return any((text.str.len_bytes() != text.str.len_chars()).any() for text in texts)

    with path.open("wb") as file:
        if not raw and any(map(beyond_ascii, map(call, chunks))):
            file.write(codecs.BOM_UTF8)  # without it, Excel takes UTF-8 for the local code page
        for number, frame in enumerate(map(call, chunks)):
            if number == 0 and frame.width:
                names = [name or None for name in cells(pl.Series(frame.columns))]
                pl.DataFrame([names], orient="row").write_csv(file, include_header=False, separator=separator)
            columns = {str(at): cells(column) for at, column in enumerate(frame)}
            pl.DataFrame(columns).write_csv(file, include_header=False, separator=separator)


def _write_json_lines(chunks: Chunks, path: Path) -> None:
    with path.open("wb") as file:
        for frame in map(call, chunks):
            if not any(dtype in (JSON, pl.Binary) for dtype in frame.dtypes):
                frame.write_ndjson(file)
                continue
            fields = (json.dumps(column.name) + ":" + pl.lit(as_json(column).fill_null("null")) for column in frame)
            lines = pl.select("{" + pl.concat_str(fields, separator=",") + "}")
            lines.write_csv(file, include_header=False, quote_style="never")


def _check_sheet(chunks: Chunks, height: int, path: storage.PathLike) -> None:
    """Refuse what Excel cannot hold, which would otherwise be cut off."""
    way_out = "write .csv, .parquet or .jsonl instead"
    start = 1
    for frame in map(call, chunks):
        if height > _SHEET_ROWS or frame.width > _SHEET_COLUMNS:
            raise InputError(f"{path} can hold {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns at most; {way_out}")
        for column in filter(lambda column: not column.dtype.is_numeric(), frame):
            text = as_text(column)
            lengths = text.str.len_chars() + text.str.count_matches(r"[^\x00-\uffff]")  # Excel counts those twice
            if len(long := (lengths > _CELL_CHARACTERS).arg_true()):
                raise InputError(
                    f"{path} can hold {_CELL_CHARACTERS:,} characters in a cell, but row {start + long[0]:,} has"
                    f" {lengths[long[0]]:,} in {column.name!r}; {way_out}"
                )
        start += frame.height


def _write_workbook(chunks: Chunks, names: list[str], path: Path) -> None:
    import xlsxwriter

    with tempfile.TemporaryDirectory(prefix="plsakit-") as folder:
        book = xlsxwriter.Workbook(path, {"constant_memory": True, "use_zip64": True, "tmpdir": folder})
        sheet, bold = book.add_worksheet(), book.add_format({"bold": True})
        styles = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss"}
        styles = {dtype: book.add_format({"num_format": style}) for dtype, style in styles.items()}

        def write_text(row: int, column: int, text: str, style: Any = None) -> None:
            if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would copy this into the sheet as XML
                sheet.write_rich_string(row, column, text[0], text[1], text[2:])
            else:
                sheet.write_string(row, column, text, style)

        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(names) - 1, 18)
        for at, name in enumerate(names):
            write_text(0, at, name, bold)
        start = 1
        for frame in map(call, chunks):
            frame = pl.DataFrame({column.name: _for_excel(column) for column in frame})
            by_type = {pl.String: write_text, pl.Boolean: sheet.write_boolean, pl.Float64: sheet.write_number}
            writers = [
                (by_type.get(d.base_type(), sheet.write_datetime), styles.get(d.base_type())) for d in frame.dtypes
            ]
            for row, values in enumerate(frame.iter_rows(), start):
                for at, (value, (write, style)) in enumerate(zip(values, writers, strict=True)):
                    if value is not None:
                        write(row, at, value, style)
            start += frame.height
        try:
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None  # the OSError within, such as a full disk


def _for_excel(column: pl.Series) -> pl.Series:
    """A column in a type of Excel's, or as text if that would change a value: it keeps 15 digits and no time zone."""
    dtype = column.dtype
    if dtype.is_numeric():
        numbers = (as_text(column) if dtype == pl.Float32 else column).cast(pl.Float64).fill_nan(None)
        if (numbers.is_finite() if dtype.is_float() else numbers.abs() < 1e15).all():
            return numbers
    is_date = dtype == pl.Date or (isinstance(dtype, pl.Datetime) and dtype.time_zone is None)
    if is_date and column.cast(pl.Date).is_between(datetime.date(1900, 3, 1), datetime.date.max).all():
        return column
    return column if dtype == pl.Boolean else as_text(column)
