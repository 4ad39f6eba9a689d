"""From any input to documents, whole or in chunks."""

import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from plsakit.corpus.forks import refuse_after_fork
from plsakit.corpus.frames import JSON, TOKENS, as_text, concat
from plsakit.corpus.readers.columns import (
    find_column,
    find_text,
    find_usual_text,
    guess_id,
    guess_text,
    listing,
    text_of,
)
from plsakit.corpus.readers.folder import read_folder, read_shards
from plsakit.corpus.readers.limits import MB
from plsakit.corpus.readers.objects import read_object
from plsakit.corpus.readers.options import Findings, ReadOptions
from plsakit.corpus.readers.pairs import as_keys, find_usual_pairs, guess_pairs, sum_pairs
from plsakit.corpus.readers.source import Source
from plsakit.corpus.readers.stream import STANDARD_INPUT
from plsakit.errors import InputError

_DEFAULTS = ReadOptions()


class _Roles(NamedTuple):
    text: tuple[str, ...] = ()
    id: str | None = None
    pairs: tuple[str, ...] = ()


def read(source: Any, options: ReadOptions = _DEFAULTS) -> Source:
    """Read documents from a file, a folder, "-" for standard input, a list of paths, or a Python collection."""
    if isinstance(source, Source):
        return source
    found = Findings()
    parts = _parts(source, options, found)
    first = next(parts)
    roles = _find_roles(first, options, found)
    return _source([first, *parts], roles, found, start=0)


def read_chunks(source: Any, options: ReadOptions = _DEFAULTS, chunk_bytes: int = 64 * MB) -> Iterator[Source]:
    """The documents of `read`, about `chunk_bytes` of them at a time."""
    if isinstance(source, Source):
        yield from _cut(source, chunk_bytes)
        return
    found = Findings(in_chunks=True)
    parts = _parts(source, options, found)
    held = [next(parts)]
    roles = _find_roles(held[0], options, found)
    start, size = 0, _bytes(held[0])
    for part in parts:
        if size + _bytes(part) > chunk_bytes and not roles.pairs:  # a row's pairs may lie anywhere in the file
            yield from _cut(_source(held, roles, found, start), chunk_bytes)
            held, start, size = [], start + sum(part.shape[0] for part in held), 0
        held.append(part)
        size += _bytes(part)
    yield from _cut(_source(held, roles, found, start), chunk_bytes)


def read_table(source: Any, options: ReadOptions = _DEFAULTS) -> pl.DataFrame:
    """An input's rows, without looking for documents in them."""
    found = Findings()
    parts = list(_parts(source, options, found))
    if not isinstance(parts[0], pl.DataFrame):
        raise InputError(f"{found.name} is a matrix of counts, not a table")
    return concat(parts)


def _parts(source: Any, options: ReadOptions, found: Findings) -> Iterator[Any]:
    """Frames of rows, or sparse matrices of counts: at least one, and none of them empty."""
    refuse_after_fork("this call")
    if isinstance(source, str | os.PathLike):
        if isinstance(source, str) and (not source or len(source) > 1000 or "\n" in source or "\0" in source):
            raise InputError("a string is taken as a file name; to give one text, put it in a list")
        path = Path(source).expanduser()
        found.name = "standard input" if path == STANDARD_INPUT else str(path)
        is_folder = os.path.isdir(path)  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        parts = read_folder(path, options, found) if is_folder else read_shards([path], options, found)
    elif isinstance(source, list | tuple) and source and all(isinstance(item, os.PathLike) for item in source):
        found.name = listing(map(str, source), most=2)
        parts = read_shards([Path(item).expanduser() for item in source], options, found)
    else:
        parts = read_object(source, options, found)
    filled = (part for part in parts if part.shape[0])
    if (first := next(filled, None)) is None:
        raise InputError(f"{found.name} has no rows of data")
    return chain([first], filled)


