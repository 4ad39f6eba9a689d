"""Many documents as one stream of numbered words, the form in which they are counted and searched for phrases."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np

from plsakit.corpus import markup, words
from plsakit.corpus.analyser import Analyser
from plsakit.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    Documents = pl.Series | Sequence[str] | Sequence[Sequence[str]]

GAP = -1
COMPILE_ABOVE = 500_000  # bytes; below this, Python is done before Numba would have loaded
BLOCK = 8 << 20
LONGEST_TEXT = 1 << 30


class Stream(NamedTuple):
    """`ids[offsets[d] : offsets[d + 1]]` numbers document d's words in `words`. GAP is a token that does not count."""

    ids: np.ndarray
    offsets: np.ndarray
    words: list[str]


class Numbering:
    """Numbers names from 0 in the order in which they first come, without a Python call for each. None is GAP."""

    def __init__(self) -> None:
        self._numbers: dict[str | None, int] = defaultdict(itertools.count().__next__, {None: GAP})

    def __call__(self, names: Iterable[str | None]) -> np.ndarray:
        return np.fromiter(map(self._numbers.__getitem__, names), np.int32)

    def names(self) -> list[str]:
        return cast(list[str], list(self._numbers)[1:])


def number(names: Iterable[str | None]) -> tuple[np.ndarray, list[str]]:
    """The number of each name, and the distinct names."""
    numbering = Numbering()
    return numbering(names), numbering.names()


def read_forms(analyser: Analyser, documents: "Documents", n_jobs: int | None = None) -> Stream:
    """The forms of texts or token lists."""
    forms = Numbering()
    ids, offsets = [np.empty(0, np.int32)], [np.zeros(1, np.int64)]
    for block in _tokens(analyser, documents, n_jobs):
        ids.append(forms([*analyser.forms(block.words), None]).take(block.ids))  # the None is for a token that is GAP
        offsets.append(block.offsets[1:] + offsets[-1][-1])
    return Stream(np.concatenate(ids), np.concatenate(offsets), forms.names())


def _tokens(analyser: Analyser, documents: "Documents", n_jobs: int | None) -> Iterator[Stream]:
    if len(documents) == 0:
        return
    if not isinstance(documents[0], str):
        yield _from_lists(documents if isinstance(documents, Sequence) else documents.to_list())
    elif analyser.needs_tokenizer or analyser.tokenizer or _is_small(documents):
        yield _from_lists(analyser.tokens(text) for text in documents)  # type: ignore[arg-type]
    else:
        import polars as pl

        texts = pl.Series(documents, dtype=pl.String)
        pool = ThreadPoolExecutor(n_jobs if n_jobs and n_jobs > 0 else pl.thread_pool_size())
        try:
            yield from pool.map(lambda block: _scan(analyser, block), _blocks(texts))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for a block to end


def _is_small(texts: "Documents") -> bool:
    return all(size < COMPILE_ABOVE for size in itertools.accumulate(len(text) + 1 for text in texts))


def _from_lists(documents: Iterable[Sequence[str]]) -> Stream:
    offsets = [0]

    def measured() -> Iterator[Sequence[str]]:
        for tokens in documents:
            offsets.append(offsets[-1] + len(tokens))
            yield tokens

    ids, names = number(itertools.chain.from_iterable(measured()))
    return Stream(ids, np.array(offsets), names)


def _blocks(texts: "pl.Series") -> Iterator["pl.Series"]:
    sizes = texts.str.len_bytes().to_numpy().astype(np.int64)
    if sizes.max() > LONGEST_TEXT:
        raise InputError(f"document {sizes.argmax() + 1} has over 1 GB of text; split it into several")
    starts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // BLOCK, prepend=-1))
    for start, stop in itertools.pairwise([*starts, len(texts)]):
        yield texts[int(start) : int(stop)]


def _scan(analyser: Analyser, texts: "pl.Series") -> Stream:
    """The tokens of one block of texts: the scanner's pieces, those with unusual characters cut further."""
    import polars as pl

    from plsakit.corpus.scanner import expand, scan

    texts = markup.strip_all(texts)
    ends = texts.str.len_bytes().to_numpy().cumsum(dtype=np.int64)
    text = texts.str.join("").cast(pl.Binary).item()
    ids, offsets, pieces = scan(text, ends)
    is_wide = ~np.fromiter(map(str.isascii, pieces), bool)
    is_wide[is_wide] = [not words.is_plain(piece) for piece in itertools.compress(pieces, is_wide.tolist())]
    if not is_wide.any():
        return Stream(ids, offsets, pieces)
    parts = _from_lists(map(analyser.cut, itertools.compress(pieces, is_wide.tolist())))
    lengths = np.ones(len(pieces), np.int64)
    lengths[is_wide] = np.diff(parts.offsets)
    tokens = np.repeat((~is_wide).cumsum(dtype=np.int32) - 1, lengths)
    narrow = list(itertools.compress(pieces, (~is_wide).tolist()))
    tokens[np.repeat(is_wide, lengths)] = len(narrow) + parts.ids
    return Stream(*expand(ids, offsets, tokens, lengths), narrow + parts.words)
