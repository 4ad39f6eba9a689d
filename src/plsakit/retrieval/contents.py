"""All that an index holds. It never changes: adding and removing documents make new contents."""

import dataclasses
import functools
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from plsakit.corpus.analyser import Tokenizer
from plsakit.corpus.encoder import Encoder
from plsakit.corpus.words import normalise
from plsakit.errors import InputError
from plsakit.evaluation.ranks import largest
from plsakit.retrieval.arrays import Ragged, Saved
from plsakit.retrieval.postings import Postings
from plsakit.retrieval.queries import Query
from plsakit.retrieval.spaces import SPACES, Ensemble, Space
from plsakit.storage import Arrays, nest, require, unnest

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_LEAST_SPECIFICITY = 0.05  # added to every word's, so that none is ever worthless
_SPECIFICITY_POWER = 0.7
_TOPIC_WORDS = 4


def spell(terms: Sequence[str]) -> np.ndarray:
    """The code points of the terms, with a space after each."""
    return np.frombuffer(f"{' '.join(terms)} ".encode("utf-32-le", "surrogatepass"), "<i4")


@dataclasses.dataclass(frozen=True)
class Documents:
    ids: list[str]
    texts: Ragged  # UTF-8; empty for counts
    tokens: Ragged  # each document's words as columns, in reading order

    def joined(self, other: "Documents") -> "Documents":
        return Documents(self.ids + other.ids, self.texts.joined(other.texts), self.tokens.joined(other.tokens))

    def where(self, keep: np.ndarray) -> "Documents":
        ids = [self.ids[row] for row in np.flatnonzero(keep)]
        return Documents(ids, self.texts.where(keep), self.tokens.where(keep))

    def text(self, row: int) -> str:
        return self.texts.row(row).tobytes().decode(errors="replace")

    @functools.cached_property
    def _rows(self) -> dict[str, list[int]]:
        rows: dict[str, list[int]] = {}
        for row, name in enumerate(self.ids):
            rows.setdefault(name, []).append(row)
        return rows

    def find(self, ids: Iterable[object]) -> list[int]:
        """The rows that have these ids."""
        try:
            return [row for name in ids for row in self._rows[str(name)]]
        except KeyError as error:
            raise InputError(f'the index has no document "{error.args[0]}"; its ids are like "{self.ids[0]}"') from None


@dataclasses.dataclass(frozen=True)
class Contents:
    encoder: Encoder
    stop_words: list[str]  # the user's own, whose stems stay out of the vocabulary as it grows
    ordered: bool  # whether the documents came with a word order; counts have none
    n_read: int  # rows ever indexed, from which documents without ids are numbered on
    documents: Documents
    spaces: dict[str, Any]  # a `Space` under each name of `SPACES`; "other" may be absent
    postings: Postings

    @property
    def ensemble(self) -> Ensemble:
        return self.spaces["plsa"]

    def changed(self, documents: Documents, counts: "csr_array", places: dict[str, np.ndarray], **fields: Any) -> Self:
        """The contents for other documents, given their counts and their places in each space."""
        spaces = {name: dataclasses.replace(space, doc_topic=places[name]) for name, space in self.spaces.items()}
        postings = Postings.of(counts, spaces["plsa"])
        return dataclasses.replace(self, documents=documents, spaces=spaces, postings=postings, **fields)

    @functools.cached_property
    def importance(self) -> np.ndarray:
        """Each word's idf, times a power of how much more it says about the topic than the usual word does."""
        specificity = self.ensemble.specificity + np.float32(_LEAST_SPECIFICITY)
        importance = self.postings.idf.copy()
        importance[: len(specificity)] *= (specificity / specificity.mean()) ** _SPECIFICITY_POWER
        return importance

    @functools.cached_property
    def _topic_names(self) -> dict[int, str]:
        return {}

    def topic_name(self, topic: int) -> str:
        """A few words of one of the main model's topics."""
        if topic not in self._topic_names:
            own, words = self.ensemble.main.word_topic[:, topic], self.encoder.vocabulary.words
            merits = own * self.importance[: len(own)] * (self.postings.n_holders[: len(own)] > 0)
            self._topic_names[topic] = " ".join(words[column] for column in largest(merits, _TOPIC_WORDS))
        return self._topic_names[topic]

    @functools.cached_property
    def spellings(self) -> Ragged:
        terms = self.encoder.vocabulary.terms
        return Ragged(np.append(0, (np.fromiter(map(len, terms), np.int64, len(terms)) + 1).cumsum()), spell(terms))

    @functools.cached_property
    def _present(self) -> list[bool]:
        return (self.postings.n_holders > 0).tolist()

    def query(self, text: str) -> Query:
        if not isinstance(text, str):
            raise InputError(f"a query must be text, not {type(text).__name__}; run takes several queries")
        analyser, columns, present = self.encoder.analyser, self.encoder.vocabulary.columns, self._present
        terms = analyser.terms(text)
        if analyser.verbatim and not analyser.needs_tokenizer:  # the tokens were probably put in lower case
            terms = [text] if text in columns else [term if term in columns else normalise(term) for term in terms]
        return Query(terms, [column for term in terms if (column := columns.get(term)) is not None and present[column]])

    def state(self) -> tuple[dict[str, Any], Arrays]:
        meta = {name: getattr(self, name) for name in ("stop_words", "ordered", "n_read")}
        meta |= {"encoder": self.encoder.state(), "ids": self.documents.ids, "spaces": {}}
        arrays = nest("postings", self.postings.state())
        arrays |= nest("texts", self.documents.texts._asdict()) | nest("tokens", self.documents.tokens._asdict())
        for name, space in self.spaces.items():
            meta["spaces"][name], own = space.state()
            arrays |= nest(name, own)
        return meta, arrays

    @classmethod
    def from_state(cls, meta: dict[str, Any], arrays: Arrays, tokenizer: Tokenizer | None) -> Self:
        encoder, ids, saved = Encoder.from_state(meta["encoder"], tokenizer), meta["ids"], Saved(arrays)
        require(type(ids) is list and {*map(type, ids)} == {str} and not encoder.passages, "its ids are misshapen")
        n_documents, n_words = len(ids), len(encoder.vocabulary)
        texts, tokens = saved.lists("texts", n_documents, np.uint8), saved.lists("tokens", n_documents, below=n_words)
        spaces: dict[str, Space] = {
            name: SPACES[name].from_state(meta["spaces"][name], Saved(unnest(name, arrays)), n_documents)
            for name in {"plsa", "lsa", *meta["spaces"]}
        }
        require(all(len(space.word_topic) <= n_words for space in spaces.values()), "its topics have unknown words")
        n_topics = spaces["plsa"].word_topic.shape[1]
        postings = Postings.from_state(Saved(unnest("postings", arrays)), n_documents, n_words, n_topics)
        stop_words, documents = list(map(str, meta["stop_words"])), Documents(ids, texts, tokens)
        return cls(encoder, stop_words, bool(meta["ordered"]), int(meta["n_read"]), documents, spaces, postings)
