import functools
import multiprocessing
import sys

import polars as pl
import pytest

import plsakit
from plsakit.corpus.readers import read

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork"),
]
TEXTS = ["cat dog hen", "dog cat cow", "bond stock share", "stock bond loan"]


@functools.cache
def frame_in_chunks():
    rows = pl.select(n=pl.int_range(3), word=pl.lit("cat").cast(pl.Categorical))
    return pl.concat([rows.with_columns(pair=pl.struct("n", "word"), run=pl.concat_list("n"))] * 3)


def in_a_child(function, *args):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(function, args).get(300)


def fit_and_fail(path):
    records = []
    topics = plsakit.fit(path, 2, progress=records.append, stop_words=(word for word in ["hen"]))
    with pytest.raises(plsakit.InputError, match="no column"):
        plsakit.fit(topics.source.rows, 2, text="absent", tokenizer=lambda text: text.split())
    with pytest.raises(plsakit.InputError, match="spawn"):
        read(path)
    return topics, len(records)


def test_a_file_is_fitted_in_a_child_forked_after_a_fit(tmp_path):
    rows = pl.DataFrame({"": range(4), "text": TEXTS, "tags": [["a"], [], None, ["b", "c"]]})
    rows.write_parquet(path := tmp_path / "a.parquet")
    records = []
    here = plsakit.fit(path, 2, progress=records.append, stop_words=["hen"])
    there, n_records = in_a_child(fit_and_fail, path)
    assert (there.components == here.components).all() and n_records == len(records) > 0
    assert there.transform().equals(here.transform())


def test_a_child_can_send_back_a_frame_in_several_chunks():
    assert frame_in_chunks().equals(in_a_child(frame_in_chunks))
