"""One result of a search, and why it matched."""

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from plsakit.corpus import markup
from plsakit.retrieval.contents import Contents

_SNIPPET, _RUN_UP = 200, 30  # characters in all, and before the first word that matched
_STRETCH = 5_000  # characters; a longer text is cut down to about this before its words are found
_MOST_TOPICS = 2
_LEAST_SHARE, _LEAST_LIFT = 0.25, 1.5  # of what a query and a document have in common, and over chance


@dataclasses.dataclass
class Hit:
    """A document's id and score. Its text, snippet, words and topics are worked out when asked for."""

    id: str
    score: float
    _contents: Contents = dataclasses.field(repr=False, compare=False)
    _row: int = dataclasses.field(repr=False, compare=False)
    _query: Sequence[int] = dataclasses.field(repr=False, compare=False)

    @property
    def text(self) -> str:
        """The whole document as it was read; blank if it came as counts."""
        return self._contents.documents.text(self._row)

    @property
    def words(self) -> list[str]:
        """The query's words that the document has, the most telling first."""
        return [self._contents.encoder.vocabulary.words[column] for column in self._matches()]

    @property
    def topics(self) -> list[str]:
        """The topics that the query and the document share, each as a few of its words."""
        model = self._contents.ensemble.main
        query = [column for column in self._query if column < len(model.word_topic)]
        chance = np.maximum(model.word_topic[query] @ model.shares, 1e-30)
        weights = self._contents.importance[query]
        common = weights / chance @ model.word_topic[query] * model.doc_topic[self._row]  # Σ_w weight θ φ / P(w)
        shared = np.flatnonzero(
            (common > _LEAST_SHARE * common.sum()) & (common > _LEAST_LIFT * weights.sum() * model.shares)
        )
        main = shared[np.argsort(-common[shared], kind="stable")[:_MOST_TOPICS]]
        return [self._contents.topic_name(topic) for topic in main.tolist()]

    @property
    def snippet(self) -> str:
        """The stretch of the text where the query's words are thickest, without markup. For counts, the main words."""
        encoder, tokens = self._contents.encoder, self._contents.documents.tokens.row(self._row)
        if not (text := self.text):
            commonest = Counter(tokens.tolist()).most_common(12)
            return ", ".join(encoder.vocabulary.words[column] for column, _ in commonest)
        text, matches = " ".join(markup.strip(text).split()), self._matches()
        if not matches or len(text) <= _SNIPPET:
            return _excerpt(text, 0)
        worth = {encoder.vocabulary.terms[column]: float(self._contents.importance[column]) for column in matches}
        # Analysing a whole book for each hit would be slow, so begin where its most telling word should be.
        begin = max(0, int(np.argmax(tokens == matches[0]) / len(tokens) * len(text)) - _STRETCH // 2)
        for first in (begin if len(text) > _STRETCH else 0, *range(0, len(text), _STRETCH)):
            spans = [span for span in encoder.analyser.spans(text[first : first + _STRETCH]) if span.term in worth]
            if spans:
                reach = _SNIPPET - _RUN_UP
                windows = [
                    {s.term for s in spans[at : at + 50] if s.end <= span.start + reach}
                    for at, span in enumerate(spans)
                ]
                best = np.argmax([sum(worth[term] for term in sorted(window)) for window in windows])
                return _excerpt(text, first + spans[best].start - _RUN_UP)
        return _excerpt(text, 0)

    def as_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ("id", "score", "snippet", "words", "topics")}

    def _matches(self) -> list[int]:
        shared = np.intersect1d(self._query, self._contents.documents.tokens.row(self._row))
        return shared[np.argsort(-self._contents.importance[shared], kind="stable")].tolist()


def _excerpt(text: str, start: int) -> str:
    """About `_SNIPPET` characters from `start`, ending at spaces in scripts that have them."""
    start = min(start, len(text) - _SNIPPET)
    start = start if start > _RUN_UP // 2 else 0
    excerpt = text[start : start + _SNIPPET]
    if start + _SNIPPET < len(text):
        excerpt = re.sub(r" \S{0,20}\Z", "", excerpt) + "…"
    return "…" + re.sub(r"\A\S{0,20} ", "", excerpt) if start else excerpt
