"""What holds for every format: chunks equal the whole, and damage gives a one-line error."""

import csv
import gzip
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import scipy.io
import scipy.sparse as sp

from plsakit.corpus.frames import concat
from plsakit.corpus.readers import ReadOptions, limits, read, read_chunks
from plsakit.errors import InputError

NAMES = ["a.csv", "a.csv.gz", "a.jsonl", "a.json", "a.parquet", "a.xlsx", "a.txt", "a.all", "a.sgml", "pairs.tsv"]
NAMES += ["a.mtx", "docword.txt", "a.dat", "a.npz"]
TRIALS = int(os.environ.get("PLSAKIT_FUZZ", 20))  # raise it for a long run
DATA = Path(os.environ.get("PLSAKIT_SHARED", Path(__file__).parents[4] / "shared")) / "data"


@pytest.fixture
def samples(save, tmp_path, reviews):
    rows = [{"id": f"{n}-{ref}", "stars": int(stars), "text": text} for n in range(3) for ref, stars, text in reviews]
    frame = pl.DataFrame(rows)
    rows[-1]["late"] = {"nested": [1]}
    save("a.csv.gz", gzip.compress(save("a.csv", frame.write_csv(quote_style="always")).read_bytes()))
    save("a.jsonl", "\n".join(map(json.dumps, rows)))
    save("a.json", json.dumps(rows))
    frame.write_parquet(tmp_path / "a.parquet", row_group_size=20)
    frame.write_excel(tmp_path / "a.xlsx")
    save("a.txt", "\r\n".join(" ".join(row["text"].split()) for row in rows))
    save("a.all", "".join(f".I {row['id']}\n.W\n{row['text']}\n" for row in rows))
    save("a.sgml", "".join(f"<DOC>\n<DOCNO>{r['id']}</DOCNO>\n<TEXT>\n{r['text']}\n</TEXT>\n</DOC>\n" for r in rows))
    for row in rows:
        save(f"folder/{row['id']}.txt", row["text"])
    counts = np.random.default_rng(0).poisson(0.3, (180, 20))
    entries = [(row + 1, column + 1, counts[row, column]) for column, row in np.argwhere(counts.T)]
    save("pairs.tsv", "user\titem\tplays\n" + "".join("{}\t{}\t{}\n".format(*entry) for entry in entries))
    save("docword.txt", f"180\n20\n{len(entries)}\n" + "".join("{} {} {}\n".format(*entry) for entry in entries))
    scipy.io.mmwrite(tmp_path / "a.mtx", sp.csr_array(counts))
    sp.save_npz(tmp_path / "a.npz", sp.csr_array(counts))
    bags = [[f"{word}:{row[word]}" for word in np.flatnonzero(row)] for row in counts]
    save("a.dat", "".join(f"{len(bag)} {' '.join(bag)}\n" for bag in bags))
    return tmp_path


@pytest.mark.parametrize("name", [*NAMES, "folder"])
def test_chunks_add_up_to_the_whole(samples, request, name):
    options = ReadOptions(pairs=("user", "item"), count="plays") if name == "pairs.tsv" else ReadOptions()
    whole = read(samples / name, options)
    request.getfixturevalue("small_blocks")
    chunks = list(read_chunks(samples / name, options, chunk_bytes=3000))
    assert len(whole) == 180 and len(chunks) > 2
    assert concat([chunk.rows for chunk in chunks]).to_dicts() == whole.rows.to_dicts()
    assert pl.concat([chunk.ids for chunk in chunks]).equals(whole.ids)
    if whole.counts is None:
        assert pl.concat([chunk.texts for chunk in chunks]).equals(whole.texts)
    else:
        assert (sp.vstack([chunk.counts for chunk in chunks]) != whole.counts).nnz == 0
        assert all(chunk.words == whole.words for chunk in chunks)


def damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([1, 1, 2, 8])):
        at = chance.randrange(min(len(data), chance.choice([40, 10**9])) + 1)
        scraps = [
            b"",
            b'"',
            b"\n",
            b"\r",
            b",",
            b":",
            b"-",
            b"\0",
            b"\xff",
            b"9" * 12,
            b"{",
            b"[",
            b"<",
            b"\n.I ",
            b" ",
        ]
        scrap = chance.choice([*scraps, chance.randbytes(2), data[chance.randrange(len(data) + 1) :][:30]])
        data[at : at + chance.choice([0, 1, len(scrap), len(scrap), 20, 10**9])] = scrap
    return bytes(data)


