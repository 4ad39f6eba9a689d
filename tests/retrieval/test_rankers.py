import numpy as np
import pytest

import plsakit
from plsakit import Index, InputError
from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.retrieval import RANKERS
from plsakit.retrieval.hybrid import Hybrid
from tests.reference import ranking as reference

QUERY = "storm at the harbour, storm ships narwhal loan"


def columns(index, text):
    return [index.words.index(word) for token in text.split() for word in index.known_words(token)]


def scores(index, query=QUERY, **ranking):
    found = {hit.id: hit.score for hit in index.search(query, len(index), **ranking)}
    return np.array([found.get(name, 0) for name in index.ids])


def test_bm25_and_cosine_match_their_equations(index):
    counts, query = index.counts.toarray().astype(float), columns(index, QUERY)
    assert len(query) == 6
    np.testing.assert_allclose(scores(index, ranker="bm25"), reference.bm25(counts, query), rtol=1e-5)
    np.testing.assert_allclose(scores(index, ranker="cosine"), reference.cosine(counts, query), rtol=1e-5)


def test_plsi_blends_the_cosines_of_counts_and_of_mixtures(index):
    counts, query = index.counts.toarray().astype(float), columns(index, QUERY)
    bag = np.bincount(query, minlength=counts.shape[1])[None]
    words = 0.3 * reference.cosine(counts, query)

    own = plsakit.PLSA(5).fit(index.counts)
    latent = reference.unit(own.doc_topic_) @ reference.unit(own.transform(bag)[0])
    np.testing.assert_allclose(
        scores(index, ranker="plsi", term_weight=0.3, model=own), words + 0.7 * latent, atol=1e-3
    )

    rows = Rows.of(type(index.counts)(bag))
    each = [reference.unit(m.doc_topic) @ reference.unit(m.place(rows, Threads(1))[0]) for m in index.models]
    np.testing.assert_allclose(scores(index, ranker="plsi", term_weight=0.3), words + 0.7 * each[1], atol=1e-3)
    expected = words + 0.7 * np.mean(each, axis=0)
    np.testing.assert_allclose(scores(index, ranker="plsi-star", term_weight=0.3), expected, atol=1e-3)


def test_lsi_matches_the_dense_decomposition(index):
    counts, query = index.counts.toarray().astype(float), columns(index, QUERY)
    axes = np.linalg.svd(counts)[2][:4].T
    latent = reference.unit(counts @ axes) @ reference.unit(axes[query].sum(axis=0))
    expected = np.maximum(0.5 * reference.cosine(counts, query) + 0.5 * latent, 0)
    np.testing.assert_allclose(scores(index, ranker="lsi", model=plsakit.LSA(4).fit(counts)), expected, atol=1e-3)
    assert np.corrcoef(scores(index, ranker="lsi"), expected)[0, 1] > 0.95


def test_likelihood_alone_and_with_topics(index):
    counts = index.counts.toarray().astype(float)
    text = " ".join([QUERY, *index.words[:25]])  # more words than are scored at once
    query = columns(index, text)
    topical = np.mean([model.doc_topic @ model.word_topic.T for model in index.models], axis=0)
    for weight in (1, 0.7, 0):
        expected = reference.likelihood(counts, query, weight, topical)
        np.testing.assert_allclose(scores(index, text, ranker="likelihood", term_weight=weight), expected, rtol=1e-4)


@pytest.mark.parametrize("name", ["PLSA", "LDA", "MixtureOfUnigrams"])
def test_likelihood_takes_any_topic_model(index, name):
    model = getattr(plsakit, name)(4).fit(index.counts)
    topical = model.doc_topic_ @ model.components_
    expected = reference.likelihood(index.counts.toarray().astype(float), columns(index, QUERY), 0.7, topical)
    np.testing.assert_allclose(scores(index, ranker="likelihood", model=model), expected, rtol=1e-4)


def test_an_index_keeps_a_further_model_through_saving_and_adding(records, index, tmp_path):
    Index.build(records, n_topics=(3, 4, 6), model=plsakit.MixtureOfUnigrams(4)).save(tmp_path / "i")
    kept = Index.load(tmp_path / "i")
    model = plsakit.MixtureOfUnigrams(4).fit(index.counts[:, :-1])  # the last word is in one document only
    counts, topical = index.counts.toarray().astype(float), model.doc_topic_ @ model.components_
    expected = reference.likelihood(counts, columns(index, QUERY), 0.7, topical)
    np.testing.assert_allclose(scores(kept, ranker="likelihood"), expected, rtol=1e-4)
    kept.add([{"id": "new", "text": "violin piano flute opera"}])
    found = kept.run(["choir"], ranker="likelihood", term_weight=0)["1"]
    assert found["new"] > 5 * found.get("farm3", 0)


