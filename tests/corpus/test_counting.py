import dataclasses
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array

from plsakit.corpus import damping, passages, phrases, stream
from plsakit.corpus.analyser import Analyser
from plsakit.corpus.counting import count
from plsakit.corpus.scanner import scan
from plsakit.corpus.vocabulary import KEEP_ALL, Pruning, Tally, Vocabulary
from plsakit.errors import InputError

BITS = [
    *["cat", "Cats", "DOG", "the", "running", "internationalisation", "internationalization", "new", "york", "5g"],
    *["É", "ß", "İ", "酒店", "の", "อาหาร", "दिल्ली", "\u0301", "\ufeff", "’", "'", "`", "—", "\u00a0", "😀", "\x00"],
    *["<", ">", "<br />", "<a href='x'>", "</", "=", "&", "&amp;", "&eacute;", "&#0;", "@", "a@b.org", "http://"],
    *["½", "«", "™", "\u2028", "\u200b", "⁴", "ʼ", "\u00ad", "z" * 31, "Σ", "ς", "λ", "Я"],
    *["<script>", "</Script>", "<!--", "-->"],
    *[".", ",", "-", "_", "\n", "\x1c", "12", *" " * 20, " new york ", " york new "],
]


def random_texts(n, seed):
    rng = np.random.default_rng(seed)
    return ["".join(BITS[j] for j in rng.integers(len(BITS), size=rng.integers(40))) for _ in range(n)]


def bags(analyser, documents):
    counts = count(analyser, documents)
    vocabulary = Vocabulary.choose(Tally.of(counts), KEEP_ALL)
    matrix = vocabulary.project(counts)
    assert matrix.has_canonical_format
    return [{vocabulary.terms[j]: row[j] for j in np.flatnonzero(row)} for row in matrix.toarray()]


@pytest.mark.parametrize("compiled", [False, True])
@pytest.mark.parametrize(
    "settings",
    [{}, {"stem": True, "numbers": True}, {"phrases": frozenset({("new", "york"), ("york", "new"), ("cat", "dog")})}],
)
def test_counting_in_bulk_agrees_with_one_text_at_a_time(monkeypatch, compiled, settings):
    monkeypatch.setattr(stream, "COMPILE_ABOVE", 0 if compiled else 10**9)
    monkeypatch.setattr(stream, "BLOCK", 10_000)
    texts = ["", *random_texts(1500, 0), ""]
    analyser = dataclasses.replace(Analyser.for_texts(texts, language="en"), **settings)
    assert bags(analyser, pl.Series(texts)) == [Counter(analyser.terms(text)) for text in texts]


def test_the_scanner_reads_every_character_as_python_does(monkeypatch):
    monkeypatch.setattr(stream, "COMPILE_ABOVE", 0)
    texts = [f"{c} ab{c}cd 5{c} {c}{c} Ab{c}" for c in map(chr, [*range(0x900), *range(0x1F80, 0x2140), 0x1F600])]
    texts += [f"{'x' * n}{c}{'x' * m}" for n in range(34) for m in (0, 1, 9, 31) for c in "aé"]
    analyser = Analyser.for_texts([], language="en")
    counts = count(analyser, texts)
    found = np.split(counts.terms.to_numpy()[counts.matrix.indices], counts.matrix.indptr[1:-1])
    assert {text: list(terms) for text, terms in zip(texts, found, strict=True)} == {
        t: analyser.terms(t) for t in texts
    }


def test_each_span_holds_its_term():
    analyser = Analyser.for_texts([], language="en")
    for text in random_texts(500, 1):
        spans = analyser.spans(text)
        assert [span.term for span in spans] == analyser.terms(text)
        assert all(before.end <= after.start for before, after in zip(spans, spans[1:], strict=False))
        assert all(analyser.terms(text[start:end]) == [term] for start, end, term in spans if term.isascii())


def test_the_scanner_outgrows_its_table():
    pieces = [f"word{number}" for number in range(140_000)]
    text = " ".join(pieces * 2).encode()
    ids, offsets, found, _, _ = scan(text, np.array([len(text)]))
    assert found.gather(ids).to_list() == pieces * 2
    assert len(found) == len(pieces) + 1 and offsets.tolist() == [0, 280_000]


