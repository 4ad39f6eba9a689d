import csv
import datetime
import decimal
import json
import zipfile

import numpy as np
import polars as pl
import pytest

from plsakit.corpus.readers import ReadOptions, read, read_table
from plsakit.errors import InputError
from plsakit.exports import SUFFIXES, topic_table, write_table

ROWS = pl.DataFrame({"": ["00123", "00124", "1e5"], "text": ['a "café",\nb', None, "_x0041_ & <b>"]})
SHARES = np.array([[0.25, 0.75], [0.5, 0.5], [0.9, 0.1]], np.float32)
FORMULAS = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", "\t=1", " =1", "{=1}"]
NUMBERS = ["-5", "+1.5", "-1,5", "-1e-3", "-5%"]


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize("chunked", [False, True])
def test_every_row_comes_back_with_its_topics(tmp_path, suffix, chunked):
    table = topic_table(ROWS, SHARES, [None, "empty", None], ["food", "drink"])
    assert write_table(table.iter_slices(1) if chunked else table, tmp_path / f"out{suffix}") == 3
    rows = read_table(tmp_path / f"out{suffix}")
    assert rows.columns == ["", "text", "topic_0", "topic_1", "main_topic", "main_topic_label", "not_modelled"]
    assert rows.cast(pl.String).rows() == [
        (*ROWS.row(0), "0.25", "0.75", "1", "drink", None),
        (*ROWS.row(1), None, None, None, None, "empty"),
        (*ROWS.row(2), "0.9", "0.1", "0", "food", None),
    ]
    assert [path.name for path in tmp_path.iterdir()] == [f"out{suffix}"]


def test_added_columns_never_clash():
    once = topic_table(pl.DataFrame({"Main_Topic": [1, 2, 3]}), SHARES)
    assert once.columns == ["Main_Topic", "new_topic_0", "new_topic_1", "new_main_topic", "new_not_modelled"]
    assert topic_table(once, SHARES)[once.columns].equals(once)


def test_formulas_stay_text_in_csv_unless_raw(tmp_path):
    table, path = pl.DataFrame({"=name": [*FORMULAS[:-1], *NUMBERS, "é"]}), tmp_path / "out.csv"
    write_table(table, path)
    assert [cell for (cell,) in csv_rows(path)] == ["'=name", *(f"'{text}" for text in FORMULAS[:-1]), *NUMBERS, "é"]
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    write_table(table, path, raw=True)
    assert [cell for (cell,) in csv_rows(path)] == ["=name", *table["=name"]]
    assert path.read_bytes().startswith(b"=name")


def test_formulas_stay_text_in_a_workbook(tmp_path):
    texts = [*FORMULAS, "https://example.org", "<r></r></is></c><c><f>1</f></c><c><is><r></r>"]
    write_table(pl.DataFrame({"=name": texts}), tmp_path / "out.xlsx")
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "out.xlsx").read("xl/worksheets/sheet1.xml")
    assert read_table(tmp_path / "out.xlsx", ReadOptions(header=True))["=name"].to_list() == texts


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_columns_of_any_type(tmp_path, suffix):
    moment = datetime.datetime(2024, 1, 2, 3, 4, 5)
    values = {
        "long": 1234567890123456789,
        "day": moment.date(),
        "old": datetime.date(1790, 1, 8),
        "moment": moment,
        "zoned": moment.replace(tzinfo=datetime.UTC),
        "time": moment.time(),
        "span": datetime.timedelta(1),
        "price": decimal.Decimal("1.5"),
        "infinite": float("inf"),
        "yes": True,
        "list": ["a"],
        "struct": {"a": 1},
        "bytes": b"\xff",
        "object": object,
        "nothing": None,
    }
    write_table(pl.DataFrame({name: [value] for name, value in values.items()}), tmp_path / f"out{suffix}")
    rows = read_table(tmp_path / f"out{suffix}", ReadOptions(header=True))
    assert rows.columns == list(values)
    assert [str(rows[name][0]) for name in ("long", "day", "old")] == [str(values["long"]), "2024-01-02", "1790-01-08"]


def test_json_values_pass_through_unchanged(tmp_path):
    records = [{"text": "a b", "meta": {"7": [{"x": 1}]}, "n": 1}, {"text": "c é", "meta": {}, "n": None}]
    write_table(read(records).rows, tmp_path / "out.jsonl")
    assert [json.loads(line) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()] == records


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_column_that_only_a_late_chunk_has_is_kept(tmp_path, suffix):
    chunks = [pl.DataFrame({"id": [1], "z": ["a"]}), pl.DataFrame({"id": ["x"], "late": ["b"], "z": ["c"]})]
    write_table(iter(chunks), tmp_path / f"out{suffix}")
    assert read_table(tmp_path / f"out{suffix}", ReadOptions(header=True)).rows() == [("1", None, "a"), ("x", "b", "c")]


def test_a_failure_leaves_earlier_files_whole(tmp_path):
    def chunks():
        yield ROWS
        raise KeyboardInterrupt

    path = tmp_path / "out.xlsx"
    path.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        write_table(chunks(), path)
    with pytest.raises(InputError, match="is an input"):
        write_table(ROWS, path, inputs=[tmp_path / "." / "out.xlsx"])
    with pytest.raises(InputError, match="row 2 has 32,768 in 'text'"):
        write_table(pl.DataFrame({"text": ["a", "b" * 32_768]}), path)
    with pytest.raises(InputError, match="1,048,575 rows"):
        write_table(pl.select(n=pl.int_range(1 << 20)), path)
    with pytest.raises(InputError, match="end it with one of .csv"):
        write_table(ROWS, tmp_path / "out.pdf")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
