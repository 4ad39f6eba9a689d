"""Documents that have been read, with the rows that they came from."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from plsakit.corpus.readers.columns import find_column

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """One document for each of `rows`, held as exactly one of `texts`, `tokens` and `counts`."""

    name: str
    rows: pl.DataFrame
    ids: pl.Series
    guesses: dict[str, str] = field(default_factory=dict)  # by the name of the option that overrides each
    paths: tuple[Path, ...] = ()
    texts: pl.Series | None = None
    tokens: pl.Series | None = None
    counts: csr_array | None = None
    words: list[str] | None = None  # one for each column of `counts`
    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    pairs: tuple[str, ...] = ()  # the row, item and count columns, if `counts` were summed from pairs
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Source: {len(self):,} documents from {self.name}>"

    def __getitem__(self, part: slice) -> Source:
        documents = {name: getattr(self, name) for name in ("rows", "ids", "texts", "tokens", "counts")}
        return replace(self, **{name: whole[part] for name, whole in documents.items() if whole is not None})

    def column(self, name: str) -> pl.Series:
        """A column of `rows`, whatever the case and padding of its name."""
        return self.rows[find_column(self.rows.columns, name, self.name)]
