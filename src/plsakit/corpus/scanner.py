"""The compiled first step of counting: UTF-8 bytes in, a stream of numbered pieces out.

A piece is what `words.cut` would give if it knew only ASCII, Latin, Greek, Cyrillic and the usual punctuation. Whatever
else makes a word (other scripts, stop words, stems) is then decided once for each distinct piece.
"""

from typing import Annotated, NamedTuple

import numpy as np
import polars as pl
from numba import types

from plsakit.corpus import words
from plsakit.kernels.jit import Indices, IndicesOut, Offsets, OffsetsOut, inline, kernel

Bytes = Annotated[np.ndarray, types.Array(types.uint8, 1, "C", readonly=True)]
BytesOut = Annotated[np.ndarray, types.Array(types.uint8, 1, "C")]
Octets = Annotated[np.ndarray, types.Array(types.int64, 1, "A", readonly=True, aligned=False)]
Keys = Annotated[np.ndarray, types.Array(types.int64, 2, "C")]

LETTER, DIGIT, APOSTROPHE, OTHER = 1, 2, 4, 8  # what a piece may hold; a letter is one of `words.SIMPLE`
LEADING_DIGIT = 16

_SPACE, _POINT, _NEWLINE = b" .\n"
_MIXER = 0x2545F4914F6CDD1D
_FIRST_BYTES = np.array([(1 << 8 * n) - 1 for n in range(8)] + [-1])


def _spelling(character: str) -> str:
    """A character as pieces spell it: a space if it is blank, a point if it is punctuation, a letter in lower case."""
    spaced = words.SPACING[ord(character)]
    if len(spaced) > 1 and not character.isalnum():
        return "."
    if character in words.APOSTROPHES:
        return "'"
    return " " if spaced == " " else character.lower() if words.is_simple(character) else character


def _tables() -> tuple[np.ndarray, np.ndarray]:
    """By code point, the code point that it is spelt as, and its sort."""
    spellings, sorts = np.arange(0x2080, dtype=np.int32), np.full(0x800, OTHER, np.uint8)
    for code in (*range(0x500), *range(0x2000, 0x2080)):
        spellings[code] = ord(_spelling(chr(code)))
    sorts[[code for code in range(0x500) if words.is_simple(chr(code))]] = LETTER
    sorts[[*b"0123456789"]], sorts[ord("'")] = DIGIT, APOSTROPHE
    return spellings, sorts


_SPELLINGS, _SORTS = _tables()


class Scanned(NamedTuple):
    """`ids[offsets[d] : offsets[d + 1]]` numbers document d's pieces. Piece 0 is empty, and stands for punctuation."""

    ids: np.ndarray
    offsets: np.ndarray
    pieces: pl.Series
    sizes: np.ndarray  # of each piece, in characters
    sorts: np.ndarray  # for each piece, the sum of the sorts that it holds


