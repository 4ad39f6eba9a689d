from datetime import UTC, date, datetime, timedelta

import polars as pl
import pytest

from plsakit import InputError
from plsakit.corpus.dates import PERIODS, choose_period, period_starts, read_dates

DAY = date(2021, 3, 25)


def read(*cells, format=None):
    return read_dates(pl.Series("when", cells), format).to_list()


@pytest.mark.parametrize(
    "cell",
    [
        *[
            "2021-03-25",
            " 2021/3/25 ",
            "2021-03-25T23:59:00-08:00",
            "2021年3月25日",
            "20210325",
            "25.03.2021",
            "25/3/21",
        ],
        *["03/25/2021 10:14:24 AM PST", "25 March 2021", "25-Mar-21", "March 25th, 2021", "1616673600000"],
        *["25. März 2021", "25 mars 2021", "25 de marzo de 2021", "44280", "44280.75"],
        *["Thu, 25 Mar 2021 10:00:00 GMT", "Thu Mar 25 10:00:00 +0000 2021"],
        *[DAY, datetime(2021, 3, 25, 9, tzinfo=UTC), 1616673600, 20210325],
    ],
)
def test_days_as_people_write_them(cell):
    assert read(cell, None) == [DAY, None]


def test_months_in_other_languages():
    assert [day.month for day in read("1er juin 2021", "2 juillet 2021", "3. Okt. 2021", "4 gennaio 2021")] == [
        6,
        7,
        10,
        1,
    ]


def test_years_months_and_quarters_are_their_first_days():
    assert read(1790, 2021) == read(1790.0, 2021.0) == [date(1790, 1, 1), date(2021, 1, 1)]
    assert read("2021-04", "4/2021", "Apr 2021", "2021 Q2", "Q2 2021") == [date(2021, 4, 1)] * 5


def test_one_telling_date_settles_the_order_for_the_column():
    assert read("01/02/2021", "25/03/2021")[0] == read("01.02.2021")[0] == date(2021, 2, 1)
    assert read("01/02/2021", "03/25/2021", "2021-03-25") == [date(2021, 1, 2), DAY, DAY]
    assert read("01/01/2021", "01/01/2022") == [date(2021, 1, 1), date(2022, 1, 1)]


@pytest.mark.parametrize("cells", [["01/02/2021", "03/04/2021"], ["25/03/2021", "03/25/2021"]])
def test_an_unclear_order_is_never_guessed(cells):
    with pytest.raises(InputError, match="day or the month first; say which with --date-format"):
        read(*cells)


def test_a_format_settles_it():
    assert read("01/02/2021 10:30", format="%m/%d/%Y") == [date(2021, 1, 2)]


def test_a_few_cells_may_be_no_dates():
    assert read("2021-03-25", "2021-03-25", "2021-03-25", "unknown", "2021-02-30", "") == [DAY] * 3 + [None] * 3


@pytest.mark.parametrize(("cells", "cause"), [(["red", "2021"], '"red", which is no date'), (["", None], "is blank")])
def test_a_column_of_something_else_is_refused(cells, cause):
    with pytest.raises(InputError, match=cause):
        read(*cells)


def test_periods_have_names():
    names = [name(period_starts(pl.Series([DAY]), period)[0]) for period, (_, name) in PERIODS.items()]
    assert names == ["2021-03-25", "2021-03-22", "2021-03", "2021 Q1", "2021", "2020–2024", "2020s", "2000–2099"]


@pytest.mark.parametrize(
    ("days", "period"),
    [
        (list(range(20)) * 20, "day"),
        (list(range(1000)), "month"),
        ([*range(1000), -40_000], "month"),
        ([*range(10), *range(1095, 1105)] * 50, "year"),
        ([0], "day"),
    ],
)
def test_the_period_suits_the_dates(days, period):
    assert choose_period(pl.Series([DAY + timedelta(n) for n in days])) == period


def test_years_are_not_split_further():
    assert choose_period(pl.Series([date(2020, 1, 1), date(2021, 1, 1)] * 500)) == "year"
