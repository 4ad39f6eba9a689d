"""Where a table starts: the title rows above it, and whether its first row names the columns."""

import re
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from plsakit.corpus.readers.columns import ID_NAMES, TEXT_NAMES, bare, listing
from plsakit.corpus.readers.options import Findings, ReadOptions
from plsakit.errors import InputError

Row = Sequence[str]

SAMPLE_ROWS = 300
_MOST_TITLE_ROWS = 30
_KNOWN_NAMES = TEXT_NAMES | {
    *ID_NAMES,
    "title",
    "label",
    "date",
    "timestamp",
    "name",
    "category",
    "user",
    "item",
    "count",
}
# The further words of which people make the name of a lone column of text.
_NAME_WORDS = """answers articles abstracts descriptions messages questions responses sentences tweets titles headline
    headlines remark remarks note notes post posts story stories summary summaries opinion opinions suggestion
    suggestions complaint complaints narrative transcript verbatim verbatims paragraph passage speech lyrics news data
    antwort antworten bemerkung bewertung inhalt kommentar kommentare
    texte avis commentaire commentaires réponse texto comentario comentarios comentário respuesta resposta testo
    commento tekst текст отзыв комментарий 文本 内容 评论 正文 本文 コメント"""
_QUALIFIERS = {"customer", "product", "survey", "raw", "full", "open", "free", "clean"}
_CODE = re.compile(r"(?i)(q|question|var|col|column|field)[ _.]?\d+[a-z]?([_.:)]|$| .*[?？]$)|[^\W_]+(_[^\W_]+)+$")
_NUMBER_OR_DATE = re.compile(r"[^\w]{0,3}\d[\d\W]*(T[\d\W]+Z?)?")


class Layout(NamedTuple):
    skip: int  # rows above the table, blank ones included
    header: bool


def find_layout(sample: Sequence[Row], options: ReadOptions, found: Findings) -> Layout:
    """Judge a table by its first rows, and record the guesses."""
    rows = [[cell.strip() for cell in row] for row in sample]
    filled = [index for index in range(options.skip or 0, len(rows)) if any(rows[index])]
    if not filled:
        return Layout(len(rows), False)
    leading = filled[: 1 if options.skip is not None else _MOST_TITLE_ROWS]
    asked = (*options.text, *(options.pairs or ()), options.id or "", *options.usual_text, *options.usual_pairs)
    start, score = _first_row(rows, leading, _KNOWN_NAMES | {bare(n) for n in map(str, asked) if not n.isdigit()})
    header = options.header
    if header is None:
        header = score > 0 or (score == 0 and all(map(is_name, filter(None, rows[start]))))
        if header and score < 1 and _usual_width([rows[index] for index in filled if index >= start]) == 1:
            _check_lone_name(rows[start][0], found.name)
        found.guesses["header"] = "yes" if header else "no"
    while not header and start > filled[0] and any(rows[start - 1]) and len(rows[start - 1]) >= len(rows[start]):
        start -= 1  # with neither a header nor a gap to set it apart, this may be data with blank cells
    if options.skip is None and start > filled[0]:
        found.guesses["skip"] = str(start)
        title = listing([" ".join(rows[filled[0]])])
        found.notes["title"] = f'"{title}" was taken as a title above the table; --skip 0 keeps it'
    return Layout(start, header)


def _check_lone_name(cell: str, source: str) -> None:
    """Above one column, only a usual name is surely one: "Excellent" or "Why so?" may be the first of the answers."""
    words = {*re.sub("(?<=[a-z])(?=[A-Z])", " ", cell).casefold().rstrip(":：").split()} - _QUALIFIERS
    if not (words and words <= _KNOWN_NAMES | {*_NAME_WORDS.split()} or _CODE.match(cell)):
        raise InputError(
            f'{source} has one column, and the line "{listing([cell])}" could be the name of the column or a'
            " document; say which with --header or --no-header"
        )


