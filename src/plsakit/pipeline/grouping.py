"""Sorting rows into the groups or periods of a column."""

import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from plsakit.corpus import dates
from plsakit.corpus.frames import as_text
from plsakit.corpus.readers import Source

BLANK, OTHERS = "(blank)", "(others)"
_RANGES = 8


class Grouping(NamedTuple):
    """Row r is in the group `names[codes[r]]`, or in none if its code is −1."""

    column: str
    codes: np.ndarray
    names: list[str]
    period: str | None = None
    starts: list[datetime.date] | None = None  # of the periods


def units_of(source: Source) -> np.ndarray:
    """A number for each row, shared by rows with one id: those are parts of one document."""
    return source.ids.rank("dense").to_numpy().astype(np.int64)


def by_value(column: pl.Series, most: int | None = None) -> Grouping:
    """A group for each value: numbers in order, anything else by size, blanks last.

    Past `most` values, numbers are put in ranges of about equal size, and other rare values are pooled.
    """
    cells = as_text(column).str.strip_chars().replace("", None).alias("value")
    tally = cells.drop_nulls().value_counts().sort("count", "value", descending=[True, False])
    numbers = tally["value"].cast(pl.Float64, strict=False)
    is_crowded = most is not None and len(tally) > most
    if len(tally) and numbers.is_finite().fill_null(False).all():
        tally = tally.with_columns(number=numbers).sort("number", "value")
        values = [value.removesuffix(".0") for value in tally["value"]]
        group = _ranges(tally["count"]) if is_crowded else np.arange(len(tally))
        firsts, lasts = (np.flatnonzero(np.diff(group, **{end: -1})) for end in ("prepend", "append"))
        names = [
            f"{values[a]} to {values[b]}" if is_crowded and a < b else values[a]
            for a, b in zip(firsts, lasts, strict=True)
        ]
    else:
        leading = tally["value"].str.extract(r"^\W?(\d{1,9})").cast(pl.Int64, strict=False)
        if not is_crowded and leading.count() > len(tally) / 2:  # such as "18-24" and "5 - very safe"
            tally = tally.with_columns(number=leading).sort("number", "value", nulls_last=True)
        n_kept = most - 1 if most and is_crowded else len(tally)
        group = np.minimum(np.arange(len(tally)), n_kept)
        names = tally["value"][:n_kept].to_list() + [OTHERS] * is_crowded
    codes = cells.replace_strict(tally["value"], pl.Series(group), default=len(names), return_dtype=pl.Int64)
    return Grouping(column.name, codes.fill_null(len(names)).to_numpy(), names + [BLANK] * cells.has_nulls())


def _ranges(counts: pl.Series) -> np.ndarray:
    below = counts.cum_sum().to_numpy().astype(np.int64) - counts.to_numpy()
    return np.unique(below * _RANGES // int(counts.sum()), return_inverse=True)[1]


def by_date(column: pl.Series, period: str | None = None, format: str | None = None) -> Grouping:
    """A group for each period that has a row, earliest first. Rows without a date are in none."""
    days = dates.read_dates(column, format)
    period = period or dates.choose_period(days)
    starts = dates.period_starts(days, period)
    distinct = starts.drop_nulls().unique().sort().to_list()
    codes = (starts.rank("dense").cast(pl.Int64) - 1).fill_null(-1).to_numpy()
    return Grouping(column.name, codes, [dates.PERIODS[period][1](day) for day in distinct], period, distinct)
