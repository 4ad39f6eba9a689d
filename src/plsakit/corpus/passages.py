"""Splitting long documents into passages of about equal length, at the ends of sentences where it can."""

import itertools
import re
from collections.abc import Iterable

import numpy as np

from plsakit.corpus import markup, words

# A word and the space after it. In scripts without spaces, two characters pass for a word.
_WORD = re.compile(rf"(?:[{words.UNSPACED}]{{1,2}}[^\w\s]*|[^\s{words.UNSPACED}]+)\s*")
_ENDS_SENTENCE = re.compile(r"""[.!?。！？।؟]["'”’)」]*\s*$|\n\s*\n\s*$""")


def split(texts: Iterable[str], length: int) -> tuple[list[str], np.ndarray]:
    """Passages of about `length` words, and the row of each one's parent. Joined, a row's passages are its text."""
    passages: list[str] = []
    sizes = []
    for text in texts:
        cuts = [0, *_cuts(text, length), len(text)]
        passages += [text[start:stop] for start, stop in itertools.pairwise(cuts)]
        sizes.append(len(cuts) - 1)
    return passages, np.repeat(np.arange(len(sizes)), sizes)


def _cuts(text: str, length: int) -> list[int]:
    if len(text) < 2 * length:
        return []
    plain, origin = markup.strip(text), markup.origins(text)
    starts = [word.start() for word in _WORD.finditer(plain)]
    n_passages = round(len(starts) / length)
    cuts = []
    for passage in range(1, n_passages):
        even = passage * len(starts) // n_passages
        nearby = (even + side * step for step in range(length // 4 + 1) for side in (-1, 1))
        word = next((j for j in nearby if _ENDS_SENTENCE.search(plain[starts[j - 1] : starts[j]][-200:])), even)
        cuts.append(origin[starts[word]])
    return cuts


def split_tokens(documents: Iterable[list[str]], length: int) -> tuple[list[list[str]], np.ndarray]:
    """`split` for token lists."""
    passages: list[list[str]] = []
    sizes = []
    for tokens in documents:
        n = max(1, round(len(tokens) / length))
        passages += [tokens[j * len(tokens) // n : (j + 1) * len(tokens) // n] for j in range(n)]
        sizes.append(n)
    return passages, np.repeat(np.arange(len(sizes)), sizes)
