"""A column of dates as people write them, and the periods that they fall in."""

import datetime
from collections.abc import Callable

import polars as pl

from plsakit.corpus.frames import as_text
from plsakit.errors import InputError

# How the months' names start in English, German, French, Spanish, Italian, Portuguese and Dutch.
_STARTS = """jan,jän,ene,gen feb,fév,fev mar,mär,maa,mrz,mrt apr,avr,abr may,mai,mag,mei jun,juin,giu jul,juil,lug
    aug,aoû,aou,ago sep,set oct,okt,ott,out nov dec,dez,déc,dic"""
_MONTHS = {start: str(number) for number, starts in enumerate(_STARTS.split(), 1) for start in starts.split(",")}
_NAME = rf"\b(?<m>{'|'.join(_MONTHS)})\p{{L}}*\.?(?: de)?"
_DAY = r"(?<d>\d\d?)(?:st|nd|rd|th|er)?"
_PATTERNS = [
    r"^(?<y>\d{4}) ?[-/.年] ?(?<m>\d\d?) ?[-/.月] ?(?<d>\d\d?)(?:\D|$)",
    r"^(?<y>\d{4})(?:\.0)?年?$",
    r"^(?<y>\d{4})[-/年](?<m>\d\d?)月?$",
    r"^(?<y>[12]\d{3})(?<m>\d\d)(?<d>\d\d)(?:t|$)",
    r"^(?<m>\d\d?)[-/.](?<y>\d{4})$",
    r"^(?<y>\d{4})[- ]?q(?<q>[1-4])$",
    r"^q(?<q>[1-4])[- ]?(?<y>\d{4})$",
    rf"\b{_DAY}\.?[- ](?:of |de )?{_NAME}[-, ]+(?<y>\d{{4}}|\d\d)(?:[^\d:]|$)",
    rf"{_NAME} +{_DAY},? (?:[\d:]+ (?:\S+ )?)?(?<y>\d{{4}})",
    rf"^{_NAME}[-, ]+(?<y>\d{{4}})$",
]
_DAY_FIRST, _MONTH_FIRST = (
    rf"^(?<{first}>\d\d?)[-/.] ?(?<{second}>\d\d?)[-/.] ?(?<y>\d{{4}}|\d\d)(?:\D|$)" for first, second in ("dm", "md")
)
_SERIAL_OF_1970 = 25_569
_LEAST_READ = 0.5  # of the cells that are not blank


def read_dates(column: pl.Series, format: str | None = None) -> pl.Series:
    """`column` as dates, null where a cell is blank or is no date. A time of day is dropped, as is its zone."""
    if column.dtype in (pl.Date, pl.Datetime):
        column = column.dt.date()
    cells = as_text(column).str.strip_chars().replace("", None)
    distinct = cells.drop_nulls().unique(maintain_order=True)
    try:
        found = distinct.str.to_date(format, strict=False, exact=False) if format else _guess(distinct, column.name)
    except pl.exceptions.PolarsError:
        raise InputError(f'"{format}" is not a format for dates; one is %d/%m/%Y') from None
    dates = cells.replace_strict(distinct, found, default=None, return_dtype=pl.Date).cast(pl.Date)
    if dates.count() <= _LEAST_READ * cells.count():
        unread = distinct.filter(found.is_null())
        cause = f'holds "{unread[0][:40]}", which is no date' if len(unread) else "is blank"
        advice = "give a --date-format such as %d/%m/%Y, or use --by for a column of groups"
        raise InputError(f'the column "{column.name}" {cause}; {advice}')
    return dates


