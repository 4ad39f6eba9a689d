"""The steps on one row that several kernels are made of.

A kernel keeps the row in a small workspace: `work[0]` is its factor and `work[1]` the sum being gathered for it.
"""

import math

import numpy as np

from plsakit.kernels.group import add_rows, dots, load_until, rows_at
from plsakit.kernels.jit import Floats, Indices, Table, TableOut, inline
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import Vector, at_least, at_most, exp2, load, log2, splat, store

LN2 = math.log(2)
TINY = 1e-30  # nothing smaller is divided by or has its logarithm taken
_LONGEST_LEAP = 5.0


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


@inline
def gather_group(work: TableOut, indices: Indices, counts: Floats, at: int, end: int, other: Table) -> Vector:
    """work[1] += Σ (n / p) b over eight non-zeros n, where b is n's row of `other` and p = work[0] · b. Returns p."""
    rows, n = rows_at(other, indices, at, end), load_until(counts, at, end)
    p = at_least(dots(work, 0, rows), TINY)
    add_rows(work, 1, n / p, rows)
    return p


@inline
def gather(work: TableOut, indices: Indices, counts: Floats, at: int, end: int, other: Table) -> None:
    """`gather_group` over all the non-zeros from `at` to `end`."""
    while at < end:
        gather_group(work, indices, counts, at, end, other)
        at += LANES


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
