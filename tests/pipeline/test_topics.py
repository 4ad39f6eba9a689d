import pickle

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

import plsakit

THEMES = [["cat", "dog", "hen", "fox", "owl", "cow"], ["bond", "stock", "bank", "loan", "fund", "debt"]]


@pytest.fixture(scope="module")
def texts():
    rng = np.random.default_rng(0)
    return ["The " + " and ".join(rng.choice(THEMES[d % 3 == 0], 12)) + "." for d in range(90)]


@pytest.fixture(scope="module")
def topics(texts):
    return plsakit.fit(texts, 2)


def test_planted_themes_come_back_largest_first(topics):
    assert [set(words) for words in topics.words(6)] == [set(theme) for theme in THEMES]
    np.testing.assert_allclose(topics.shares, [2 / 3, 1 / 3], atol=0.03)
    assert topics.guesses["language"] == "en" and "cat" in repr(topics)


def test_transform_keeps_and_flags_every_row(topics):
    table = topics.transform(pl.DataFrame({"id": ["007", "b", "c", "d"], "text": ["Loan, debt", "", "zebra", "owl"]}))
    assert table["id"].to_list() == ["007", "b", "c", "d"]
    assert table["main_topic"].to_list() == [1, None, None, 0]
    assert table["not_modelled"].to_list() == [None, "empty", "no known word", None]
    assert np.isnan(topics.mixtures(["", "cat"])).tolist() == [[True, True], [False, False]]
    assert np.isnan(topics.mixtures([""])).all() and topics.mixtures([]).shape == (0, 2)


def test_blank_documents_do_not_sway_the_fit(topics, texts):
    padded = plsakit.fit(["", *texts[:40], "the", *texts[40:]], 2)
    np.testing.assert_array_equal(padded.components, topics.components)
    assert len(padded.mixtures()) == 92 and padded.notes == ["rows left without shares: 1 empty, 1 no known word"]


def test_a_saved_model_answers_alike_and_holds_no_text(texts, tmp_path):
    topics = plsakit.fit([*texts, "cat secretword"], 2, stem=True).label({1: "Money"})
    topics.save(tmp_path / "m")
    loaded = plsakit.load(tmp_path / "m")
    assert loaded.summary() == topics.summary() and loaded.labels == [None, "Money"]
    assert loaded.transform(["Cats", "loans"]).equals(topics.transform(["Cats", "loans"]))
    assert b"secretword" not in (tmp_path / "m").read_bytes()
    loaded.save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == (tmp_path / "m").read_bytes()
    assert pickle.loads(pickle.dumps(loaded)).summary() == topics.summary()
    with pytest.raises(plsakit.InputError, match="holds no documents"):
        loaded.transform()


def test_the_file_does_not_depend_on_the_number_of_threads(texts, tmp_path):
    for n_jobs in (1, 2):
        plsakit.fit(texts, 2, n_jobs=n_jobs).save(tmp_path / str(n_jobs))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()


def test_a_tokenizer_is_given_again_on_loading(texts, tmp_path):
    plsakit.fit(texts, 2, tokenizer=lambda text: text.upper().strip(".").split()).save(tmp_path / "m")
    assert "CAT" in plsakit.load(tmp_path / "m").vocabulary
    assert plsakit.load(tmp_path / "m", tokenizer=str.split).mixtures(["CAT"]).argmax() == 0
    with pytest.raises(plsakit.InputError, match="tokenizer="):
        plsakit.load(tmp_path / "m").mixtures(["CAT"])


def test_passages_remember_their_parent():
    texts = ["cat dog hen fox owl. " * 8 + "bond stock bank loan fund. " * 4] * 5
    topics = plsakit.fit(pl.DataFrame({"id": list("abcde"), "text": texts}), 2, passages=20)
    np.testing.assert_allclose(topics.mixtures()[:, 0], 2 / 3, atol=0.05)
    table = topics.transform(by_passage=True)
    assert table.select("parent", "passage", "main_topic").rows()[2:5] == [("a", 3, 1), ("b", 1, 0), ("b", 2, 0)]
    assert "".join(table["passage_text"][:3]) == texts[0]


@pytest.mark.parametrize("n_topics", [1, 7])
def test_any_number_of_topics_fits_a_tiny_corpus(n_topics):
    topics = plsakit.fit(["cat dog", "bond stock", "cat"], n_topics)
    assert len(topics.words()) == n_topics
    np.testing.assert_allclose(topics.mixtures().sum(axis=1), 1, rtol=1e-5)


def test_totals_past_two_to_the_31():
    counts = csr_array(np.array([[3, 3, 0, 0], [3, 3, 0, 0], [0, 0, 1, 1], [0, 0, 1, 1]]) * 2**31)
    np.testing.assert_allclose(plsakit.fit(counts, 2).shares, [0.75, 0.25], atol=0.01)


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (csr_array([[1, -1]]), {}, "negative"),
        (csr_array([[1, np.nan]]), {}, "NaN|not a number|finite"),
        (["the", "of it"], {}, "no usable words"),
        ([], {}, "no documents|no rows|empty"),
        (pl.DataFrame({"text": ["cat"]}), {"text": "txt"}, 'no column "txt"'),
        (["cat"], {"n_topics": 0}, "at least 1"),
        (["cat"], {"model": "nmf"}, 'no model "nmf"'),
        (["cat"], {"stemming": True}, 'no option "stemming"'),
    ],
)
def test_mistakes_get_one_line_with_the_cause(source, options, cause):
    with pytest.raises(plsakit.InputError, match=cause) as caught:
        plsakit.fit(source, **options)
    assert "\n" not in str(caught.value)


