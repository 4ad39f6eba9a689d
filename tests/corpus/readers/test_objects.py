import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp

from plsakit.corpus.readers import ReadOptions, read
from plsakit.errors import InputError

TEXTS = ["good food", None, "bad food"]
TOKENS = [["New York", "food"], [], ["food"]]


@pytest.mark.parametrize(
    "source",
    [
        TEXTS,
        iter(TEXTS),
        ["good food", float("nan"), "bad food"],
        np.array(["good food", "", "bad food"]),
        pl.Series(TEXTS),
        pd.Series(TEXTS),
        pd.Series(TEXTS, dtype="category"),
        pd.DataFrame({0: [1, "a", 2.5], 1: pd.Series(TEXTS, dtype=object)}),
        pl.LazyFrame({"n": [1, 2, 3], "remark": TEXTS}),
        [{"text": text} for text in TEXTS],
        {"n": [1, 2, 3], "remark": TEXTS},
        {"text": TEXTS},
    ],
)
def test_texts(source):
    assert read(source).texts.to_list() == ["good food", "", "bad food"]


@pytest.mark.parametrize(
    "source", [TOKENS, map(tuple, TOKENS), pd.Series(TOKENS), pl.DataFrame({"n": [1, 2, 3], "terms": TOKENS})]
)
def test_token_lists(source):
    assert read(source).tokens.to_list() == TOKENS


def test_a_telling_pandas_index_gives_the_ids():
    assert read(pd.DataFrame({"text": TEXTS}, index=["x", "y", "z"])).ids.to_list() == ["x", "y", "z"]
    assert read(pd.DataFrame({"text": TEXTS}, index=[4, 2, 0])).rows.columns == ["text"]


def test_gensim_corpora_and_matrices():
    class Corpus:
        id2word = {1: b"b", 0: "a", 2: "c"}

        def __iter__(self):
            return iter([[], [(1, 2), (0, 1.0)]])

    dense = np.array([[0, 0, 0], [1, 2, 0]])
    words = ReadOptions(vocabulary=["a", "b", "c"])
    for source in (read(Corpus()), read(list(Corpus()), words), read(dense, words), read(sp.lil_array(dense), words)):
        assert (source.counts.toarray().tolist(), source.words) == (dense.tolist(), ["a", "b", "c"])


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([], "no rows"),
        (7, "cannot read documents from int"),
        ("one text\nof two lines", "put it in a list"),
        ([b"good food"], "decode them"),
        ([[(0, 1, 2)]], "pairs"),
        ([[(-1, 1)]], "pairs|malformed"),
        ([[1, 2], [3]], "nested values"),
    ],
)
def test_bad_objects_are_refused(source, message):
    with pytest.raises(InputError, match=message):
        read(source)
