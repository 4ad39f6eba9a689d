"""The separator and quoting of delimited text: splitting rows by them, and finding them."""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from plsakit.corpus.readers import limits
from plsakit.corpus.readers.header import is_name
from plsakit.corpus.readers.options import ReadOptions

_SEPARATORS = "\t;|,"  # the rarest in prose first, to win ties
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


def find_dialect(sample: str, options: ReadOptions, agreement: float = 0.5) -> Dialect:
    """The dialect under which the most lines form rows of one width.

    It has no separator unless that share of the lines reaches `agreement`, or the first line is plainly a header.
    """
    lines = [line for line in split_lines(sample)[:1000] if len(line) < 50_000]
    sample = "".join(lines)
    separators = [s for s in _SEPARATORS if s in sample] if options.separator is None else [options.separator]
    candidates = [
        Dialect(separator, quote, backslash, padded)
        for separator in separators
        for quote in (('"', "'", "") if options.quote is None else (options.quote,))
        for backslash in (False, True)
        for padded in (False, True)
        if quote != separator
        and (quote != "'" or options.quote or separator + quote in sample or quote + separator in sample)
        and (not backslash or quote and "\\" + quote in sample)
        and (not padded or quote and f"{separator} {quote}" in sample)
    ]
    fits = {dialect: _fit(lines, dialect, agreement) for dialect in candidates}
    best = max(fits, key=fits.__getitem__, default=None)
    if best is not None and (fits[best][0] or options.separator):
        return best
    return Dialect(quote='"' if options.quote is None else options.quote)


def _fit(lines: list[str], dialect: Dialect, agreement: float) -> tuple[float, ...]:
    """Whether the lines are a table in this dialect, then how well they fit it; larger is better."""
    rows = [record for record in records(lines, dialect, last=False) if any(map(str.strip, record.cells))]
    wide = [record for record in rows if len(record.cells) > 1]
    if not wide:
        return (False,)
    width = Counter(len(record.cells) for record in wide).most_common(1)[0][0]
    regular = [record for record in wide if len(record.cells) == width and not record.stray_quote]
    top = regular[0] if regular else wide[0]
    titles = [record for record in rows[:10] if record.start < top.start]
    titles = titles if len(titles) < min(10, len(regular)) else []
    # Counted in lines, so that one cell of many lines weighs as much as the broken rows that it would otherwise make.
    size = sum(row.stop - row.start for row in rows[len(titles) :] if row.cells)
    share = sum(row.stop - row.start for row in regular) / size
    punctuation = dialect.separator in ",;" and all(cell[:1] == " " for cell in top.cells[1:])
    named = rows[0] is wide[0] and all(is_name(cell.strip()) for cell in rows[0].cells if cell)
    if named and not lines[rows[0].start].count(dialect.separator + " "):
        is_table = share >= agreement or agreement <= 0.5
    elif punctuation or dialect.padded:
        lone_header = rows[0] is not wide[0] and len(rows[0].cells[0].split()) == 1
        short_column = any(all(len(row.cells[at].split()) <= 1 for row in regular) for at in range(width))
        is_table = share >= 0.9 and not lone_header and (short_column or all(is_name(c.strip()) for c in top.cells))
    else:
        is_table = share >= agreement
    # Under the wrong quoting, cells that are wholly quoted keep their marks.
    marked = sum(
        len(cell) > 1 and cell[0] == cell[-1] and cell[0] in "\"'"
        for row in regular
        for cell in map(str.strip, row.cells)
    )
    quoting = -1.0 if marked * 2 >= len(regular) else 0.0
    return is_table, share + (0.5 if named and not punctuation else 0), not punctuation, len(regular), quoting