def scan(text: bytes, ends: np.ndarray) -> Scanned:
    """Number the pieces of documents that are laid end to end in `text` and stop at the byte offsets `ends`."""
    data = np.frombuffer(text, np.uint8)
    spelt = np.empty(len(data) + 16, np.uint8)
    octets = np.ndarray(len(data) + 9, "<i8", spelt, strides=1)
    stream, offsets = np.empty(len(data) + 2, np.int32), np.zeros(len(ends) + 1, np.int64)
    size, n_pieces = min(1 << 18, 1 << (len(data) // 16 + 4096).bit_length()), 0
    while not n_pieces:
        slots, keys = np.zeros(size, np.int32), np.empty((size // 2, 3), np.int64)
        n_pieces = _scan(data, ends, _SPELLINGS, spelt, octets, slots, keys, stream, offsets)
        size *= 8
    places = keys[1:n_pieces, 2].copy()
    lines, sorts = np.empty((places >> 32).sum() + n_pieces, np.uint8), np.zeros(n_pieces, np.uint8)
    _describe(spelt, places, _SORTS, lines, sizes := np.zeros(n_pieces, np.int32), sorts)
    return Scanned(stream[: offsets[-1]], offsets, pl.read_lines(lines.tobytes()).to_series(), sizes, sorts)


@inline
def _find_edges(
    data: Bytes, start: int, stop: int, spellings: Indices, spelt: BytesOut, used: int, edges: IndicesOut
) -> tuple[int, int]:
    """Spell `data[start:stop]`, without its spaces, from `spelt[used]` on, and list where its pieces start and stop.

    Returns the new `used` and the number of edges. ASCII takes no branch, since the ends of words cannot be predicted.
    """
    at, n_edges, was_inside = start, 0, False
    while at < stop:
        byte = np.int64(data[np.uint64(at)])
        at += 1
        edges[np.uint64(n_edges)] = used
        if byte < 0x80:
            byte = spellings[np.uint64(byte)]
        elif 0xC2 <= byte < 0xE0:
            byte = spellings[(byte & 31) << 6 | data[at] & 63]
            at += 1
            if byte >= 0x80:
                spelt[used] = 0xC0 | byte >> 6
                used, byte = used + 1, 0x80 | byte & 63
        elif byte == 0xE2 and data[at] < 0x82:
            mark = spellings[0x2000 | (data[at] & 63) << 6 | data[at + 1] & 63]
            if mark < 0x80:
                at, byte = at + 2, mark
        is_inside = (byte != _SPACE) & (byte != _POINT)
        spelt[np.uint64(used)] = byte
        used += byte != _SPACE
        n_edges += is_inside != was_inside
        was_inside = is_inside
    edges[n_edges] = used
    return used, n_edges + was_inside


@kernel
def _scan(
    data: Bytes,
    ends: Offsets,
    spellings: Indices,
    spelt: BytesOut,
    octets: Octets,
    slots: IndicesOut,
    keys: Keys,
    stream: IndicesOut,
    offsets: OffsetsOut,
) -> int:
    """Fill `spelt`, `keys`, `stream` and `offsets`, and return the number of pieces, or 0 if `keys` is too short.

    `octets[i]` is the eight bytes from `spelt[i]` on. `slots` is an empty open-addressing table of pieces' numbers.
    A piece's row of `keys` is its first sixteen bytes, then its length and its place in `spelt`. From sixteen bytes up,
    a hash of the rest and the length take the place of the second eight, and only those pieces are compared in full.
    """
    mask = len(slots) - 1
    n_tokens, n_pieces, used = 0, 1, 0
    for document in range(len(ends)):
        edges, stop = stream[n_tokens:], used  # they wait ahead of the numbers that replace them
        first = ends[document - 1] if document else 0
        used, n_edges = _find_edges(data, first, ends[document], spellings, spelt, used, edges)
        for edge in range(0, n_edges, 2):
            start = int(edges[np.uint64(edge)])
            after_punctuation, stop = start > stop, int(edges[np.uint64(edge + 1)])
            stream[np.uint64(n_tokens)] = 0
            n_tokens += after_punctuation
            length = stop - start
            low = octets[np.uint64(start)] & _FIRST_BYTES[np.uint64(min(length, 8))]
            high = octets[np.uint64(start + 8)] & _FIRST_BYTES[np.uint64(min(max(length - 8, 0), 8))]
            if length >= 16:
                for at in range(stop - 8, start + 7, -8):
                    high = (high * _MIXER ^ (high >> 29) ^ octets[at]) * _MIXER
                high = (high & -(1 << 32)) | length | -(1 << 63)
            mixed = (low ^ (low >> 32)) * _MIXER + high
            slot = ((mixed ^ (mixed >> 32)) * _MIXER >> 32) & mask
            while slots[np.uint64(slot)]:
                piece = np.uint32(slots[np.uint64(slot)])
                if (keys[piece, 0] == low) & (keys[piece, 1] == high):
                    place, same = keys[piece, 2] & 0xFFFFFFFF, 8 if length >= 16 else length
                    while same < length and spelt[place + same] == spelt[start + same]:
                        same += 1
                    if same == length:
                        break
                slot = (slot + 1) & mask
            if not slots[np.uint64(slot)]:
                if n_pieces == len(keys):
                    return 0
                keys[n_pieces, 0], keys[n_pieces, 1], keys[n_pieces, 2] = low, high, length << 32 | start
                slots[slot] = n_pieces
                n_pieces += 1
            stream[np.uint64(n_tokens)] = slots[np.uint64(slot)]
            n_tokens += 1
        offsets[document + 1] = n_tokens
    return n_pieces


@kernel
def _describe(
    spelt: Bytes, places: Offsets, sort_of: Bytes, lines: BytesOut, sizes: IndicesOut, sorts: BytesOut
) -> None:
    """Fill `sizes`, `sorts` and a line for each piece. `places` has the length and the start of each but piece 0."""
    lines[0], used = _NEWLINE, 1
    for piece in range(len(places)):
        start, size = places[piece] & 0xFFFFFFFF, 0
        found = LEADING_DIGIT if spelt[start] < 0x80 and sort_of[spelt[start]] == DIGIT else 0
        for at in range(start, start + (places[piece] >> 32)):
            lines[np.uint64(used)] = byte = spelt[np.uint64(at)]
            used += 1
            size += byte >> 6 != 2
            if byte < 0x80:
                found |= sort_of[byte]
            elif byte >= 0xC0:
                found |= sort_of[(byte & 31) << 6 | spelt[at + 1] & 63] if byte < 0xE0 else OTHER
        lines[used], sizes[piece + 1], sorts[piece + 1] = _NEWLINE, size, found
        used += 1


def expand(scanned: Scanned, tokens: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The stream and offsets with each piece p replaced by its `lengths[p]` tokens, which `tokens` lists in turn."""
    ids, offsets = scanned.ids, scanned.offsets
    if (lengths == 1).all():
        return tokens.take(ids), offsets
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
