import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plsakit.corpus.readers import ReadOptions, read, read_table
from plsakit.corpus.readers.delimited import _regular_rows
from plsakit.corpus.readers.dialect import Dialect
from plsakit.errors import InputError

HEADER = ["ref", "stars", "remark"]
PROSE = [
    "Sales rose in the spring, and fell again",
    "The board met twice",
    "Costs, wages and rents all went up this year",
    "Nobody expected the merger to fail",
] * 5


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def cells(frame):
    return [list(row) for row in frame.fill_null("").rows()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("separator", ",;\t|")
def test_encodings_and_separators_give_the_same_rows(save, reviews, encoding, separator):
    source = read(save("a.csv", as_csv([HEADER, *reviews], delimiter=separator), encoding))
    assert source.rows.columns == HEADER
    assert cells(source.rows) == reviews
    assert source.texts.to_list() == [row[2] for row in reviews]


@pytest.mark.parametrize(
    "dialect",
    [
        {"quotechar": "'", "delimiter": ";"},
        {"quoting": csv.QUOTE_ALL},
        {"quoting": csv.QUOTE_ALL, "doublequote": False, "escapechar": "\\"},
        {"quoting": csv.QUOTE_ALL, "lineterminator": "\r"},
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.txt"])
def test_quoting_and_line_ends(save, reviews, dialect, name):
    assert cells(read(save(name, as_csv([HEADER, *reviews], **dialect))).rows) == reviews


@pytest.mark.parametrize(
    "top",
    [
        "Customer survey\n\n",
        "Customer survey,,\n,,\n",
        "Customer survey, spring 2024\n",
        "Exported:,2024-01-05\nBy:,The shop\n\n",
        "# one comment\n# and another, longer\n",
        "Report,Q1\n\n",
        "sep=,\n",
        "   \n\n",
    ],
)
def test_titles_above_the_header_are_passed_over(save, reviews, top):
    rows = read(save("a.csv", top + as_csv([HEADER, *reviews]))).rows
    assert (rows.columns, cells(rows)) == (HEADER, reviews)


@pytest.mark.parametrize("top", ["", "Customer survey\n\n"])
def test_a_table_without_a_header_keeps_its_first_row(save, reviews, top):
    source = read(save("a.csv", top + as_csv(reviews)))
    assert (source.guesses["header"], cells(source.rows)) == ("no", reviews)


@pytest.mark.parametrize(
    "first", [["rare", "A sentence as long as any of the others in this table, or even a little longer"], ["good", ""]]
)
def test_an_odd_first_row_is_still_data(save, first):
    rows = [first, *([["good", "bad"][n % 2], f"{text} in {n}"] for n, text in enumerate(PROSE))]
    assert cells(read(save("a.csv", as_csv(rows))).rows) == rows


@pytest.mark.parametrize(
    "header",
    [
        ["Timestamp", "What did you like most about your visit, and why?"],
        ["Zeitpunkt", "Bitte beschreiben Sie Ihren Besuch in wenigen Worten"],
        ["时间", "评论"],
        ["0", "1"],
        ["", "0"],
    ],
)
def test_headers_of_many_kinds(save, header):
    rows = [[f"2024-01-{n + 1:02} 10:00", f"{text} in {n}"] for n, text in enumerate(PROSE)]
    table = read(save("a.csv", as_csv([header, *rows]))).rows
    assert (table.columns, cells(table)) == (header, rows)


@pytest.mark.parametrize("top", ["", "text\n", "remark\n", "Customer survey\n\ncomment\n", "sep=,\ntext\n"])
def test_one_column(save, top):
    assert read(save("a.csv", top + as_csv([[text] for text in PROSE]))).texts.to_list() == PROSE


@pytest.mark.parametrize("top", ["", "remark\n"])
@pytest.mark.parametrize("texts", [PROSE, [f"It rained on day {n}, so we stayed at home" for n in range(20)]])
def test_commas_in_one_typed_column_are_punctuation(save, top, texts):
    assert read(save("a.csv", top + "\n".join(texts))).texts.to_list() == texts


def test_blank_rows_are_left_out_and_counted_but_blank_texts_stay(save):
    source = read(save("a.csv", "id,text\n\n1,good food\n,\n2,\n  \n3,bad food\n"))
    assert source.texts.to_list() == ["good food", "", "bad food"]
    assert source.notes == ("wholly blank rows, left out: 3",)
    assert read(save("b.csv", 'text\ngood food\n""\n\nbad food\n')).texts.to_list() == ["good food", "", "", "bad food"]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("before", [0, 3000])
def test_stray_quotes_swallow_no_rows(save, separator, before):
    texts = ["plain words here " * 4] * before + ['"Great" value', 'a 5" nail', '"never closed', "plain", 'and "so" on']
    content = f"id{separator}text\n" + "".join(f"{n}{separator}{text}\n" for n, text in enumerate(texts))
    assert read(save("a.csv", content)).texts.to_list() == texts


def test_a_space_after_each_separator(save):
    source = read(save("a.csv", 'id, text\n1, "good, cheap food"\n2, bad food\n'), ReadOptions(text="text"))
    assert source.texts.to_list() == ["good, cheap food", "bad food"]


def test_short_rows_are_filled_out_and_reported(save):
    source = read(save("a.csv", "id,text,stars\n1,good food,5\n2,bad food\n3,no food,1,,\n"))
    assert cells(source.rows) == [["1", "good food", "5"], ["2", "bad food", ""], ["3", "no food", "1"]]
    assert "line 3" in source.notes[0]


@pytest.mark.parametrize(
    ("tail", "message"),
    [("8,good, cheap food\n", "line 1002: 3 cells in a table of 2"), ('8,"cut short', "line 1002: a quoted cell")],
)
def test_ambiguous_rows_are_refused_by_line(save, small_blocks, tail, message):
    with pytest.raises(InputError, match=message):
        read(save("a.csv", "id,text\n" + '7,"two\nlines"\n' * 500 + tail))


def test_unnamed_repeated_and_odd_column_names(save):
    rows = read_table(save("a.csv", ",*,^a$,text,text,\n1,2,3,good food,bad food,\n2,3,4,no food,some food,\n"))
    assert rows.columns == ["", "*", "^a$", "text", "text_5", "column_6"]
    assert rows.row(0) == ("1", "2", "3", "good food", "bad food", None)


def test_rs_unnamed_row_numbers(save):
    rows = read_table(save("a.tsv", '"stars"\t"text"\n"1"\t5\t"good food"\n"2"\t1\t"bad food"\n'))
    assert rows.to_dict(as_series=False) == {"": ["1", "2"], "stars": ["5", "1"], "text": ["good food", "bad food"]}


def test_every_guess_can_be_overridden(save):
    path = save("a.csv", "skipped\nid~text\n1~^déjà~vu^\n", "cp850")
    source = read(path, ReadOptions("2", "1", encoding="cp850", separator="~", quote="^", header=False, skip=1))
    assert (source.texts.to_list(), source.ids.to_list(), source.guesses) == (["text", "déjà~vu"], ["id", "1"], {})


def test_the_fast_path_takes_only_regular_rows():
    assert _regular_rows(b'1,"a ""b""\nc"\r\n2,d\n3,"open\n', Dialect(","), 2)[0] == 19
    end, literal = _regular_rows(b'1,a"b\n"2",""""\n3,c""\n', Dialect(","), 2)
    assert (end, literal.tolist()) == (21, [3, 18, 19])
    for data in (b'1,"a"b\n', b"1,a\r2,b\n", b"1\n", b"1,a,b\n"):
        assert _regular_rows(data, Dialect(","), 2)[0] is None


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(['5"', 'a "b" c', 'x""', '"a,""b""\n"', '""', "", "\x1a", '""""', "b"]), max_size=12))
def test_quotes_within_unquoted_cells_are_text(tmp_path_factory, texts):
    content = "id,text\n0,a\n" + "".join(f"{number},{text}\n" for number, text in enumerate(texts))
    (path := tmp_path_factory.getbasetemp() / "stray.csv").write_bytes(content.encode())
    rows = read_table(path, ReadOptions(separator=",", quote='"', header=True))
    assert cells(rows) == list(csv.reader(io.StringIO(content)))[1:]


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    rows=st.lists(st.tuples(*[st.text("ab é\ufeff,;\t\"'\\\r\n#", max_size=6)] * 2), min_size=1, max_size=8),
    separator=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ragged=st.booleans(),
)
def test_any_cells_come_back_by_either_parser(tmp_path_factory, rows, separator, quoting, ragged):
    rows = [[str(number), *row] for number, row in enumerate(rows)]
    content = as_csv([["id", "title", "text"], *rows], delimiter=separator, quoting=quoting) + "\r\n" * ragged
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content.encode())
    assert cells(read_table(path)) == rows


