import datetime

import pytest
import xlsxwriter

from plsakit.corpus.readers import ReadOptions, read
from plsakit.errors import InputError

HEADER = ["ref", "stars", "day", "score", "remark"]
ROWS = [[f"{n:05}", n, datetime.date(2024, 1, n), n / 2, f"a fine meal on day {n}"] for n in range(1, 21)]


@pytest.fixture
def workbook(tmp_path):
    def workbook(corner=(0, 0), **sheets):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(corner[0] + at, corner[1], row)
        return tmp_path / "a.xlsx"

    return workbook


@pytest.mark.parametrize("corner", [(0, 0), (2, 1)])
@pytest.mark.parametrize("top", [[], [["Customer survey"], []]])
def test_values_keep_their_types(workbook, corner, top):
    rows = read(workbook(corner, data=[*top, HEADER, *ROWS[:5], [], *ROWS[5:]])).rows
    assert (rows.columns, [list(row) for row in rows.rows()]) == (HEADER, ROWS)
    assert rows["stars"].dtype.is_integer()


def test_words_among_numbers_are_kept(workbook):
    rows = read(workbook(data=[["n", "text"], [1, "good food"], ["N/A", "None"], [3, "bad food"]])).rows
    assert rows.rows() == [("1", "good food"), ("N/A", "None"), ("3", "bad food")]


def test_the_sheet_is_found_or_asked_for(workbook):
    source = read(workbook(notes=[["Read me"]], data=[HEADER, *ROWS], blank=[]))
    assert (len(source), source.guesses["sheet"]) == (20, "data")
    path = workbook(May=[HEADER, *ROWS], June=[HEADER, *ROWS[:2]])
    with pytest.raises(InputError, match="several sheets of data: May, June"):
        read(path)
    assert len(read(path, ReadOptions(sheet="june"))) == 2
    with pytest.raises(InputError, match='no sheet "July"'):
        read(path, ReadOptions(sheet="July"))


@pytest.mark.parametrize("rows", [[], [HEADER]])
def test_a_workbook_without_rows(workbook, rows):
    with pytest.raises(InputError, match="no rows"):
        read(workbook(data=rows))


def test_a_cell_in_the_far_corner_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("ZZ100000", "far away")
    with pytest.raises(InputError, match="expands"):
        read(tmp_path / "a.xlsx")
