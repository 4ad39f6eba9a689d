"""The separator and quoting of delimited text: splitting rows by them, and finding them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plsakit.corpus.readers import limits
from plsakit.corpus.readers.header import is_name
from plsakit.corpus.readers.options import ReadOptions

SEPARATOR_LINE = re.compile(r'"?sep=([!#-~\t])"?[ ]*[\r\n]')  # a first line that tells Excel the separator

_SEPARATORS = "\t;|,"  # the rarest in prose first, to win ties
_QUOTED_LINE = re.compile(r'^"(?:[^"]++|"")*+"\r?$', re.MULTILINE)
_NO_SEPARATOR = "\uffff"  # not a character, so in no text


class Dialect(NamedTuple):
    separator: str = ""  # none in a table of one column
    quote: str = '"'
    backslash: bool = False  # a quote within a cell is written \"
    padded: bool = False  # spaces may stand between a separator and an opening quote


class Record(NamedTuple):
    cells: list[str]
    start: int  # its lines are lines[start:stop]
    stop: int
    stray_quote: bool


def split_lines(text: str) -> list[str]:
    return list(io.StringIO(text, newline=""))


def records(lines: Sequence[str], dialect: Dialect, last: bool) -> Iterator[Record]:
    """The rows in `lines`, leaving out an unfinished one at the end unless these lines are the `last`.

    A quote that does not enclose a whole cell is part of the text, and cannot swallow the rows below it.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_BYTES))
    start = suspect_until = 0
    while start < len(lines):
        # Lines that a stray quote ran over are retried singly, which keeps the time linear.
        first, end = start, start + 1 if start < suspect_until else len(lines)
        reader = csv.reader(
            map(lines.__getitem__, range(first, end)),
            delimiter=dialect.separator or _NO_SEPARATOR,
            quotechar=dialect.quote or None,
            quoting=csv.QUOTE_MINIMAL if dialect.quote else csv.QUOTE_NONE,
            escapechar="\\" if dialect.backslash else None,
            skipinitialspace=dialect.padded,
            strict=True,
        )
        try:
            for cells in reader:
                yield Record(cells, start, start := first + reader.line_num, False)
        except csv.Error as error:
            if not last and end == len(lines) and "end of data" in str(error):
                return
            suspect_until = max(suspect_until, first + reader.line_num - 1)
            cells = lines[start].rstrip("\r\n").split(dialect.separator or _NO_SEPARATOR)
            yield Record([_unquoted(cell, dialect.quote) for cell in cells], start, start := start + 1, True)


def _unquoted(cell: str, quote: str) -> str:
    whole = cell.strip()
    return whole[1:-1] if whole.count(quote) == 2 and whole[0] == whole[-1] == quote else cell


def find_dialect(sample: str, options: ReadOptions, strict: bool = False) -> Dialect:
    """The dialect under which the most lines form rows of one width, or one with no separator if they form no table.

    `strict` asks for more evidence, for a file whose name does not say that it is a table.
    """
    lines = split_lines(sample)[:1000]
    sample = "".join(lines)
    declared = SEPARATOR_LINE.match(sample)
    given = declared[1] if declared and options.separator is None else options.separator
    separators = given if given is not None else _SEPARATORS + " " * bool(options.pairs)
    unquoted = _QUOTED_LINE.sub("", sample) if options.quote is None else sample
    candidates = [
        Dialect(separator, quote, backslash, padded)
        for separator in filter(unquoted.__contains__, separators)
        for quote in (('"', "'", "") if options.quote is None else [options.quote])
        for backslash in (False, True)
        for padded in (False, True)
        if quote != separator
        and (quote != "'" or options.quote or separator + quote in sample or quote + separator in sample)
        and (not backslash or (quote and "\\" + quote in sample))
        and (not padded or (quote and f"{separator} {quote}" in sample))
    ]
    fits = {dialect: _fit(lines[bool(declared) :], dialect, strict) for dialect in candidates}
    best = max(fits, key=fits.__getitem__, default=None)
    if best is not None and fits[best].is_table:
        return best
    return Dialect(given or "", '"' if options.quote is None else options.quote)


class _Fit(NamedTuple):
    """How well lines suit a dialect. Larger is better, and earlier fields count for more."""

    is_table: bool = False
    score: float = 0
    unlike_prose: bool = False
    rows: int = 0  # in TSV, which is often unquoted, two quotes in different rows must not join them


def _fit(lines: list[str], dialect: Dialect, strict: bool) -> _Fit:
    rows = [row for row in records(lines, dialect, last=False) if any(map(str.strip, row.cells))]
    if not rows:  # the sample may end within the first row's quotes
        rows = list(records([*lines, dialect.quote], dialect, last=False))
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    if not widths:
        return _Fit()
    width = widths.most_common(1)[0][0]
    regular = [row for row in rows if len(row.cells) == width and not row.stray_quote]
    if not regular:
        return _Fit()
    titles = rows.index(regular[0])
    # Counted in lines, so that a cell of many lines weighs as much as the broken rows that it would otherwise make.
    size = sum(row.stop - row.start for row in rows[titles if titles <= min(10, len(regular)) else 0 :])
    share = sum(row.stop - row.start for row in regular) / size

    first = rows[0]
    has_header = (
        len(first.cells) > 1
        and _all_names(first)
        and not dialect.padded
        and not any(c[:1] == " " for c in first.cells[1:])
    )
    spaced = dialect.padded or sum(all(c[:1] == " " for c in row.cells[1:]) for row in regular) * 2 > len(regular)
    like_prose = spaced and dialect.separator in ",;" and not has_header
    if like_prose:
        # Sentences can all have one comma, but a table also has a header, or a column of single words.
        one_name = len(first.cells) == 1 and len(first.cells[0].split()) == 1 and rows[1].start == first.stop
        columns = zip(*(row.cells for row in regular), strict=True)
        has_keys = any(all(len(cell.split()) <= 1 for cell in column) for column in columns)
        is_table = share >= 0.9 and not one_name and (has_keys or _all_names(regular[0])) and len(rows) > 9 * strict
    else:
        is_table = share >= (0.9 if strict else 0 if has_header else 0.5)
    score = share + 0.5 * (has_header and not titles) - 0.5 * _still_quoted(regular)
    return _Fit(is_table, score, not like_prose, len(regular) if dialect.separator == "\t" else 0)


def _all_names(row: Record) -> bool:
    return all(is_name(cell.strip()) for cell in row.cells)


def _still_quoted(rows: list[Record]) -> float:
    """The share of rows with a cell that keeps its enclosing quotes, as under the wrong quoting."""
    marks = [{cell[0] for cell in map(str.strip, row.cells) if len(cell) > 1 and cell[0] == cell[-1]} for row in rows]
    double, single = (sum(quote in found for found in marks) / len(rows) for quote in "\"'")
    return double + (single >= 0.5)  # a few cells in apostrophes are just text
