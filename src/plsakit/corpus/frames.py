"""Columns that keep their values: from Python objects, across chunks, and as text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl

# Nested values stay JSON text. As structs they would gain every key of every other row.
JSON = pl.Extension("arrow.json", pl.String)
TOKENS = pl.List(pl.String)


def series_of(values: Sequence[Any]) -> pl.Series:
    """A column of Python values, in their own type if they share one and otherwise as text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {list, tuple}:
        if {type(token) for tokens in values if tokens for token in tokens} <= {str}:
            with suppress(UnicodeError):
                lengths = pl.Series([None if tokens is None else len(tokens) for tokens in values])
                flat = pl.Series([token for tokens in values if tokens for token in tokens], dtype=pl.String)
                return regroup(flat, lengths)
    elif kinds == {int, float} and all(abs(value) <= 2**53 for value in values if type(value) is int):
        return pl.Series(values, dtype=pl.Float64, strict=False)
    elif len(kinds) <= 1 and dict not in kinds:
        with suppress(TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
            series = pl.Series(values, dtype=pl.Int64 if kinds == {int} else None)
            if series.dtype != pl.Object:
                return series
    if kinds & {list, tuple, dict}:
        texts = [None if value is None else json.dumps(value, ensure_ascii=False, default=str) for value in values]
        return strings(texts).ext.to(JSON)
    # NaN is how pandas and Python's JSON writer say that a text is missing.
    return strings([None if value is None or value != value else str(value) for value in values])


def strings(texts: Sequence[str | None]) -> pl.Series:
    """Half an emoji, as left by cutting JSON text short, cannot be stored as UTF-8 and becomes U+FFFD."""
    with suppress(UnicodeError):
        return pl.Series(texts, dtype=pl.String)
    whole = [text and text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts]
    return pl.Series(whole, dtype=pl.String)


def number(names: pl.Series) -> tuple[np.ndarray, pl.Series]:
    """The number of each name, from 0 in the order in which they first come, and the distinct names."""
    firsts = names.to_frame("name").with_row_index().select(pl.first("index").over("name")).to_series().to_numpy()
    is_first = firsts == np.arange(len(names))
    return (is_first.cumsum(dtype=np.int32) - 1).take(firsts), names.filter(pl.Series(is_first))


def regroup(flat: pl.Series, lengths: pl.Series) -> pl.Series:
    """Consecutive runs of `flat` as lists. Far faster than building the lists one by one."""
    owner = pl.int_range(len(lengths), eager=True).repeat_by(lengths.fill_null(0)).explode(empty_as_null=False)
    runs = pl.DataFrame({"row": owner, "run": flat}).set_sorted("row").group_by("row", maintain_order=True).agg("run")
    rows = pl.DataFrame({"length": lengths}).with_row_index("row").cast({"row": pl.Int64})
    rows = rows.join(runs, on="row", how="left", maintain_order="left")
    return rows.select(pl.when(pl.col("length").is_not_null()).then(pl.col("run").fill_null([]))).to_series()


def as_text(column: pl.Series) -> pl.Series:
    """Any column as strings, with nested values as JSON."""
    if isinstance(column.dtype, pl.BaseExtension):
        return as_text(column.ext.storage())
    if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
        write = (lambda value: json.dumps(value, ensure_ascii=False, default=str)) if column.dtype.is_nested() else str
        return pl.Series(
            column.name, [None if value is None else write(value) for value in column.to_list()], pl.String
        )
    return (column.fill_nan(None) if column.dtype.is_float() else column).cast(pl.String)


def common_schema(schemas: Iterable[Mapping[str, pl.DataType]]) -> dict[str, pl.DataType]:
    """Columns that can hold every chunk. One that turns up late is placed after the column that it followed."""
    order: list[str] = []
    kinds: dict[str, list[pl.DataType]] = {}
    for schema in schemas:
        previous = None
        for name, dtype in schema.items():
            if name not in kinds:
                at_end = not order or order[-1] == previous
                order.insert(len(order) if at_end else 0 if previous is None else order.index(previous) + 1, name)
                kinds[name] = []
            if dtype != pl.Null and dtype not in kinds[name]:
                kinds[name].append(dtype)
            previous = name
    return {name: _common_type(kinds[name]) for name in order}


def _common_type(dtypes: list[pl.DataType]) -> pl.DataType:
    if len(dtypes) == 1:
        return dtypes[0]
    if dtypes and all(dtype.is_numeric() for dtype in dtypes):
        return pl.Int64() if all(dtype.is_integer() for dtype in dtypes) else pl.Float64()
    return JSON if any(dtype == JSON or dtype.is_nested() for dtype in dtypes) else pl.String()


def conform(frame: pl.DataFrame, schema: Mapping[str, pl.DataType]) -> pl.DataFrame:
    """A chunk with the columns of `common_schema`."""
    if list(frame.schema.items()) == list(schema.items()):
        return frame
    blank = pl.repeat(None, frame.height, eager=True)
    return pl.DataFrame({name: _cast(frame.get_column(name, default=blank), dtype) for name, dtype in schema.items()})


def _cast(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    if column.dtype == dtype:
        return column
    if dtype == JSON:
        return as_json(column).ext.to(JSON)
    return as_text(column) if dtype == pl.String else column.cast(dtype)


def as_json(column: pl.Series) -> pl.Series:
    """Each value as JSON text."""
    if column.dtype == JSON or column.dtype.is_nested():
        return as_text(column)
    plain = as_text(column) if column.dtype in (pl.Object, pl.Binary) else column
    encoded = plain.alias("v").to_frame().to_struct().struct.json_encode().str.slice(len('{"v":')).str.head(-1)
    return encoded.set(encoded == "null", None).alias(column.name)


def concat(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    schema = common_schema(frame.schema for frame in frames)
    return pl.concat([conform(frame, schema) for frame in frames])
