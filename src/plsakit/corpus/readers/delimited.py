"""CSV, TSV and their relatives. Every cell stays a string, so that 00123 stays 00123."""

from collections.abc import Iterator
from itertools import chain, islice

import numpy as np
import polars as pl

from plsakit.corpus.readers import limits
from plsakit.corpus.readers.dialect import SEPARATOR_LINE, Dialect, Record, find_dialect, records, split_lines
from plsakit.corpus.readers.header import SAMPLE_ROWS, column_names, find_layout
from plsakit.corpus.readers.options import Findings, ReadOptions, character_name
from plsakit.corpus.readers.stream import File, newlines
from plsakit.errors import InputError

_SAMPLE_BYTES = limits.MB // 4
_LF, _CR = b"\n\r"


def read_delimited(file: File, options: ReadOptions) -> Iterator[pl.DataFrame]:
    dialect = find_dialect(file.head(), options)
    if options.separator is None:
        file.found.guesses["separator"] = character_name(dialect.separator)
    if options.quote is None and dialect.quote != '"':
        file.found.guesses["quote"] = character_name(dialect.quote)

    blocks = (block for _, block in file.blocks())
    data, lines, sample = _first_rows(file, blocks, dialect, SAMPLE_ROWS + (options.skip or 0))
    if lines and SEPARATOR_LINE.match(lines[0]):
        sample[0].cells.clear()
    skip, has_header = find_layout([record.cells for record in sample], options, file.found)
    header, body = sample[skip].cells if has_header else [], sample[skip + has_header :]
    names = _names(header, [record.cells for record in body], file.name)
    top = body[0].start if body else sample[-1].stop if sample else 0
    table = _Table(file, dialect, names, line=top + 1)
    rest, unfinished = b"", 0
    for block in chain([data[len("".join(lines[:top]).encode()) :]], blocks):
        rest += block
        if len(rest) >= min(2 * unfinished, limits.ROW_BYTES):  # a very long row is not parsed again for each block
            rows, rest = table.parse(rest, last=False)
            limits.check_row(file.name, table.line, unfinished := len(rest))
            yield rows
    yield table.parse(rest, last=True)[0]


