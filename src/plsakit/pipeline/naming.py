"""Short labels made of a topic's own words."""

from collections.abc import Sequence
from os.path import commonprefix

import numpy as np

from plsakit.evaluation.ranks import largest, relevance

_DISTINCTIVENESS, _CANDIDATES, _LENGTH = 0.4, 12, 3


def automatic_labels(components: np.ndarray, shares: np.ndarray, vocabulary: Sequence[str]) -> list[str]:
    """For each topic, three words that are both frequent and distinctive, and not forms of one another."""
    overall = shares.astype(components.dtype) @ components
    labels: list[str] = []
    for topic in components:
        words: list[str] = []
        for column in largest(relevance(topic, overall, _DISTINCTIVENESS), _CANDIDATES):
            if not any(_are_kin(vocabulary[column], word) for word in words):
                words.append(vocabulary[column])
        choices = (", ".join(words[:n]) for n in (_LENGTH, _LENGTH + 1))
        labels.append(next((label for label in choices if label not in labels), ", ".join(words[:_LENGTH])))
    return labels


def _are_kin(first: str, second: str) -> bool:
    """Whether one looks like an inflection of the other, or is a word of its phrase."""
    shorter, longer = sorted((first, second), key=len)
    if shorter in longer.split():
        return True
    shared = len(commonprefix([first, second]))
    return longer.isalpha() and shared >= max(3 + (shared < len(shorter)), len(shorter) - 1, len(longer) - 3)
