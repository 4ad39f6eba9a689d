import numpy as np
import polars as pl
import pytest

import plsakit
from plsakit import InputError
from plsakit.pipeline.grouping import by_value
from plsakit.pipeline.naming import automatic_labels
from tests.reviews import SUBJECTS, reviews, three_topics

ROWS = reviews()


@pytest.fixture(scope="module")
def topics():
    return three_topics()


def test_the_topic_table_agrees_with_the_model_and_the_export(topics):
    table = topics.analyse().topic_table(n_seeds=2)
    assert table["share"].to_list() == topics.shares.tolist() and table["name"].to_list() == topics.names
    assert table["main_topic_of"].to_list() == [60, 40, 19]
    assert table["stability"].min() > 0.95 and not table["dead"].any() and not table["duplicate"].any()


def test_shares_are_those_of_the_documents_in_hand(topics):
    assert topics.analyse(ROWS.filter(subject="sport")).shares[2] > 0.95


def test_dead_and_duplicate_topics_are_flagged():
    topics = plsakit.fit(ROWS, 4, text="text")
    topics.components[3] = topics.components[2]
    assert topics.analyse().topic_table()["duplicate"].to_list()[2:] == [True, True]
    three = three_topics(beta=1.0)
    assert three.analyse(ROWS.filter(subject="sport")).topic_table()["dead"].to_list() == [True, True, False]


@pytest.mark.parametrize("window", [None, 4])
def test_coherence_is_that_of_the_counted_words_in_order(topics, window):
    tokens = [topics.encoder.analyser.terms(text) for text in ROWS["text"]]
    expected = plsakit.coherence(topics.words(5), tokens, window=window)
    assert topics.analyse().coherence(top=5, window=window) == pytest.approx(expected)


def test_prevalence_is_the_mean_of_the_exported_shares(topics):
    table = topics.analyse().prevalence("Subject ").filter(topic=1)
    means = dict(topics.transform().group_by("subject").agg(pl.col("topic_1").mean()).rows())
    assert dict(table.select("group", "share").rows()) == pytest.approx(means, abs=1e-5)
    assert table["documents"].to_list() == [60, 40, 19] and table["low"][1] < table["share"][1] < table["high"][1]
    yearly = topics.analyse().prevalence(date="day", period="year").filter(topic=2)
    assert yearly["group"].to_list() == list(map(str, range(2015, 2021))) and yearly["share"].arg_max() == 5


def test_passages_and_rows_with_one_id_count_once(topics):
    once = topics.analyse().prevalence("subject")
    thrice = topics.analyse(pl.concat([ROWS] * 3), id="id").prevalence("subject")
    assert np.allclose(once["documents", "low", "high"], thrice["documents", "low", "high"])
    long = plsakit.fit(ROWS.with_columns(pl.col("text") + " " + pl.col("text")), 3, text="text", passages=15)
    assert len(long.corpus.parents) > 400
    assert long.analyse().prevalence("subject")["documents"].to_list() == once["documents"].to_list()


def test_top_documents_are_on_their_topic_and_neither_scraps_spam_nor_copies(topics):
    odd = ["goal", "goal match " * 50, *[SUBJECTS["sport"]] * 3]
    table = topics.analyse([*odd, *ROWS["text"][:24]]).top_documents(4)
    sport = table.filter(topic=2)["text"].to_list()
    assert len(table) == 12 and sport.count(SUBJECTS["sport"]) == 1 and not set(odd[:2]) & set(sport)
    for topic, subject in enumerate(SUBJECTS):
        ids = topics.analyse().top_documents().filter(topic=topic)["id"]
        assert set(ROWS.filter(pl.col("id").is_in(ids.to_list()))["subject"]) == {subject}


def test_word_table(topics):
    table = topics.analyse().word_table(2)
    assert table["word"].to_list() == sum(topics.words(2), []) and table["rank"].to_list() == [1, 2] * 3
    assert table["lift"][-1] == pytest.approx(1 / topics.shares[2], rel=0.1)


def test_pyldavis_gets_distributions_and_keeps_our_order(topics):
    inputs = topics.analyse().pyldavis()
    assert inputs["doc_topic_dists"].shape == (119, 3) and inputs["doc_topic_dists"].sum(axis=1) == pytest.approx(1)
    assert inputs["doc_lengths"].sum() == inputs["term_frequency"].sum() == 119 * 14
    assert inputs["sort_topics"] is False and "start_index" not in inputs


def test_documents_without_a_known_word_are_refused(topics):
    with pytest.raises(InputError, match="no word that the model knows"):
        topics.analyse(["zebra", ""])


@pytest.mark.parametrize(
    ("cells", "most", "names", "codes"),
    [
        (["b", " a", "a", None, ""], None, ["a", "b", "(blank)"], [1, 0, 0, 2, 2]),
        ([10.0, 9.0, float("nan")], None, ["9", "10", "(blank)"], [1, 0, 2]),
        (["25-34", "25-34", "5-24", "no"], None, ["5-24", "25-34", "no"], [1, 1, 0, 2]),
        (list("aabbcd"), 3, ["a", "b", "(others)"], [0, 0, 1, 1, 2, 2]),
        (list(range(16)), 9, [f"{n} to {n + 1}" for n in range(0, 16, 2)], [n // 2 for n in range(16)]),
        ([None, None], None, ["(blank)"], [0, 0]),
    ],
)
def test_groups(cells, most, names, codes):
    grouping = by_value(pl.Series("*", cells), most)
    assert (grouping.names, grouping.codes.tolist()) == (names, codes)


def test_automatic_labels_pass_over_shared_words_and_inflections():
    vocabulary = ["said", "tax", "taxes", "budget", "deficit", "war", "army", "navy"]
    topics = np.array([[18, 20, 19, 18, 17, 0, 0, 0], [18, 0, 0, 0, 0, 26, 25, 23]]) / 92
    assert automatic_labels(topics, np.array([0.5, 0.5]), vocabulary) == ["tax, budget, deficit", "war, army, navy"]
