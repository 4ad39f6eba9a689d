import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from plsakit.corpus.encoder import Encoder, TextOptions
from plsakit.corpus.readers import ReadOptions, read
from plsakit.errors import InputError


def learn(documents, reading=None, **options):
    return Encoder.learn(read(documents, ReadOptions(**reading or {})), TextOptions(**options))


def bag(encoder, document):
    row = encoder.encode(read([document])).counts.toarray()[0]
    return {encoder.vocabulary.words[j]: row[j] for j in np.flatnonzero(row)}


def test_rows_without_words_stay_and_get_a_reason():
    encoder, corpus = learn(["cat dog", "  ", "the was to it", "dog"])
    assert corpus.reasons == [None, "empty", "no known word", None]
    assert encoder.encode(read(["zebra", "cat"])).reasons == ["no known word", None]
    assert encoder.encode(read([""])).reasons == ["empty"]


@pytest.mark.parametrize(
    ("documents", "options", "cause"),
    [(["the was", "12 to it"], {}, "stop words"), (["cat", "dog"], {"min_docs": 2}, "remove all 2")],
)
def test_no_usable_words_names_the_cause(documents, options, cause):
    with pytest.raises(InputError, match=f"no usable words.*{cause}"):
        learn(documents, **options)


def test_a_few_texts_get_the_same_counts_by_the_short_way():
    encoder, _ = learn(["cats and dogs", "a hen"], stem=True)
    texts = ["Hens, <b>cat</b> and a hen", "", "zebra"]
    assert encoder.count_few(texts).toarray().tolist() == [[1, 0, 2], [0, 0, 0], [0, 0, 0]]
    assert (encoder.count_few(texts) != encoder.encode(read(texts)).counts).nnz == 0


def test_a_stop_word_takes_its_stem_along():
    assert learn(["movie movies plot"], stem=True, stop_words="movie")[0].vocabulary.words == ["plot"]


@pytest.mark.parametrize("content", ["cat\r\n# dog\r\nhen\r\n".encode("utf-16"), b'\xef\xbb\xbf"Cat"; hen'])
def test_stop_words_from_a_file(tmp_path, content):
    (tmp_path / "stop.txt").write_bytes(content)
    assert learn(["cat dog hen"], stop_words=tmp_path / "stop.txt")[0].vocabulary.words == ["dog"]


def test_a_language_is_not_taken_for_a_stop_word():
    with pytest.raises(InputError, match="names a language"):
        TextOptions(stop_words="english")


def test_token_lists_are_kept_as_given_unless_full_of_stop_words():
    encoder, _ = learn([["New_York", "C++", "42", "us"], ["x", "cat", "dog", "hen", "fox", "owl"]])
    assert len(encoder.vocabulary) == 10
    assert bag(encoder, "The Cat, the cat") == {"cat": 2}
    encoder, _ = learn([["The", "cat", "is", "on", "the", "mat", "."], ["and", "it", "was", "wet"]])
    assert encoder.vocabulary.words == ["cat", "mat", "wet"]


def test_counts_are_matched_by_word_not_by_position():
    encoder, _ = learn(csr_array([[1, 2, 0], [0, 1, 4]]), {"vocabulary": ["cat", "dog", "hen"]})
    other = read(csr_array([[5, 7, 9]]), ReadOptions(vocabulary=["hen", "fox", "cat"]))
    counts = encoder.encode(other).counts.toarray()[0]
    assert dict(zip(encoder.vocabulary.words, counts, strict=True)) == {"cat": 9, "dog": 0, "hen": 5}


def test_pairs_keep_every_item_and_are_damped_when_heavy_tailed():
    frame = pl.DataFrame({"user": ["a", "a", "b", "b"], "band": ["!!!", "the", "the", "x"], "n": [1, 3, 3, 2**20]})
    reading = {"pairs": ("user", "band"), "count": "n"}
    encoder, corpus = learn(frame, reading)
    assert encoder.vocabulary.words == ["the", "!!!", "x"]
    assert corpus.counts.toarray().tolist() == [[2, 1, 0], [2, 0, 20]]
    assert "damped" in encoder.notes(read(frame, ReadOptions(**reading)), corpus)[0]
    assert learn(frame, reading, damp=False)[1].counts.max() == 2**20


def test_phrases_are_counted_as_one_word_in_new_text_too():
    rng = np.random.default_rng(0)
    encoder, _ = learn([f"w{a} New York w{b}" for a, b in rng.integers(40, size=(19, 2))], phrases=True)
    assert bag(encoder, "new york") == {"new york": 1}


def test_a_rows_mixture_weighs_its_passages_by_length():
    _, corpus = learn(["cat " * 10 + "the " * 5 + "dog " * 5, "", "hen"], passages=10)
    assert corpus.parents.tolist() == [0, 0, 1, 2]
    mixtures = corpus.by_row(np.array([[1, 0], [0, 1], [0.5, 0.5], [0.25, 0.75]]))
    np.testing.assert_allclose(mixtures, [[2 / 3, 1 / 3], [np.nan, np.nan], [0.25, 0.75]])
