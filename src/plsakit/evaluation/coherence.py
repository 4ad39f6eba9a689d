"""Whether a topic's top words occur together, and whether topics share them."""

from collections.abc import Sequence
from itertools import chain, repeat
from typing import Any

import numpy as np

from plsakit.backends.checking import checked_rows
from plsakit.errors import InputError
from plsakit.kernels.windows import count_windows

_WHOLE_DOCUMENT = 2**62


def coherence(topics: Any, documents: Any, measure: str = "npmi", window: int | None = None) -> np.ndarray:
    """Each topic's coherence: the mean of `measure`, "npmi" or "umass", over the pairs of its top words.

    `topics` lists each topic's top words, likeliest first. They are either strings, with `documents` as token lists, or
    columns, with `documents` as a matrix of counts. Words occur together if they share a document, or for token lists
    a sliding `window` of so many tokens. The result is always finite.
    """
    if len({len(set(words)) for words in topics} | {len(words) for words in topics}) != 1:
        raise InputError("give each topic the same number of top words, none of them twice")
    if hasattr(documents, "shape") and len(documents.shape) == 2:
        if window is not None:
            raise InputError("counts have no word order; give token lists or leave out the window")
        top, rows = np.asarray(topics), checked_rows(documents)
        if top.dtype.kind not in "iu" or top.min() < 0 or top.max() >= documents.shape[1]:
            raise InputError(f"with counts, give top words as column numbers from 0 to {documents.shape[1] - 1}")
        return coherence_in(top.astype(np.int64), rows.indptr, rows.indices, measure)
    return coherence_in(*_numbered(topics, list(documents)), measure, window)


def coherence_in(
    top: np.ndarray, starts: np.ndarray, words: np.ndarray, measure: str = "npmi", window: int | None = None
) -> np.ndarray:
    """`coherence` for numbered words: `top` is (topics, n), and document d is `words[starts[d] : starts[d + 1]]`."""
    if measure not in MEASURES:
        raise InputError(f'there is no coherence "{measure}"; the measures are {", ".join(MEASURES)}')
    if window is not None and window < 2:
        raise InputError(f"a window must hold at least 2 words, not {window}")
    n_topics, n_top = top.shape
    if n_top < 2:
        return np.zeros(n_topics)
    slots = np.argsort(top, axis=None, kind="stable").astype(np.int32)
    first_slot = np.bincount(top.ravel() + 1, minlength=int(words.max(initial=0)) + 2).cumsum()
    joint = np.zeros((n_topics, n_top, n_top))
    stream = np.ascontiguousarray(starts, np.int64), np.ascontiguousarray(words, np.int32)
    n_windows = count_windows(*stream, window or _WHOLE_DOCUMENT, first_slot, slots, n_top, joint.reshape(-1))
    likelier, rarer = np.triu_indices(n_top, 1)
    both = joint[:, likelier, rarer] + joint[:, rarer, likelier]
    alone = joint[:, likelier, likelier], joint[:, rarer, rarer]
    return MEASURES[measure](both, *alone, max(n_windows, 1)).mean(axis=1)


def _npmi(both: np.ndarray, likelier: np.ndarray, rarer: np.ndarray, n_windows: int) -> np.ndarray:
    """log(P(a,b) / P(a) P(b)) / −log P(a,b), with its limits: −1 if never together, 1 if together everywhere."""
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(both * n_windows / (likelier * rarer)) / np.log(n_windows / both)
    return np.select([both == 0, both == n_windows], [-1.0, 1.0], npmi)


def _umass(both: np.ndarray, likelier: np.ndarray, rarer: np.ndarray, n_windows: int) -> np.ndarray:
    """log((D(a,b) + 1) / D(a)) for the likelier word a. If a is absent, the pair gets the lowest score there is."""
    return np.log((both + 1) / np.where(likelier > 0, likelier, n_windows))


MEASURES = {"npmi": _npmi, "umass": _umass}


def _numbered(
    topics: Sequence[Sequence[str]], documents: list[Sequence[str]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Top words numbered from 1, and the documents as starts and numbers, 0 being any other word."""
    if any(isinstance(document, str) for document in documents):
        raise InputError("give documents as lists of tokens, or use topics.analyse(texts).coherence() for raw text")
    numbers = {word: number for number, word in enumerate(dict.fromkeys(chain.from_iterable(topics)), 1)}
    starts = np.cumsum([0, *map(len, documents)])
    words = np.fromiter(map(numbers.get, chain.from_iterable(documents), repeat(0)), np.int32, starts[-1])
    return np.array([[numbers[word] for word in topic] for topic in topics], np.int64), starts, words


def diversity(topics: Any) -> float:
    """The share of all the topics' top words that are distinct: 1 if no two topics have one in common."""
    words = list(chain.from_iterable(topics))
    return len(set(words)) / len(words)
