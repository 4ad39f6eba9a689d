"""Count matrices: Matrix Market, UCI bag of words, LDA-C, SciPy's npz and gensim corpora."""

import re
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from plsakit.corpus.matrices import checked_csr
from plsakit.corpus.readers import limits
from plsakit.corpus.readers.options import Findings, ReadOptions
from plsakit.corpus.readers.stream import File, first_line, with_newlines
from plsakit.corpus.readers.words import find_words, name_columns
from plsakit.errors import InputError

BUCKET_ENTRIES = 1 << 21

_ENTRY = pl.Schema({"row": pl.Int32, "column": pl.Int32, "count": pl.Float64})
_HEADER_NUMBER = re.compile(rb"(?:\s|%[^\n]*+)*+([0-9]{1,18})(?!\S)")
_WHITESPACE_TO_NEWLINES = bytes.maketrans(b" \t\r", b"\n\n\n")


def read_coordinates(file: File, options: ReadOptions) -> Iterator[sp.csr_array]:
    """Matrix Market and UCI files: three sizes, then a line for each count, with ids from 1."""
    blocks = ((line, with_newlines(block)) for line, block in file.blocks())
    _, block = next(blocks, (1, b""))
    banner = block.lstrip()[:200].partition(b"\n")[0].lower().split() if block.lstrip()[:2] == b"%%" else []
    if {b"array", b"complex", b"skew-symmetric"} & {*banner}:
        raise InputError(f"{file.name} is not a sparse matrix of counts; save it in Matrix Market's coordinate form")
    sizes: list[int] = []
    at = 0
    while len(sizes) < 3:
        if not (number := _HEADER_NUMBER.match(block, at)):
            raise InputError(f"{file.name} must start with its numbers of documents, words and counts")
        sizes.append(int(number[1]))
        at = number.end()
    height, width, declared = sizes
    limits.check_shape(file.name, (height, width), declared)
    words = find_words(options, file.found, file.path)
    transposed = words is not None and height == len(words) != width  # words by documents, as R's tm writes

    is_inside = pl.col("row").is_between(1, height) & pl.col("column").is_between(1, width)

    def entries() -> Iterator[pl.DataFrame]:
        total = 0
        for line, text in chain([(1 + block.count(b"\n", 0, at), block[at:])], blocks):
            part = _entries(text, b"pattern" in banner, file.name, line)
            if not part.select(is_inside.all()).item():
                raise InputError(f"{file.name} has ids outside 1 to {height:,} and 1 to {width:,}, which it declares")
            total += len(part)
            yield _mirrored(part) if transposed else part
            if b"symmetric" in banner and height == width:
                yield _mirrored(part.filter(pl.col("row") != pl.col("column")))
        if total != declared:
            raise InputError(f"{file.name} declares {declared:,} counts but holds {total:,}; is it cut short?")
        name_columns(words, height if transposed else width, file.found)

    n_rows, n_columns = (width, height) if transposed else (height, width)
    step = max(1, n_rows * BUCKET_ENTRIES // max(declared, BUCKET_ENTRIES) if file.found.in_chunks else n_rows)
    runs = _by_row(entries(), n_rows, step) if step < n_rows else [pl.concat(entries())]
    for start, run in zip(range(0, n_rows, step), runs, strict=False):
        row, column, count = (values.to_numpy() for values in run)
        shape = min(step, n_rows - start), n_columns
        yield checked(sp.coo_array((count, (row - (start + 1), column - 1)), shape), file.found)


def _mirrored(entries: pl.DataFrame) -> pl.DataFrame:
    return entries.select(row="column", column="row", count="count")


def _entries(text: bytes, pattern: bool, name: str, line: int) -> pl.DataFrame:
    """Lines of row, column and count. A pattern has no counts."""
    schema = dict(list(_ENTRY.items())[: 2 if pattern else 3])
    entries = _numbers(text, schema)
    if entries is None:  # Polars wants single spaces and no comment, as nearly all files have
        lines = pl.read_lines(b"\n" + text).to_series().str.replace_all(r"\s+", " ").str.replace(" ?(%.*)?$", "")
        entries = _numbers(lines.filter(lines != "").str.strip_prefix(" ").str.join("\n").item().encode(), schema)
    if entries is None:
        count = "" if pattern else r" [-+]?[0-9]*\.?[0-9]*([eE][-+]?[0-9]+)?"
        line += (~lines[1:].str.contains(f"^( ?[0-9]{{1,9}} [0-9]{{1,9}}{count})?$")).arg_max() or 0
        raise InputError(f"{name}, line {line}: expected the numbers of a document, a word and a count")
    return entries.with_columns(count=1.0) if pattern else entries


def _numbers(text: bytes, schema: dict[str, Any]) -> pl.DataFrame | None:
    names = " ".join(schema).encode() + b"\n"
    with suppress(pl.exceptions.PolarsError):
        table = pl.read_csv(names + text.lstrip(), separator=" ", quote_char=None, schema=schema)
        return None if any(column.null_count() for column in table) else table
    return None


def _by_row(parts: Iterable[pl.DataFrame], n_rows: int, step: int) -> Iterator[pl.DataFrame]:
    """Entries in any order as consecutive runs of `step` rows. Each run waits on disk, so that memory stays bounded."""
    with tempfile.TemporaryFile() as spool:
        places: dict[int, list[tuple[int, int]]] = {}
        for part in parts:
            for (bucket,), run in part.group_by(bucket=(pl.col("row") - 1) // step):
                places.setdefault(bucket, []).append(
                    (spool.tell(), spool.write(run.select(*_ENTRY).write_ipc(None).getbuffer()))
                )
        for bucket in range(-(-n_rows // step)):
            runs = [pl.DataFrame(schema=_ENTRY)]
            for start, size in places.get(bucket, ()):
                spool.seek(start)
                runs.append(pl.read_ipc(spool.read(size)))
            yield pl.concat(runs)


def read_ldac(file: File, options: ReadOptions) -> Iterator[sp.csr_array]:
    """A line for each document: how many words it has, then word:count for each, with ids from 0."""
    words = find_words(options, file.found, file.path)
    width = len(words) if words is not None else 0
    if words is None:  # every chunk must have the same columns, so they take a pass of their own
        entries = 0
        for line, block in file.blocks():
            ids = _ldac_block(block, file.name, line)[1]
            width, entries = max(width, int(ids.max(initial=-1)) + 1), entries + len(ids)
        limits.check_shape(file.name, (1, width), entries)
    name_columns(words, width, file.found)
    for line, block in file.blocks():
        counts, ids, starts = _ldac_block(block, file.name, line)
        if ids.max(initial=-1) >= width:
            name_columns(words, int(ids.max()) + 1, file.found)
        yield checked(sp.csr_array((counts, ids, starts), (len(starts) - 1, width)), file.found)


def _ldac_block(block: bytes, name: str, line: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Counts, word ids and row starts. With each item on a line of its own, this is a table of two columns."""

    def parse(text: bytes) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        table = b"id:count\n" + text.translate(_WHITESPACE_TO_NEWLINES)
        try:
            items = pl.read_csv(table, separator=":", quote_char=None, schema={"id": pl.Int64, "count": pl.Float64})
        except pl.exceptions.PolarsError:
            return None
        items = items.filter(pl.any_horizontal(pl.all().is_not_null()))
        numbers, is_length = items["id"].fill_null(-1).to_numpy(), items["count"].is_null().to_numpy()
        heads = np.append(np.flatnonzero(is_length), len(numbers))
        if heads[0] or (numbers < 0).any() or (numbers[is_length] != np.diff(heads) - 1).any():
            return None
        return items["count"].drop_nulls().to_numpy(writable=True), numbers[~is_length], heads - np.arange(len(heads))

    if parsed := parse(block):
        return parsed
    lines = block.splitlines()
    while len(lines) > 1:  # bisect for the first bad line
        half = len(lines) // 2
        line, lines = (line + half, lines[half:]) if parse(b"\n".join(lines[:half])) else (line, lines[:half])
    raise InputError(f'{name}, line {line}: expected a number of words and that many pairs, as in "2 0:1 7:3"')


def read_npz(file: File, options: ReadOptions) -> Iterator[sp.csr_array]:
    try:
        with file.open() as raw:
            matrix = sp.load_npz(raw)
    except Exception as error:  # damage surfaces from zipfile, NumPy and SciPy as a dozen unrelated types
        raise InputError(
            f"{file.name} is damaged or no sparse matrix ({first_line(error)}); write it with scipy.sparse.save_npz"
        ) from None
    yield from_matrix(matrix, find_words(options, file.found, file.path), file.found)


def from_matrix(matrix: Any, words: list[str] | None, found: Findings) -> sp.csr_array:
    """A sparse or dense matrix of documents by words."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(f"{found.name} must be a matrix of numbers, with a row for each document")
    if sp.issparse(matrix):
        limits.check_shape(found.name, matrix.shape, matrix.nnz)
    name_columns(words, matrix.shape[1], found)
    return checked(checked_csr(matrix, found.name), found)


def from_bags(bags: Iterable[Any], words: list[str] | None, found: Findings) -> sp.csr_array:
    """A gensim corpus: for each document, pairs of a word's id and its count."""
    try:
        documents = [list(bag) for bag in bags]
        starts = np.cumsum([0, *map(len, documents)])
        entries = np.fromiter(map(tuple, chain.from_iterable(documents)), [("id", np.int64), ("count", np.float64)])
        shape = len(documents), int(entries["id"].max(initial=-1)) + 1
        matrix = sp.csr_array((entries["count"], entries["id"], starts), shape)
    except (TypeError, ValueError, OverflowError):
        raise InputError("each document of a bag-of-words corpus must be a list of (word id, count) pairs") from None
    return from_matrix(matrix, words, found)


def checked(matrix: sp.csr_array | sp.coo_array, found: Findings) -> sp.csr_array:
    """A copy in canonical form, with a column for each of the words found."""
    if not (np.isfinite(matrix.data) & (matrix.data >= 0)).all():
        raise InputError(f"{found.name} has a count that is negative, infinite or missing; counts must be 0 or more")
    counts = sp.csr_array(matrix, dtype=np.float64, copy=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    counts.resize(counts.shape[0], len(found.words or ()))
    return counts
