"""The element-wise half of EM: from expected counts to the next factors, in one pass over a row."""

from plsakit.kernels.jit import DoublesOut, Floats, Table, TableOut, kernel
from plsakit.kernels.tables import LANES
from plsakit.kernels.vector import at_least, at_most, exp2, load, log2, splat, store, total

import numpy as np
_LONGEST_LEAP = 5.0


@kernel
def next_factor(
    expected: Table, prior: Floats, momentum: float, beta: float, by_row: bool,
    counts: TableOut, factor: TableOut, totals: DoublesOut, leap: float
) -> None:
    width = counts.shape[1]
    more, less = splat(1 + momentum), splat(1 - momentum)
    part = np.zeros(2*width, np.float32)
    for row in range(len(counts)):
        first, mass = row * width, splat(0.0)
        for k in range(0, width, LANES):
            new = load(expected, first + k) + load(prior, k)
            ahead = new
            if momentum > 0:
                old = load(counts, first + k)
                growth = (more * new + less * old) / at_least(less * new + more * old, 1e-30)
                ahead = new * at_most(at_least(growth, 1 / leap), leap)
            store(counts, first + k, new)
            store(factor, first + k, ahead)
            store(part, k, load(part, k) + new)
            store(part, width + k, load(part, width + k) + ahead)
            mass += ahead
        shrink = splat(1 / total(mass) if by_row else 1.0)
        for k in range(0, width, LANES):
            x = load(factor, first + k) * shrink
            store(factor, first + k, x if beta == 1 else exp2(beta * log2(at_least(x,1e-30))))
    for k in range(2*width): totals[k] += part[k]
