"""Many documents as one stream of numbered words, the form in which they are counted and searched for phrases."""

import itertools
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
import polars as pl

from plsakit.corpus import markup, words
from plsakit.corpus.analyser import LONGEST_WORD, Analyser
from plsakit.corpus.frames import number, strings
from plsakit.errors import InputError

Documents = pl.Series | Sequence[str] | Sequence[Sequence[str]]

GAP = -1
COMPILE_ABOVE = 100_000  # bytes; below this, Python is done before the scanner would have loaded
_WITHOUT_NUMBA = 5  # times that, where Numba itself is still to be loaded
BLOCK = 8 << 20
LONGEST_TEXT = 1 << 30


class Stream(NamedTuple):
    """`ids[offsets[d] : offsets[d + 1]]` numbers document d's words in `words`, where a word may stand more than once.

    GAP is a token that does not count.
    """

    ids: np.ndarray
    offsets: np.ndarray
    words: pl.Series


def terms_of(analyser: Analyser, forms: pl.Series) -> pl.Series:
    """`Analyser.terms_of`, in which only the forms that it may change cost a Python call."""
    if analyser.stem:
        ids, distinct = number(forms)
        return strings(analyser.terms_of(distinct.to_list())).gather(ids)
    rows = np.flatnonzero(forms.str.len_bytes() != forms.str.len_chars())
    if len(rows) and not analyser.verbatim:
        rows = rows[forms[rows].str.contains(rf"[^\x00-\x7f{words.SIMPLE}]").to_numpy()]
        return forms.clone().scatter(rows, strings(analyser.terms_of(forms[rows].to_list())))
    return forms


def read_forms(analyser: Analyser, documents: Documents, n_jobs: int | None = None) -> Stream:
    """The forms of texts or token lists."""
    if len(documents) == 0 or not isinstance(documents[0], str):
        return _from_lists(analyser, documents if isinstance(documents, Sequence) else documents.to_list())
    if analyser.needs_tokenizer or analyser.tokenizer or analyser.verbatim or _is_small(documents):
        return _from_lists(analyser, map(analyser.tokens, documents))  # type: ignore[arg-type]
    blocks = list(_blocks(pl.Series(documents, dtype=pl.String)))
    if len(blocks) == 1:
        return _scan(analyser, blocks[0])
    pool = ThreadPoolExecutor(n_jobs if n_jobs and n_jobs > 0 else pl.thread_pool_size())
    try:
        return _joined(pool.map(lambda block: _scan(analyser, block), blocks))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # Ctrl-C does not wait for a block to end


def _is_small(texts: Documents) -> bool:
    size = sum(map(len, texts)) if isinstance(texts, Sequence) else texts.estimated_size()
    return size + len(texts) < COMPILE_ABOVE * (1 if "numba" in sys.modules else _WITHOUT_NUMBA)


def _from_lists(analyser: Analyser, documents: Iterable[Sequence[str]]) -> Stream:
    offsets = [0]

    def measured() -> Iterator[Sequence[str]]:
        for tokens in documents:
            offsets.append(offsets[-1] + len(tokens))
            yield tokens

    numbers: dict[str, int] = defaultdict(itertools.count().__next__)
    ids = np.fromiter(map(numbers.__getitem__, itertools.chain.from_iterable(measured())), np.int32)
    forms = strings(analyser.forms(numbers))
    return Stream(_places(forms.is_not_null().to_numpy()).take(ids), np.array(offsets), forms.drop_nulls())


def _places(is_kept: np.ndarray) -> np.ndarray:
    """Each item's place among those that are kept, or GAP."""
    return np.where(is_kept, is_kept.cumsum(dtype=np.int32) - 1, GAP)


def _blocks(texts: pl.Series) -> Iterator[pl.Series]:
    sizes = texts.str.len_bytes().to_numpy().astype(np.int64)
    if sizes.max() > LONGEST_TEXT:
        raise InputError(f"document {sizes.argmax() + 1} has over 1 GB of text; split it into several")
    starts = np.flatnonzero(np.diff((sizes.cumsum() - sizes) // BLOCK, prepend=-1))
    for start, stop in itertools.pairwise([*starts, len(texts)]):
        yield texts[int(start) : int(stop)]


def _joined(blocks: Iterable[Stream]) -> Stream:
    ids, offsets, forms = [], [np.zeros(1, np.int64)], []
    for block in blocks:
        ids.append(block.ids)
        offsets.append(block.offsets[1:] + offsets[-1][-1])
        forms.append(block.words)
    numbers, distinct = number(pl.concat(forms))
    for own, renumbered in zip(ids, np.split(numbers, np.cumsum([*map(len, forms)])), strict=False):
        own[:] = np.append(renumbered, np.int32(GAP)).take(own)
    return Stream(np.concatenate(ids), np.concatenate(offsets), distinct)


def _scan(analyser: Analyser, texts: pl.Series) -> Stream:
    """The forms of one block of texts. Most pieces are their own forms or numbers; only the rest go through Python."""
    from plsakit.corpus import scanner

    scanned = scanner.scan(*markup.strip_all(texts))
    pieces, sorts, sizes = scanned.pieces, scanned.sorts, scanned.sizes
    is_word = (sorts & ~np.uint8(scanner.DIGIT) == scanner.LETTER) & (sizes > 1) & (sizes <= LONGEST_WORD)
    is_number = sorts & ~np.uint8(scanner.LETTER) == scanner.DIGIT | scanner.LEADING_DIGIT
    is_number &= (sizes != 2) | (sorts & scanner.LETTER == 0)  # unlike "5g"
    is_odd = ~is_word if analyser.numbers else ~(is_word | is_number)
    is_word &= ~pieces.is_in(strings([*analyser.stop_words]).implode()).to_numpy()
    others = zip(pieces.filter(pl.Series(is_odd)).to_list(), (sorts[is_odd] & scanner.OTHER).tolist(), strict=True)
    odd = _from_lists(analyser, (analyser.cut(piece) if is_uncut else (piece,) for piece, is_uncut in others))
    lengths = np.ones(len(pieces), np.int64)
    lengths[is_odd] = np.diff(odd.offsets)
    tokens = np.repeat(_places(is_word), lengths)
    tokens[np.repeat(is_odd, lengths)] = np.where(odd.ids == GAP, GAP, np.count_nonzero(is_word) + odd.ids)
    return Stream(*scanner.expand(scanned, tokens, lengths), pieces.filter(pl.Series(is_word)).append(odd.words))
