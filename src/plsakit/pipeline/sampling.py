"""A random sample of an input that is read a part at a time, for what needs its documents at hand."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
import scipy.sparse as sp

from plsakit.corpus.frames import concat
from plsakit.corpus.readers import Source

_FEWEST_ROWS = 100  # are kept however long they are
_THINNING = 0.7


@dataclasses.dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Sample(Source):
    """Some rows of an input, in their order."""

    numbers: np.ndarray  # of the rows in the input, from 1


class Sampler:
    """Keeps up to `most_bytes` of the rows that pass. Each has the same chance, and each pass keeps the same ones."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self.sample: Sample | None = None

    def watching(self, chunks: Iterable[Source]) -> Iterator[Source]:
        """Pass the chunks on. When they have ended, `sample` is set."""
        rng, share, n_read = np.random.default_rng(0), 1.0, 0
        kept: list[tuple[Source, np.ndarray, np.ndarray]] = []  # rows with their numbers and their lots
        for chunk in chunks:
            numbers, n_read = n_read + 1 + np.arange(len(chunk)), n_read + len(chunk)
            kept.append(_drawn(chunk, numbers, rng.random(len(chunk)), share))
            while self._is_full([rows for rows, *_ in kept]):
                share *= _THINNING
                kept = [_drawn(*part, share) for part in kept]
            yield chunk
        self.sample = joined([rows for rows, *_ in kept], np.concatenate([numbers for _, numbers, _ in kept]))

    def _is_full(self, parts: list[Source]) -> bool:
        sizes = (part.rows.estimated_size() if part.counts is None else 16 * part.counts.nnz for part in parts)
        return sum(sizes) > self._most_bytes and _THINNING * sum(map(len, parts)) > _FEWEST_ROWS


def _drawn(rows: Source, numbers: np.ndarray, lots: np.ndarray, share: float) -> tuple[Source, np.ndarray, np.ndarray]:
    places: Any = np.flatnonzero(lots < share)
    drawn = rows[places]
    columns: dict[str, Any] = {name: _copied(part) for name, part in vars(drawn).items() if isinstance(part, pl.Series)}
    frame = pl.DataFrame({column.name: _copied(column) for column in drawn.rows})
    return dataclasses.replace(drawn, rows=frame, **columns), numbers[places], lots[places]


def _copied(column: pl.Series) -> pl.Series:
    """Strings that Polars gathers are views, which keep all of their chunk in memory. Arrow's old format has none."""
    if column.dtype == pl.Object:
        return column
    packed = column.to_frame("cells").write_ipc(None, compat_level=pl.CompatLevel.oldest())
    return pl.read_ipc(packed.getvalue()).to_series().alias(column.name)


def joined(parts: Sequence[Source], numbers: np.ndarray) -> Sample:
    fields: dict[str, Any] = vars(parts[-1]) | {"rows": concat([part.rows for part in parts])}
    for name in ("ids", "texts", "tokens", "counts"):
        if fields[name] is not None:
            pieces = [getattr(part, name) for part in parts]
            fields[name] = sp.vstack(pieces, format="csr") if name == "counts" else pl.concat(pieces)
    fields["numbers"] = numbers
    return Sample(**fields)
