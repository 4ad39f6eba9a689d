"""The default ranker: BM25 whose counts are smoothed by the topics, with feedback in the space of topics.

1. The query's main topics join its words as terms, and one pass over their lists finds candidates, which therefore
   need share no word with the query.
2. Each candidate is scored by BM25 on its counts plus the counts that its topics expect, with a bonus for words that
   come early and for words that are neighbours in both the query and the document.
3. That score is blended with the candidate's likeness, in topics, to the best candidates.

Documents past the candidates keep the order of the first pass, so the first hits are the same however many are wanted.
"""

import dataclasses

import numpy as np

from plsakit.backends.rows import Rows
from plsakit.kernels.ranking import add_topics, feed_back, match_words
from plsakit.retrieval.contents import Contents
from plsakit.retrieval.postings import K1
from plsakit.retrieval.queries import Queries, Ranking


@dataclasses.dataclass(frozen=True)
class Hybrid:
    """The settings, the same for every collection. `python -m benchmarks hybrid` shows how they were chosen."""

    term_weight: float = 0.75  # of step 2 in the blend
    smoothing: float = 1.0  # expected counts, for each real one
    opening: float = 1.5  # what the first word counts extra
    pairs: float = 0.3  # a pair's weight beside that of its commoner word
    sharpness: float = 8.0  # a candidate's say in the feedback is its score to this power
    n_topics: int = 16  # that join the query
    strength: float = 1.0  # of those topics beside the words
    n_candidates: int = 200

    def __call__(self, contents: Contents, queries: Queries, top: int) -> Ranking:
        ensemble, postings = contents.ensemble, contents.postings
        words = queries.weighted(contents.importance)
        found = Ranking.from_lists(self._with_topics(contents, words), postings, max(top, self.n_candidates))
        opening, pairs = (self.opening, self.pairs) if contents.ordered else (0.0, 0.0)
        smoothing = self.smoothing * postings.mean_length / len(ensemble.sizes)
        slots = np.zeros(postings.n_words, np.int32)
        for query, (documents, scores) in enumerate(zip(*found, strict=True)):
            n, span = np.count_nonzero(scores[: self.n_candidates]), slice(*words.indptr[query : query + 2])
            if n == 0:
                continue
            cut, phrase = scores[n - 1], np.array(queries.phrases[query], np.int32)
            match_words(
                words.indices[span], words.counts[span], phrase, postings.idf, documents[:n],
                *contents.documents.tokens, postings.norms, ensemble.doc_topic, ensemble.word_topic, slots,
                pairs, opening, smoothing, K1, scores[:n],
            )  # fmt: skip
            feed_back(ensemble.doc_topic, ensemble.centre, self.sharpness, self.term_weight, documents[:n], scores[:n])
            if top > n:
                scores[n:] *= 0.999 * scores[n - 1] / cut
        return Ranking(found.documents[:, :top], found.scores[:, :top])

    def _with_topics(self, contents: Contents, words: Rows) -> Rows:
        starts = words.indptr + self.n_topics * np.arange(len(words.indptr))
        terms = Rows(starts, np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32))
        ensemble, first_topic = contents.ensemble, contents.postings.n_words
        add_topics(*words, ensemble.word_topic, ensemble.shares, first_topic, self.strength, *terms[1:])
        return terms