def _first_row(rows: list[list[str]], leading: list[int], names: frozenset[str]) -> tuple[int, float]:
    """The row that starts the table, and the evidence that it is a header."""
    best: tuple[int, float] | None = None
    for index in leading:
        row, below = rows[index], [row for row in rows[index + 1 :] if any(row)]
        columns = [[row[at] for row in below if at < len(row) and row[at]] for at in range(_usual_width(below))]
        score = sum(
            _evidence(cell, values, names) for cell, values in zip(row, columns or [[]] * len(row), strict=False)
        )
        if len(columns) > 1 and [cell for cell in row if cell] == [str(n) for n in range(len(columns) - (not row[0]))]:
            score = 1  # pandas numbers unnamed columns
        if best is not None:
            # A full row is passed over only for a better header, or as good a one after a gap, before any data.
            after_gap = not any(rows[index - 1])
            named = all(map(is_name, filter(None, row))) or (after_gap and score >= 1)
            stands_out = len(columns) > 1 or after_gap or score >= 1  # a lone column has short answers too
            if named and stands_out and best[1] >= 0 and score > max(best[1] - 0.5 * after_gap, 0):
                best = index, score
            elif score < 0 or best[1] < 0:
                break
        elif not _is_title(row, columns, score):
            best = index, score
    return best or (leading[0], -1)


def _usual_width(rows: list[list[str]]) -> int:
    """The columns in use, overlooking the odd row that overflows."""
    widths = sorted(max(at for at, cell in enumerate(row, 1) if cell) for row in rows)
    return widths[len(widths) * 9 // 10] if widths else 0


def _is_title(row: Row, columns: list[list[str]], score: float) -> bool:
    """Whether a row stops well short of the table's width, without looking like data with blank cells."""
    reach = max(at for at, cell in enumerate(row, 1) if cell)
    if reach == len(columns) == 1:
        return False
    return reach * 2 <= len(columns) and (score >= 0 or len(row[0].split()) > 1 and row[0] not in columns[0])


def _evidence(cell: str, values: list[str], names: frozenset[str]) -> float:
    """Positive if a cell looks like the name of the values below it, and negative if it looks like one more of them."""
    if not cell:
        return 0
    counts = Counter(value[:200].casefold() for value in values)
    repeats = counts[cell[:200].casefold()]
    if bare(cell[:200]) in names and repeats * 10 < max(len(values), 20):
        return 3
    if repeats:
        return -1
    if not values:
        return 0
    numeric = sum(map(_is_numeric, values)) / len(values)
    if _is_numeric(cell):
        return -1 if numeric > 0.5 else -0.25
    if numeric > 0.8:
        return 1
    if sum(count == 1 for count in counts.values()) * 10 < len(values):  # a few categories, and this is none of them
        return 0.45
    if cell.endswith(("?", "？")) and sum(value.endswith(("?", "？")) for value in values) * 20 < len(values):
        return 0.5  # a survey's question
    lengths = [len(value) for value in values]
    if statistics.median(lengths) < 12 and all(any(map(str.isdigit, value)) for value in values):  # codes
        return -1 if any(map(str.isdigit, cell)) else 1
    if not is_name(cell):
        return -0.9 if len(cell.encode()) > 80 else -0.5
    shorter = sum(length <= len(cell) + 2 for length in lengths) / len(lengths)
    return 0.75 if shorter < 0.05 else -0.25 if " " in cell and shorter > 0.2 else 0


def _is_numeric(cell: str) -> bool:
    return len(cell) < 40 and _NUMBER_OR_DATE.fullmatch(cell) is not None


def is_name(cell: str) -> bool:
    """Whether a cell is short and plain enough to name a column."""
    words = len(cell[:50].split())
    short = len(cell) <= 40 and words <= 3 and (cell.isascii() or words > 1 or len(cell.encode()) <= 24)
    return short and not _is_numeric(cell) and not re.search(r"[!。！，]|\w \w+\.$|, ", cell)


def column_names(header: Row, width: int) -> list[str]:
    """The header's names as they stand, changed only where they are missing or repeated."""
    names: dict[str, None] = {}
    given = set(header)
    for position in range(1, width + 1):
        name = header[position - 1] if position <= len(header) else None
        if name is None or name in names:
            name = f"{name or 'column'}_{position}"
            while name in names or name in given:
                name += "_"
        names[name] = None
    return list(names)