def test_chunks_tally_to_the_whole():
    texts = random_texts(300, 2)
    analyser = Analyser.for_texts(texts, language="en", stem=True)
    tally = Tally()
    for start in range(0, 300, 70):
        tally += Tally.of(count(analyser, texts[start : start + 70]))
    whole = Tally()
    whole += Tally.of(count(analyser, texts))
    assert tally.n_documents == whole.n_documents
    assert sorted(tally.terms.rows()) == sorted(whole.terms.rows())
    assert sorted(tally.forms.rows()) == sorted(whole.forms.rows())


def test_a_tally_forgets_its_rarest_terms():
    tally = Tally.of(count(Analyser(("en",), stem=True), ["ant bees cat dogs", "cat dogs", "dogs"]))
    tally.trim(3)
    assert dict(tally.terms.rows()) == {"cat": 2, "dog": 3}
    assert sorted(tally.forms.rows()) == [("cat", "cat", 2), ("dog", "dogs", 3)]


def vocabulary_of(texts, pruning=None, **settings):
    counts = count(Analyser.for_texts(texts, language="en", **settings), texts)
    return Vocabulary.choose(Tally.of(counts), pruning or Pruning())


def test_stems_are_shown_as_their_commonest_form():
    vocabulary = vocabulary_of(["Studies study", "studies of ponies"], stem=True)
    assert (vocabulary.terms, vocabulary.words) == (["studi", "poni"], ["studies", "ponies"])
    grown = vocabulary.extended(vocabulary_of(["apples", "pony apples"], stem=True))
    assert grown.words == ["studies", "ponies", "apples"]


def test_a_tiny_corpus_keeps_every_word():
    assert vocabulary_of(["cat dog", "cat hen"]).terms == ["cat", "dog", "hen"]


def test_the_larger_of_two_themes_keeps_its_words():
    assert len(vocabulary_of(["cat dog hen"] * 140 + ["bond stock share"] * 60)) == 6


def test_a_large_corpus_loses_boilerplate_and_rare_words():
    rng = np.random.default_rng(0)
    texts = [" ".join(f"w{j}" for j in rng.integers(1500, size=30)) + f" rare{d}" for d in range(1000)]
    texts = [f"footer {text}" if d % 3 else text for d, text in enumerate(texts)]
    assert set(vocabulary_of(texts).terms) == {f"w{j}" for j in range(1500)}
    assert vocabulary_of(texts, Pruning(max_share=1, max_words=1)).terms == ["footer"]


@pytest.mark.parametrize("limits", [{"min_docs": 0}, {"max_share": 50}, {"max_words": -1}])
def test_senseless_limits_are_refused(limits):
    with pytest.raises(InputError, match=next(iter(limits))):
        Pruning(**limits)


def test_phrases_are_found_but_not_across_punctuation_or_documents():
    rng = np.random.default_rng(0)
    texts = [f"omega w{a} New York w{b} stop. Start w{c} alpha" for a, b, c in rng.integers(200, size=(100, 3))]
    analyser = Analyser.for_texts(texts, language="en")
    assert phrases.Neighbours.of(analyser, stream.read_forms(analyser, texts), True).phrases() == {("new", "york")}


def test_passages_end_at_sentences_and_lose_nothing():
    texts = ["Seven words make up this whole sentence. " * 30, "", "Short.", "酒店的房间很干净。" * 40]
    parts, parents = passages.split(texts, 50)
    assert parents.tolist() == [0, 0, 0, 0, 1, 2, 3, 3, 3]
    assert ["".join(np.array(parts)[parents == row]) for row in range(4)] == texts
    assert all(part.endswith((". ", "。")) for part in parts[:4] + parts[6:])


def test_only_heavy_tails_are_damped():
    rng = np.random.default_rng(0)
    assert damping.is_heavy_tailed(csr_array(np.ceil(rng.lognormal(5, 1.5, (50, 50)))))
    assert not damping.is_heavy_tailed(csr_array(rng.integers(1, 6, (50, 50))))
    assert not damping.is_heavy_tailed(csr_array(rng.poisson(500, (50, 50))))
    assert damping.damp(csr_array([[0, 0.1, 1, 3, 1000, 2**40]])).toarray().tolist() == [[0, 1, 1, 2, 10, 40]]


def test_a_tally_leaves_the_tokens_in_order():
    counts = count(Analyser(), ["cat dog cat hen dog"])
    assert dict(Tally.of(counts).forms.select("form", "occurrences").rows()) == {"cat": 2, "dog": 2, "hen": 1}
    assert counts.forms.gather(counts.matrix.indices).to_list() == ["cat", "dog", "cat", "hen", "dog"]
