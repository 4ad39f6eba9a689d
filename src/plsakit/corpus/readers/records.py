"""JSON, JSON Lines and plain text by line."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

import polars as pl

from plsakit.corpus.frames import TOKENS, series_of
from plsakit.corpus.readers import limits
from plsakit.corpus.readers.options import ReadOptions
from plsakit.corpus.readers.stream import File, first_line, with_newlines
from plsakit.errors import InputError

_DECODER = json.JSONDecoder(strict=False)  # a raw tab within a string is harmless


def read_lines(file: File, options: ReadOptions) -> Iterator[pl.DataFrame]:
    """A document on each line. Blank lines keep their rows, so that row numbers are line numbers."""
    skip = (options.skip or 0) + bool(options.header)
    for line, block in file.blocks():
        # The leading line keeps Polars from taking the first bytes for those of a compressed file.
        lines = pl.read_lines(b"\n" + with_newlines(block), name="text")
        yield lines.slice(1 + max(0, skip + 1 - line))


def read_json_lines(file: File, options: ReadOptions) -> Iterator[pl.DataFrame]:
    for first, block in file.blocks():
        lines = with_newlines(block).decode().split("\n")
        filled = [line for line in lines if line and not line.isspace()]
        try:
            values = _DECODER.decode(f"[{','.join(filled)}]")  # one call for many lines is twice as fast
        except (ValueError, RecursionError):
            values = []
        if len(values) != len(filled):
            values = [value for at, line in enumerate(lines) for value in _values(line, file.name, first + at)]
        yield frame_of(values, file.name)


def read_json(file: File, options: ReadOptions) -> Iterator[pl.DataFrame]:
    values = list(_values(file.text(), file.name, 1))
    yield frame_of(rows_in(values[0], file.name) if len(values) == 1 else values, file.name)


def _values(text: str, name: str, line: int) -> Iterator[Any]:
    """The JSON values that follow one another in `text`, which starts on `line`."""
    at = 0
    while True:
        while at < len(text) and (text[at].isspace() or text[at] in ",\ufeff"):
            at += 1
        if at == len(text):
            return
        try:
            value, at = _DECODER.raw_decode(text, at)
        except json.JSONDecodeError as error:
            where = f"{name}, line {line + error.lineno - 1}, column {error.colno}"
            raise InputError(f"{where}: not valid JSON ({error.msg.removesuffix(' at')}); mend that line") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {line}: the JSON cannot be read ({first_line(error)})") from None
        yield value


def rows_in(value: Any, name: str) -> Sequence[Any]:
    """The rows of a JSON document or a Python dictionary, in any of the usual arrangements."""
    if not isinstance(value, Mapping):
        return value if isinstance(value, list) else [value]
    items = list(value.values())
    if _all(value.get("data"), list) and _all(value.get("columns"), str):  # pandas' "split"
        return [dict(zip(value["columns"], row, strict=False)) for row in value["data"]]
    lists = [item for item in items if isinstance(item, list) and item]
    if len(lists) == len(items) and len(set(map(len, lists))) == 1 and not any(_all(c, dict) for c in lists):
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]  # a list for each column
    if _all(items, dict) and items[0] and all(str(key).isdigit() for key in items[0]):  # pandas' default
        return [{column: cells.get(key) for column, cells in value.items()} for key in items[0]]
    tables = [item for item in lists if _all(item, dict)] or lists
    wrapped = [item for item in items if isinstance(item, dict) and any(_all(v, dict) for v in item.values())]
    if len(tables) == 1 and "text" not in value:  # {"reviews": [...], "page": 1}
        return tables[0]
    if len(wrapped) == 1 and not tables:
        return rows_in(wrapped[0], name)
    if _all(items, dict):
        return [{"id": key} | item for key, item in value.items()]
    if "text" in value or not items:
        return [value] if items else []
    if _all(items, str) or (len(lists) == len(items) and all(_all(item, str) for item in lists)):
        return [{"id": key, "text": item} for key, item in value.items()]
    raise InputError(f"{name} holds no single list of documents; save the one that you want by itself")


def _all(values: Any, kind: type) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, kind) for value in values)


def frame_of(values: Sequence[Any], name: str) -> pl.DataFrame:
    """Records as columns, and anything else as one column of texts or of tokens."""
    kinds = set(map(type, values))
    if not any(issubclass(kind, Mapping) for kind in kinds):
        column = series_of(values)
        return column.alias("tokens" if column.dtype == TOKENS else "text").to_frame()
    if kinds != {dict}:
        values = [value if isinstance(value, Mapping) else {} if value is None else {"text": value} for value in values]
    keys = dict.fromkeys(chain.from_iterable(values))
    limits.check_columns(name, len(keys))
    if len(keys) * len(values) > 10**7 + 100 * sum(map(len, values)):
        raise InputError(f"the records in {name} have {len(keys):,} different keys; give them the same few keys")
    names = series_of([str(key) for key in keys])
    return pl.DataFrame(
        {n: series_of([value.get(key) for value in values]) for n, key in zip(names, keys, strict=True)}
    )
