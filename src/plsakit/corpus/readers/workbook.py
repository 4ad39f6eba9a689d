"""Excel workbooks. Numbers and dates keep their types."""

import logging
import re
import zipfile
import zlib
from collections.abc import Iterator

import fastexcel
import polars as pl

from plsakit.corpus.readers import limits
from plsakit.corpus.readers.columns import bare, listing
from plsakit.corpus.readers.delimited import note_blank_rows, without_blank_rows
from plsakit.corpus.readers.header import SAMPLE_ROWS, column_names, find_layout
from plsakit.corpus.readers.options import ReadOptions
from plsakit.corpus.readers.stream import BLOCK_BYTES, File, first_line
from plsakit.errors import InputError

_CELL_BYTES = 32
_MAYBE_TYPED = r"^(?:[-+]?P?T?[0-9][-+0-9.:eE DTS]*|true|false)$"  # a number, date, duration or truth value, as text
_FAR_CELL = re.compile(rb' r="([A-Z]{2,3})[0-9]+"[^>/]{0,100}>')  # beyond column Z, and not empty
_SHARED_TEXT = re.compile(rb't="s"[^>]{0,100}><v>([0-9]+)')
_FAR_ROW = re.compile(rb'row r="([0-9]{4,12})"')

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # or it warns of every blank column


def read_workbook(file: File, options: ReadOptions) -> Iterator[pl.DataFrame]:
    try:
        _check_extent(file)
        with file.open() as raw:
            book = fastexcel.read_excel(raw.read())
        sheet, cells = _choose_sheet(book, file, options)
        sample = cells.head(SAMPLE_ROWS + (options.skip or 0)).fill_null("").rows()
        skip, has_header = find_layout(sample, options, file.found)
        rows = texts = cells.slice(skip + has_header)
        if any(column.count() and column.str.contains(_MAYBE_TYPED).all() for column in texts):
            typed = book.load_sheet(sheet, header_row=None, skip_rows=skip + has_header, schema_sample_rows=None)
            rows = typed.to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError) as error:
        raise InputError(
            f"{file.name} is damaged, locked or not a workbook ({first_line(error)}); save it again as .xlsx"
        ) from None
    names = column_names(sample[skip] if has_header else [], rows.width)
    rows = pl.DataFrame({name: _as_shown(*columns) for name, *columns in zip(names, rows, texts, strict=True)})
    if rows.width > 1:
        note_blank_rows(rows.height - (rows := without_blank_rows(rows)).height, file.found)
    yield rows


def _check_extent(file: File) -> None:
    """A sheet is loaded as a dense grid, with a copy of a shared text in each cell, so a small file can fill memory."""
    with file.open() as raw:
        if not zipfile.is_zipfile(raw):
            return
        archive = zipfile.ZipFile(raw)
        shared = b"".join(archive.read(name) for name in archive.namelist() if name.endswith("sharedStrings.xml"))
        lengths = {b"%d" % number: len(text) for number, text in enumerate(shared.split(b"</si>"))}
        for name in filter(lambda name: "worksheets/" in name, archive.namelist()):
            height, width, texts, data = 1000, 26, 0, b""
            with archive.open(name) as sheet:
                while block := sheet.read(BLOCK_BYTES // 16):
                    data = data[-200:] + block
                    height = max([height, *map(int, _FAR_ROW.findall(data))])
                    width = max([width, *map(_column_number, set(_FAR_CELL.findall(data)))])
                    texts += sum(lengths.get(number, 0) for number in _SHARED_TEXT.findall(block)) if shared else 0
            size = height * width * _CELL_BYTES + texts
            limits.check_expansion(file.name, file.size, size, limits.FREE_TABLE_EXPANSION)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _choose_sheet(book: fastexcel.ExcelReader, file: File, options: ReadOptions) -> tuple[str, pl.DataFrame]:
    """The sheet asked for, or the one that clearly holds the data, and its cells as strings."""
    names = book.sheet_names
    if options.sheet is not None:
        wanted = str(options.sheet)
        names = [name for name in names if bare(name) == bare(wanted)]
        names = names or [name for at, name in enumerate(book.sheet_names, 1) if str(at) == wanted]
    if not names:
        raise InputError(f'{file.name} has no sheet "{options.sheet}"; its sheets are {listing(book.sheet_names)}')
    sheets = {name: book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in names}
    tables = {name: sheet.to_polars() for name, sheet in sheets.items() if sheet.height}
    tables = {name: table for name, table in tables.items() if sheets[name].visible == "visible"} or tables
    if not tables:
        return names[0], pl.DataFrame()
    sizes = {name: table.estimated_size() for name, table in tables.items()}
    best = max(tables, key=sizes.__getitem__)
    rivals = [
        name
        for name, table in tables.items()
        if (sizes[name] * 4 > sizes[best] and table.height > 5) or table.row(0) == tables[best].row(0)
    ]
    if len(rivals) > 1:
        raise InputError(f"{file.name} has several sheets of data: {listing(rivals)}; choose with --sheet NAME")
    if len(tables) > 1:
        file.found.guesses["sheet"] = best
        file.found.notes["sheets"] = f"smaller sheets, not read: {listing(name for name in tables if name != best)}"
    return best, tables[best]


def _as_shown(column: pl.Series, text: pl.Series) -> pl.Series:
    """Excel stores whole numbers as floats, and dates as moments at midnight."""
    if not 0 < column.count() == text.count():  # in a column of numbers, a word such as "N/A" is read as a blank
        return text
    if column.dtype == pl.Float64 and ((column == column.floor()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    if column.dtype == pl.Datetime and (column == column.dt.truncate("1d")).all():
        return column.cast(pl.Date)
    return column