def _find_roles(rows: Any, options: ReadOptions, found: Findings) -> _Roles:
    """Which columns hold what, judged by the first block alone so that `read` and `read_chunks` agree."""
    if not isinstance(rows, pl.DataFrame):
        if options.text or options.id or options.pairs:
            raise InputError(f"{found.name} is a matrix of counts, so it has no columns for --text, --id or --pairs")
        return _Roles()
    if options.pairs:
        wanted = [name for name in (*options.pairs, options.count) if name is not None]
        pairs = tuple(find_column(rows.columns, name, found.name) for name in wanted)
        if len(set(pairs)) < len(pairs):
            raise InputError("--pairs and --count must name different columns")
        return _Roles(id=pairs[0], pairs=pairs)
    text = tuple(dict.fromkeys(find_text(rows, name, found.name) for name in options.text))
    if not text:
        text = find_usual_text(rows, options.usual_text, found.name) or tuple(found.text)
        pairs = find_usual_pairs(rows, options.usual_pairs, found.name)
        if pairs or not (text or options.usual_text) and (pairs := guess_pairs(rows)):
            found.guesses |= {"pairs": " ".join(pairs[:2])} | ({"count": pairs[2]} if pairs[2:] else {})
            return _Roles(id=pairs[0], pairs=pairs)
        text = text or guess_text(rows, found.name)
        if rows.width > 1:
            found.guesses["text"] = listing(name for name in text if text_of(rows, name).dtype != pl.Null)
    if options.id is not None:
        return _Roles(text, find_column(rows.columns, options.id, found.name))
    if found.id is None and (guess := guess_id(rows, taken=text)) is not None:
        found.id = found.guesses["id"] = guess
    return _Roles(text, found.id)


def _source(parts: list[Any], roles: _Roles, found: Findings, start: int) -> Source:
    """Consecutive parts as documents, the first of which is number `start` of the input."""
    documents: dict[str, Any]
    if not isinstance(parts[0], pl.DataFrame):
        from scipy.sparse import vstack

        documents = {"counts": parts[0] if len(parts) == 1 else vstack(parts, format="csr")}
        rows = pl.select(id=pl.int_range(start + 1, start + 1 + documents["counts"].shape[0]))
    elif roles.pairs:
        rows, counts = sum_pairs(concat(parts), roles.pairs, found)
        documents = {"counts": counts}
    else:
        rows = concat(parts)
        documents = _contents(rows, roles.text)
    ids = pl.int_range(start + 1, start + 1 + rows.height, eager=True).cast(pl.String)
    if roles.id is not None:
        given = as_keys(rows[roles.id]) if roles.id in rows.columns else ids.clear(rows.height)
        ids = given.zip_with(given.is_not_null(), "row-" + ids) if given.null_count() else given
    return Source(
        found.name,
        rows,
        ids.alias("id"),
        guesses=dict(found.guesses),
        paths=tuple(found.paths),
        words=found.words,
        text_columns=tuple(name for name in roles.text if text_of(rows.head(1), name).dtype != pl.Null),
        id_column=roles.id,
        pairs=roles.pairs,
        notes=tuple(found.notes.values()),
        **documents,
    )


def _contents(rows: pl.DataFrame, names: tuple[str, ...]) -> dict[str, pl.Series]:
    """The chosen columns joined, as token lists if that is what they all hold, and otherwise as text."""
    columns = [text_of(rows, name) for name in names]
    if all(column.dtype == TOKENS for column in columns):
        joined = pl.select(pl.concat_list(pl.lit(column).fill_null([]) for column in columns)).to_series()
        return {"tokens": joined.list.drop_nulls().alias("tokens")}
    if nested := [column.name for column in columns if column.dtype == JSON or column.dtype == pl.Struct]:
        raise InputError(
            f'"{listing(nested[:1])}" holds nested values, not texts or words; name a key with --text COLUMN.KEY'
        )
    texts = [column.list.join(" ") if column.dtype == TOKENS else as_text(column) for column in columns]
    if len(texts) > 1:
        filled = (pl.lit(text.replace("", None)) for text in texts)
        texts = [pl.select(pl.concat_str(filled, separator="\n\n", ignore_nulls=True)).to_series()]
    return {"texts": (texts[0].fill_null("") if texts[0].has_nulls() else texts[0]).alias("text")}


def _bytes(part: Any) -> int:
    return int(part.estimated_size()) + 16 * part.height if isinstance(part, pl.DataFrame) else 16 * part.nnz


def _cut(source: Source, chunk_bytes: int) -> Iterator[Source]:
    pieces = max(1, round(_bytes(source.rows if source.counts is None else source.counts) / chunk_bytes))
    step = max(1, -(-len(source) // pieces))
    for start in range(0, len(source), step):
        yield source if pieces == 1 else source[start : start + step]
