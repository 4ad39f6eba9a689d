"""The compiled first step of counting: UTF-8 bytes in, a stream of numbered pieces out.

A piece is a run of bytes between ASCII separators, as `words.cut` would give for ASCII text. Whatever else makes
a word (Unicode, stop words, stems) is then decided once for each distinct piece, not once for each occurrence.
"""

from typing import Annotated

import numpy as np
from numba import types

from plsakit.corpus.words import SPACING
from plsakit.kernels.jit import Indices, IndicesOut, Offsets, OffsetsOut, kernel

Bytes = Annotated[np.ndarray, types.Array(types.uint8, 1, "C", readonly=True)]
BytesOut = Annotated[np.ndarray, types.Array(types.uint8, 1, "C")]
Slots = Annotated[np.ndarray, types.Array(types.int64, 2, "C")]

_BLANK, _ALONE = 0, 1


def _byte_table() -> np.ndarray:
    """For each byte: _BLANK, _ALONE for punctuation, or the byte in lower case if it belongs in a piece."""
    table = np.arange(256, dtype=np.uint8)
    for code in range(128):
        spaced = SPACING[code]
        table[code] = _BLANK if spaced == " " else _ALONE if len(spaced) > 1 else ord(spaced.lower())
    return table


_TABLE = _byte_table()


def scan(text: bytes, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Number the pieces of documents that are laid end to end in `text` and stop at the byte offsets `ends`.

    Returns the stream of numbers, where each document's numbers start and stop in it, and the distinct pieces.
    Piece 0 is ".", and stands for any run of ASCII punctuation.
    """
    data = np.frombuffer(text, np.uint8)
    stream = np.empty(len(data), np.int32)
    offsets = np.zeros(len(ends) + 1, np.int64)
    spellings = np.empty(len(data) + len(ends) + 1, np.uint8)
    size = 1 << 18
    while (used := _scan(data, ends, _TABLE, np.zeros((size, 2), np.int64), stream, offsets, spellings)) < 0:
        size *= 8
    return stream[: offsets[-1]].copy(), offsets, [".", *spellings[:used].tobytes().decode().split(" ")[:-1]]


@kernel
def _scan(
    data: Bytes, ends: Offsets, table: Bytes, slots: Slots, stream: IndicesOut, offsets: OffsetsOut, spellings: BytesOut
) -> int:
    """Fill `stream`, `offsets` and `spellings` (each distinct piece, then a space); return the bytes spelt.

    `slots` is an empty open-addressing table. A slot holds a piece's key, then its number in the low half and the
    start of its spelling in the high half. The key of a piece under 8 bytes is the piece itself, so that most
    look-ups compare no spelling. Returns -1 if the table gets half full.
    """
    mask = len(slots) - 1
    at = n_tokens = used = 0
    n_pieces = 1
    for document in range(len(ends)):
        end = ends[document]
        while at < end:
            byte = table[data[at]]
            if byte <= _ALONE:
                if byte == _ALONE and (n_tokens == 0 or stream[n_tokens - 1] != 0):
                    stream[n_tokens] = 0
                    n_tokens += 1
                at += 1
                continue
            key = length = 0
            while at < end and table[data[at]] > _ALONE:
                byte = table[data[at]]
                spellings[used + length] = byte
                key = key * 257 + byte
                length += 1
                at += 1
            spellings[used + length] = 32
            if length >= 8:
                key |= -(1 << 63)
            slot = (key * 0x2545F4914F6CDD1D >> 32) & mask
            while slots[slot, 0] != 0:
                if slots[slot, 0] == key:
                    if length < 8:
                        break
                    start, same = slots[slot, 1] >> 32, 0
                    while same <= length and spellings[start + same] == spellings[used + same]:
                        same += 1
                    if same > length:
                        break
                slot = (slot + 1) & mask
            if slots[slot, 0] == 0:
                if 2 * n_pieces > mask:
                    return -1
                slots[slot, 0] = key
                slots[slot, 1] = used << 32 | n_pieces
                n_pieces += 1
                used += length + 1
            stream[n_tokens] = slots[slot, 1] & 0xFFFFFFFF
            n_tokens += 1
        offsets[document + 1] = n_tokens
    return used


def expand(
    ids: np.ndarray, offsets: np.ndarray, tokens: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The stream and offsets with each piece p replaced by its `lengths[p]` tokens, which `tokens` lists in turn."""
    stream, moved = np.empty(lengths.take(ids).sum(), np.int32), np.zeros_like(offsets)
    _expand(ids, offsets, tokens, np.concatenate([[0], lengths.cumsum()]), stream, moved)
    return stream, moved


@kernel
def _expand(
    ids: Indices, offsets: Offsets, tokens: Indices, starts: Offsets, stream: IndicesOut, moved: OffsetsOut
) -> None:
    n_tokens = 0
    for document in range(len(offsets) - 1):
        for at in range(offsets[document], offsets[document + 1]):
            for token in range(starts[ids[at]], starts[ids[at] + 1]):
                stream[n_tokens] = tokens[token]
                n_tokens += 1
        moved[document + 1] = n_tokens
