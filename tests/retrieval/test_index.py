import mmap
import multiprocessing
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

import plsakit
from plsakit import Index, InputError, models, storage
from plsakit.backends.threads import Threads
from plsakit.corpus import stream
from plsakit.retrieval import RANKERS
from plsakit.retrieval.judging import judge_index


def everything(index, query="storm harbour loan"):
    return [index.run([query], ranker=ranker) for ranker in RANKERS]


def test_a_query_with_no_known_word_finds_nothing(index):
    assert [index.search(query) for query in ("", "the of", "xylophone", "\0\ud800")] == [[]] * 4
    assert index.known_words("The ships of Xanadu") == ["ship"]


def test_a_hit_says_why_it_matched(index):
    text = "Barn and orchard. " * 500 + "Then the <b>Captain</b> dropped both anchors &amp; slept. " + "Wheat. " * 900
    index.add([{"id": "long", "text": text}])
    [hit] = [hit for hit in index.search("slept anchor captain piano", 200) if hit.id == "long"]
    assert hit.text == text and hit.words[0] == "slept" and set(hit.words) == {"slept", "anchor", "captain"}
    assert "Captain dropped both anchors & slept." in hit.snippet
    assert hit.snippet[0] == hit.snippet[-1] == "…" and len(hit.snippet) <= 202
    best = index.search("violin")[0].as_dict()
    assert best["words"] == ["violin"] and len(index.search(best["topics"][0], 1)[0].words) >= 2
    assert index.search(best["topics"][0], 1)[0].id.startswith("music")


def test_similar_documents(index):
    found = [hit.id for hit in index.similar("bank3", 8)]
    assert len(found) == 8 and "bank3" not in found and all(name.startswith("bank") for name in found)
    with pytest.raises(InputError, match='no document "bank99"'):
        index.similar("bank99")


def test_adding_and_removing_need_no_refit(index, records, monkeypatch):
    before, held = everything(index), index.search("ship", 1)[0]
    fresh = Index.build([*records[1:], {"id": "new", "text": "ship sail kraken"}], n_topics=2)
    for estimator in map(models.plain, ("plsa", "lsa")):
        monkeypatch.setattr(estimator, "fit", None)

    assert index.add([{"id": "new", "text": "ship sail kraken"}]) == ["new"]
    assert [hit.id for hit in index.search("kraken")] == ["new"]
    assert index.run(["voyage"], ranker="plsi-star", term_weight=0)["1"]["new"] > 0.7
    index.remove("new")
    assert everything(index) == before and index.search("kraken") == []

    index.add([{"id": "new", "text": "ship sail kraken"}])
    index.remove(["sea0"])
    assert index.run(["ship kraken"], ranker="bm25") == fresh.run(["ship kraken"], ranker="bm25")
    assert index.search("narwhal") == [] and held.words == ["ship"]


def test_a_refused_change_changes_nothing(index):
    before = everything(index)
    for change, cause in [
        (lambda: index.add([{"id": "sea1", "text": "ship"}]), "already has"),
        (lambda: index.remove(["sea1", "nothing"]), "no document"),
        (lambda: index.remove(index.ids), "nothing to search"),
    ]:
        with pytest.raises(InputError, match=cause):
            change()
    assert everything(index) == before


def test_documents_without_ids_are_numbered_on_and_stop_words_hold():
    index = Index.build(["red apples", "green pears", "blue plums"], stop_words=["movie"])
    index.remove(3)
    assert index.add(["ripe figs in movies"]) == ["4"]
    assert index.search("fig")[0].id == "4" and index.search("movies") == []


def test_rows_that_share_an_id_are_one_document_in_a_run():
    index = Index.build([{"n": "a", "text": "cat"}, {"n": "a", "text": "cat dog"}, {"n": "b", "text": "dog"}], id="n")
    assert index.run(["cat"], ranker="bm25") == {"1": {"a": index.search("cat", ranker="bm25")[0].score}}
    index.remove("a")
    assert index.ids == ["b"]


def test_blank_documents_match_nothing_and_change_no_score(index, records):
    blanks = [{"id": f"blank{n}", "text": text} for n, text in enumerate(["", "the", "?"])]
    padded = Index.build([blanks[0], *records, *blanks[1:]], n_topics=(3, 4, 6))
    for ours, theirs in zip(everything(padded), everything(index), strict=True):
        assert ours["1"] == pytest.approx(theirs["1"], rel=1e-4, abs=1e-6)


@pytest.mark.parametrize("ranker", RANKERS)
def test_the_smallest_collections(ranker):
    assert [hit.id for hit in Index.build(["word"]).search("words", ranker=ranker)] == ["1"]
    assert Index.build(["error 404", "error 500", ""]).search("error 500", ranker=ranker)[0].id == "2"


def test_counts_tokens_and_other_languages():
    counts = Index.build(sp.csr_array([[3.5, 0, 1], [0, 2, 900]]), vocabulary=["owl", "hen", "fox"])
    [hit] = counts.search("Owl", ranker="bm25")
    assert (hit.id, hit.snippet) == ("1", "owl, fox") and counts.search("hen")[0].id == "2"
    assert Index.build([["new_york", "city"], ["old", "town"]]).search("Town")[0].snippet == "old town"
    german = Index.build(["Die Häuser sind alt und nicht schön", "Der Wald ist groß und auch dunkel"])
    assert german.search("Haus")[0].words == ["häuser"]
    assert Index.build(["这家酒店的房间很干净", "手机的电池不耐用"]).search("电池")[0].id == "2"


