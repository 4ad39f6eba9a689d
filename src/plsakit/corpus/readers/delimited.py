"""CSV, TSV and their relatives. Every cell stays a string, so that 00123 stays 00123."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
import polars as pl

from plsakit.corpus.readers import limits
from plsakit.corpus.readers.dialect import SEPARATOR_LINE, Dialect, Record, find_dialect, records, split_lines
from plsakit.corpus.readers.header import SAMPLE_ROWS, column_names, find_layout
from plsakit.corpus.readers.options import Findings, ReadOptions, character_name
from plsakit.corpus.readers.stream import File, ahead, newlines, places_of
from plsakit.errors import InputError

_SAMPLE_BYTES = limits.MB // 4
_LF, _CR = b"\n\r"
_STAND_IN = "\x1a"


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
    table = _Table(file, dialect, len(names), line=top + 1)
    blank_rows = 0
    for parse in ahead(table.check(chain([data[len("".join(lines[:top]).encode()) :]], blocks))):
        rows = parse()
        if len(names) > 1:
            blank_rows += rows.height - (rows := without_blank_rows(rows)).height
            note_blank_rows(blank_rows, file.found)
        rows.columns = names
        yield rows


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

    def __init__(self, file: File, dialect: Dialect, width: int, line: int) -> None:
        self.file, self.dialect, self.width, self.line = file, dialect, width, line
        self.schema = {str(position): pl.String for position in range(width)}
        self.short_rows = self.first_short_line = 0

    def check(self, blocks: Iterator[bytes]) -> Iterator[Callable[[], pl.DataFrame]]:
        """For each run of whole rows, a function that makes its frame, which it can while the next run is checked."""
        rest, unfinished = b"", 0
        for block in chain(blocks, [None]):
            rest += block or b""
            if block is not None and len(rest) < min(2 * unfinished, limits.ROW_BYTES):
                continue  # a very long row is not checked again for each block
            data, last = rest, block is None
            end, literal = _regular_rows(data, self.dialect, self.width)
            if end and (end == len(data) or not last) and not (len(literal) and _STAND_IN.encode() in data):
                rest = data[end:]
                self.line += newlines(data) - newlines(rest)
                yield partial(self._regular, memoryview(data)[:end], literal[literal < end])
            elif data and (end != 0 or last):
                cells, rest = self._irregular(data, last)
                yield partial(self._from_cells, cells)
            limits.check_row(self.file.name, self.line, unfinished := len(rest))

    def _from_cells(self, cells: list[list[str]]) -> pl.DataFrame:
        columns = zip(*cells, strict=True) if cells else [()] * self.width
        return pl.DataFrame(dict(zip(self.schema, columns, strict=True)), self.schema).select(
            pl.all().replace("", None)
        )

    def _regular(self, data: memoryview, literal: np.ndarray) -> pl.DataFrame:
        """Polars would take the `literal` quotes for those of a cell, so something stands in for them meanwhile."""
        separator, quote = self.dialect.separator, self.dialect.quote
        if len(literal):
            data = memoryview(bytearray(data))
            np.frombuffer(data, np.uint8)[literal] = ord(_STAND_IN)
        rows = pl.read_csv(
            b"\n" + data,  # or Polars might take the first bytes for a byte-order mark or a compressed file
            skip_lines=1,
            has_header=False,
            schema=self.schema,
            separator=separator,
            quote_char=quote or None,
            null_values="",
        )
        marked = [column.name for column in rows if len(literal) and column.str.contains(_STAND_IN, literal=True).any()]
        return rows.with_columns(pl.col(marked).str.replace_all(_STAND_IN, quote, literal=True)) if marked else rows

    def _irregular(self, data: bytes, last: bool) -> tuple[list[list[str]], bytes]:
        lines, width = split_lines(data.decode()), self.width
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
        width = self.width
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


def _regular_rows(data: bytes, dialect: Dialect, width: int) -> tuple[int | None, np.ndarray]:
    """The length of the whole rows in `data` if they keep to RFC 4180, but for quotes in unquoted cells; and those.

    Polars reads such rows many times faster than the csv module does, but misreads others without a word.
    """
    literal = np.empty(0, np.int64)
    if dialect.backslash or dialect.padded or not dialect.separator or not data.endswith(b"\n"):
        return None, literal
    array = np.frombuffer(data, np.uint8)
    special = (dialect.separator + dialect.quote + "\r\n").encode()
    marks = places_of(data, *special)
    kinds = array[marks]
    if dialect.quote and (is_quote := kinds == ord(dialect.quote)).any():
        is_edge = np.zeros(256, bool)
        is_edge[[*special]] = True
        quotes = marks[is_quote]
        is_literal = _is_literal(quotes, is_edge[array[quotes - 1]])
        literal, quotes = quotes[is_literal], quotes[~is_literal]
        if not is_edge[array[quotes[1::2] + 1]].all():
            return None, literal
        is_quoting = is_quote.copy()
        is_quoting[is_quote] = ~is_literal
        outside = ~(np.logical_xor.accumulate(is_quoting) | is_quote)
        marks, kinds = marks[outside], kinds[outside]
    if (is_return := kinds == _CR).any():
        if (array[marks[is_return] + 1] != _LF).any():
            return None, literal
        marks, kinds = marks[~is_return], kinds[~is_return]
    ends = np.flatnonzero(kinds == _LF)
    if (np.diff(ends, prepend=-1) != width).any():
        return None, literal
    return int(marks[ends[-1]]) + 1 if len(ends) else 0, literal


def _is_literal(quotes: np.ndarray, follows_edge: np.ndarray) -> np.ndarray:
    """Whether each quote stands within an unquoted cell, as in `5" long`.

    An even run of quotes changes nothing. An odd run after a separator opens or closes a cell. After any other odd run
    no cell is open, since it has either closed one or is text.
    """
    firsts = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
    lengths, may_open = np.diff(firsts, append=len(quotes)), follows_edge[firsts]
    is_odd = lengths % 2 == 1
    turns = np.cumsum(is_odd & may_open)
    is_open = (turns - np.maximum.accumulate(turns * (is_odd & ~may_open))) % 2 == 1
    return np.repeat(~may_open & ~np.append(False, is_open[:-1]), lengths)


def without_blank_rows(rows: pl.DataFrame) -> pl.DataFrame:
    keep = pl.Series(np.zeros(rows.height, bool))
    for column in rows:
        keep |= column.str.contains(r"\S").fill_null(False) if column.dtype == pl.String else column.is_not_null()
        if keep.all():  # the first column usually settles it
            return rows
    return rows.filter(keep)


def note_blank_rows(count: int, found: Findings) -> None:
    if count:
        found.notes["blank"] = f"wholly blank rows, left out: {count:,}"
