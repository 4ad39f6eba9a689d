"""Documents that are already in Python: frames, lists, matrices and gensim corpora."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl

from plsakit.corpus.frames import series_of, strings
from plsakit.corpus.readers.header import column_names
from plsakit.corpus.readers.options import Findings, ReadOptions
from plsakit.corpus.readers.records import frame_of, rows_in
from plsakit.corpus.readers.words import find_words
from plsakit.errors import InputError

_BATCH = 20_000


def read_object(source: Any, options: ReadOptions, found: Findings) -> Iterator[Any]:
    """Frames of rows, or sparse matrices of counts."""
    pandas = sys.modules.get("pandas")
    found.name = "the data frame"
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        yield source.lazy().collect()
    elif isinstance(source, pl.Series):
        yield source.to_frame(source.name or "text")
    elif pandas and isinstance(source, pandas.DataFrame):
        yield _from_pandas(source, found)
    elif pandas and isinstance(source, pandas.Series):
        found.text = ("text" if source.name is None else str(source.name),)
        yield _from_pandas(source.to_frame(found.text[0]), found)
    elif hasattr(source, "tocsr") or (isinstance(source, np.ndarray) and source.dtype.kind in "biuf"):
        from plsakit.corpus.readers.counts import from_matrix

        found.name = "the matrix"
        yield from_matrix(source, find_words(options, found), found)
    elif isinstance(source, Mapping):
        found.name = "the dictionary"
        yield frame_of(rows_in(source, found.name), found.name)
    elif isinstance(source, Iterable) and not isinstance(source, bytes):
        found.name = "the list"
        yield from _from_items(source.tolist() if isinstance(source, np.ndarray) else source, options, found)
    else:
        raise InputError(f"cannot read documents from {type(source).__name__}; give a path, a list or a data frame")


def _from_items(source: Iterable[Any], options: ReadOptions, found: Findings) -> Iterator[Any]:
    items = iter(source)
    while batch := list(islice(items, _BATCH)):
        if set(map(type, batch)) == {str}:
            yield strings(batch).to_frame("text")
            continue
        example = next((item[0] for item in batch if isinstance(item, list | tuple) and item), None)
        if isinstance(example, list | tuple):
            from plsakit.corpus.readers.counts import from_bags

            words = find_words(options, found)
            if words is None and (own := getattr(source, "dictionary", None) or getattr(source, "id2word", None)):
                words = find_words(ReadOptions(vocabulary=own), found)
            yield from_bags(chain(batch, items), words, found)
        elif any(isinstance(item, bytes) for item in batch):
            raise InputError("the documents are bytes; decode them to strings first")
        else:
            yield frame_of([item.tolist() if isinstance(item, np.ndarray) else item for item in batch], found.name)


def _from_pandas(frame: Any, found: Findings) -> pl.DataFrame:
    """An index that says more than a row's position becomes the first column, and gives the ids."""
    if frame.index.name is not None or frame.index.dtype.kind not in "iu":
        one_level, frame = frame.index.nlevels == 1, frame.reset_index(allow_duplicates=True)
        if one_level and frame.iloc[:, 0].is_unique:
            found.id = str(frame.columns[0])
    names = column_names([str(name) for name in frame.columns], frame.shape[1])
    return pl.DataFrame({name: _from_pandas_column(frame.iloc[:, at]) for at, name in enumerate(names)})


def _from_pandas_column(column: Any) -> pl.Series:
    if column.dtype != object:
        with suppress(ImportError, TypeError, ValueError):  # most types need PyArrow, which may be absent
            return pl.from_pandas(column.to_frame("values"))["values"]
    values = zip(column.tolist(), column.isna().tolist(), strict=True)
    return series_of([None if missing else v.tolist() if isinstance(v, np.ndarray) else v for v, missing in values])
