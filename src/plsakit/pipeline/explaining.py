"""Which topic each word of a text belongs to, and the senses of one word."""

import dataclasses
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from plsakit.errors import InputError
from plsakit.evaluation.ranks import largest, relevance
from plsakit.pipeline.lookup import known_columns

if TYPE_CHECKING:
    from plsakit.pipeline.topics import Topics

_FAINT = 0.02  # a topic with less of a word or a text is not worth a line


class Word(NamedTuple):
    """`text[start:end]`, with its likeliest topic and that topic's P(z|d,w)."""

    word: str
    start: int
    end: int
    topic: int
    probability: float


class Sense(NamedTuple):
    """A topic that uses a word: P(z|w), and the words that keep it company there."""

    topic: int
    name: str
    probability: float
    words: list[str]


@dataclasses.dataclass(frozen=True, repr=False)
class Explanation:
    """A text's `mixture` P(z|d), its known `words`, and their `posterior` P(z|d,w), shape (words, topics)."""

    text: str
    mixture: np.ndarray
    words: list[Word]
    posterior: np.ndarray
    names: list[str]

    @property
    def topics(self) -> list[int]:
        """The topics that matter in the text, largest first."""
        used = {word.topic for word in self.words}
        return [z for z in np.argsort(-self.mixture, kind="stable").tolist() if z in used or self.mixture[z] >= _FAINT]

    def summary(self) -> dict[str, Any]:
        """What `plsakit explain --json` prints."""
        topics = [{"topic": z, "name": self.names[z], "share": float(self.mixture[z])} for z in self.topics]
        return {"topics": topics, "words": [word._asdict() for word in self.words]}

    def lines(self) -> list[str]:
        """The text with each known word's topic after it, then each topic with its words."""
        pieces, done = [], 0
        for word in self.words:
            pieces.append(f"{self.text[done : word.end]}[{word.topic}]")
            done = word.end
        lines = [*"".join([*pieces, self.text[done:]]).splitlines(), "", "topic   share  name and words"]
        for z in self.topics:
            found = {word.word.lower(): word.probability for word in self.words if word.topic == z}
            lines.append(f"{z:>5} {self.mixture[z]:7.1%}  {self.names[z]}")
            if found:
                lines.append(" " * 17 + ", ".join(f"{word} {p:.0%}" for word, p in found.items()))
        return lines

    def __repr__(self) -> str:
        return "\n".join(self.lines())


def locate(topics: "Topics", text: str) -> np.ndarray:
    """The start, end and column of each known word of `text`, shape (words, 3)."""
    known, spans = topics.encoder.vocabulary.columns, topics.encoder.analyser.spans(text)
    if topics.encoder.analyser.verbatim and not topics.encoder.analyser.needs_tokenizer:
        spans = [span if span.term in known else span._replace(term=span.term.lower()) for span in spans]
    return np.array([(start, end, known[term]) for start, end, term in spans if term in known], np.int64).reshape(-1, 3)


def explain(topics: "Topics", text: str) -> Explanation:
    topics.require_probabilities("explain a text")
    if not isinstance(text, str) or topics.encoder.pairs:
        raise InputError("explain takes one string, and a model of text; for one word or item, ask for its senses")
    places = locate(topics, text)
    if not len(places):
        raise InputError("the text has no word that the model knows")
    mixture = topics.mixtures([text])[0]
    table = topics.fitted.text_posterior(mixture, places[:, 2])
    words = [
        Word(text[start:end] or topics.vocabulary[column], start, end, int(row.argmax()), float(row.max()))
        for (start, end, column), row in zip(places.tolist(), table, strict=True)
    ]
    return Explanation(text, mixture, words, table, topics.names)


def senses(topics: "Topics", word: str, top: int) -> list[Sense]:
    topics.require_probabilities("list a word's senses")
    columns = known_columns(str(word), topics.encoder)
    if len(columns) > 1:
        raise InputError(f'"{word}" counts as {len(columns)} words; give one, or explain it as a text')
    joint = topics.shares * topics.components[:, columns[0]]
    given_word, names = joint / joint.sum().clip(1e-300), topics.names
    overall = topics.shares.astype(topics.components.dtype) @ topics.components
    found: list[Sense] = []
    for z in largest(given_word, len(topics)).tolist():
        if given_word[z] >= _FAINT or not found:
            company = [j for j in largest(relevance(topics.components[z], overall, 0.2), top + 1) if j != columns[0]]
            found.append(Sense(z, names[z], float(given_word[z]), [topics.vocabulary[j] for j in company[:top]]))
    return found
