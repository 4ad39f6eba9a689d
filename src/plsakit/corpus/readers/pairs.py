"""Tables of co-occurrences, such as user, item and plays."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from plsakit.corpus.frames import as_text, number
from plsakit.corpus.readers.columns import TEXT_NAMES, bare, find_column, listing
from plsakit.corpus.readers.options import Findings
from plsakit.errors import InputError

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_SAMPLE_KEYS = 5000
_FEWEST_KEYS = 10  # fewer are labels, such as "positive" and "negative"


def find_usual_pairs(rows: pl.DataFrame, names: Sequence[str], source: str) -> tuple[str, ...]:
    """The columns that held the pairs in an earlier input, or none if this one lacks either key."""
    present = {*map(bare, rows.columns)}
    if not names or not {*map(bare, names[:2])} <= present:
        return ()
    columns = tuple(find_column(rows.columns, name, source) for name in names if bare(name) in present)
    if len(columns) < len(names) and rows.width > 2:
        raise InputError(
            f'{source} has no column "{listing(names[2:])}", which held the fitted counts; give --pairs ROW ITEM,'
            f" and --count COLUMN if one of {listing(rows.columns)} holds them"
        )
    return columns


def guess_pairs(rows: pl.DataFrame) -> tuple[str, ...]:
    """The columns of a table that is just two short, repeating keys and perhaps a count."""
    rows = rows[[column.name for column in rows if column.count()]]
    if rows.width not in (2, 3) or any(bare(name) in TEXT_NAMES for name in rows.columns):
        return ()
    for column in rows.get_columns()[:2]:
        if column.dtype.is_nested():
            return ()
        keys = as_text(column).drop_nulls()
        sample = keys.gather_every(1 + len(keys) // _SAMPLE_KEYS)
        if sample.str.len_bytes().sum() > 40 * len(sample) or sample.str.count_matches(" ").sum() > 3 * len(sample):
            return ()
        if not _FEWEST_KEYS <= keys.n_unique() <= 0.7 * len(keys):
            return ()
    if rows.width == 3:
        name = rows.columns[2]
        if re.search("time|date|year|id$", bare(name)) or _numbers(rows[name]).null_count() * 2 > rows.height:
            return ()
    return tuple(rows.columns)


def sum_pairs(rows: pl.DataFrame, columns: tuple[str, ...], found: Findings) -> tuple[pl.DataFrame, csr_array]:
    """The distinct values of the row column, and their counts of each item, both in order of first appearance."""
    from scipy.sparse import coo_array

    from plsakit.corpus.readers.counts import checked

    (row, _, originals), (item, items, _) = (_numbered(rows[name]) for name in columns[:2])
    counts = _numbers(rows[columns[2]]).to_numpy() if len(columns) == 3 else np.ones(rows.height)
    complete = (row >= 0) & (item >= 0)
    if len(bad := np.flatnonzero(complete & ~(np.isfinite(counts) & (counts >= 0)))):
        value = listing([as_text(rows[columns[2]])[int(bad[0])] or ""])
        raise InputError(
            f"{found.name}, row {bad[0] + 1}: {listing(columns[2:])} is {value}; a count must be a number, 0 or more,"
            " with no mark between its thousands"
        )
    if not complete.all():
        found.notes["pairs"] = f"pairs with a blank {' or '.join(columns[:2])}, left out: {(~complete).sum():,}"
        counts, row, item = counts[complete], row[complete], item[complete]
    found.words = items.to_list()
    return originals.to_frame(), checked(coo_array((counts, (row, item)), (len(originals), len(items))), found)


def _numbered(column: pl.Series) -> tuple[np.ndarray, pl.Series, pl.Series]:
    """Each value's number, or -1 if it is blank; the names so numbered; and the first value that had each name."""
    spellings, distinct = number(text := as_text(column))
    distinct = distinct if column.dtype == pl.String else column.filter(text.is_first_distinct())
    names = as_keys(distinct).str.normalize("NFC")
    numbers = np.full(len(names), -1, np.int32)
    numbers[names.is_not_null().to_numpy()], known = number(names.drop_nulls())
    return numbers.take(spellings), known, distinct.filter(names.is_first_distinct() & names.is_not_null())


def as_keys(column: pl.Series) -> pl.Series:
    """Values as names, blank ones null. 7.0 is "7", since one blank turns a pandas column of ids into floats."""
    keys = as_text(column).str.strip_chars().replace("", None)
    return keys.str.strip_suffix(".0") if keys.str.contains(r"^\d+\.0$").all() else keys


def _numbers(column: pl.Series) -> pl.Series:
    """Counts as numbers, null where unreadable. "1,234" and "1.234" are null if they could be 1234 or a fraction."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64)
    if (whole := as_text(column).cast(pl.Int64, strict=False)).count() == column.count():
        return whole.cast(pl.Float64)
    text = as_text(column).str.normalize("NFKC").str.replace_all(r"[\s'’]", "")
    for mark in (",", "."):
        marked = text.filter(text.str.contains(mark, literal=True))
        if len(marked) and marked.str.contains(rf"^[1-9]\d{{0,2}}(\{mark}\d{{3}})+$").all():
            # Fractions written to three places would all have a mark, so whole numbers beside them mean thousands.
            text = text.str.replace_all(mark, "" if len(marked) < text.count() else "?", literal=True)
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
