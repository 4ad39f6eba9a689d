"""The part of a document that best shows a topic, with each word's own topic."""

import re
from typing import Any

import numpy as np

from plsakit.corpus import markup
from plsakit.evaluation.ranks import largest
from plsakit.pipeline.analysis import Analysis
from plsakit.pipeline.explaining import locate

_BYTES = 480  # a measure that gives each script about as many words
_SEARCHED = 12_000  # characters from the start of a document
_LEAD = 80  # characters that an excerpt may go back by, to begin with a sentence
_LISTED = 24
_SENTENCE_END = re.compile(r"""[.!?।؟]["'”’)]* |[。！？]""")

# Plain text, or a word as [text, its likeliest topic, that topic's P(z|d,w), the shown topic's], in per cent.
Piece = str | list[Any]


def excerpt(analysis: Analysis, document: int, topic: int) -> list[Piece]:
    """Running text if the document has any, or else a list of its commonest words."""
    texts, mixture = analysis.corpus.texts, analysis.doc_topic[document]
    if texts is None:
        text, places = _listing(analysis, document)
        is_cut = False
    else:
        whole = texts[document]
        # Tags, links and mail addresses are left out, as they were from the counts.
        text = " ".join(markup.strip(whole[: 10 * _SEARCHED]).replace("\ufeff", "").split(maxsplit=_SEARCHED))
        is_cut, text = max(len(whole) / 10, len(text)) > _SEARCHED, text[:_SEARCHED]
        places = locate(analysis.topics, text)
        places = places[places[:, 0] < places[:, 1]]
    table = analysis.topics.fitted.text_posterior(mixture, places[:, 2])
    begin, end = (0, len(text)) if texts is None else _best_window(text, places, table[:, topic])
    pieces: list[Piece] = ["… " * (begin > 0)]
    for (start, stop, _), row in zip(places.tolist(), table, strict=True):
        if begin <= start and stop <= end:
            word = [text[start:stop], int(row.argmax()), round(100 * row.max()), round(100 * row[topic])]
            pieces += [text[begin:start], word]
            begin = stop
    return [piece for piece in [*pieces, text[begin:end] + " …" * (is_cut or end < len(text))] if piece]


def _best_window(text: str, places: np.ndarray, weights: np.ndarray) -> tuple[int, int]:
    length = max(_BYTES // 2, _BYTES * len(text) // max(1, len(text.encode("utf-8", "replace"))))
    if len(text) <= length + _LEAD or not len(places):
        return 0, min(len(text), length + _LEAD)
    starts, ends = places[:, 0], places[:, 1]
    running = np.r_[0, weights.cumsum()]
    first = int((running[np.searchsorted(ends, starts + length, side="right")] - running[:-1]).argmax())
    begin = int(starts[first])
    earlier = [match.end() for match in _SENTENCE_END.finditer(text, max(0, begin - _LEAD), begin)]
    begin = earlier[-1] if earlier else begin * (begin > _LEAD)
    if len(text) - begin <= length + _LEAD:
        return begin, len(text)
    later = _SENTENCE_END.search(text, begin + length - _LEAD, begin + length + _LEAD)
    last = max(first, int(np.searchsorted(ends, begin + length, side="right")) - 1)
    return begin, begin + len(text[begin : later.end()].rstrip()) if later else int(ends[last])


def _listing(analysis: Analysis, document: int) -> tuple[str, np.ndarray]:
    counts = analysis.corpus.counts
    cells = slice(counts.indptr[document], counts.indptr[document + 1])
    columns = counts.indices[cells][largest(counts.data[cells], _LISTED)]
    words = [analysis.topics.vocabulary[column] for column in columns]
    sizes = np.array([len(word) for word in words])
    ends = (sizes + 2).cumsum() - 2
    return ", ".join(words), np.column_stack([ends - sizes, ends, columns])
