"""The rankers by name, and all but `hybrid`. None holds more than one query's scores at a time."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.backends.threads import Threads
from plsakit.errors import InputError
from plsakit.inference.loop import Betas
from plsakit.kernels.ranking import keep_best
from plsakit.retrieval.contents import Contents
from plsakit.retrieval.hybrid import Hybrid
from plsakit.retrieval.queries import Queries, Ranking
from plsakit.retrieval.spaces import Aspect, Projection, unit_rows

Ranker = Callable[[Contents, Queries, int], Ranking]

# Each ranker's default λ, the weight of matching words beside that of topics; None where there are only words.
RANKERS = {
    "hybrid": Hybrid().term_weight,
    "bm25": None,
    "cosine": None,
    "lsi": 0.5,
    "plsi": 0.5,
    "plsi-star": 0.5,
    "likelihood": 0.7,
}
DIRICHLET = 300.0  # words of the whole collection that smooth each document's own distribution
_WORDS_AT_ONCE = 16


def choose(contents: Contents, name: str | Hybrid, term_weight: float | None, model: Any) -> Ranker:
    """The ranker that a name, a weight and a model call for."""
    if isinstance(name, Hybrid):
        return name
    if name not in RANKERS:
        raise InputError(f'there is no ranker "{name}"; choose from {", ".join(RANKERS)}')
    if term_weight is not None and RANKERS[name] is None:
        raise InputError(f"{name} matches words alone, so it takes no term weight")
    if term_weight is not None and not (isinstance(term_weight, Real) and 0 <= term_weight <= 1):
        raise InputError(f"the term weight must be from 0 to 1, not {term_weight!r}")
    if model is not None and name not in ("lsi", "plsi", "likelihood"):
        raise InputError(f"{name} takes no model; lsi, plsi and likelihood do")
    weight = float(RANKERS[name] or 1 if term_weight is None else term_weight)
    if name == "hybrid":
        return Hybrid(weight)
    if name == "bm25":
        return _bm25
    own = None if model is None else _space_of(model, name, contents)
    if name == "likelihood":
        topics = own or contents.spaces.get("other", contents.ensemble)
        return partial(_by_scores, partial(_likelihood, weight, topics))
    usual = {"lsi": [contents.spaces["lsa"]], "plsi": [contents.ensemble.main], "plsi-star": contents.ensemble.models}
    return partial(_by_scores, partial(_cosines, weight, [own] if own else usual.get(name, [])))


def _space_of(model: Any, ranker: str, contents: Contents) -> Aspect | Projection:
    """An estimator that was fitted to the index's counts, or one of the index's own models, as a space to rank in."""
    shape = len(contents.postings.lengths), contents.postings.n_words
    if isinstance(model, Aspect) and len(model.doc_topic) == shape[0] and ranker != "lsi":
        return model
    if not hasattr(model, "doc_topic_") or (len(model.doc_topic_), model.components_.shape[1]) != shape:
        raise InputError("the model must be fitted to this index's counts, as in LDA(16).fit(index.counts)")
    is_lsa = hasattr(model, "singular_values_")
    if is_lsa != (ranker == "lsi") or (ranker == "plsi" and not hasattr(model, "betas_")):
        raise InputError(f"{ranker} cannot use a {type(model).__name__} model")
    if is_lsa:
        return Projection(unit_rows(model.doc_topic_), model.components_.T)
    doc_topic = model.doc_topic_ * (contents.postings.lengths > 0)[:, None]
    return Aspect(doc_topic, model.components_.T, model.topic_shares_, Betas(*getattr(model, "betas_", ())))


def _bm25(contents: Contents, queries: Queries, top: int) -> Ranking:
    """Σ_w n(q,w) idf(w) n(d,w) / (n(d,w) + k₁ (1 − b + b |d| / mean |d|))."""
    return Ranking.from_lists(queries.weighted(contents.postings.idf), contents.postings, top)


def _by_scores(
    score: Callable[[Contents, Rows], Iterator[np.ndarray]], contents: Contents, queries: Queries, top: int
) -> Ranking:
    found = Ranking.blank(queries.bags.n_rows, top)
    for scores, *best in zip(score(contents, queries.bags), *found, strict=True):
        keep_best(scores.astype(np.float32, copy=False), *best)
    return found


def _each(rows: Rows) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    return (rows.cut(slice(row, row + 1))[1:] for row in range(rows.n_rows))


def _counts_of(word: int, contents: Contents) -> tuple[np.ndarray, np.ndarray]:
    return contents.postings.by_word.cut(slice(word, word + 1))[1:]


def _cosines(
    term_weight: float, spaces: Sequence[Aspect | Projection], contents: Contents, bags: Rows
) -> Iterator[np.ndarray]:
    """λ cos(counts) + (1 − λ) cos(latent), the latter as a mean over the spaces."""
    places = [unit_rows(space.place(bags, Threads(1))) for space in spaces]
    for query, (words, counts) in enumerate(_each(bags)):
        scores = np.zeros(len(contents.postings.lengths), np.float32)
        for word, factor in zip(words, term_weight * counts / np.linalg.norm(counts), strict=True):
            documents, found = _counts_of(word, contents)
            scores[documents] += factor * found
        scores *= contents.postings.inverse_norms
        for space, place in zip(spaces, places, strict=True):
            scores += (1 - term_weight) / len(spaces) * space.cosines(place[query])
        yield scores


def _likelihood(term_weight: float, topics: Any, contents: Contents, bags: Rows) -> Iterator[np.ndarray]:
    """The geometric mean of P(w|d) / P(w) over the query's tokens, where

    P(w|d) = λ (n(d,w) + μ P(w)) / (|d| + μ) + (1 − λ) Σ_z P(z|d) P(w|z), with P(w) for a word outside the topics.
    """
    lengths, n_models = contents.postings.lengths, len(getattr(topics, "sizes", [1]))
    own, n_tokens = term_weight / (lengths + DIRICHLET), lengths.sum(dtype=np.float64)
    for words, counts in _each(bags):
        logs = np.zeros(len(lengths))
        for first in range(0, len(words), _WORDS_AT_ONCE):
            some, repeats = words[first : first + _WORDS_AT_ONCE], counts[first : first + _WORDS_AT_ONCE]
            modelled = some[some < len(topics.word_topic)] if term_weight < 1 else some[:0]
            expected = dict(zip(modelled, topics.word_topic[modelled] @ topics.doc_topic.T / n_models, strict=True))
            for word, n in zip(some, repeats, strict=True):
                documents, found = _counts_of(word, contents)
                share = float(found.sum(dtype=np.float64) / n_tokens) or 1.0
                lift = DIRICHLET * own + (1 - term_weight) / share * expected.get(word, share)
                lift[documents] += own[documents] * found / share
                logs += n * np.log(np.maximum(lift, 1e-30))
        yield np.exp(logs / counts.sum()) * (lengths > 0)
