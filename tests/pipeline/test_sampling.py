import numpy as np
import polars as pl
import pytest
import scipy.sparse as sp

import plsakit
from plsakit.cli import main
from plsakit.corpus.readers import ReadOptions, read, read_chunks
from plsakit.pipeline.sampling import Sampler
from tests.reviews import reviews

TEXTS = [f"text number {n}" for n in range(1, 5001)]


@pytest.mark.parametrize("source", [TEXTS, [text.split() for text in TEXTS], sp.eye_array(5000, format="csr")])
def test_a_sample_is_even_and_within_its_size_however_the_input_is_cut(source):
    samples = []
    for size in (3_000, 20_000):
        sampler = Sampler(8_000)
        assert sum(map(len, sampler.watching(read_chunks(source, ReadOptions(), size)))) == 5000
        samples.append(sampler.sample)
    sample, whole = samples[0], read(source)[samples[0].numbers - 1]
    assert np.array_equal(sample.numbers, samples[1].numbers) and 200 < len(sample) <= 600
    assert np.histogram(sample.numbers, 5, (0, 5000))[0].min() > len(sample) / 8
    assert sample.rows.equals(whole.rows) and sample.ids.equals(whole.ids)
    assert sample.counts is None or (sample.counts != whole.counts).nnz == 0


def test_a_sample_keeps_its_columns_types_and_none_of_the_other_rows_text(tmp_path):
    pytest.importorskip("pyarrow")
    cells = {"text": [text * 9 for text in TEXTS], "": 1.5, "more": [{"note": text} for text in TEXTS]}
    pl.DataFrame(cells).with_columns(tags=pl.col("text").str.split("number")).write_ndjson(tmp_path / "in.jsonl")
    options, sampler = ReadOptions(text=("text",)), Sampler(50_000)
    chunks = list(sampler.watching(read_chunks(tmp_path / "in.jsonl", options, 200_000)))
    assert sampler.sample.rows.schema == chunks[0].rows.schema
    for column in (sampler.sample.texts, *sampler.sample.rows):
        assert column.to_arrow(compat_level=pl.CompatLevel.newest()).get_total_buffer_size() < 100_000


def test_a_streamed_input_has_its_number_of_topics_chosen_and_its_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    rows = pl.concat([pl.DataFrame(reviews())] * 12).select("text", half=pl.int_range(pl.len()) * 2 // pl.len())
    rows.write_csv("in.csv")
    streamed = plsakit.fit("in.csv", "auto", memory="1MB")
    assert streamed.corpus is None and len(streamed) == streamed.selection.n_topics == 3
    with pytest.raises(SystemExit) as stop:
        main(["fit", "in.csv", "-k", "auto", "--memory", "1MB", "--report", "page.html", "--by", "half"])
    sample = f"of the {len(rows):,} rows)"
    assert not stop.value.code and capsys.readouterr().err.count(sample) == 2
    assert sample in (tmp_path / "page.html").read_text("utf-8")


def test_a_streamed_input_that_is_held_whole_is_not_called_a_sample(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("plsakit.pipeline.streaming._GROWTH", 20_000)  # small chunks, as a cluster's are beside memory
    pl.DataFrame(reviews()).write_csv("in.csv")
    with pytest.raises(SystemExit) as stop:
        main(["fit", "in.csv", "-k", "3", "--memory", "100MB", "--report", "page.html"])
    assert not stop.value.code and capsys.readouterr().err.endswith("Wrote page.html\n")