def _first_rows(
    file: File, blocks: Iterator[bytes], dialect: Dialect, wanted: int
) -> tuple[bytes, list[str], list[Record]]:
    """The bytes taken from `blocks`, their first lines and the rows in those: `wanted`, unless they are very long."""
    data, size = b"", _SAMPLE_BYTES
    while True:
        while len(data) <= size and (block := next(blocks, b"")):
            data += block
        end = data.find(b"\n", size) + 1 or len(data)
        last = len(data) <= size
        lines = split_lines(data[:end].decode())
        sample = list(islice(records(lines, dialect, last), wanted))
        if last or len(sample) > wanted - SAMPLE_ROWS + (1 if end > 16 * _SAMPLE_BYTES else 40):
            return data, lines, sample
        limits.check_row(file.name, sample[-1].stop + 1 if sample else 1, end // 2)
        size = 4 * end


def _names(header: list[str], body: list[list[str]], source: str) -> list[str]:
    filled = [row for row in body if any(map(str.strip, row))]
    widths = sorted(map(len, filled)) or [1]
    if header and _has_row_numbers(header, filled):
        header = ["", *header]
    width = len(header) or widths[len(widths) * 9 // 10]
    limits.check_columns(source, width)
    return column_names(header, width)


def _has_row_numbers(header: list[str], rows: list[list[str]]) -> bool:
    """Whether each row is led by a row number that the header does not name, as R writes tables."""
    return len(rows) > 1 and all(
        len(row) == len(header) + 1 and row[0] == str(number) and row[-1] and not any(c[:1] == " " for c in row[1:])
        for number, row in enumerate(rows, 1)
    )


class _Table:
    """Turns successive blocks of a file into rows, keeping count of lines and of oddities."""

    def __init__(self, file: File, dialect: Dialect, names: list[str], line: int) -> None:
        self.file, self.dialect, self.names, self.line = file, dialect, names, line
        self.blank_rows = self.short_rows = self.first_short_line = 0

    def parse(self, data: bytes, last: bool) -> tuple[pl.DataFrame, bytes]:
        """The whole rows in `data`, and the bytes of an unfinished one."""
        schema = {str(position): pl.String for position in range(len(self.names))}
        end = _regular_length(data, self.dialect, len(self.names))
        if end == 0 and not last:
            return pl.DataFrame(), data
        if end and (end == len(data) or not last):
            separator, quote = self.dialect.separator, self.dialect.quote or None
            # The leading line keeps Polars from taking the first bytes for a byte-order mark or a compressed file.
            rows = pl.read_csv(
                b"\n" + data[:end], skip_lines=1, has_header=False, schema=schema, separator=separator, quote_char=quote
            )
            rest = data[end:]
            self.line += newlines(data) - newlines(rest)
        else:
            cells, rest = self._irregular(data, last)
            columns = zip(*cells, strict=True) if cells else [()] * len(schema)
            rows = pl.DataFrame(dict(zip(schema, columns, strict=True)), schema=schema)
        rows = rows.select(pl.when(pl.col(name) != "").then(pl.col(name)) for name in schema)
        if len(self.names) > 1:
            self.blank_rows += rows.height - (rows := without_blank_rows(rows)).height
            note_blank_rows(self.blank_rows, self.file.found)
        rows.columns = self.names
        return rows, rest

    def _irregular(self, data: bytes, last: bool) -> tuple[list[list[str]], bytes]:
        lines, width = split_lines(data.decode()), len(self.names)
        rows, stop = [], 0
        for cells, start, stop, stray_quote in records(lines, self.dialect, last):  # noqa: B007
            if stray_quote and (len(cells) != width or not lines[start].endswith(("\n", "\r")) and _open(cells)):
                raise InputError(
                    f"{self.file.name}, line {self.line + start}: a quoted cell is not closed, or holds a quote that is"
                    " not doubled; mend the line, or pass --quote none if quotes are ordinary text in this file"
                )
            if len(cells) != width:
                cells = self._fitted(cells, self.line + start)
            rows.append(cells)
        self.line += stop
        return rows, "".join(lines[stop:]).encode()

    def _fitted(self, cells: list[str], line: int) -> list[str]:
        width = len(self.names)
        if any(map(str.strip, cells[width:])):
            raise InputError(
                f"{self.file.name}, line {line}: {len(cells)} cells in a table of {width} columns; put quotes around"
                f' text that holds "{character_name(self.dialect.separator)}", or set --separator or --skip'
            )
        if len(cells) < width and any(map(str.strip, cells)):
            self.short_rows += 1
            self.first_short_line = self.first_short_line or line
            self.file.found.notes["short"] = (
                f"rows with fewer than {width} cells, filled out with blanks: {self.short_rows:,},"
                f" the first on line {self.first_short_line}"
            )
        return cells[:width] + [""] * (width - len(cells))


def _open(cells: list[str]) -> bool:
    """Whether a row ends within a quoted cell, as in a file that was cut short."""
    return cells[-1].count(cells[-1][:1]) == 1 and cells[-1][0] in "\"'"


def _regular_length(data: bytes, dialect: Dialect, width: int) -> int | None:
    """The length of the whole rows in `data`, if they keep strictly to RFC 4180.

    Polars reads such rows many times faster than the csv module does, but misreads others without a word.
    """
    if dialect.backslash or dialect.padded or not dialect.separator or not data.endswith(b"\n"):
        return None
    array = np.frombuffer(data, np.uint8)
    separator, quote = ord(dialect.separator), ord(dialect.quote) if dialect.quote else 0xFF  # never in UTF-8
    marks = np.flatnonzero((array == quote) | (array == separator) | (array == _LF) | (array == _CR))
    kinds = array[marks]
    is_quote = kinds == quote
    quotes = marks[is_quote]
    edge = np.zeros(256, bool)
    edge[[separator, quote, _LF, _CR]] = True
    if not (edge[array[quotes[0::2] - 1]].all() and edge[array[quotes[1::2] + 1]].all()):
        return None
    outside = ~(np.logical_xor.accumulate(is_quote) | is_quote)
    marks, kinds = marks[outside], kinds[outside]
    if (array[marks[kinds == _CR] + 1] != _LF).any():
        return None
    marks, kinds = marks[kinds != _CR], kinds[kinds != _CR]
    ends = np.flatnonzero(kinds == _LF)
    if (np.diff(ends, prepend=-1) != width).any():
        return None
    return int(marks[ends[-1]]) + 1 if len(ends) else 0


def without_blank_rows(rows: pl.DataFrame) -> pl.DataFrame:
    filled = (
        pl.nth(at).str.contains(r"\S") if dtype == pl.String else pl.nth(at).is_not_null()
        for at, dtype in enumerate(rows.dtypes)
    )
    keep = rows.select(pl.any_horizontal(filled).fill_null(False)).to_series()
    return rows if keep.all() else rows.filter(keep)


def note_blank_rows(count: int, found: Findings) -> None:
    if count:
        found.notes["blank"] = f"wholly blank rows, left out: {count:,}"