def check_outcome(path, seed):
    try:
        source = read(path)
    except InputError as error:
        assert "\n" not in str(error), seed
        return
    (documents,) = (held for held in (source.texts, source.tokens, source.counts) if held is not None)
    assert documents.shape[0] == source.rows.height == len(source.ids), seed
    if source.counts is not None:
        source.counts.check_format(full_check=True)
        assert source.counts.shape[1] == len(source.words), seed


@pytest.mark.parametrize("name", NAMES)
def test_damage_gives_documents_or_one_line(samples, save, name):
    original = (samples / name).read_bytes()
    for seed in range(TRIALS):
        check_outcome(save(f"damaged.{name}", damaged(original, random.Random(seed))), seed)


SCRAPS = [
    *'ab1 0\n\n\r\t,,;|""\'\\{}[]:<>%.-é\0\ufeff',
    "text",
    "id",
    ".I 1\n",
    ".W\n",
    "<DOC>",
    "<top>",
    "</DOC>",
    "sep=",
]
SCRAPS += ["good food", '"text":', "null", "1:2", "%%MatrixMarket", "2\n2\n1\n1 1 1"]


def any_json(chance, depth=3):
    kind = chance.randrange(3 if depth else 1)
    items = [any_json(chance, depth - 1) for _ in range(chance.randrange(4) if kind else 0)]
    keys = chance.sample(["text", "id", "data", "columns", "0", "", "\ud83d"], len(items))
    scalar = chance.choice([None, True, 1, 2**70, 0.5, float("nan"), "good food", "", "\ud83d"])
    return [scalar, items, dict(zip(keys, items, strict=True))][kind]


@pytest.mark.parametrize("suffix", ["csv", "txt", "json", "jsonl"])
def test_any_content_gives_documents_or_one_line(save, suffix):
    for seed in range(8 * TRIALS):
        chance = random.Random(seed)
        content = "".join(chance.choices(SCRAPS, k=chance.randrange(30)))
        if "json" in suffix and seed % 4:
            content = "\n".join(json.dumps(any_json(chance)) for _ in range(chance.choice([1, 3])))
        check_outcome(save(f"any.{suffix}", content), seed)


def test_a_plain_csv_imports_no_other_formats_libraries(save):
    code = "import sys; from plsakit.corpus.readers import read; read(sys.argv[1]); print(*sys.modules)"
    command = [sys.executable, "-c", code, save("a.csv", "id,text\n1,good café\n")]
    modules = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert "polars" in modules and not modules & {"chardet", "fastexcel", "scipy", "pandas", "xlsxwriter"}


@pytest.mark.skipif(not DATA.is_dir(), reason="needs the public data sets")
class TestRealFiles:
    @pytest.mark.parametrize(
        ("name", "documents"),
        [
            *{"med": 1033, "cran": 1400, "cacm": 3204, "cisi": 1460, "scifact": 5183, "ap": 2246, "kos": 3430}.items(),
            *{"ap/ap.dat": 2246, "brown": 9227, "lastfm/user_artists.dat": 1892, "cacm/query.text": 64}.items(),
        ],
    )
    def test_sets_need_only_their_names(self, name, documents):
        assert len(read(DATA / name)) == documents

    @pytest.mark.parametrize(
        ("name", "encoding", "dialect", "top"),
        [
            ("bikepgh_av_survey.csv", "utf-8", {}, 1),
            ("guardian_merkel.csv", "cp1252", {"delimiter": ";"}, 1),
            ("all-data.csv", "utf-8", {}, 1),
            ("10kgnad_test.csv", "utf-8", {"delimiter": ";", "quotechar": "'"}, 0),
            ("online_shopping_10_cats.csv", "utf-8", {}, 1),
        ],
    )
    def test_every_cell_of_the_tables(self, name, encoding, dialect, top):
        with (DATA / "tables" / name).open(encoding=encoding, newline="") as file:
            expected = [tuple(row) for row in csv.reader(file, **dialect)][top:]
        options = ReadOptions(text="other_comments" if "survey" in name else ())
        assert read(DATA / "tables" / name, options).rows.fill_null("").rows() == expected


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_one_long_text_in_every_row_counts_as_expansion(tmp_path, monkeypatch, suffix, dtype):
    monkeypatch.setattr(limits, "FREE_TABLE_EXPANSION", 5_000_000)
    frame = pl.select(text=pl.repeat("word " * 6000, 400).cast(dtype))
    (frame.write_parquet if suffix == "parquet" else frame.write_excel)(tmp_path / f"a.{suffix}")
    with pytest.raises(InputError, match="expands"):
        read(tmp_path / f"a.{suffix}")
