"""The steps on one row that several kernels are made of.

A kernel keeps the row in a small workspace: `work[0]` is its factor and `work[1]` the sum being gathered for it.
"""

import math

import numpy as np

from plsakit.kernels.group import add_rows, dots, load_until, prefetch, rows_at, stream
from plsakit.kernels.jit import Floats, FloatsOut, Indices, Table, TableOut, borrowing, inline
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import Vector, at_least, at_most, exp2, load, log2, splat, store

LN2 = math.log(2)
TINY = 1e-30  # nothing smaller is divided by or has its logarithm taken
_LONGEST_LEAP = 5.0
NARROW, _WIDEST_OVERLAPPED = 32, 128  # columns
_MOST_FETCHED = 64  # columns of a row that are asked for; the processor follows the rest unaided
_AHEAD, _NARROW_AHEAD, _STREAMED = 16, 32, 256  # non-zeros


@inline
def workspace(n_rows: int, width: int) -> TableOut:
    """A table of zeros that no vector load finds split across cache lines."""
    buffer = np.zeros(n_rows * width + LANES, np.float32)
    start = (-np.int64(buffer.ctypes.data) // 4) % LANES
    return buffer[start : start + n_rows * width].reshape(n_rows, width)


@inline
def take_row(work: TableOut, own: Table, row: int, scale: Floats) -> None:
    """work[0] = own[row] ∘ scale, and work[1] = 0."""
    width = work.shape[1]
    for k in range(0, width, LANES):
        store(work, k, load(own, row * width + k) * load(scale, k))
        store(work, width + k, splat(0.0))


@borrowing
def gather(
    work: TableOut,
    indices: Indices,
    counts: Floats,
    at: int,
    end: int,
    other: Table,
    seen: FloatsOut | None = None,
    first: int = 0,
) -> None:
    """work[1] += Σ (n / p) b over the non-zeros n from `at` to `end`; b is n's row of `other` and p = work[0] · b.

    A kernel that passes over the counts once gives `seen`. Each p is written there, that of non-zero `first` at place 0
    and up to seven more past `end`; and since nothing is in cache yet, what comes next is asked for ahead of time.
    """
    overlapped = work.shape[1] <= _WIDEST_OVERLAPPED
    while at < end:
        ratios = _ratios(work, indices, counts, at, end, other, seen, first)
        # While two groups of rows fit in the first cache, one is summed as the next is divided, so that neither waits.
        while overlapped and at + LANES < end:
            following = _ratios(work, indices, counts, at + LANES, end, other, seen, first)
            add_rows(work, 1, ratios, rows_at(other, indices, at, end))
            at, ratios = at + LANES, following
        add_rows(work, 1, ratios, rows_at(other, indices, at, end))
        if overlapped:
            break
        at += LANES


@borrowing
def _ratios(
    work: TableOut,
    indices: Indices,
    counts: Floats,
    at: int,
    end: int,
    other: Table,
    seen: FloatsOut | None,
    first: int,
) -> Vector:
    """n / p for eight of `gather`'s non-zeros."""
    p = at_least(dots(work, 0, rows_at(other, indices, at, end)), TINY)
    if seen is not None:
        store(seen, at - first, p)
        stream(indices, at + _STREAMED)
        stream(counts, at + _STREAMED)
        ahead = at + (_NARROW_AHEAD if work.shape[1] <= NARROW else _AHEAD)
        if ahead + LANES <= indices.size:
            prefetch(rows_at(other, indices, ahead, ahead + LANES), min(work.shape[1], _MOST_FETCHED))
    return load_until(counts, at, end) / p


@inline
def leap(new: Vector, old: Vector, momentum: float) -> Vector:
    """new · (new / old)^momentum, a step onward in log space, by a rational approximation that needs no logarithm."""
    more, less = splat(1 + momentum), splat(1 - momentum)
    growth = (more * new + less * old) / at_least(less * new + more * old, TINY)
    return new * at_most(at_least(growth, 1 / _LONGEST_LEAP), _LONGEST_LEAP)


@inline
def power(x: Vector, exponent: float) -> Vector:
    """x^exponent, for an exponent from 0 to 1."""
    return x if exponent == 1 else exp2(exponent * log2(at_least(x, TINY)))