def test_a_first_row_with_a_blank_text_is_no_title(save):
    rows = [["alice", ""], *([f"user {'abcdefghijklmnopqrst'[n]}", text] for n, text in enumerate(PROSE))]
    assert cells(read_table(save("a.csv", as_csv(rows)))) == rows


def test_an_unquoted_comma_in_every_row_shifts_no_column(save):
    with pytest.raises(InputError, match="line 2: 3 cells"):
        read(save("a.csv", "nr,text\n1,good food, cheap\n2,bad food, dear\n"))


@pytest.mark.parametrize("piece", ["some words, here ", "some words,\nhere "])
def test_a_first_cell_longer_than_the_sample(save, piece):
    rows = [["1", piece * 10_000], ["2", "good food"], ["3", "bad food"]]
    assert cells(read_table(save("a.csv", as_csv(rows)))) == rows


def test_a_name_that_was_asked_for_marks_the_header(save):
    name = "Please tell us about the year in a sentence or two"
    path = save("a.csv", as_csv([[text] for text in [name, *PROSE]]))
    assert read(path, ReadOptions(text=name)).texts.to_list() == PROSE


@pytest.mark.parametrize(
    "first",
    [
        "Excellent",
        "Quick response",
        "很好",
        "Why so?",
        "Is there any way to get a refund?",
        "quip",
        "iPhone",
        "PS5",
        "Clean",
        "Pros:",
    ],
)
@pytest.mark.parametrize("others", [[], ["Good", "Slow", "Bad"]])
def test_a_short_first_line_of_one_column_is_never_lost_unasked(save, first, others):
    texts = [first, *others, *(f"{text} in {n}" for n, text in enumerate(PROSE))]
    path = save("a.csv", as_csv([[text] for text in texts]))
    with pytest.raises(InputError, match=f'"{re.escape(first)}" could be the name .* --no-header'):
        read(path)
    assert read(path, ReadOptions(header=False)).texts.to_list() == texts
    assert read(path, ReadOptions(header=True)).texts.to_list() == texts[1:]


@pytest.mark.parametrize(
    "name", ["Customer Feedback", "Kommentar", "评论", "Q7", "Open_End", "CleanText", "Q7: Why so?"]
)
def test_a_lone_column_with_a_plain_name_needs_no_option(save, name):
    assert read(save("a.csv", as_csv([[text] for text in [name, *PROSE]]))).texts.to_list() == PROSE