def _guess(cells: pl.Series, name: str) -> pl.Series:
    cells = cells.str.to_lowercase()
    day_first, month_first = _match(cells, _DAY_FIRST), _match(cells, _MONTH_FIRST)
    if (day_first.is_null() & month_first.is_not_null()).any():
        unclear, chosen = (month_first.is_null() & day_first.is_not_null()).any(), month_first
    else:  # with dots, the day comes first everywhere
        unclear = day_first.count() == month_first.count() and not cells.str.contains(r"^\d\d?\.").any()
        chosen = day_first
    if unclear and (differing := cells.filter(day_first.ne_missing(month_first))).len():
        raise InputError(
            f'in the column "{name}", dates such as {differing[0]} could have the day or the month first; '
            "say which with --date-format, such as %d/%m/%Y or %m/%d/%Y"
        )
    seconds = cells.str.extract(r"^(\d{9,10})(?:\d{3})?(?:\.\d+)?$").cast(pl.Int64, strict=False)  # or milliseconds
    serials = cells.str.extract(r"^([1-7]\d{4})(?:[.,]\d+)?$").cast(pl.Int32, strict=False)  # a spreadsheet's days
    counted = pl.from_epoch(seconds, "s").dt.date(), (serials - _SERIAL_OF_1970).cast(pl.Date)
    readings = [chosen, *(_match(cells, pattern) for pattern in _PATTERNS), *counted]
    return pl.select(pl.coalesce(readings)).to_series()


def _match(cells: pl.Series, pattern: str) -> pl.Series:
    groups = cells.str.extract_groups(pattern).struct.unnest()
    part = {name: pl.col(name).replace(_MONTHS).cast(pl.Int32, strict=False) for name in groups.columns}
    century = pl.when(pl.col("y").str.len_chars() > 2).then(0).when(part["y"] < 69).then(2000).otherwise(1900)
    month = part["q"] * 3 - 2 if "q" in part else part.get("m", pl.lit(1))
    written = pl.format("{}-{}-{}", part["y"] + century, month, part.get("d", pl.lit(1)))
    return groups.select(written.str.to_date("%Y-%m-%d", strict=False)).to_series()


def _years(n: int) -> Callable[[pl.Expr], pl.Expr]:
    return lambda date: pl.date(date.dt.year() // n * n, 1, 1)


# For each period, the first day of the one that a date is in, and the name of one that starts on a day.
PERIODS: dict[str, tuple[Callable[[pl.Expr], pl.Expr], Callable[[datetime.date], str]]] = {
    "day": (lambda date: date, str),
    "week": (lambda date: date.dt.truncate("1w"), str),
    "month": (lambda date: date.dt.truncate("1mo"), lambda day: f"{day.year}-{day.month:02}"),
    "quarter": (lambda date: date.dt.truncate("1q"), lambda day: f"{day.year} Q{(day.month + 2) // 3}"),
    "year": (_years(1), lambda day: str(day.year)),
    "five-years": (_years(5), lambda day: f"{day.year}–{day.year + 4}"),
    "decade": (_years(10), lambda day: f"{day.year}s"),
    "century": (_years(100), lambda day: f"{day.year}–{day.year + 99}"),
}


def period_starts(dates: pl.Series, period: str) -> pl.Series:
    """The first day of each date's period."""
    if period not in PERIODS:
        raise InputError(f'there is no period "{period}"; the periods are {", ".join(PERIODS)}')
    return dates.alias("date").to_frame().select(PERIODS[period][0](pl.col("date"))).to_series()


def choose_period(dates: pl.Series) -> str:
    """The shortest period that gives few enough points to read, with enough rows each and few gaps between."""
    most = min(60, max(6, dates.count() // 8))
    distinct = dates.drop_nulls().unique()
    # Years or months written alone are read as their first days, and no shorter period can be told from them.
    for period in ("year", "quarter", "month"):
        if period_starts(distinct, period).equals(distinct, check_names=False):
            break
    else:
        period = "day"
    periods = list(PERIODS)[list(PERIODS).index(period) :]
    usual = dates.drop_nulls().sort()[dates.count() // 100 : dates.count() - dates.count() // 100]  # without typos
    span = pl.date_range(usual[0], usual[-1], eager=True)
    for period in periods:
        filled, spanned = (period_starts(days, period).n_unique() for days in (distinct, span))
        if filled <= most and 3 * filled >= spanned:
            break
    return period