def test_a_bad_setting_is_refused_before_the_input_is_read():
    with pytest.raises(plsakit.InputError, match="beta must be"):
        plsakit.fit("no such file.csv", beta=7)


def test_recommend_offers_the_missing_item_of_a_rows_theme(tmp_path):
    pairs = [(user, item) for user in range(60) for j, item in enumerate(THEMES[user >= 30]) if j != user % 6]
    frame = pl.DataFrame(pairs, ["user", "item"], orient="row")
    plsakit.fit(frame, 2, pairs=("user", "item")).save(tmp_path / "m")
    topics = plsakit.load(tmp_path / "m")
    assert [found[0].item for found in topics.recommend_all().values()] == THEMES[0] * 5 + THEMES[1] * 5
    assert {item for item, _ in topics.recommend(0, top=100)} == {"cat", *THEMES[1]}
    assert {item for item, _ in topics.recommend(items=["bond", "bank"], top=4)} == {"stock", "loan", "fund", "debt"}
    assert topics.recommend(items=["bond", " Bank "]) == topics.recommend(items=["bond", "bank"])
    with pytest.raises(plsakit.InputError, match='"bankk" is not among .* items; the nearest are bank'):
        topics.recommend(items=["bond", "bankk"])
    assert topics.transform(frame).height == 60
    with pytest.raises(plsakit.InputError, match='no row "99"'):
        topics.recommend(99)


@pytest.mark.parametrize("numbered", [False, True])
def test_pairs_with_their_columns_swapped_are_read_by_name_or_refused(tmp_path, numbered):
    pairs = [(user, (user + 3 * j) % 90) for user in range(20) for j in range(25)]
    pairs = pairs if numbered else [(f"u{user}", f"i{item}") for user, item in pairs]
    frame, path = pl.DataFrame(pairs, ["user", "item"], orient="row"), tmp_path / "swapped.csv"
    named = plsakit.fit(frame, 2, max_iter=3)
    assert named.transform(frame.select("item", "user")).equals(named.transform(frame))
    assert named.transform(frame.rename({"user": "who"})).height == 20

    frame.write_csv(tmp_path / "plain.csv", include_header=False)
    frame.select("item", "user").write_csv(path, include_header=False)
    unnamed = plsakit.fit(tmp_path / "plain.csv", 2, max_iter=3)
    for topics in (named, unnamed):
        for use in (topics.transform, topics.updated, lambda source, t=topics: t.export(source, tmp_path / "out.csv")):
            with pytest.raises(plsakit.InputError, match='--pairs "column_2" "column_1"'):
                use(path)
        np.testing.assert_array_equal(topics.mixtures(path, pairs=("2", "1")), topics.mixtures(tmp_path / "plain.csv"))


@pytest.mark.parametrize("part", [slice(0, 900), slice(900, None)], ids=["fitted", "new"])
def test_swapped_pairs_are_told_when_rows_and_items_share_their_ids(tmp_path, part):
    rng = np.random.default_rng(0)
    pairs = rng.permutation([(row, item) for row in range(60) for item in range(60) if (item - row) % 3 == 1])
    for name, rows in {"fitted": pairs[:900], "given": pairs[part], "swapped": pairs[part, ::-1]}.items():
        np.savetxt(tmp_path / f"{name}.csv", rows, "%d", ",")
    topics = plsakit.fit(tmp_path / "fitted.csv", 3)
    assert topics.transform(tmp_path / "given.csv").height == len(set(pairs[part, 0]))
    with pytest.raises(plsakit.InputError, match='--pairs "column_2" "column_1"'):
        topics.transform(tmp_path / "swapped.csv")


def test_a_renamed_count_is_not_passed_over():
    frame = pl.DataFrame({"user": ["a", "a", "b"], "item": ["x", "y", "x"], "plays": [5, 1, 2]})
    topics = plsakit.fit(frame, 1, pairs=("user", "item"), count="plays")
    assert topics.transform(frame.drop("plays")).height == 2
    with pytest.raises(plsakit.InputError, match='no column "plays"'):
        topics.transform(frame.rename({"plays": "n"}))


def test_text_without_a_header_is_found_in_another_place(texts, tmp_path):
    frame = pl.DataFrame({"label": ["cat"] * len(texts), "text": texts})
    frame.write_csv(tmp_path / "a.csv", include_header=False)
    frame.select("text", "label").write_csv(tmp_path / "b.csv", include_header=False)
    topics = plsakit.fit(tmp_path / "a.csv", 2, header=False)
    np.testing.assert_array_equal(topics.mixtures(tmp_path / "b.csv", header=False), topics.mixtures())


def test_a_model_of_text_keeps_every_row_of_short_repeating_answers(topics):
    words = [*THEMES[0], *THEMES[1]]
    frame = pl.DataFrame(
        {
            "shop": [n % 11 for n in range(48)],
            "said": [f"a good {word}" for word in words] * 4,
        }
    )
    assert topics.transform(frame).height == 48


@pytest.mark.parametrize("n_topics", [1, 2])
def test_lsa_gives_no_probabilities_to_recommend_by(n_topics):
    frame = pl.DataFrame({"user": ["a", "a", "b"], "item": ["x", "y", "x"]})
    with pytest.raises(plsakit.InputError, match="not probabilities"):
        plsakit.fit(frame, n_topics, model="lsa", pairs=("user", "item")).recommend("b")


def test_the_estimators_settings_take_effect_but_not_its_output_format(texts):
    topics = plsakit.fit(texts, n_topics=3)
    topics.model.set_params(doc_topic_prior=1e6).set_output(transform="polars")
    mixtures = topics.mixtures(texts[:2])
    assert type(mixtures) is np.ndarray and mixtures == pytest.approx(np.full((2, 3), 1 / 3), abs=1e-3)