@pytest.mark.parametrize("settings", [Hybrid(), Hybrid(0.4, 2.0, 3.0, 1.0, 0.0, 2.0)])
@pytest.mark.parametrize("more", ["", "wheat violin barnyard coin debt opera fence"])
def test_hybrid_matches_its_equations(index, records, settings, more):
    text, encoder = f"{QUERY} {more}", index._contents.encoder
    texts, asked = [encoder.analyser.terms(record["text"]) for record in records], encoder.analyser.terms(text)
    models = [[array.astype(float) for array in (m.doc_topic, m.word_topic, m.shares)] for m in index.models]
    counts = index.counts.toarray().astype(float)
    expected = reference.hybrid(counts, texts, encoder.vocabulary.terms, asked, models, settings)
    np.testing.assert_allclose(scores(index, text, ranker=settings), expected, atol=2e-4)


def test_hybrid_finds_documents_that_share_no_word(index):
    hits = index.search("anchor", 30)
    unworded = [hit for hit in hits if "anchor" not in hit.text]
    assert len(unworded) >= 5 and all(hit.id.startswith("sea") and hit.topics and not hit.words for hit in unworded)
    assert all("anchor" in hit.text for hit in index.search("anchor", 120, ranker="bm25"))


def test_a_crowd_on_the_topic_does_not_hide_a_document_with_the_word():
    sea = [f"ship harbour sail {'kraken ' * 9 * (n == 0)}" for n in range(40)]
    index = Index.build([*sea, *["wheat barn plough"] * 40, "wheat barn plough " * 5 + "kraken"], n_topics=2)
    assert "81" in [hit.id for hit in index.search("kraken", 16, ranker=Hybrid(n_candidates=16))]


def test_hybrid_prefers_the_words_side_by_side(index):
    filler = " wheat loan tempo barn coin"
    index.add([{"id": "apart", "text": f"{filler} quartz{filler} zebra"}])
    index.add([{"id": "together", "text": f"{filler}{filler} quartz zebra"}])
    assert [hit.id for hit in index.search("quartz zebra")] == ["together", "apart"]


def test_hybrid_sees_other_spellings(index):
    index.add([{"id": name, "text": f"quartz {name} wheat"} for name in ("marrow", "haemoglobin", "ферритин")])
    assert index.search("quartz hemoglobin")[0].id == "haemoglobin"
    assert index.search("quartz феритин")[0].id == "ферритин"


def test_hybrid_credits_a_word_that_goes_with_the_one_asked_for(index):
    texts = {"both": "aspirin salicylate", "other": "wheat quartz", "kin": "wheat salicylate", "spare": "quartz zebra"}
    index.add([{"id": name, "text": text} for name, text in texts.items()])
    found = index.run(["aspirin wheat"], term_weight=1)["1"]
    assert found["kin"] > 1.5 * found["other"]


@pytest.mark.parametrize("ranker", [*RANKERS, Hybrid(n_candidates=12)], ids=str)
def test_every_ranker_is_consistent(index, ranker):
    queries = {str(n): f"{word} {index.words[n // 2]}" for n, word in enumerate(index.words * 2)} | {"none": "zzz"}
    run = index.run(queries, 100, ranker=ranker, n_jobs=2)
    assert run == index.run(queries, 100, ranker=ranker, n_jobs=1) and run["none"] == {}
    for name in ("0", "33", "70"):
        hits = index.search(queries[name], 5, ranker=ranker)
        assert [hit.id for hit in hits] == list(run[name])[:5]
        assert list(run[name].values()) == sorted(run[name].values(), reverse=True)
    assert all(hit.id.startswith("music") for hit in index.search("violins and pianos", 5, ranker=ranker))
    assert index.search("narwhal", 1, ranker=ranker)[0].id == "sea0"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ranker": "best"}, "choose from hybrid"),
        ({"ranker": "bm25", "term_weight": 0.5}, "no term weight"),
        ({"term_weight": 1.5}, "from 0 to 1"),
        ({"term_weight": float("nan")}, "from 0 to 1"),
        ({"top": 0}, "at least 1"),
        ({"model": object()}, "takes no model"),
        ({"ranker": "likelihood", "model": object()}, "fitted to this index"),
    ],
)
def test_bad_settings_are_named(index, options, cause):
    with pytest.raises(InputError, match=cause):
        index.search("ship", **options)


def test_a_signed_model_gives_no_likelihood(index):
    with pytest.raises(InputError, match="cannot use"):
        index.search("ship", ranker="likelihood", model=plsakit.LSA(2).fit(index.counts))
