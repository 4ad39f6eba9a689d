"""The default ranker: BM25 on counts that topics and associated words have smoothed, with feedback.

1. The query's main topics join its words as terms, and one pass over their lists finds candidates, which therefore
   need share no word with the query. The best by words alone are always among them.
2. Each candidate is scored by BM25 on its counts, with a bonus for words that come early. A word of the query also
   counts as far as the candidate's topics expect it, and as far as the candidate has a word that goes with it.
3. The best few are told apart by runs of letters, which see phrases, compounds and other spellings.
4. The score is blended with the candidate's likeness, in topics and in words, to the best candidates.

Documents past the candidates keep the order of the first pass, so the first hits are the same however many are wanted.
"""

import dataclasses

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.kernels.ranking import add_topics, keep_best
from plsakit.kernels.reranking import feed_back, gather_bags, match_letters, match_words
from plsakit.retrieval.contents import Contents, spell
from plsakit.retrieval.postings import K1
from plsakit.retrieval.queries import Queries, Query, Ranking


@dataclasses.dataclass(frozen=True)
class Hybrid:
    """The settings, the same for every collection. `python -m benchmarks hybrid` shows how they were chosen."""

    term_weight: float = 0.5  # of steps 2 and 3 in the blend
    smoothing: float = 1.0  # expected counts, for each real one
    association: float = 1.0  # the count that a word gives to one that it always goes with
    spelling: float = 0.2  # the weight of step 3 beside step 2
    opening: float = 3.0  # what the first word counts extra
    sharpness: float = 16.0  # a candidate's say in the feedback is its score to this power
    n_topics: int = 16  # that join the query
    n_candidates: int = 200
    n_spelt: int = 8  # candidates in step 3

    def __call__(self, contents: Contents, queries: Queries, top: int) -> Ranking:
        words = queries.weighted(contents.importance)
        terms, wanted = self._with_topics(contents, words), max(top, self.n_candidates)
        found = Ranking.from_lists(terms, contents.postings, wanted, self.n_topics, self.n_candidates // 8)
        slots = np.zeros(contents.postings.n_words, np.int32)
        for row, (query, documents, scores) in enumerate(zip(queries.given, *found, strict=True)):
            if n := np.count_nonzero(scores[: self.n_candidates]):
                span = slice(*words.indptr[row : row + 2])
                closer = self._rescore(contents, query, words.indices[span], words.counts[span], documents[:n], slots)
                cut, order = scores[n - 1], np.empty(n, np.int32)
                keep_best(closer, order, scores[:n])
                documents[:n] = documents[order]
                if top > n:
                    scores[n:] *= 0.999 * scores[n - 1] / cut
        return Ranking(found.documents[:, :top], found.scores[:, :top])

    def _with_topics(self, contents: Contents, words: Rows) -> Rows:
        starts = words.indptr + self.n_topics * np.arange(len(words.indptr))
        terms = Rows(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
        add_topics(
            *words, contents.ensemble.word_topic, contents.ensemble.shares, contents.postings.n_words, *terms[1:]
        )
        return terms

    def _rescore(
        self,
        contents: Contents,
        query: Query,
        words: np.ndarray,
        factors: np.ndarray,
        candidates: np.ndarray,
        slots: np.ndarray,
    ) -> np.ndarray:
        """Steps 2 to 4."""
        ensemble, postings, tokens = contents.ensemble, contents.postings, contents.documents.tokens
        order = (-factors).argsort(kind="stable")  # only the first words get associations
        opening, scores = self.opening * contents.ordered, np.empty(len(candidates), np.float32)
        ends, held, counts, vocabulary, found = gather_bags(words[order], candidates, *tokens, opening, slots)
        match_words(
            factors[order], ends, held, vocabulary, found, postings.rarities, candidates, postings.norms,
            ensemble.doc_topic, ensemble.word_topic, self.smoothing * postings.mean_length / len(ensemble.sizes),
            self.association, K1, scores,
        )  # fmt: skip
        if contents.ordered:
            best = (-scores).argsort(kind="stable")[: self.n_spelt].astype(np.int32)
            match_letters(
                spell(query.terms), best, candidates, *tokens, *contents.spellings, postings.norms, K1, self.spelling,
                scores,
            )  # fmt: skip
        feed_back(
            ends, held, counts, vocabulary, postings.idf, candidates, ensemble.doc_topic, ensemble.centre,
            self.sharpness, self.term_weight, scores,
        )  # fmt: skip
        return scores