def test_the_compiled_scanner_keeps_the_word_order_too(index, records, monkeypatch):
    monkeypatch.setattr(stream, "COMPILE_ABOVE", 0)
    assert everything(Index.build(records, n_topics=(3, 4, 6), n_jobs=1)) == everything(index)


def test_a_saved_index_is_mapped_and_the_same(index, tmp_path):
    index.save(tmp_path / "i")
    loaded = Index.load(tmp_path / "i")
    assert everything(loaded) == everything(index)
    owner = loaded.models[0].doc_topic
    while isinstance(owner, np.ndarray):
        owner = owner.base
    assert isinstance(owner.obj, mmap.mmap)
    loaded.add([{"id": "new", "text": "kraken"}])
    loaded.save(tmp_path / "i")
    assert Index.load(tmp_path / "i").search("kraken")[0].snippet == "kraken"


def build_add_and_run(folder):
    index = Index.build(folder / "texts.csv")
    index.add(["ripe plums"])
    return index.run(folder / "texts.csv")


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_index(tmp_path):
    (tmp_path / "texts.csv").write_text("text\nred apples\ngreen apples\nred plums\n")
    expected = build_add_and_run(tmp_path)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(build_add_and_run, [tmp_path]).get(300) == expected


def test_saving_never_replaces_an_input(tmp_path):
    (path := tmp_path / "notes.txt").write_text("red apples\ngreen pears\n")
    with pytest.raises(InputError, match="is an input"):
        Index.build(path).save(path)


def test_an_index_of_format_version_1_still_opens():
    [hit] = Index.load(Path(__file__).with_name("version-1.index")).search("harbours", 1)
    assert (hit.id, hit.words, hit.snippet) == ("sea", ["harbour"], "The ship left the harbour.")


def test_any_flipped_byte_is_noticed_or_harmless(index, tmp_path):
    index.save(path := tmp_path / "i")
    whole, expected, n_refused = path.read_bytes(), index.run(["ship"]), 0
    for n, at in enumerate(np.random.default_rng(0).integers(len(whole), size=60)):
        (path := tmp_path / str(n)).write_bytes(whole[:at] + bytes([whole[at] ^ 0x40]) + whole[at + 1 :])
        try:
            assert Index.load(path).run(["ship"]) == expected  # it fell between two arrays
        except InputError:
            n_refused += 1
    assert n_refused > 50


def forgeries(array):
    yield from (array[:-1], array[:0], array[None], array.astype(np.int16))
    if array.dtype != np.uint8:
        for value in [np.nan, np.inf, -3] if array.dtype.kind == "f" else [-1, 2**31 - 1]:
            forged = array.copy()
            forged.flat[forged.size // 2] = value
            yield forged


def test_forged_arrays_with_good_checksums_are_refused(index, tmp_path):
    index.save(path := tmp_path / "i")
    meta, arrays = storage.load(path, "index")
    for name, array in arrays.items():
        for forged in forgeries(array):
            if name == "lsa/word_topic" and forged.ndim == 2 and len(forged) < len(array):
                continue  # a projection of fewer words is a sound one
            storage.save(tmp_path / "forged", "index", meta, arrays | {name: forged})
            with pytest.raises(InputError, match="is damaged"):
                Index.load(tmp_path / "forged")


def test_forged_settings_are_refused(index, tmp_path):
    index.save(path := tmp_path / "i")
    meta, arrays = storage.load(path, "index")
    spaces, few_words = meta["spaces"], meta["encoder"] | {"vocabulary": {"terms": ["ship"], "words": None}}
    ensembles = [{"sizes": [3, 4, 60]}, {"sizes": [-3, 4, 12]}, {"sizes": []}, {"betas": [[9, 1]] * 3}]
    for change in [
        *({"ids": ids} for ids in (meta["ids"][1:], [], "a" * 120, [1] * 120)),
        *({"spaces": spaces | {"plsa": spaces["plsa"] | each}} for each in ensembles),
        *({"spaces": each} for each in ({}, None, spaces | {"new": {}}, spaces | {"other": {"name": "os"}})),
        {"encoder": few_words},
        {"n_read": "many"},
    ]:
        storage.save(tmp_path / "forged", "index", meta | change, arrays)
        with pytest.raises(InputError, match="is damaged"):
            Index.load(tmp_path / "forged")


def test_a_forged_further_model_is_refused_when_it_is_needed(tmp_path):
    Index.build(["red apples", "green apples", "red plums"], model=plsakit.Unigram()).save(tmp_path / "i")
    meta, arrays = storage.load(tmp_path / "i", "index")
    meta["spaces"]["other"]["meta"] = {}
    storage.save(tmp_path / "forged", "index", meta, arrays)
    with pytest.raises(InputError, match="is damaged"):
        Index.load(tmp_path / "forged").add(["ripe figs"])


def test_queries_to_be_judged_may_be_numbered(index, tmp_path):
    (tmp_path / "judgements").write_text("7 0 sea0 1\n")
    assert judge_index(index, {7: "narwhal"}, tmp_path / "judgements", ["bm25"])[0]["bm25"].map == 1


def test_every_fit_of_an_index_keeps_to_its_threads(records, monkeypatch):
    asked, start = [], Threads.__init__
    monkeypatch.setattr(Threads, "__init__", lambda self, n_jobs=None: asked.append(n_jobs) or start(self, n_jobs))
    Index.build(records, n_topics=3, n_jobs=1)
    assert set(asked) == {1}
