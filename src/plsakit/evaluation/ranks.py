"""Putting a topic's words in order."""

import numpy as np

from plsakit.errors import InputError

_LEAST = 1e-30


def largest(values: np.ndarray, n: int) -> np.ndarray:
    """The positions of the `n` largest values, largest first, and ties in order of position."""
    if n < 1:
        raise InputError(f"the number of results must be at least 1, not {n}")
    n = min(n, len(values))
    candidates = np.flatnonzero(values >= np.partition(values, -n)[-n])
    return candidates[np.argsort(-values[candidates], kind="stable")[:n]]


def top_words(components: np.ndarray, n: int = 10) -> np.ndarray:
    """The columns of each topic's likeliest words, shape (topics, n)."""
    return np.array([largest(topic, n) for topic in components])


def relevance(topic: np.ndarray, overall: np.ndarray, distinctiveness: float) -> np.ndarray:
    """log P(w|z) − distinctiveness · log P(w): Sievert and Shirley's relevance, whose λ is 1 − distinctiveness."""
    return np.log(np.maximum(topic, _LEAST)) - distinctiveness * np.log(np.maximum(overall, _LEAST))
